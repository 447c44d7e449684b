"""The placebo test: does the policy seem to change what was measured before the dose?

Each `placebo_*` column holds a value that was measured before the dose and is not in the state,
such as a result still in the laboratory. It is a negative control outcome (Lipsitch et al. 2010):
any gain on it comes from how patients were chosen for treatment, and none from the treatment.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from sepsis_dice.icu import feature_sets

MARGIN = 0.002  # of survival; a smaller false gain could not turn a verdict
_Z = 1.96
_FEWEST_VALUES = 50
_LEAST_CHANCE = 0.05
_PENALTY = 10.0
_SIGNS = (*feature_sets.PLACEBO_SIGNALS, "map", "vasopressor", "fluid", "urine")
_PARTS = ("last", "mean", "sum", "change", "change_1h", "change_2h", "change_3h")
_ADJUSTED_FOR = (
    *(f"x_{name}_{part}" for name in _SIGNS for part in _PARTS),
    *(feature_sets.SOFA, feature_sets.SHOCK, feature_sets.VASOPRESSOR, feature_sets.AGE),
    *(feature_sets.PREVIOUS_DOSE, feature_sets.DAY, "x_treatment_limit"),
)


class PlaceboGain(NamedTuple):
    value: float
    lower: float
    upper: float

    @property
    def negligible(self) -> bool:
        return self.lower <= MARGIN and self.upper >= -MARGIN

    def __str__(self) -> str:
        value, lower, upper = (f"{100 * figure:+.1f}" for figure in self)
        return f"{value} points of survival (95% interval {lower} to {upper})"


def placebo_check(
    rows: pl.DataFrame, behaviour: np.ndarray, policy: np.ndarray, against: np.ndarray | None = None
) -> dict[str, Any] | None:
    """A check for `Evaluation.compare`, or None where the rows hold too few such values.

    The arrays are (rows, actions) chances, and a row of NaN is "as the clinicians do".
    """
    change = _change(policy, behaviour) - (0 if against is None else _change(against, behaviour))
    # Two biases can cancel in one policy's placebo gain and not in its estimate. Giving nothing
    # contrasts every dose with none, and so shows them most plainly.
    nothing = np.eye(behaviour.shape[1])[0] - behaviour
    gains = placebo_gains(rows, behaviour, [change, nothing])
    if gains is None:
        return None
    passed = all(gain.negligible for gain in gains)
    seems = (
        "On what happened before each dose, which the dose cannot have changed, the policy seems "
        f"to gain {gains[0]}, and giving nothing {gains[1]}."
    )
    meaning = (
        "That is within what chance or a negligible bias would give."
        if passed
        else "So the treated and the untreated differed already, in ways that the state misses."
    )
    detail = f"{seems} {meaning}"
    return {"name": "placebo", "label": "Placebo test", "passed": passed, "detail": detail}


def _change(policy: np.ndarray, behaviour: np.ndarray) -> np.ndarray:
    return np.nan_to_num(policy - behaviour)


def placebo_gains(
    rows: pl.DataFrame, behaviour: np.ndarray, changes: Sequence[np.ndarray]
) -> list[PlaceboGain] | None:
    """For each change in the actions' chances, the doubly robust gain over a stay's decisions."""
    decided = rows["action"].is_not_null().to_numpy()
    rows, behaviour = rows.filter(decided), behaviour[decided]
    outcome = _unseen_prognosis(rows)
    if outcome is None:
        return None
    surprise = np.eye(behaviour.shape[1])[rows["action"].cast(int).to_numpy()] - behaviour
    contrast = surprise / np.maximum(behaviour, _LEAST_CHANCE)
    patient = rows["patient"].rank("dense").to_numpy() - 1
    stays = np.bincount(patient, rows["episode"].is_first_distinct().to_numpy())
    gains = []
    for change in changes:
        sums = np.bincount(patient, (change[decided] * contrast).sum(axis=1) * outcome)
        value = float(sums.sum() / stays.sum())
        reach = float(_Z * np.linalg.norm(sums - value * stays) / stays.sum())
        gains.append(PlaceboGain(value, value - reach, value + reach))
    return gains


def _unseen_prognosis(rows: pl.DataFrame) -> np.ndarray | None:
    """How far the placebo values would move each decision's chance of survival."""
    signals = [c for c in rows if c.name.startswith("placebo_") and c.count() >= _FEWEST_VALUES]
    if not signals:
        return None
    present = {column.name for column in rows if column.count()}
    state = _standardised(rows.select(name for name in _ADJUSTED_FOR if name in present))
    state = np.column_stack([np.ones(len(rows)), state])
    unseen = np.zeros((len(rows), len(signals)))
    for column, values in enumerate(signals):
        given = values.is_not_null().to_numpy()
        scaled = _standardised(values.drop_nulls().to_frame())[:, 0]
        unseen[given, column] = scaled - state[given] @ _ridge(state[given], scaled)
    ending = rows.select(
        pl.col("reward").sum().over("episode"), pl.col("terminal").any().over("episode")
    )
    survived, ended = (column.to_numpy() for column in ending)
    slopes = _ridge(np.column_stack([state, unseen])[ended], survived[ended])
    return unseen @ slopes[-len(signals) :]


def _standardised(table: pl.DataFrame) -> np.ndarray:
    """Gaps become the mean, and outliers are drawn in."""
    values = pl.all().cast(pl.Float64).fill_nan(None)
    scaled = ((values - values.mean()) / values.std()).fill_nan(0).fill_null(0).clip(-4, 4)
    return table.select(scaled).to_numpy()


def _ridge(inputs: np.ndarray, target: np.ndarray) -> np.ndarray:
    """The first input is the constant, and bears no penalty."""
    penalty = np.diag([1e-9] + [_PENALTY] * (inputs.shape[1] - 1))
    return np.linalg.solve(inputs.T @ inputs + penalty, inputs.T @ target)
