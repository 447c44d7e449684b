"""Intervals and verdicts, on one-step problems whose answers are binomial."""

import numpy as np
import polars as pl
import pytest

from sepsis_dice import evaluate
from sepsis_dice.evaluation.sensitivity import e_value


def trial(patients=1000, survival=(0.6, 0.8), treat=0.9, logged=0.5, seed=0):
    rng = np.random.default_rng(seed)
    action = (rng.random(patients) < logged).astype(int)
    reward = (rng.random(patients) < np.take(survival, action)).astype(float)
    frame = pl.DataFrame({"episode": np.arange(patients), "action": action, "reward": reward})
    return frame.with_columns(step=0, state=0, terminal=True, pi_0=1.0 - treat, pi_1=float(treat))


def with_features(frame):
    return frame.drop("state").with_columns(x_0=np.random.default_rng(1).normal(size=len(frame)))


@pytest.mark.parametrize("shape", [lambda frame: frame, with_features])
@pytest.mark.parametrize(
    ("options", "verdict", "reason"),
    [
        ({}, "better", None),
        ({"treat": 0.1}, "worse", None),
        ({"survival": (0.7, 0.7)}, "inconclusive", None),
        ({"logged": 0, "treat": 1}, "not evaluable", "too little overlap"),
        ({"logged": 0.03, "treat": 1}, "not evaluable", "too little overlap"),
        ({"patients": 60}, "not evaluable", "too few patients"),
        ({"survival": (0.97, 0.995)}, "not evaluable", "too few deaths"),
    ],
)
def test_verdicts(shape, options, verdict, reason):
    result = evaluate(shape(trial(**options)))
    assert result["verdict"] == verdict
    assert result["reason"] is None if reason is None else reason in result["reason"]
    assert 0 <= result["estimates"][0]["value"] <= 1


def test_intervals_cover_at_their_nominal_rate():
    results = [evaluate(trial(400, seed=seed), seed=seed) for seed in range(150)]
    value = [r["estimates"][0]["lower"] <= 0.78 <= r["estimates"][0]["upper"] for r in results]
    gain = [r["difference"]["lower"] <= 0.08 <= r["difference"]["upper"] for r in results]
    assert 0.9 <= np.mean(value) <= 0.99
    assert 0.9 <= np.mean(gain) <= 0.99


@pytest.mark.parametrize("estimator", ["doubly-robust", "tabular-dice", "tabular-coin-dice"])
def test_intervals_cover_where_the_policy_often_defers(estimator):
    # With four patients a state, two states in five never saw the drug: the estimate leans back.
    covered = []
    for seed in range(40):
        frame = trial(2000, survival=(0.4, 0.8), treat=1, logged=0.2, seed=seed)
        result = evaluate(frame.with_columns(state=pl.col("episode") // 4), estimators=estimator)
        gain = result["difference"]
        covered.append([result["estimates"][0]["upper"] >= 0.8, gain["upper"] >= 0.32])
        assert 0 < gain["value"] < 0.28
        # What was never tried may harm as well as help.
        assert gain["value"] - gain["lower"] == pytest.approx(gain["upper"] - gain["value"])
    assert (np.mean(covered, axis=0) >= 0.9).all()


def test_copies_of_a_patient_add_no_certainty():
    def widths(frame):
        result = evaluate(frame, estimators=["all"])
        return np.array([e["upper"] - e["lower"] for e in [*result["estimates"], result["logged"]]])

    once = trial().with_columns(patient="episode")
    copies = pl.concat([once.with_columns(pl.col("episode") + 1000 * k) for k in range(4)])
    assert widths(copies) == pytest.approx(widths(once), rel=0.03)
    assert widths(copies.drop("patient")) == pytest.approx(widths(once) / 2, rel=0.03)


def test_evaluating_the_logged_behaviour_finds_no_difference():
    frame = trial()
    result = evaluate(trial(treat=frame["action"].mean()), estimators=["tabular-dice"])
    assert result["difference"]["value"] == pytest.approx(0, abs=1e-12)
    assert result["verdict"] == "inconclusive"
    assert result["support"]["effective_patients"] == pytest.approx(1000)


def test_the_e_value_of_a_halved_risk():
    assert e_value(0.9, 0.8) == e_value(0.8, 0.9) == pytest.approx(2 + np.sqrt(2))
