"""The placebo test: does the policy seem to change what was measured before the dose?

Each `placebo_*` column holds a value that was measured before the dose and is not in the state,
such as a result still in the laboratory. It is a negative control outcome (Lipsitch et al. 2010):
any gain on it comes from how patients were chosen for treatment, and none from the treatment.
"""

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
    standard_error: float


def placebo_check(
    rows: pl.DataFrame, behaviour: np.ndarray, policy: np.ndarray, against: np.ndarray | None = None
) -> dict[str, Any] | None:
    """A check for `Evaluation.compare`, or None where the rows hold too few such values.

    The arrays are (rows, actions) chances, and a row of NaN is "as the clinicians do".
    """
    gain = placebo_gain(rows, behaviour, policy, against)
    if gain is None:
        return None
    lower, upper = (100 * (gain.value + sign * _Z * gain.standard_error) for sign in (-1, 1))
    passed = lower <= 100 * MARGIN and upper >= -100 * MARGIN
    seems = (
        "On signs and samples from before each dose, which it cannot have changed, the policy "
        f"seems to gain {100 * gain.value:+.1f} points of survival "
        f"(95% interval {lower:+.1f} to {upper:+.1f})."
    )
    meaning = (
        "That is within what chance or a negligible bias would give."
        if passed
        else "So the treated and the untreated differed already, in ways that the state misses."
    )
    detail = f"{seems} {meaning}"
    return {"name": "placebo", "label": "Placebo test", "passed": passed, "detail": detail}


def placebo_gain(
    rows: pl.DataFrame, behaviour: np.ndarray, policy: np.ndarray, against: np.ndarray | None = None
) -> PlaceboGain | None:
    """The doubly robust gain on the placebo outcome, summed over a stay's decisions."""
    decided = rows["action"].is_not_null().to_numpy()
    rows, behaviour = rows.filter(decided), behaviour[decided]
    outcome = _unseen_prognosis(rows)
    if outcome is None:
        return None
    surprise = np.eye(behaviour.shape[1])[rows["action"].cast(int).to_numpy()] - behaviour
    contrast = surprise / np.maximum(behaviour, _LEAST_CHANCE)
    weight = np.nansum(policy[decided] * contrast, axis=1)
    if against is not None:
        weight -= np.nansum(against[decided] * contrast, axis=1)
    patients = (
        rows.select("patient", "episode", gain=weight * outcome)
        .group_by("patient", maintain_order=True)
        .agg(pl.col("gain").sum(), pl.col("episode").n_unique())
    )
    gains, stays = patients["gain"].to_numpy(), patients["episode"].to_numpy()
    value = gains.sum() / stays.sum()
    return PlaceboGain(float(value), float(np.linalg.norm(gains - value * stays) / stays.sum()))


def _unseen_prognosis(rows: pl.DataFrame) -> np.ndarray | None:
    """How far the placebo values would move each decision's chance of survival."""
    signals = [
        name
        for name in feature_sets.PLACEBO_SIGNALS
        if f"placebo_{name}" in rows.columns and rows[f"placebo_{name}"].count() >= _FEWEST_VALUES
    ]
    if not signals:
        return None
    present = {column.name for column in rows if column.count()}
    state = _standardised(rows.select(name for name in _ADJUSTED_FOR if name in present))
    state = np.column_stack([np.ones(len(rows)), state])
    unseen = np.zeros((len(rows), len(signals)))
    for column, name in enumerate(signals):
        values = rows[f"placebo_{name}"]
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
