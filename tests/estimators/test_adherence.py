"""Charts that show a dose's effect late, or through noise."""

import numpy as np
import polars as pl
import pytest

from sepsis_dice import evaluate
from sepsis_dice.evaluation.estimators import adherence, doubly_robust
from sepsis_dice.evaluation.nuisances import basis

STEPS, EFFECT = 4, 0.05


def lagging_chart(stays):
    """The dose helps by a marker, and the policy gives it there with a chance of 0.7, not 0.5."""
    rng = np.random.default_rng(0)
    marker, action = rng.choice([-1, 1], (stays, STEPS)), rng.integers(2, size=(stays, STEPS))
    health = (EFFECT * marker * action + 0.1 * rng.normal(size=marker.shape)).cumsum(axis=1)
    step = np.tile(np.arange(STEPS), stays)
    return pl.DataFrame(
        {
            "episode": np.arange(stays).repeat(STEPS),
            "step": step,
            "x_marker": marker.ravel(),
            "x_health": np.pad(health, ((0, 0), (2, 0)))[:, :STEPS].ravel(),
            "action": action.ravel(),
            "reward": health.ravel() * (step == STEPS - 1),
            "terminal": step == STEPS - 1,
            "pi_0": 0.5 - 0.2 * marker.ravel(),
            "pi_1": 0.5 + 0.2 * marker.ravel(),
        }
    )


def test_earlier_adherence_recovers_the_gain_without_a_trace(monkeypatch):
    table, gain = lagging_chart(20_000), STEPS * 0.2 * EFFECT
    monkeypatch.setattr(doubly_robust, "_TRACES", ())
    assert evaluate(table)["difference"]["value"] == pytest.approx(gain, rel=0.2)
    monkeypatch.setattr(adherence, "_MISSED", 0)
    monkeypatch.setattr(adherence, "_MISSED_SHARE", 0)
    assert evaluate(table)["difference"]["value"] < 0.5 * gain


def test_a_noisy_reading_does_not_erase_an_effect_over_a_long_stay(monkeypatch):
    """Health adds up the doses' effects, and the reward is its last value. Features mix it."""
    rng, stays, steps = np.random.default_rng(0), 1500, 15
    marker, action = rng.choice([-1, 1], (stays, steps)), rng.integers(2, size=(stays, steps))
    start, other = rng.normal(size=(2, stays, 1))
    moves = EFFECT * marker * action + 0.1 * rng.normal(size=marker.shape)
    health, step = start + moves.cumsum(axis=1), np.tile(np.arange(steps), stays)
    table = pl.DataFrame(
        {
            "episode": np.arange(stays).repeat(steps),
            "step": step,
            "x_marker": marker.ravel(),
            "x_health": (health - moves + 0.2 * rng.normal(size=marker.shape)).ravel(),
            "x_other": other.repeat(steps),
            "action": action.ravel(),
            "reward": health.ravel() * (step == steps - 1),
            "terminal": step == steps - 1,
            "pi_0": 0.5 - 0.4 * marker.ravel(),
            "pi_1": 0.5 + 0.4 * marker.ravel(),
        }
    )
    gain = steps * 0.4 * EFFECT
    monkeypatch.setattr(doubly_robust, "_TRACES", ())
    monkeypatch.setattr(doubly_robust, "late_effect", lambda *_: 0)
    assert evaluate(table, brief=True)["difference"]["value"] == pytest.approx(gain, rel=0.2)
    monkeypatch.setattr(basis, "_CHANCE", np.inf)
    assert evaluate(table, brief=True)["difference"]["value"] < 0.7 * gain
