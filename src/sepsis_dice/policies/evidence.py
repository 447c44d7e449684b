"""What followed each decision, in three parts that differ greatly in noise.

The parts add up to the stay's outcome less the value that was expected at the decision, so their
sum is right even where the fitted value is not:

- the course: how the fitted value moved over the next few steps, among those who stayed;
- the ending: whether the stay ended at this step, and how;
- the rest, which holds any effect that the chart does not show.
"""

from typing import NamedTuple

import numpy as np
import polars as pl
from scipy.special import logit

_TRACE = 0.4  # how far the course looks beyond two steps
_CERTAIN = 0.02  # a fitted chance is kept this far from 0 and 1
_RIDGE = 30.0


class Evidence(NamedTuple):
    """For each decision that was followed by something."""

    inputs: np.ndarray  # (rows, inputs)
    action: np.ndarray
    behaviour: np.ndarray  # (rows, actions)
    stake: np.ndarray  # what a unit of log-odds is worth in survival
    parts: np.ndarray  # (3, rows)


def gather_evidence(
    rows: pl.DataFrame,
    inputs: np.ndarray,
    behaviour: np.ndarray,
    value: np.ndarray,
    advantage: np.ndarray,
) -> Evidence:
    """`rows` are sorted by episode and step; the arrays are the evaluation's, aligned with them."""
    continues = rows.select(pl.col("episode").eq_missing(pl.col("episode").shift(-1))).to_series()
    stays, step = continues.to_numpy(), rows["step"].to_numpy()
    decided = stays | rows["terminal"].to_numpy()
    error = decided * (np.where(stays, np.roll(value, -1), rows["reward"].fill_null(0)) - value)
    chance = value.clip(_CERTAIN, 1 - _CERTAIN)
    stake, log_odds = chance * (1 - chance), logit(chance)
    move = stays * (np.roll(log_odds, -1) - log_odds)
    # The second step counts in full. It takes back whatever the value wrongly reads into the
    # last dose, or into signs that the drug moves for a while.
    course = move + stays * np.roll(_ahead(move, stays, step, _TRACE), -1)
    known = np.hstack([np.column_stack([np.ones_like(value), log_odds]), inputs], dtype=np.float32)
    move, course = stake * _unforeseen(np.array([move, course]), known, stays)
    ending = advantage - move
    # Later advantages have lost what their own history foretells, which may be this dose's doing.
    rest = _ahead(error, stays, step, 1) - error + move - course
    action = rows["action"].filter(decided).to_numpy()
    parts = np.array([course, ending, rest])[:, decided]
    return Evidence(inputs[decided], action, behaviour[decided], stake[decided], parts)


def _ahead(values: np.ndarray, stays: np.ndarray, step: np.ndarray, trace: float) -> np.ndarray:
    """Each row's discounted sum over the rest of its stay."""
    total, rows = values.copy(), np.flatnonzero(stays)
    rows = rows[np.argsort(-step[rows], kind="stable")]
    for layer in np.split(rows, np.flatnonzero(np.diff(step[rows])) + 1):
        total[layer] += trace * total[layer + 1]
    return total


def _unforeseen(targets: np.ndarray, known: np.ndarray, among: np.ndarray) -> np.ndarray:
    design = known[among]
    gram = design.T @ design + _RIDGE * np.eye(design.shape[1])
    weights = np.linalg.solve(gram, design.T @ targets[:, among].T.astype(np.float32))
    return among * (targets - (known @ weights.astype(np.float32)).T)
