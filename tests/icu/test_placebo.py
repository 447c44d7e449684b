"""A useless drug in an ICU that reacts by the hour: what each cut makes of it."""

import numpy as np
import polars as pl
import pytest
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

from benchmarks.reacting_icu import decisions, reacting_icu
from sepsis_dice.study.placebo import placebo_check


def untreated(source, cut):
    """The decisions off steroid, with the chances of a start by a plain logistic regression."""
    rows = decisions(source, cut=cut).with_columns(
        survived=pl.col("reward").sum().over("episode"), action=pl.col("action").clip(0, 1)
    )
    signs = rows.select("^x_(heart_rate|abp_mean|lactate|vasopressor)_.*$", "x_day")
    signs = signs.select(((pl.all() - pl.all().mean()) / pl.all().std()).fill_nan(0).fill_null(0))
    off = (rows["x_previous_dose"] == 0).to_numpy()
    behaviour = np.full((len(rows), 2), 0.5)
    inputs = signs.to_numpy()[off]
    behaviour[off] = (
        LogisticRegression().fit(inputs, rows["action"].filter(off)).predict_proba(inputs)
    )
    never = np.where(off[:, None], [1.0, 0.0], np.nan)
    return rows, behaviour, never


@pytest.fixture(scope="module")
def cuts():
    source = reacting_icu(4000, seed=0)
    return {cut: untreated(source, cut) for cut in ("matched", "thesis")}


def effect_of_starting(rows, behaviour, never):
    """On survival, by the partially linear estimator, in standard errors."""
    off = ~np.isnan(never[:, 0])
    surprise, chance = (rows["action"].to_numpy() - behaviour[:, 1])[off], behaviour[off, 1]
    survived = rows["survived"].to_numpy()[off]
    terms = surprise * (survived - np.polyval(np.polyfit(chance, survived, 3), chance))
    return terms.sum() / np.linalg.norm(np.bincount(rows["episode"].to_numpy()[off], terms))


def test_only_the_thesis_cut_makes_starting_look_harmful(cuts):
    assert abs(effect_of_starting(*cuts["matched"])) < 2.5
    assert effect_of_starting(*cuts["thesis"]) < -3


def test_the_placebo_test_tells_the_cuts_apart(cuts):
    assert placebo_check(*cuts["matched"])["passed"]
    check = placebo_check(*cuts["thesis"])
    assert not check["passed"]
    assert "differed already" in check["detail"]


@pytest.mark.parametrize("phoned", [False, True])
def test_it_fails_if_results_reach_the_clinicians_before_the_chart(phoned):
    rng, count = np.random.default_rng(0), 5000
    last, surprise = rng.normal(size=(2, count))
    chance = expit(last - 1)
    rows = pl.DataFrame({"x_lactate_last": last, "placebo_lactate": last + surprise}).with_columns(
        episode=pl.int_range(count),
        patient=pl.int_range(count),
        action=(rng.random(count) < expit(last - 1 + phoned * surprise)).astype(int),
        reward=(rng.random(count) < expit(1 - last - surprise)).astype(float),
        terminal=True,
    )
    behaviour, never = np.column_stack([1 - chance, chance]), np.tile([1.0, 0], (count, 1))
    assert placebo_check(rows, behaviour, never)["passed"] != phoned


def test_the_gain_is_against_the_other_policy_but_a_biased_cut_fails_all(cuts):
    rows, behaviour, never = cuts["thesis"]
    check = placebo_check(rows, behaviour, never, never)
    assert "the policy seems to gain +0.0 points" in check["detail"]
    assert not check["passed"]


def test_rows_without_such_values_get_no_test(cuts):
    rows, behaviour, never = cuts["matched"]
    assert placebo_check(rows.select(pl.exclude("^placebo_.*$")), behaviour, never) is None
