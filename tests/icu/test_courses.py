"""Decisions about a drug that is given in courses."""

from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sepsis_dice.icu.cohort import build_cohort
from sepsis_dice.icu.events import DAY, HOUR, Conventions
from sepsis_dice.icu.moments import reviews
from sepsis_dice.icu.settings import CohortSettings
from sepsis_dice.icu.treatment import OwnTreatment
from tests.icu.bedside import Bedside


def changes(rows, dose="dose_steroid"):
    """The hours at which the dose became another, with that dose."""
    before = pl.col(dose).shift().over("episode").fill_null(0)
    return rows.filter(pl.col(dose) != before).select(pl.col("hour").round(2), dose).rows()


def test_a_course_starts_at_its_first_dose_and_stops_when_the_next_was_due():
    rows = Bedside().admit().steroid(50, range(30, 100, 6)).steroid(25, range(102, 130, 6))
    rows = rows.decisions()
    assert changes(rows) == [(30, 200), (102, 100), (132, 0)]
    on_course = rows.filter(pl.col("hour").is_between(31, 132))
    assert (on_course["time"] % (6 * HOUR) == 0).all()  # reviews wait for a due dose
    assert on_course["x_previous_dose"].is_in([50.0, 200.0, 100.0]).all()
    assert rows.filter(hour=30)["x_previous_dose", "x_steroid_total"].row(0) == (0, 0)


@settings(max_examples=25, derandomize=True, deadline=None)
@given(
    regimen=st.sampled_from([(50, 6), (100, 8), (100, 12), (160, 24)]),
    first=st.floats(10, 40),
    to_the_round=st.floats(0.55, 1.45),
    step_hours=st.sampled_from([4, 6, 24, 48]),
    seed=st.integers(0, 99),
)
def test_one_regimen_is_one_action_however_its_boluses_fall(
    regimen, first, to_the_round, step_hours, seed
):
    mg, interval = regimen
    rounds = first + interval * (to_the_round + np.arange(12))
    hours = [first, *rounds + np.random.default_rng(seed).uniform(-0.75, 0.75, 12)]
    rows = Bedside().admit(hours[-1] + 1).steroid(mg, hours).decisions(step_hours=step_hours)
    assert changes(rows) == [(pytest.approx(first, abs=0.01), mg * 24 / interval)]


@pytest.mark.parametrize("left", np.arange(30.1, 60, 3.7))
def test_no_action_depends_on_when_the_patient_left(left):
    ward = Bedside().admit().steroid(50, range(12, 100, 6))
    ward.admit(left, died=True).steroid(50, np.arange(30, left, 6))
    rows = ward.decisions(step_hours=6).filter(episode=1)
    assert changes(rows) == [(30, 200)]
    assert rows["terminal"].to_list() == [False] * (len(rows) - 1) + [True]


def test_a_lone_dose_gets_the_schedules_of_others_in_their_own_shares():
    ward = Bedside()
    for stay in range(40):
        ward.admit(100).steroid(100, range(10, 90, 24 if stay % 4 == 0 else 8))
    for _ in range(200):
        ward.admit(11).steroid(100, [10])
    lone = ward.decisions().filter(pl.col("episode") >= 40, hour=10)["dose_steroid"]
    assert len(lone) == 200
    assert (lone == 300).mean() == pytest.approx(0.75, abs=0.08)
    assert (lone == 100).mean() == pytest.approx(0.25, abs=0.08)


def test_a_taper_by_longer_intervals_and_a_pause():
    hours = [*range(10, 59, 6), *range(70, 131, 12), *range(180, 220, 6)]
    rows = Bedside().admit(220).steroid(50, hours).decisions()
    assert changes(rows) == [(10, 200), (64, 100), (142, 0), (180, 200)]


def test_drugs_add_up_and_ampoules_make_one_dose():
    ward = Bedside().admit(100).steroid(20, range(8, 100, 24), drug=2)
    ward.steroid(25, range(41, 100, 6), drug=1).steroid(25, np.arange(41.1, 100, 6), drug=1)
    assert changes(ward.decisions()) == [(8, 20), (41, 220)]


def test_an_infusion_is_its_daily_rate_even_if_death_cuts_it_short():
    ward = Bedside().admit(58.5, died=True)
    for start, stop in ((10, 34), (34.2, 58), (58, 58.5)):
        ward.give("corticosteroid", 10 * (stop - start), start, stop)
    assert changes(ward.decisions(step_hours=4)) == [(10, 240)]


def test_a_prescribed_interval_is_believed():
    ward = Bedside().admit(11).steroid(100, [10], every=8 * HOUR)
    assert changes(ward.decisions()) == [(10, 300)]


def test_reviews_fall_once_a_step_and_at_any_time_in_it():
    stays = np.arange(4000)
    for number, (opens, closes) in enumerate([(0, 8), (8, 32), (32, 56)]):
        hours = reviews(stays, number, 24 * HOUR) / HOUR
        counts, _ = np.histogram(hours, 8, (opens, closes))
        assert counts.sum() == 4000 and np.abs(counts - 500).max() < 80


def test_a_treatment_of_two_drugs_in_courses():
    ward = Bedside().admit(100).steroid(50, range(10, 100, 6))
    for hour in range(30, 60, 12):
        ward.give("furosemide", 40, hour)
    rows = ward.decisions(OwnTreatment(drugs=["furosemide", "corticosteroid"]))
    assert changes(rows, "dose_furosemide") == [(30, 80), (66, 0)]
    assert changes(rows, "dose_corticosteroid") == [(10, 200)]
    assert "x_furosemide_sum" not in rows.columns and rows["x_furosemide_total"].max() == 120


def test_a_course_that_began_on_the_ward_is_no_start():
    source = Bedside().admit(100).steroid(40, range(-8, 100, 24)).source()
    source = replace(source, conventions=Conventions(before_admission=DAY))
    rows = build_cohort(source, CohortSettings()).stays
    assert rows["x_previous_dose", "dose_steroid"].unique().rows() == [(40, 40)]
