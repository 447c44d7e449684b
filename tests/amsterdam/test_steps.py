"""From the files to the thesis' steps, outcomes and exclusions; and no state sees ahead."""

import numpy as np
import polars as pl
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from polars.testing import assert_frame_equal

from sepsis_dice.amsterdam.concepts import load_concepts
from sepsis_dice.amsterdam.records import DAY, HOUR, Records
from sepsis_dice.amsterdam.source import source_of
from sepsis_dice.cohort.settings import Split
from sepsis_dice.cohort.split import split_by_patient
from sepsis_dice.errors import InputError
from sepsis_dice.icu import feature_sets
from sepsis_dice.icu.chart import whole_chart
from sepsis_dice.icu.cohort import build_cohort
from sepsis_dice.icu.settings import CohortSettings
from sepsis_dice.icu.state import features_of, states
from sepsis_dice.icu.treatment import TREATMENTS, treatment_of
from tests.amsterdam.handmade import CEFTRIAXONE, HEART_RATE, HYDROCORTISONE, PLATELETS, URINE


def test_each_edge_belongs_to_the_bin_below(icu):
    for dose in (0, 0.5, 100, 100.5, 300, 301):
        icu.septic(hours=40).drug(HYDROCORTISONE, 25, dose)
    icu.septic(hours=40).drug(6995, 25, 7.5)  # 200 mg of hydrocortisone
    assert icu.stays()["action"].to_list() == [0, 1, 1, 2, 3, 4, 2]
    assert icu.stays(dose_edges=[0, 250])["action"].to_list() == [0, 1, 1, 1, 2, 2, 1]


def test_a_row_at_the_decision_belongs_to_the_action(icu):
    icu.septic(hours=48).drug(HYDROCORTISONE, 24, 50).number(HEART_RATE, 24, 99)
    columns = ("x_previous_dose", "x_heart_rate_max", "action", "terminal")
    assert icu.stays().select(columns).rows() == [(0, None, 1, True)]


def test_the_outcome_does_not_leak_into_features(icu):
    for hours, destination in ((125, "Overleden"), (300, "15")):
        icu.septic(hours, destination=destination, dateofdeath=hours * HOUR)
        icu.number(HEART_RATE, 60, 100).number(HEART_RATE, 72, hours / 2).number(9965, 80, hours)
    early = icu.stays().filter(pl.col("step") < 3)
    dying, surviving = (early.filter(episode=e).select("^x_.*$") for e in (1, 2))
    assert_frame_equal(dying, surviving)


def test_death_comes_from_the_destination(icu):
    icu.septic(60, destination="Overleden", dateofdeath=-3_600_000)
    icu.septic(60, destination="15", dateofdeath=20 * DAY)
    icu.septic(60, destination="")
    icu.septic(60, destination="15", dateofdeath=3 * DAY)
    stays = icu.stays()
    assert stays["reward"].to_list() == [0, 0, 0, 1, 0, None, 0, 1]
    assert stays["terminal"].to_list() == [False, True, False, True, False, False, False, True]
    assert stays["action"].is_null().arg_true().to_list() == [5]
    assert icu.stays(outcome_hours=24).filter(step=1)["reward"].to_list() == [0, 1, None, 0]


def test_following_a_stay_for_a_limited_time(icu):
    icu.septic(200).septic(60)
    rows = icu.stays(max_steps=2).select("step", "reward", "terminal").rows()
    assert rows == [(0, 0, False), (1, 0, False), (2, None, False), (0, 0, False), (1, 1, True)]


def test_every_lost_stay_is_counted(icu):
    for _ in range(7):
        icu.septic()
    cohort = icu.scored().scored().septic(hours=0.5).cohort()
    assert cohort.stays["episode"].n_unique() == 7
    assert cohort.flow.filter(pl.col("stays") > 0).rows() == [
        ("Stays in the extract", 10, 10),
        ("Stay under 1 hour", 1, 9),
        ("No Sepsis-3", 2, 7),
    ]
    icu.septic(hours=20).septic(dischargedat="").septic(dischargedat=10**15).septic(location="MC")
    icu.admit().number(PLATELETS, 1, 10).drug(CEFTRIAXONE, 1, 1, category=15)
    assert icu.cohort(medium_care=False).flow["stays"].to_list() == [15, 2, 1, 1, 1, 2, 1]


def test_a_readmitted_patient_stays_in_one_split(icu):
    for patient in range(20):
        icu.septic(patientid=patient).septic(patientid=patient, admitted=10 * DAY, admissioncount=2)
    stays = icu.stays()
    assert stays["episode"].n_unique() == 40
    for seed in range(10):
        assert split_by_patient(stays, Split(), seed).n_unique(["patient", "split"]) == 20


