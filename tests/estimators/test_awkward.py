"""Records that mislead a careless adjustment. Unless stated, the drug does nothing."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl
import pytest

from benchmarks.families import families
from sepsis_dice import evaluate
from sepsis_dice.evaluation import comparison, crossfit
from sepsis_dice.evaluation.checks.check import Check
from sepsis_dice.evaluation.nuisances import behaviour, boosting

CASES = Path(__file__).parents[3] / "shared" / "cases"
WARDS = families(3)


@pytest.fixture(autouse=True)
def one_repeat(monkeypatch):
    monkeypatch.setattr(crossfit, "_MOST_REPEATS", 1)


def useless(family, stays=3000, **changes):
    return replace(WARDS[family], effect=0.0, **changes).sample(stays, seed=0)


def is_near(estimate, truth):
    """Within 3 standard errors."""
    return abs(estimate["value"] - truth) < 1.5 * (estimate["upper"] - estimate["lower"]) / 2


def check(result, name):
    return next(each for each in result["checks"] if each["name"] == name)


@pytest.mark.parametrize(
    ("family", "confounders"),
    [
        ("many-labels", "x_site"),
        ("integer-codes", "x_site"),
        ("weak-confounders", "^x_weak.*$"),
        ("untidy-numbers", "x_severity"),
        ("trend", "x_severity"),
        ("missing-on-purpose", "^x_(lactate|severity)$"),
        ("thresholds", "^x_(age|severity)$"),
        ("warning-score", "^x_vital.*$"),
        ("interaction", "^x_vital.*$"),
    ],
)
def test_a_recorded_confounder_is_adjusted_for_in_any_form(family, confounders):
    table = useless(family, policy="withhold")
    assert is_near(evaluate(table)["difference"], 0)
    assert not is_near(evaluate(table.drop(confounders))["difference"], 0)


@pytest.mark.parametrize(
    "family", ["delayed-effect", "courses", "timed-rule", "habit", "fixed-end"]
)
def test_a_real_gain_is_found(family):
    ward = WARDS[family]
    result = evaluate(ward.sample(5000 if ward.lag else 1500, seed=0))
    assert result["verdict"] == "better"
    assert is_near(result["difference"], ward.truth(30_000)[1])


def test_a_state_beside_features_is_adjusted_for_too():
    table = useless("many-labels", policy="withhold").rename({"x_site": "state"})
    result = evaluate(table)
    assert is_near(result["difference"], 0) and "state" in result["review"]["features"]


def test_outcomes_that_are_missing_for_the_sick_are_weighted_back_in():
    table = useless("plain", 4000, steps=1, fixed_length=True)
    lost = (pl.col("x_severity") > 0) & (pl.col("episode") % 3 > 0)
    observed = table.with_columns(terminal=~lost, reward=pl.when(~lost).then("reward"))
    logged, whole = evaluate(observed)["logged"], evaluate(table)["logged"]
    assert is_near(logged, whole["value"]) and observed["reward"].mean() > logged["upper"]
    assert logged["upper"] - logged["lower"] > 1.2 * (whole["upper"] - whole["lower"])


def test_a_sentinel_counts_as_an_empty_cell():
    table = useless("untidy-numbers", 600)
    emptied = table.with_columns(pl.col("x_marker").replace(-999, None))
    coded, empty = (evaluate(each)["difference"] for each in (table, emptied))
    assert coded == pytest.approx(empty, abs=0.006)


def test_a_group_that_is_never_treated_is_unsupported():
    result = evaluate(useless("never-treated"))
    assert result["verdict"] == "not evaluable"
    assert result["unsupported"] == pytest.approx(0.28, abs=0.05)
    assert result["lacking"][0]["have"] == pytest.approx(1 - result["unsupported"])


@pytest.mark.parametrize("penalty", [1.0, 10.0])
def test_such_a_group_shows_however_hard_the_propensities_are_shrunk(monkeypatch, penalty):
    monkeypatch.setattr(behaviour, "_PENALTIES", (penalty,))
    monkeypatch.setattr(boosting, "_LEAST_GAIN", np.inf)
    result = evaluate(useless("never-treated", 1500))
    assert result["unsupported"] == pytest.approx(0.28, abs=0.05)


def test_a_course_longer_than_any_logged_one_is_unsupported():
    table = useless("plain", 400, steps=12, fixed_length=True).drop("^pi_.*$")
    assert evaluate(table, policy=1)["unsupported"] > 0.9
    assert evaluate(table.filter(pl.col("step") > 9), policy=1)["unsupported"] < 0.05


@pytest.mark.parametrize("estimator", ["doubly-robust", "fqe"])
def test_a_lasting_hidden_cause_withholds_the_verdict(estimator):
    result = evaluate(useless("hidden-cause"), estimators=estimator)
    assert result["difference"]["lower"] > 0
    assert result["verdict"] == "not evaluable"
    assert check(result, "hidden_cause")["passed"] is False
    assert "unrecorded" in result["reason"]


def test_a_trifling_hidden_cause_does_not_refuse_a_large_cohort():
    result = evaluate(replace(WARDS["hidden-cause"], hidden_cause=0.35).sample(12_000, seed=0))
    assert "too weakly" in check(result, "hidden_cause")["detail"]
    assert result["verdict"] == "better"


def test_a_finding_that_rests_on_cut_short_rows_is_withheld():
    result = evaluate(useless("cut-short", 12_000))
    assert result["difference"]["value"] > 0.005 and result["difference"]["lower"] < 0
    assert (result["verdict"], check(result, "last_rows")["passed"]) == ("not evaluable", False)


@pytest.mark.parametrize("estimator", ["doubly-robust", "fqe", "neural-gen-dice", "wis"])
def test_no_estimator_escapes_a_check(monkeypatch, estimator):
    table = replace(WARDS["plain"], steps=2, effect=2.0).sample(600, seed=0)
    failed = Check(name="flow", label="", passed=False, detail="Too little overlap.")
    monkeypatch.setattr(comparison, "flow_check", lambda *_: failed)
    result = evaluate(table, estimators=estimator)
    assert (result["verdict"], result["reason"]) == ("not evaluable", "too little overlap")


def test_the_strongest_feature_is_named_and_set_beside_the_strength_needed():
    table = useless("weak-confounders", weak_causes=1)
    strongest = evaluate(table)["confounding"]["strongest_feature"]
    assert strongest["name"] in ("x_severity", "x_weak_0")
    # Left out, that feature explains the false gain: no stronger cause should be needed.
    assert 0 < evaluate(table.drop("x_weak_0"))["confounding"]["needed"] < strongest["strength"]


def test_hundreds_of_actions_need_no_special_care():
    rng = np.random.default_rng(0)
    columns = {"action": rng.integers(300, size=3000), "reward": 1.0 * (rng.random(3000) < 0.7)}
    table = pl.DataFrame(columns | {"x_a": rng.normal(size=3000)}).with_row_index("episode")
    chances = {f"pi_{action}": (1 + (action % 2)) / 450 for action in range(300)}
    assert is_near(evaluate(table.with_columns(step=0, terminal=True, **chances))["difference"], 0)


@pytest.mark.skipif(not CASES.is_dir(), reason="the shared cases are absent")
@pytest.mark.parametrize(
    ("name", "value", "verdict"),
    [
        ("many-labels", 0.675, "inconclusive"),
        ("integer-codes", 0.687, "inconclusive"),
        ("delayed-effect", 0.66, "better"),
    ],
)
def test_the_shared_cases(name, value, verdict):
    result = evaluate(CASES / f"{name}.csv")
    assert result["estimates"][0]["lower"] < value < result["estimates"][0]["upper"]
    assert result["verdict"] == verdict
