"""A policy's gain on something in the chart that belongs to each decision, in place of survival."""

from typing import NamedTuple

import numpy as np
import polars as pl
from sklearn.linear_model import Ridge

from sepsis_dice.icu import feature_sets

_Z = 1.96
_LEAST_CHANCE = 0.05
_PENALTY = 10.0
_SIGNS = (*feature_sets.PLACEBO_SIGNALS, "map", "vasopressor", "fluid", "urine")
_PARTS = ("last", "mean", "sum", "change", "change_1h", "change_2h", "change_3h")
_ADJUSTED_FOR = (
    *(f"x_{name}_{part}" for name in _SIGNS for part in _PARTS),
    *(feature_sets.SOFA, feature_sets.SHOCK, feature_sets.VASOPRESSOR, feature_sets.AGE),
    *(feature_sets.PREVIOUS_DOSE, feature_sets.DAY, "x_treatment_limit"),
)


class Gain(NamedTuple):
    value: float
    lower: float
    upper: float

    def __str__(self) -> str:
        value, lower, upper = (f"{100 * figure:+.1f}" for figure in self)
        return f"{value} points of survival (95% interval {lower} to {upper})"


def change_in_chances(
    behaviour: np.ndarray, policy: np.ndarray, against: np.ndarray | None
) -> np.ndarray:
    """The arrays are (rows, actions) chances, and a row of NaN is "as the clinicians do"."""
    moved = np.nan_to_num(policy - behaviour)
    return moved if against is None else moved - np.nan_to_num(against - behaviour)


def actions_taken(rows: pl.DataFrame, n_actions: int) -> np.ndarray:
    """A (rows, actions) mask. A cut-off row has none."""
    return rows["action"].cast(float).to_numpy()[:, None] == np.arange(n_actions)


def gain_on(
    outcome: np.ndarray, rows: pl.DataFrame, behaviour: np.ndarray, change: np.ndarray
) -> Gain:
    """Doubly robust, summed over a stay's decisions. `outcome` is what the state leaves over."""
    taken = actions_taken(rows, behaviour.shape[1])
    contrast = (taken - behaviour) / np.maximum(behaviour, _LEAST_CHANCE)
    terms = (change * contrast).sum(axis=1) * outcome * taken.any(axis=1)
    patient = rows["patient"].rank("dense").to_numpy() - 1
    stays = np.bincount(patient, rows["episode"].is_first_distinct().to_numpy())
    sums = np.bincount(patient, terms)
    value = float(sums.sum() / stays.sum())
    reach = float(_Z * np.linalg.norm(sums - value * stays) / stays.sum())
    return Gain(value, value - reach, value + reach)


def state_of(rows: pl.DataFrame) -> np.ndarray:
    return standardised(rows.select(c for c in rows if c.name in _ADJUSTED_FOR and c.count()))


def unforeseen(values: np.ndarray, state: np.ndarray) -> np.ndarray:
    return values - Ridge(_PENALTY).fit(state, values).predict(state)


def slopes_of_survival(inputs: np.ndarray, rows: pl.DataFrame) -> np.ndarray:
    """From the stays whose outcome is known."""
    ending = rows.select(
        pl.col("reward").sum().over("episode"), pl.col("terminal").any().over("episode")
    )
    survived, ended = (column.to_numpy() for column in ending)
    if not ended.any():
        return np.zeros(inputs.shape[1])
    return Ridge(_PENALTY).fit(inputs[ended], survived[ended]).coef_


def standardised(table: pl.DataFrame) -> np.ndarray:
    """Gaps become the mean, and outliers are drawn in."""
    values = pl.all().cast(pl.Float64).fill_nan(None)
    scaled = ((values - values.mean()) / values.std()).fill_nan(0).fill_null(0).clip(-4, 4)
    return table.select(scaled).to_numpy()
