import shutil

import polars as pl
import pytest
from polars.testing import assert_frame_equal
from pytest import approx

from sepsis_dice.amsterdam.concepts import load_concepts
from sepsis_dice.amsterdam.source import source_of
from sepsis_dice.amsterdam.synthetic.extract import simulate
from sepsis_dice.amsterdam.synthetic.legacy_files import write_legacy
from sepsis_dice.amsterdam.synthetic.omop_files import write_omop
from sepsis_dice.errors import InputError
from sepsis_dice.icu.cohort import build_cohort
from sepsis_dice.icu.patients.settings import SyntheticSettings
from sepsis_dice.icu.settings import CohortSettings
from tests.amsterdam.handmade import HOUR, cohort_of, read

DAY_0, DAY_1 = "2013-01-11 02:00:00+00:00", "2013-01-12 02:00:00 UTC"
PUMP = "Noradrenaline (Norepinefrine) (2. Spuitpompen)"
BLOOD = "Gefiltreerde Ery's (Infuus - Bloedproducten)"
HANDWRITTEN = {
    "person": "person_id,year_of_birth,gender_concept_id\n5,1948,8532",
    "visit_occurrence": "visit_occurrence_id,person_id,visit_start_datetime,visit_end_datetime,"
    "visit_source_value,discharged_to_source_value,provider_id\n"
    "8,5,2013-01-01 00:00:00,2013-01-01 20:00:00,IC,15,\n"
    "9,5,2013-01-11T00:00:00,2013-01-13 12:00:00,IC,Overleden,",
    "measurement": "visit_occurrence_id,measurement_datetime,measurement_source_value,"
    "value_as_number,value_source_value,unit_source_value,measurement_event_id\n"
    f"9,{DAY_0},weight,75,,kg,\n"
    f"9,{DAY_0},B.E. (bloed),-6,6,mmol/l,\n"
    f"9,{DAY_0},Thrombo's (bloed),90,90,10^9/l,\n"
    f"9,{DAY_0}, Kreatinine ,180,NA,\N{GREEK SMALL LETTER MU}mol,NA\n"
    f"9,{DAY_0},Kreatinine,2,,mg/dl,\n"
    f"9.0,{DAY_0},UrineCAD,700,,ml,\n"
    f"9,{DAY_0},RASS score,, 0 alert en kalm,,\n"
    f"9,{DAY_0},Fluid In: Ery's,280,,ml,4.0\n"
    f"9,{DAY_0},Fluid In: Ery's,280,,ml,5.0\n"
    f"9,{DAY_0},UrineCAD,700,,ml,\n"
    f",{DAY_0},Kreatinine,900,,µmol,",
    "observation": "visit_occurrence_id,observation_datetime,observation_source_value,"
    f"value_as_number,value_source_value,unit_source_value\n9,{DAY_0},Maaghevel,80,,ml",
    "drug_exposure": "drug_exposure_id,visit_occurrence_id,drug_concept_id,"
    "drug_exposure_start_datetime,drug_exposure_end_datetime,drug_source_value,quantity,"
    "dose_unit_source_value,sig\n"
    f"1,9,1,{DAY_0},{DAY_0},Ceftriaxon (Rocephin) (Injecties Antimicrobiele middelen),2000,g,2 g\n"
    f"2,9,2,{DAY_0},2013-01-11 04:00:00,{PUMP},1.2,mg,1.2 mg @ 0.6 mg/uur = 3 ml/uur\n"
    f"3,9,2,{DAY_1},2013-01-12 04:00:00,{PUMP},0.4,mg,0.4 mg @ 0.05 µg/kg/min = 2 ml/uur\n"
    f"4,9,36854116,{DAY_0},{DAY_0},{BLOOD},280,ml,280 ml\n"
    f"5,9,4054727,{DAY_0},{DAY_0},{BLOOD},280,ml,280 ml\n"
    f"6,9,3,{DAY_1},{DAY_1},Hydrocortison (Solu Cortef) (Injecties Hormonen/Vitaminen/Mineralen),"
    "50,g,0.05 g\n"
    f"7,9,4,{DAY_1},{DAY_1},Prednisolon (Prednison) (Niet iv Hormonen/Vitaminen/Mineralen),"
    "2,mg,10 mg",
}


