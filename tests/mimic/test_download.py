"""Every packaging of MIMIC-IV gives the same cohort, and every fault one clear message."""

import json
import shutil
from pathlib import Path

import polars as pl
import pytest
from polars.testing import assert_frame_equal

from sepsis_dice.amsterdam.concepts import load_concepts
from sepsis_dice.amsterdam.source import source_of
from sepsis_dice.amsterdam.synthetic.extract import simulate
from sepsis_dice.errors import InputError
from sepsis_dice.icu.events import conform
from sepsis_dice.icu.patients.settings import SyntheticSettings
from sepsis_dice.mimic.files import REQUIRED
from sepsis_dice.mimic.items import load_items
from sepsis_dice.mimic.synthetic import write_mimic
from sepsis_dice.pipeline.databases import identify
from tests.mimic.handmade import HEART_RATE, cohort_of, events, quality_of, read

SMALL = SyntheticSettings(stays=80)


@pytest.fixture(scope="module")
def generated(tmp_path_factory):
    folder = tmp_path_factory.mktemp("generated") / "mimic-iv-3.1"
    write_mimic(SMALL, 1, folder)
    return folder


@pytest.fixture(scope="module")
def records(generated):
    return read(generated, generated.parent)


def test_the_generated_files_give_the_models_events_back(records):
    model = source_of(simulate(SMALL, 1).records(), load_concepts())
    ends = model.stays.drop_nulls("died").select("stay", "admitted", "discharged")
    read_back = {table: events(records, table) for table in ("observations", "administrations")}
    for table, time, concepts in (
        ("observations", "time", ["temperature", "creatinine", "pao2", "urine"]),
        ("administrations", "start", ["noradrenaline", "corticosteroid"]),
    ):
        schema = {"stay": pl.Int64, "concept": pl.String, time: pl.Int64, "value": pl.Float64}
        rows = pl.concat(conform(schema, batch) for batch in getattr(model, table)())
        rows = rows.join(ends, "stay").filter(pl.col(time).is_between("admitted", "discharged"))
        for concept in concepts:
            # Orders give a course's doses only to within one.
            recorded = (pl.col("stay") % 2 == 0) | (concept != "corticosteroid")
            expected = rows.filter(recorded, concept=concept)["value"]
            found = read_back[table].filter(recorded, pl.col(time) >= 0, concept=concept)["value"]
            assert len(found) == len(expected) > 0
            assert found.mean() == pytest.approx(expected.mean(), rel=1e-3)


@pytest.mark.parametrize("treatment", ["steroid", "fluids-vasopressors"])
def test_the_generated_files_give_a_cohort_with_treated_stays(records, treatment):
    stays = cohort_of(records, treatment).stays
    assert 40 < stays["episode"].n_unique() < 70
    assert stays["episode"].min() >= 30_000_000
    assert stays["action"].n_unique() > 3


@pytest.mark.parametrize("packaging", ["zip", "wget"])
def test_every_packaging_gives_the_same_cohort(packaging, generated, records, tmp_path):
    if packaging == "zip":
        raw = Path(shutil.make_archive(tmp_path / "all", "zip", generated.parent, generated.name))
    else:
        raw = tmp_path / "raw"
        shutil.copytree(generated, raw / "physionet.org/files/mimiciv/3.1")
    database = identify(raw)
    assert (database.name, database.synthetic) == ("MIMIC-IV", True)
    assert_frame_equal(cohort_of(read(raw, tmp_path)).stays, cohort_of(records).stays)


def test_a_marker_does_not_speak_for_real_files_beside_it(icu):
    (icu.septic().write() / "synthetic").mkdir()
    (icu.folder / "synthetic" / "SYNTHETIC.txt").touch()
    assert not identify(icu.folder).synthetic
    (icu.folder / "hosp/labevents.csv").rename(icu.folder / "synthetic/labevents.csv")
    with pytest.raises(InputError, match="lacks labevents.csv"):
        identify(icu.folder)


