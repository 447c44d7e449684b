"""Confounders that no straight line describes: mixed units, curves, products and regions."""

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import expit

from sepsis_dice import evaluate
from sepsis_dice.evaluation import crossfit
from sepsis_dice.evaluation.nuisances import columns, curves, derived, regions
from sepsis_dice.evaluation.nuisances.scaling import in_one_unit, normal_scores

STAYS = 3000
quick = settings(max_examples=15, derandomize=True, deadline=None)


def false_gain(readings, worry):
    """Of withholding a useless drug, where `worry` raises both its odds and the chance of death.

    The reward is the chance itself, so that what remains is bias and not luck.
    """
    action = np.random.default_rng(1).random(STAYS) < expit(worry)
    table = pl.DataFrame({f"x_{i}": column for i, column in enumerate(readings.T)})
    table = table.with_columns(action=1 * action, reward=expit(1 - worry), pi_0=0.9, pi_1=0.1)
    table = table.with_row_index("episode").with_columns(step=0, terminal=True)
    return evaluate(table, intervals=False)["difference"]["value"]


@pytest.mark.parametrize(
    ("shape", "switch", "off"),
    [
        (lambda x: 1.4 * np.sin(2.5 * x[:, 0]), (curves, "_MOST_CURVES"), 0),
        (lambda x: x[:, 7] * x[:, 8] + 0.2 * x[:, :6].sum(axis=1), (derived, "_MOST_SEARCHED"), 0),
        (lambda x: 3.5 * (x[:, 0] > 0.3) * (x[:, 1] > 0) - 1, (regions, "_MOST_REGIONS"), 0),
    ],
    ids=["curve", "product", "region"],
)
def test_each_kind_of_column_removes_a_bias(monkeypatch, shape, switch, off):
    monkeypatch.setattr(crossfit, "_MOST_REPEATS", 1)
    readings = np.random.default_rng(0).normal(size=(STAYS, 10))
    left = abs(false_gain(readings, shape(readings)))
    monkeypatch.setattr(*switch, off)
    assert left < 0.01
    assert left < false_gain(readings, shape(readings)) / 2


def test_a_reading_in_two_units_is_adjusted_for(monkeypatch):
    monkeypatch.setattr(crossfit, "_MOST_REPEATS", 1)
    worry, unit = np.random.default_rng(0).normal(size=(2, STAYS))
    celsius = 37.5 + 0.8 * worry
    readings = np.where(unit > 0, celsius, 32 + 1.8 * celsius)[:, None]
    left = abs(false_gain(readings, worry))
    monkeypatch.setattr(columns, "in_one_unit", lambda _: None)
    assert left < 0.002
    assert left < false_gain(readings, worry) / 2


@quick
@given(st.integers(0, 999), st.floats(0.05, 0.95), st.sampled_from([10, 18, 88.4, 100]))
def test_two_units_give_the_scores_of_one(seed, share, factor):
    rng = np.random.default_rng(seed)
    clean = rng.lognormal(sigma=0.3, size=2000)
    mended = in_one_unit(clean * np.where(rng.random(2000) < share, factor, 1))
    assert np.corrcoef(mended, normal_scores(clean))[0, 1] > 0.98


@quick
@given(st.integers(0, 999), st.sampled_from(["uniform", "exponential", "lognormal", "normal"]))
def test_one_unit_is_left_alone(seed, spread):
    assert in_one_unit(getattr(np.random.default_rng(seed), spread)(size=500)) is None


def test_a_few_standard_doses_are_not_two_units():
    assert in_one_unit(np.tile([0.0, 1, 2, 200, 300], 40)) is None
