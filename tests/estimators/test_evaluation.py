"""Several policies on one set of rows, and the parts that they share."""

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.families import families
from sepsis_dice.evaluation import settings as names
from sepsis_dice.evaluation.crossfit import cross_fit, make_folds
from sepsis_dice.evaluation.episodes import read_policy, to_transitions
from sepsis_dice.evaluation.estimators.doubly_robust import traced_visits, weighted_residuals
from sepsis_dice.evaluation.estimators.registry import REGISTRY
from sepsis_dice.evaluation.evaluate import Evaluation
from sepsis_dice.evaluation.history import Rows
from sepsis_dice.evaluation.nuisances.scaling import normal_scores
from sepsis_dice.evaluation.predictions import Predictions

WARD = families(3)["plain"]
quick = settings(max_examples=15, derandomize=True, deadline=None)


@pytest.fixture(scope="module")
def table():
    return WARD.sample(1200, seed=0).sample(fraction=1, shuffle=True, seed=0)


@pytest.fixture(scope="module")
def evaluation(table):
    return Evaluation(table, WARD.actions, names.Settings())


def test_the_registry_holds_the_estimators_that_the_settings_name():
    assert tuple(REGISTRY) == names.ESTIMATORS


def test_leaving_all_to_the_log_is_exact(table, evaluation):
    result = evaluation.compare(np.full((len(table), WARD.actions), np.nan))
    assert result["difference"] == {"value": 0, "lower": 0, "upper": 0}
    assert result["estimates"][0]["value"] == pytest.approx(
        table.filter("terminal")["reward"].mean()
    )


def test_differences_add_up_and_are_paired(table, evaluation):
    first = read_policy(table)
    second = 0.8 * first + 0.2 / WARD.actions
    a, b = (evaluation.compare(each)["difference"] for each in (first, second))
    both = evaluation.compare(first, second)["difference"]
    assert both["value"] == pytest.approx(a["value"] - b["value"])
    assert both["upper"] - both["lower"] < 0.5 * (a["upper"] - a["lower"])


def test_subgroups_average_to_the_whole_and_tell_who_gains(table, evaluation):
    policy = np.eye(WARD.actions)[np.where(table["x_noise"] > -9, 0, 1)]
    policy[(table["step"] > 2).to_numpy()] = np.nan
    result = evaluation.compare(policy, subgroups={"helped": (table["x_marker"] > 0.5).to_numpy()})
    (group,) = result["subgroups"]
    values, sizes = (
        [group[side][key] for side in ("inside", "outside")] for key in ("value", "patients")
    )
    assert np.average(values, weights=sizes) == pytest.approx(result["difference"]["value"])
    assert values[0] < values[1] and group["p_value"] < 0.05


def test_influences_give_the_interval_and_name_the_patients(table, evaluation):
    policy = read_policy(table)
    influence, ends = evaluation.influence(policy), evaluation.compare(policy)["difference"]
    assert sorted(influence["patient"]) == list(range(1200))
    half_width = min(ends["upper"] - ends["value"], ends["value"] - ends["lower"])
    # The interval also allows for the fits' own noise.
    assert 1 < half_width / (1.962 * np.linalg.norm(influence["influence"])) < 1.1


def test_weighting_balances_what_the_clinicians_went_by(table, evaluation):
    review = evaluation.compare(np.tile([0.9, 0.1, 0.0], (len(table), 1)))["review"]
    severity = next(row for row in review["balance"] if row["feature"] == "x_severity")
    assert severity["before"] < -0.2 and abs(severity["after"]) < 0.06
    assert max(abs(row["predicted"] - row["observed"]) for row in review["calibration"]) < 0.08
    assert sum(row["decisions"] for row in review["overlap"]) == len(table)


def test_the_seed_hardly_matters(table, evaluation):
    policy = np.eye(WARD.actions)[read_policy(table).argmax(axis=1)]
    other = Evaluation(table, WARD.actions, names.Settings(seed=1))
    a, b = (each.compare(policy)["difference"] for each in (evaluation, other))
    assert 0 < abs(a["value"] - b["value"]) < 0.4 * (a["upper"] - a["lower"]) / 3.92


