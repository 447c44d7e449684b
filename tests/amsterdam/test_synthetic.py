"""The patient model's chart, and the truth that the model gives."""

import numpy as np
import polars as pl
import pytest
from pytest import approx

from sepsis_dice.amsterdam.synthetic.files import write_extract
from sepsis_dice.amsterdam.synthetic.truth import build_world, survival_by_stay, true_survival
from sepsis_dice.errors import InputError
from sepsis_dice.icu.patients.response import knowing_rule
from sepsis_dice.icu.patients.settings import SyntheticSettings
from sepsis_dice.icu.settings import CohortSettings

# Survival to day 4 keeps the rollouts short.
FOUR_DAYS = CohortSettings(outcome=4)


def always(action, n_actions=5):
    return lambda rows: np.eye(n_actions)[np.full(len(rows), action)]


class Onlooker:
    """Leaves every decision to the clinicians, and keeps what it was shown."""

    def __init__(self, n_actions):
        self.n_actions, self.seen = n_actions, []

    def __call__(self, rows):
        self.seen.append(rows.filter(pl.col("action").is_null()))
        return np.full((len(rows), self.n_actions), np.nan)


@pytest.fixture(scope="module")
def large():
    return build_world(SyntheticSettings(stays=1500), CohortSettings(), seed=1)


@pytest.fixture(scope="module")
def early():
    return build_world(SyntheticSettings(stays=700), FOUR_DAYS, seed=2)


def test_the_cohort_resembles_the_thesis(large):
    stays = large.stays.group_by("episode").agg(treated=pl.max("action") > 0, steps=pl.len())
    assert len(stays) / 1500 == approx(0.7, abs=0.05)
    assert stays["treated"].mean() == approx(1 / 3, abs=0.05)
    assert 5 < stays["steps"].mean() < 9
    assert large.unmatched == []


def test_the_state_shows_what_the_clinicians_read(large):
    rows, hours = large.stays, large.extract.hours
    zero = large.extract.stays["hour_zero"][rows["episode"]]
    after_orders = (rows["time"].to_numpy() - zero) // 60_000 % 60 > 10
    rows = rows.filter(after_orders & (rows["time"].to_numpy() > zero))
    hour = np.searchsorted(hours["stay"], rows["episode"]) + large.hour_of(rows)
    assert rows["x_noradrenaline_last"].to_numpy() == approx(hours["noradrenaline"][hour], abs=1e-4)
    assert (rows["x_abp_mean_last"].to_numpy() == hours["pressure"][hour]).mean() > 0.99
    assert (rows["x_treatment_limit"].to_numpy() + 1 == hours["limit"][hour]).all()


@pytest.mark.parametrize("outcome", ["icu", 28])
def test_the_clinicians_truth_is_the_cohorts_survival(large, outcome):
    world = large
    if outcome != "icu":
        world = build_world(large.extract.settings, CohortSettings(outcome=outcome), seed=1)
    observed = world.stays.filter("terminal")["reward"]
    error = observed.std() / len(observed) ** 0.5
    assert true_survival(None, world, repeats=2).value == approx(observed.mean(), abs=2.5 * error)


@pytest.mark.parametrize("treatment", ["steroid", "fluids-vasopressors"])
def test_a_policy_is_asked_where_and_as_the_cohort_decides(treatment):
    days = CohortSettings(outcome=4 if treatment == "steroid" else 2)
    world = build_world(SyntheticSettings(stays=500), days, 0, treatment)
    onlooker = Onlooker(len(world.actions))
    assert survival_by_stay(onlooker, world) == approx(survival_by_stay(None, world), abs=1e-6)
    # A rollout has somewhat more decisions: it carries on with the dying, at less weight.
    asked, logged = (
        rows.filter(pl.col("step") > 0, pl.col("x_treatment_limit") < 2).select("^x_.*$")
        for rows in (pl.concat(onlooker.seen, how="diagonal_relaxed"), world.stays)
    )
    assert len(asked) == approx(len(logged), rel=0.12)
    assert asked.columns == logged.columns
    for name in logged.columns:
        assert asked[name].is_null().mean() == approx(logged[name].is_null().mean(), abs=0.1), name
        if logged[name].count() > 0.7 * len(logged):
            shift = abs(asked[name].mean() - logged[name].mean())
            assert shift <= 0.25 * logged[name].std(), name


def test_the_knowing_rule_beats_the_clinicians_and_treating_everyone(early):
    knowing = true_survival(knowing_rule(early.extract.settings), early).value
    assert knowing > true_survival(None, early).value + 0.005
    assert knowing > true_survival(always(2), early).value + 0.005


@pytest.mark.parametrize(
    ("scenario", "treatment", "highest"),
    [("none", "steroid", 4), ("confounded", "steroid", 4), ("none", "fluids-vasopressors", 24)],
)
def test_without_an_effect_every_policy_is_equal(scenario, treatment, highest):
    two_days = CohortSettings(outcome=2)
    world = build_world(SyntheticSettings(stays=100, scenario=scenario), two_days, 0, treatment)
    assert true_survival(always(highest, highest + 1), world) == true_survival(None, world)


def test_a_policy_sees_its_own_doses_on_the_chart(world):
    seen = []

    def highest(rows):
        seen.append(rows)
        if len(seen) == 4:
            raise StopIteration
        return always(4)(rows)

    with pytest.raises(StopIteration):
        true_survival(highest, world)
    assert set(seen[-1].filter(pl.col("step") < 3)["action"]) == {4}
    assert seen[-1].filter(step=3)["x_previous_dose"].median() == 400


def test_truth_refuses_what_it_does_not_model(world):
    with pytest.raises(ValueError, match="no probabilities"):
        true_survival(lambda rows: np.ones((len(rows), 5)), world)
    daily = build_world(SyntheticSettings(stays=20), CohortSettings(cut="thesis"), 0)
    with pytest.raises(InputError, match="thesis' cut"):
        true_survival(None, daily)


def test_the_files_hold_the_real_ones_traps(tmp_path):
    write_extract(SyntheticSettings(stays=250), 3, tmp_path, packed=False)
    traps = {
        "admissions": [",-3600000,", ",Overleden,", ",MC,"],
        "numericitems": [",-,", ",<,", ",None,", "€", '""checked""\r\n', "APTT  (", "kPa", "Stand"],
        "listitems": [",-1899,", "Geïntubeerd", "ICV_Medisch Staflid", "Beleid", ",III,"],
        "freetextitems": [",-1899,", "VEN."],
        "drugitems": ["µg", '"NaCl 0,9 %"', ",0.1,ml/uur", "oogdruppels", "Cefotaxim", "SDD"],
    }
    for name, marks in traps.items():
        content = (tmp_path / f"{name}.csv").read_bytes()
        assert [mark for mark in marks if mark.encode("cp1252") not in content] == []
