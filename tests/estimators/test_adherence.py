"""A chart that shows a dose's effect only two steps later."""

import numpy as np
import polars as pl
import pytest

from sepsis_dice import evaluate
from sepsis_dice.evaluation.estimators import adherence, doubly_robust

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
