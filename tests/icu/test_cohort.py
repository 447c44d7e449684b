"""States, outcomes, and sources that do not fit in memory."""

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from polars.testing import assert_frame_equal

from sepsis_dice.errors import InputError
from sepsis_dice.icu import chart, shelves
from sepsis_dice.icu.cohort import build_cohort, feature_names
from sepsis_dice.icu.concepts import shared_concepts
from sepsis_dice.icu.events import DAY, HOUR
from sepsis_dice.icu.settings import CohortSettings
from sepsis_dice.icu.state import states
from sepsis_dice.icu.treatment import treatment_of
from tests.icu.bedside import Bedside


def state(ward, stays, hours, step_hours=24):
    at = np.array(hours) * HOUR
    return states(chart.whole_chart(ward.source()), np.array(stays), at, step_hours)


def test_latest_values_and_their_changes():
    ward = Bedside().admit().observe("lactate", 1, 2).observe("lactate", 20, 5, known=21)
    for hour in range(12):
        ward.observe("heart_rate", hour, 80 + hour**2)
    rows = state(ward, [0, 0, 0], [10, 22, 80])
    pulse = rows["x_heart_rate_last", "x_heart_rate_change", "x_heart_rate_change_1h"]
    assert pulse.rows() == [(180, 84, 19), (201, 96, 21), (None, None, None)]
    assert rows["x_lactate_last", "x_lactate_change"].rows() == [(2, None), (5, 3), (5, 3)]


def test_a_sign_filed_days_later_is_not_todays_but_a_slow_result_counts():
    ward = Bedside().admit().observe("gcs", 1, 3, known=70).observe("cortisol", 1, 90, known=70)
    ward.observe("cortisol", 2, 500, known=1e7).admit()
    rows = state(ward, [0, 1], [72, 72])["x_gcs_min", "x_cortisol_last"].rows()
    assert rows == [(None, 90), (None, None)]


@settings(max_examples=15, derandomize=True, deadline=None)
@given(
    readings=st.lists(
        st.tuples(st.integers(0, 2), st.integers(0, 60), st.integers(0, 5), st.integers(50, 150))
    ),
    asked=st.lists(st.tuples(st.integers(0, 2), st.integers(0, 70)), min_size=1),
)
def test_windows_agree_with_plain_loops(readings, asked):
    ward = Bedside()
    for stay in range(3):
        ward.admit()
        for _, hour, delay, value in (row for row in readings if row[0] == stay):
            ward.observe("heart_rate", hour, value, known=hour + delay)
    found = state(ward, *zip(*asked, strict=True), step_hours=8)
    for (stay, at), row in zip(asked, found.rows(named=True), strict=True):
        seen = [v for s, hour, delay, v in readings if s == stay and at - 8 < hour + delay <= at]
        for name, function in {"mean": np.mean, "min": min, "max": max, "sd": np.std}.items():
            expected = pytest.approx(function(seen), abs=1e-3) if seen else None
            assert row[f"x_heart_rate_{name}"] == expected


def test_the_features_can_be_named_without_data():
    built = Bedside().admit().decisions().select("^x_.*$").columns
    assert set(feature_names(shared_concepts(), treatment_of())) == set(built)


def endings():
    year = 365 * DAY
    ward = Bedside().admit(100, died=True, followed_until=year)
    ward.admit(100, died_in_hospital=True, death_time=10 * DAY, followed_until=year)
    ward.admit(100, died_in_hospital=False, death_time=40 * DAY, followed_until=year)
    ward.admit(100, died_in_hospital=False, followed_until=20 * DAY)
    return ward.admit(40 * 24, died=True, followed_until=year)


@pytest.mark.parametrize(
    ("outcome", "survived"),
    [
        ("icu", [0, 1, 1, 1, 0]),
        ("hospital", [0, 0, 1, 1, 0]),
        (28, [0, 0, 1, None, 1]),
        ("7", [0, 1, 1, 1, 1]),
    ],
)
def test_each_outcome(outcome, survived):
    rows = endings().decisions(outcome=outcome)
    last = rows.unique("episode", keep="last", maintain_order=True)
    assert last["reward"].to_list() == survived
    assert last["terminal"].to_list() == [s is not None for s in survived]
    assert (last["hour"][-1] < 29 * 24) == (outcome not in ("icu", "hospital"))


def test_times_to_death_count_from_the_first_decision():
    first = endings().decisions().filter(step=0)
    since_admission = first.select(pl.col("hours_to_death", "hours_followed") + pl.col("hour"))
    assert since_admission.select(pl.all().round(3)).rows() == [
        (100, 100),
        (240, 240),
        (960, 960),
        (None, 480),
        (960, 960),
    ]


@pytest.mark.parametrize("outcome", ["hospital", 28])
def test_an_outcome_that_the_source_lacks_is_refused(outcome):
    with pytest.raises(InputError, match="The ward does not record deaths"):
        Bedside().admit().decisions(outcome=outcome)


def test_a_source_sorted_on_disk_gives_the_same_cohort(monkeypatch, tmp_path):
    ward, rng = Bedside(), np.random.default_rng(0)
    for stay in range(12):
        ward.admit(rng.uniform(20, 120)).steroid(50, range(stay, 5 * stay, 6))
        for hour in rng.uniform(0, 100, 40):
            ward.observe("heart_rate", hour, rng.integers(60, 140))
    whole = build_cohort(ward.source(), CohortSettings())
    monkeypatch.setattr(shelves, "ROWS_IN_MEMORY", 200)
    with shelves.read_charts(ward.source(), ward.source().stays, tmp_path) as charts:
        assert len(list(charts)) > 3
    parted = build_cohort(ward.source(), CohortSettings(), scratch=tmp_path)
    assert_frame_equal(whole.stays, parted.stays, check_exact=True)
    assert_frame_equal(whole.flow, parted.flow)
    assert not list(tmp_path.iterdir())
