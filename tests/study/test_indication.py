"""A treatment that looks harmful: because it is, or because the frail get it."""

import numpy as np
import polars as pl
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import expit

from sepsis_dice.evaluation.evaluate import Evaluation
from sepsis_dice.evaluation.settings import Settings
from sepsis_dice.icu.events import HOUR
from sepsis_dice.study.indication import _rows_after
from sepsis_dice.study.verdict import checked_comparison


def withheld(frailty=0.0, harm=0.0, unseen_benefit=0.0, stays=6000):
    """One decision starts a course, which then runs on. The policy never starts it."""
    rng = np.random.default_rng(0)
    lactate, hidden, drift = rng.normal(size=(3, stays))
    treated = rng.random(stays) < expit(lactate + frailty * hidden - 0.5)
    later = 0.8 * lactate + 0.5 * drift + harm * treated
    lives = rng.random(stays) < expit(1.5 - later - frailty * hidden + unseen_benefit * treated)
    shared = {"episode": np.arange(stays), "patient": np.arange(stays), "action": 1 * treated}
    days = [
        {"step": 0, "x_lactate_last": lactate, "x_previous_dose": 0.0, "reward": 0.0},
        {
            "step": 1,
            "x_lactate_last": later,
            "x_previous_dose": 1.0 * treated,
            "reward": 1.0 * lives,
        },
    ]
    rows = pl.concat(pl.DataFrame(shared | day) for day in days).with_columns(
        time=pl.col("step").cast(pl.Int64) * 24 * HOUR,
        terminal=pl.col("step") == 1,
        placebo_lactate=pl.lit(None, pl.Float32),
    )
    policy = np.where(rows["step"].to_numpy()[:, None] == 0, [1.0, 0.0], np.nan)
    return checked_comparison(Evaluation(rows, 2, Settings()), rows, policy)


def test_a_useless_course_that_the_frail_get_is_refused():
    result = withheld(frailty=1.0)
    assert result["difference"]["lower"] > 0
    assert result["verdict"] == "not evaluable"
    assert "sicker in ways that the chart does not hold" in result["reason"]


def test_harm_that_shows_in_the_chart_is_found():
    assert withheld(harm=0.6)["verdict"] == "better"


def test_a_benefit_needs_no_sign_in_the_chart():
    assert withheld(unseen_benefit=0.8)["verdict"] == "worse"


@settings(derandomize=True, deadline=None, max_examples=30)
@given(st.lists(st.tuples(st.integers(0, 2), st.integers(0, 200)), min_size=1, unique=True))
def test_each_row_looks_72_hours_ahead_in_its_own_stay(pairs):
    rows = pl.DataFrame(pairs, ["episode", "time"], orient="row")
    ahead = _rows_after(rows.with_columns(pl.col("time") * HOUR))
    for (stay, hour), row in zip(pairs, ahead, strict=True):
        assert pairs[row] == max(p for p in pairs if p[0] == stay and p[1] <= hour + 72)
