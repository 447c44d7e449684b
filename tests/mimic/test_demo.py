"""The real, open demo beside what mimic-code derives from it. docs/mimic-iv.md has the figures."""

from pathlib import Path

import numpy as np
import polars as pl
import pytest

from sepsis_dice.icu.chart import whole_chart
from sepsis_dice.mimic.source import open_source
from tests.mimic.handmade import HOUR, cohort_of, events, read

SHARED = Path(__file__).parents[3] / "shared" / "mimic-iv"
pytestmark = pytest.mark.skipif(not SHARED.is_dir(), reason="../shared/mimic-iv is absent")


@pytest.fixture(scope="module")
def records(tmp_path_factory):
    return read(SHARED / "demo", tmp_path_factory.mktemp("demo"))


def table(path):
    return pl.read_csv(SHARED / f"{path}.csv.gz", try_parse_dates=True, infer_schema_length=None)


def reference(name):
    """With each time as hours since admission."""
    rows = table(f"reference/{name}").join(
        table("demo/icu/icustays")["stay_id", "intime"], "stay_id"
    )
    hours = (pl.col("^.*time$").exclude("intime") - pl.col("intime")).dt.total_seconds() / 3600
    return rows.with_columns(hours).rename({"stay_id": "stay"})


def onsets(source):
    chart = whole_chart(source)
    known = zip(chart.ids.tolist(), source.sepsis_known(chart) / HOUR, strict=True)
    return {stay: hour for stay, hour in known if not np.isnan(hour)}


def test_the_septic_stays_are_mimic_codes(records):
    ours, theirs = onsets(open_source(records)), reference("sepsis3")
    assert len(theirs) == 62
    assert set(theirs["stay"]) <= ours.keys()
    assert len(ours) <= 63
    assert all(ours[stay] >= hour - 1e-6 for stay, hour in theirs["stay", "antibiotic_time"].rows())


def test_the_one_more_is_due_to_results_that_mimic_code_cannot_join(records, tmp_path):
    """Those of the emergency department have no `hadm_id`."""
    for path in SHARED.glob("demo/*/*.csv.gz"):
        if path.name != "labevents.csv.gz":
            (tmp_path / path.name).symlink_to(path)
    table("demo/hosp/labevents").drop_nulls("hadm_id").write_csv(tmp_path / "labevents.csv")
    assert onsets(open_source(read(tmp_path, tmp_path))).keys() == set(reference("sepsis3")["stay"])


def test_every_suspicion_is_mimic_codes(records):
    ours = pl.read_parquet(records / "suspicions-all.parquet")
    theirs = reference("suspicion_of_infection").filter(suspected_infection=1)
    assert {(stay, round(ms / HOUR, 3)) for stay, ms in ours["stay", "suspected"].rows()} == {
        (stay, round(hour, 3)) for stay, hour in theirs["stay", "suspected_infection_time"].rows()
    }


@pytest.mark.parametrize("treatment", ["steroid", "fluids-vasopressors"])
def test_sofa_is_within_a_point_at_95_percent_of_decisions(records, treatment):
    ours = cohort_of(records, treatment).stays.select(
        "x_sofa", stay="episode", hour=pl.col("time") / HOUR
    )
    theirs = reference("sofa").select("stay", "sofa_24hours", hour="endtime").sort("hour")
    both = ours.sort("hour").join_asof(theirs, on="hour", by="stay", check_sortedness=False)
    assert ((both["x_sofa"] - both["sofa_24hours"]).abs() <= 1).sum() >= 0.95 * len(ours)


def within_stay(rows, records, start, stop):
    ends = open_source(records).stays.select("stay", end=pl.col("discharged") / HOUR)
    return rows.join(ends, "stay").filter(pl.col(stop) >= 0, pl.col(start) <= pl.col("end"))


def assert_agree(ours, theirs):
    totals = [rows.group_by("stay").agg(pl.sum("value")).sort("stay") for rows in (ours, theirs)]
    assert totals[0]["stay"].equals(totals[1]["stay"])
    np.testing.assert_allclose(totals[0]["value"], totals[1]["value"], rtol=0.01)


def test_noradrenaline_equivalents_agree_in_every_stay(records):
    def given(rows):
        hours = pl.col("stop").clip(upper_bound="end") - pl.col("start").clip(0)
        return within_stay(rows, records, "start", "stop").with_columns(pl.col("value") * hours)

    names = {"starttime": "start", "endtime": "stop", "norepinephrine_equivalent_dose": "value"}
    theirs = reference("norepinephrine_equivalent_dose").rename(names)
    assert_agree(
        given(events(records, "administrations").filter(concept="vasopressor")), given(theirs)
    )


def test_urine_agrees_in_every_stay(records):
    theirs = reference("urine_output").rename({"charttime": "time", "urineoutput": "value"})
    ours = events(records, "observations").filter(concept="urine")
    assert_agree(*(within_stay(rows, records, "time", "time") for rows in (ours, theirs)))