def handwritten(folder, **more):
    raw = folder / "raw"
    raw.mkdir()
    for name, text in (HANDWRITTEN | more).items():
        (raw / f"{name}.csv").write_text(text, encoding="utf-8")
    return raw


def test_both_releases_give_the_same_cohort(tmp_path):
    """But for what OMOP has lost: when a result was reported, and when a form was saved."""
    extract = simulate(SyntheticSettings(stays=150), 3)
    chunks = [
        chunk
        | {
            "numbers": chunk["numbers"].with_columns(reported=pl.lit(None, pl.Int64)),
            "choices": chunk["choices"].with_columns(updated=pl.lit(None, pl.Int64)),
        }
        for chunk in extract.chunks()
    ]
    cohorts = []
    for write in (write_omop, write_legacy):
        (raw := tmp_path / write.__name__).mkdir()
        write(extract.admissions, chunks, raw)
        cohorts.append(cohort_of(raw, tmp_path).stays)
    assert_frame_equal(*cohorts, rel_tol=1e-5, abs_tol=1e-4)
    measured = pl.read_csv(tmp_path / "write_omop" / "measurement.csv", infer_schema=False)
    urine = measured.filter(measurement_source_value="UrineCAD").drop("measurement_id")
    assert len(urine) and urine.is_duplicated().all()


def test_what_omop_files_elsewhere_reaches_the_typed_tables(tmp_path):
    more = {
        "provider": "provider_id,provider_source_value\n3,ICV_Medisch Staflid",
        "specimen": "person_id,specimen_datetime,specimen_source_value\n"
        f"5,{DAY_0},11646-VEN.\n5,2013-01-01 05:00:00,7432-2\n5,2012-12-31 23:00:00,11646-Art.",
        "observation": "visit_occurrence_id,observation_datetime,observation_source_value,"
        "value_as_number,value_source_value,unit_source_value,provider_id\n"
        f"8,{DAY_0},NICE Opname type,,Geplande chirurgie ,,\n"
        f"9,{DAY_0},NICE Opname type,,Medisch,,3",
    }
    records = read(handwritten(tmp_path, **more), tmp_path)
    assert dict(records.admissions["stay", "urgent"].rows()) == {8: False, 9: True}
    choices = pl.concat(records.batches("choices")).sort("time")
    assert choices.filter(pl.col("item") > 0)["stay", "item", "time", "text"].rows() == [
        (8, 11646, -HOUR, "Art."),
        (8, 7432, 5 * HOUR, "Centrale lijn"),
        (9, 11646, 242 * HOUR, "VEN."),
    ]
    assert choices.filter(text="Medisch")["author"].item() == "ICV_Medisch Staflid"
    assert pl.concat(records.batches("numbers"))["value"].to_list().count(700) == 1


def test_a_handwritten_extract(tmp_path, caplog):
    source = source_of(read(handwritten(tmp_path), tmp_path), load_concepts())
    cohort = build_cohort(source, CohortSettings(cut="thesis"))
    first, second = cohort.stays.rows(named=True)
    expected = {
        "episode": 9,
        "time": 11 * 86_400_000,
        "x_age": 65,
        "x_female": 1,
        "x_admission_count": 2,
        "x_base_excess_mean": -6,
        "x_creatinine_max": 180,
        "x_rass_mean": 0,
        "x_noradrenaline_max": 0.6 / 4.5,
        "x_red_cells_sum": 280,
        "x_fluid_balance": -500,
        "x_sofa": 8,
        "action": 1,
    }
    assert {name: first[name] for name in expected} == approx(expected, rel=1e-5)
    assert (second["x_noradrenaline_max"], second["x_previous_dose"]) == approx((0.05, 90))
    assert (second["reward"], second["terminal"]) == (0, True)
    assert source.tally.units == {("creatinine", "mg/dl"): 1}
    assert source.tally.rows["creatinine", "stay unknown"] == 1
    assert "no provider.csv" in caplog.text


def test_an_unreadable_time_is_refused(omop_files, tmp_path):
    path = shutil.copytree(omop_files, tmp_path / "raw") / "visit_occurrence.csv"
    header, row, rest = path.read_text().split("\n", 2)
    path.write_text("\n".join([header, row.replace("-01-01", "/01/01", 1), rest]))
    with pytest.raises(InputError, match="visit_occurrence.csv, row 1 .* visit_start_datetime"):
        cohort_of(path.parent, tmp_path)