def small_rows(seed):
    data = to_transitions(WARD.sample(120, seed).with_columns(patient=pl.col("episode") // 2))
    return data, Rows.of(data, 0.9, with_past=True)


@quick
@given(st.integers(0, 999))
def test_no_prediction_comes_from_a_fit_that_saw_the_patient(seed):
    rows = small_rows(seed)[1]
    folds = make_folds(rows, names.Settings(seed=seed), columns=5)

    def predict(number):
        fold = folds[number]
        seen = np.isin(rows.unit[fold.held_out], rows.unit[fold.training])
        return {"seen": 1.0 * seen, "predicted": np.ones(len(seen))}

    means = cross_fit(predict, folds)
    assert not means["seen"].any() and means["predicted"] == pytest.approx(1)


@quick
@given(st.integers(0, 999))
def test_a_rows_history_is_its_own_stays_past(seed):
    data, rows = small_rows(seed)
    values = np.random.default_rng(seed).choice([np.nan, 1.0, 2.0, 5.0], (len(rows), 1))
    frame = pl.DataFrame({"stay": data.episode, "x": values[:, 0]}, nan_to_null=True)
    known = pl.col("x").forward_fill().shift().over("stay")
    earlier = pl.col("x").fill_null(0).cum_sum().shift(fill_value=0).over("stay")
    np.testing.assert_array_equal(rows.last_known(values), frame.select(known))
    np.testing.assert_allclose(rows.earlier_sum(np.nan_to_num(values)), frame.select(earlier))


@quick
@given(st.integers(0, 999))
def test_a_full_trace_with_no_values_is_per_decision_importance_sampling(seed):
    data, rng = small_rows(seed)[0], np.random.default_rng(seed)
    ratio, zeros = rng.uniform(0.7, 1.2, len(data)), np.zeros(len(data))
    record = Predictions(data, 0.9, zeros, zeros, data.reward, ratio, rng.random(len(data)))
    visits = traced_visits(record, 1.0)
    products = pl.DataFrame({"stay": data.episode, "ratio": ratio}).select(
        pl.col("ratio").cum_prod().over("stay")
    )
    expected = (products.to_series().to_numpy() * 0.9**data.step) @ data.reward / data.n_starts
    assert weighted_residuals(record, visits, visits * ratio).value == pytest.approx(expected)


@quick
@given(st.integers(0, 999), st.sampled_from([-999.0, 9999.0]))
def test_normal_scores_ignore_scale_and_skew_and_drop_sentinels(seed, sentinel):
    values = np.random.default_rng(seed).normal(size=800)
    skewed = np.where(np.arange(800) % 20 == 0, sentinel, 3 * np.exp(values) + 1)
    scores = normal_scores(skewed)
    assert (np.isnan(scores) == (skewed == sentinel)).all()
    assert np.corrcoef(scores[skewed != sentinel], values[skewed != sentinel])[0, 1] > 0.99


@pytest.mark.parametrize(("heavy", "kept"), [(1, 100 / 6 / 90), (100, 1 - 0.15 * 9990 / 9000)])
def test_the_cap_cuts_a_rare_heavy_weight_but_not_much_of_all_weight(heavy, kept):
    """Of 10,000 decisions, the `heavy` ones weigh 90, and each has a residual of 1."""
    rows = pl.DataFrame({"episode": np.arange(10_000)})
    rows = rows.with_columns(step=0, state=0, action=0, reward=0.0, terminal=True, pi_0=1.0)
    data, ones, residual = to_transitions(rows), np.ones(10_000), 1.0 * (np.arange(10_000) < heavy)
    record = Predictions(data, 1.0, 0 * ones, 0 * ones, residual, ones, ones)
    weights = np.where(residual, 90, 1 - 90 * heavy / 10_000)
    share = weighted_residuals(record, ones, weights).value * 10_000 / (90 * heavy)
    assert kept - 1e-9 < share < 1.1 * kept


def test_brief_repeats_the_folds_less_often():
    rows = Rows.of(to_transitions(WARD.sample(3000, seed=0)), 1.0, with_past=True)
    usual, brief = (make_folds(rows, names.Settings(brief=x), columns=400) for x in (False, True))
    assert len(usual) >= 3 * len(brief) > 0
