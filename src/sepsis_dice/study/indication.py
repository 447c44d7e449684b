"""Confounding by indication: does a finding against a treatment show in the patients' charts?

Clinicians treat the sicker, also for reasons that no chart holds, such as frailty or a cancer. That
makes a useless treatment look harmful. Where one decision starts a long course, the doses bear no
trace of it. But a harmful treatment makes patients worse before they die, and such a cause only
makes them die more often than their signs foretell.
"""

import numpy as np
import polars as pl

from sepsis_dice.evaluation.checks.check import Check
from sepsis_dice.evaluation.inference import Estimate
from sepsis_dice.icu.events import HOUR
from sepsis_dice.icu.feature_sets import PLACEBO_SIGNALS
from sepsis_dice.study.chart_outcomes import (
    actions_taken,
    gain_on,
    slopes_of_survival,
    standardised,
    state_of,
    unforeseen,
)

_HOURS = 72
_LEAST_SHARE = 1 / 3  # of the difference in survival
_LABEL = "A finding against treatment shows in the patients' signs"


def indication_check(
    rows: pl.DataFrame, behaviour: np.ndarray, change: np.ndarray, difference: Estimate | None
) -> Check | None:
    """None unless the rows are an extract's, which hold the latest signs and their times."""
    names = (f"x_{name}_last" for name in PLACEBO_SIGNALS if f"placebo_{name}" in rows)
    signs = [name for name in names if name in rows and rows[name].count()]
    if not signs or difference is None:
        return None
    values = standardised(rows.select(signs))
    prognosis = values @ slopes_of_survival(values, rows)
    passed = True
    if difference.sign() * _towards_the_healthier(prognosis, rows, change) <= 0:
        detail = "The result does not favour the doses that healthier patients get."
    else:
        later = unforeseen(prognosis[_rows_after(rows)] - prognosis, state_of(rows))
        gain = gain_on(later, rows, behaviour, change)
        passed = gain.value / difference.value >= _LEAST_SHARE
        detail = (
            "The result favours the doses that healthier patients get. By vital signs and "
            f"laboratory results {_HOURS} hours after each decision, the policy gains {gain}. "
        ) + (
            "That bears it out."
            if passed
            else "That is too little to explain it, so the treated may have been sicker in ways "
            "that the chart does not hold."
        )
    return Check(name="indication", label=_LABEL, passed=passed, detail=detail)


def _towards_the_healthier(prognosis: np.ndarray, rows: pl.DataFrame, change: np.ndarray) -> float:
    """Positive if the change favours actions whose recipients have the better prognosis."""
    taken = actions_taken(rows, change.shape[1])
    of_recipients = (prognosis - prognosis.mean()) @ taken / taken.sum(axis=0).clip(min=1)
    return float(change.sum(axis=0) @ of_recipients)


def _rows_after(rows: pl.DataFrame) -> np.ndarray:
    """For each row, its stay's last row within `_HOURS`."""
    times = rows.select("episode", "time").with_row_index("row").sort("time", "row")
    ahead = times.select("episode", pl.col("time") + _HOURS * HOUR, asking="row")
    found = ahead.join_asof(times, on="time", by="episode", check_sortedness=False)
    return found.sort("asking")["row"].to_numpy()