@pytest.mark.parametrize("table", REQUIRED)
def test_a_missing_file_is_named(icu, table):
    next(icu.septic().write().glob(f"*/{table}.csv")).unlink()
    with pytest.raises(InputError, match=f"lacks {table}.csv. Expected .* MIMIC-IV"):
        identify(icu.folder)


def test_without_emar_steroid_goes_by_orders(icu, tmp_path, caplog):
    icu.septic().order("Dexamethasone", 2, 3, 6).give("Senna", 1)
    (icu.write() / "hosp/emar.csv").unlink()
    doses = events(read(icu.folder, tmp_path), "administrations").filter(concept="corticosteroid")
    assert doses["value"].round().to_list() == [160]
    assert "no emar.csv" in caplog.text


@pytest.mark.parametrize(
    ("file", "old", "new", "message"),
    [
        ("icu/chartevents", "storetime", "stored", "lacks the column storetime"),
        ("icu/chartevents", "2150-01-01 15", "01/01/2150 15", "row 2 .* charttime is not like"),
        ("icu/d_items", "Heart Rate", "Heart Rhythm", "220045 is labelled 'Heart Rhythm'"),
        ("hosp/d_labitems", "50912", "52546", "item 50912 is missing"),
        ("hosp/patients", "\n1,", "\n2,", "lacks the subject_id of 1 ICU stays"),
    ],
)
def test_a_faulty_file_is_named(icu, tmp_path, file, old, new, message):
    path = icu.septic().chart(1, 2, 0).chart(HEART_RATE, 3, 80).write() / f"{file}.csv"
    path.write_text(path.read_text().replace(old, new))
    with pytest.raises(InputError, match=f"{file}.csv.*{message}"):
        read(icu.folder, tmp_path)


def test_a_damaged_file_is_named(generated, tmp_path):
    path = shutil.copytree(generated, tmp_path / "raw") / "icu/chartevents.csv.gz"
    path.write_bytes(path.read_bytes()[:-2000])
    with pytest.raises(InputError, match="chartevents.csv.gz is truncated or damaged"):
        read(tmp_path / "raw", tmp_path)


def test_a_concepts_file_adds_changes_and_removes_items(icu, tmp_path):
    path = tmp_path / "items.yaml"
    path.write_text(
        "concepts: {milrinone: {kind: rate, unit: µg/kg/min}}\n"
        "inputevents: {221986: {concept: milrinone, label: Milrinone},\n"
        "  221749: {equivalent: 0.45}}\n"
        "chartevents: {220045: null}",
        encoding="utf-8",
    )
    icu.rows["d_items"].append({"itemid": 221986, "label": "Milrinone"})
    icu.septic().chart(HEART_RATE, 1, 80)
    for item in (221986, 221749):
        icu.infuse(item, 0, 50, rate=0.5, rateuom="mcg/kg/min")
    first = cohort_of(icu.records(path)).stays.row(0, named=True)
    assert (first["x_milrinone_max"], first["x_vasopressor_max"]) == pytest.approx((0.5, 0.225))
    assert first["x_heart_rate_mean"] is None
    path.write_text("labevents: {50912: {concept: creatinin}}")
    with pytest.raises(InputError, match="item 50912 of labevents .* creatinin is not"):
        load_items(path)


def test_a_full_release_brings_the_published_counts(icu):
    records = icu.septic().admit().records()
    manifest = json.loads((records / "manifest.json").read_text())
    manifest["rows"]["icustays"] = 94_458
    (records / "manifest.json").write_text(json.dumps(manifest))
    rows = quality_of(records)
    beside = {
        (name, whose): count for section, name, whose, count in rows if section == "published"
    }
    assert beside["Rows of labevents", "ours"] == beside["Sepsis-3 stays (unofficial)", "ours"] == 1
    assert beside["Rows of labevents", "published"] == 158_374_764
