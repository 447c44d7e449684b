"""The ICU that runs by the hour: each habit shows when it is on, and only then."""

from functools import cache

import numpy as np
import polars as pl
import pytest
from pytest import approx

from sepsis_dice.icu.patients.interventions import Courses, Rates
from sepsis_dice.icu.patients.luck import draw_keys, draw_luck
from sepsis_dice.icu.patients.rollout import Rollout
from sepsis_dice.icu.patients.settings import HABITS, SyntheticSettings
from sepsis_dice.icu.patients.state import clock
from sepsis_dice.icu.patients.stays import admit, close_hour, live, open_hour

HOUR, DOSE, BOLUS, GAS = (pl.col(name) for name in ("hour", "dose", "bolus", "gas"))
STARTS = (DOSE > 0) & (DOSE.shift().over("stay") == 0)


@cache
def log(habits=HABITS, scenario="none"):
    settings = SyntheticSettings(stays=1200, scenario=scenario, habits=habits)
    admitted = admit(settings, np.random.default_rng(0))
    hours, _ = live(admitted, settings)
    traits = {n: admitted[n][hours["stay"]] for n in ("arrival", "fungal", "hidden")}
    return pl.DataFrame(hours | traits | {"clock": clock(hours | traits)})


def test_luck_is_standard_and_independent():
    key = draw_keys(50_000, np.random.default_rng(0))
    now, later = (draw_luck(key, np.full(len(key), hour)) for hour in (5, 6))
    draws = np.array([*now.values(), *later.values()])
    assert np.corrcoef(draws) == approx(np.eye(len(draws)), abs=0.02)
    assert (now["severity"].mean(), now["severity"].std()) == approx((0, 1), abs=0.02)
    assert np.quantile(now["course"], [0.01, 0.5]) == approx([0.01, 0.5], rel=0.15)


@pytest.mark.parametrize(
    ("habit", "sign"),
    [
        ("leaving_any_hour", pl.col("dies") & (HOUR % 24 != 22)),
        ("schedules", (BOLUS > 0) & (BOLUS < DOSE)),
        ("schedules", DOSE.is_in([50.0, 80.0, 150.0])),
        ("reacting", STARTS & (pl.col("clock") != 10)),
        ("tests_on_worry", (GAS > 0) & (HOUR > 0) & (pl.col("clock") % 12 != 6)),
        ("withdrawal", pl.col("dies") & (pl.col("limit") == 3) & (pl.col("noradrenaline") == 0)),
    ],
)
def test_a_habit_shows_only_when_it_is_on(habit, sign):
    assert len(log((habit,)).filter(sign)) > 20
    assert log(()).filter(sign).is_empty()


def test_some_are_never_treated():
    treated = (DOSE > 0) & pl.col("fungal")
    assert log().filter(treated).is_empty()
    assert not log(()).filter(treated).is_empty()


def test_trends_start_courses():
    def rise_before_a_start(habits):
        rise = pl.col("worry") - pl.col("worry").shift(8).over("stay")
        return log(habits).select(rise.filter(STARTS).mean()).item()

    assert rise_before_a_start(("reacting", "trends")) > rise_before_a_start(("reacting",)) + 0.1


def test_a_course_gives_its_daily_dose():
    given, ordered = log().select(BOLUS.sum(), DOSE.sum() / 24).row(0)
    assert given == approx(ordered, rel=0.05)


def test_the_hidden_cause_raises_dose_and_death():
    stays = log(scenario="confounded").group_by("stay")
    stays = stays.agg(pl.first("hidden"), treated=DOSE.max() > 0, dies=pl.any("dies"))
    assert stays.filter("treated")["hidden"].mean() > 0.2
    assert stays.filter("dies")["hidden"].mean() > 0.2


def test_a_rollout_agrees_with_patients_who_lived_under_the_policy():
    settings = SyntheticSettings(stays=2500, scenario="harmful")
    admitted = admit(settings, np.random.default_rng(1))
    patients, gone, died = dict(admitted), np.zeros(2500, bool), 0
    for _ in range(5 * 24 + 1):
        luck = open_hour(patients, settings)
        patients["regimen"] = np.full(2500, 3, np.int8)  # 400 mg a day, whatever was ordered
        close_hour(patients, luck, settings)
        died += (patients["dies"] & ~gone).sum()
        gone |= patients["leaves"]

    first, last = np.zeros(2500, int), np.full(2500, 5 * 24)
    ends = Rollout(admitted, first, settings, 0).follow(
        lambda patients, closed, proposed: np.full_like(proposed, 4),
        Courses([0, 100, 200, 300]),
        np.zeros((2500, 1), int),
        last,
    )
    usual = Rollout(admitted, first, settings, 0).follow_clinicians(last)
    assert 1 - np.exp(-ends["hazard"]).mean() == approx(died / 2500, abs=0.025)
    assert 1 - np.exp(-usual["hazard"]).mean() < died / 2500 - 0.1


def test_every_level_of_fluid_and_noradrenaline_can_be_imposed():
    settings, rng = SyntheticSettings(stays=500), np.random.default_rng(0)
    patients = admit(settings, rng)
    for _ in range(3):
        close_hour(patients, open_hour(patients, settings), settings)
    open_hour(patients, settings)
    rates, action = Rates([0, 160, 320, 500], [0, 0.05, 0.1, 0.2], 4, settings), np.arange(500) % 25
    rates.impose(patients, action, rng)
    assert (rates.proposed(patients) == action).all()