def test_an_empty_cohort_says_why(icu):
    with pytest.raises(InputError, match="None of the 1 stays.*No Sepsis-3: 1"):
        icu.scored().cohort()


def test_shorter_and_longer_steps(icu):
    icu.scored().septic(hours=100).drug(HYDROCORTISONE, 25, 100).drug(HYDROCORTISONE, 50, 100)
    icu.number(URINE, 2, 300).number(URINE, 14, 300)
    halves = icu.stays(step_hours=12)
    assert (halves["time"] // HOUR).to_list() == [24, 36, 48, 60, 72, 84, 96]
    assert halves["action"].to_list() == [2, 0, 2, 0, 0, 0, 0]
    assert halves["x_sofa"].to_list()[:3] == [2, 3, 0]  # always over the last 24 hours
    doubles = icu.stays(step_hours=48)
    assert doubles["x_day", "x_previous_dose", "action"].rows() == [(2, 50, 1), (4, 50, 0)]


def test_the_feature_sets_nest(world):
    sets = [
        feature_sets.feature_columns(name, world.stays.columns)
        for name in ("thesis-16", "thesis-50", "wide")
    ]
    assert [len(set(columns)) for columns in sets[:2]] == [16, 50]
    assert len(sets[2]) > 382
    roles = {feature_sets.SHOCK, feature_sets.PREVIOUS_DOSE, feature_sets.DAY}
    assert {*sets[0], *sets[1], *roles} <= set(sets[2])


def rewritten(records, cuts, seed):
    """The same extract until each stay's `cut`, and another one after it."""
    rng = np.random.default_rng(seed)

    def batches(table):
        rows = pl.concat(records.batches(table)).join(cuts, "stay")
        later = pl.max_horizontal(pl.col("^(time|start|reported|updated)$")) > pl.col("cut")
        future = rows.filter(later).sample(fraction=0.7, seed=seed)
        noise = pl.Series(rng.uniform(0.2, 3, len(future)))
        future = future.with_columns(pl.col("^(value|amount|dose|fluid_in|fluid_out)$") * noise)
        return [pl.concat([rows.filter(~later), future], how="vertical_relaxed").cast(rows.schema)]

    admissions = records.admissions.join(cuts, "stay", maintain_order="left").with_columns(
        died=~pl.col("died"), discharged=pl.col("discharged") + 3 * DAY
    )
    return Records(admissions, batches)


@settings(max_examples=8, derandomize=True, deadline=None, phases=[Phase.generate])
@given(
    treatment=st.sampled_from(list(TREATMENTS)),
    hours=st.sampled_from([24, 8, 4]),
    seed=st.integers(0, 99),
)
def test_nothing_known_after_a_decision_changes_its_state(world, treatment, hours, seed):
    records, concepts = world.extract.records(), load_concepts()
    chosen = CohortSettings(step_hours=hours)
    cohort = build_cohort(source_of(records, concepts), chosen, treatment_of(treatment, chosen))
    rows = cohort.stays.sample(fraction=1, shuffle=True, seed=seed)
    rows = rows.unique("episode", keep="first").sort("episode")
    cuts = rows.select(stay="episode", cut="time")
    source = source_of(rewritten(records, cuts, seed), concepts)
    chart = whole_chart(source)
    again = states(chart, np.arange(len(rows)), rows["time"].to_numpy() - chart.admitted, hours)
    apart = {*features_of(cohort.unmatched), "x_day"}  # which a titrated row takes from its window
    compared = [name for name in again.columns if name not in apart]
    assert_frame_equal(rows[compared], again[compared], check_exact=True)


@settings(max_examples=3, derandomize=True, deadline=None, phases=[Phase.generate])
@given(day=st.integers(1, 5), hours=st.sampled_from([24, 8]), seed=st.integers(0, 99))
def test_nor_does_it_change_who_has_entered(world, day, hours, seed):
    records, concepts = world.extract.records(), load_concepts()
    cuts = records.admissions.select("stay", cut=pl.col("admitted") + day * DAY)
    stayed = records.admissions["discharged"] > cuts["cut"] + DAY
    cuts = cuts.filter(stayed)

    def entered(records):
        onsets = build_cohort(source_of(records, concepts), CohortSettings(step_hours=hours)).onsets
        return onsets.filter(pl.col("onset") <= day * DAY).join(
            cuts, left_on="episode", right_on="stay", how="semi", maintain_order="left"
        )

    assert_frame_equal(entered(records), entered(rewritten(records, cuts, seed)))
