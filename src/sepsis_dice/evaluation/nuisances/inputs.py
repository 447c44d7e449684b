"""A few inputs that stand for all columns: what these foretell of the outcome and of the dose."""

from collections.abc import Sequence

import numpy as np

from sepsis_dice.evaluation.crossfit import Fold
from sepsis_dice.evaluation.history import Rows
from sepsis_dice.evaluation.nuisances.columns import DOSES, HISTORY, OUTCOMES, TREATMENT, Columns
from sepsis_dice.evaluation.nuisances.ridge import Moments, pooled
from sepsis_dice.evaluation.nuisances.scaling import standardised

LEADING = 8  # The first inputs, whose products enter the basis too.


def scores(columns: Columns, blocks: Sequence[Moments], fold: Fold) -> np.ndarray:
    """(rows, scores): the return's, the first dose axis', the ending's, then the rest.

    A training row's scores come from the other training blocks. Fitted on the row itself, they
    would look sharper to the next stage than they are for a held-out patient.
    """
    parts = [columns.group == group for group in (HISTORY, TREATMENT) if group in columns.group]
    count = columns.targets.shape[1]
    fitted = np.empty((len(fold.rows), count + len(parts)), np.float32)
    for block in range(len(blocks)):
        training = pooled(blocks, [fold.held, block])
        families = zip(columns.penalties, (OUTCOMES, DOSES), strict=True)
        slopes = np.hstack([training.solve(penalty, family) for penalty, family in families])
        slopes[0] = 0
        # History and earlier doses fade at their own pace, so their share is a score of its own.
        slopes = np.column_stack([slopes, *(slopes[:, 0] * part for part in parts)])
        own = fold.block == block
        fitted[own] = columns.values[own] @ slopes
    return standardised(fitted[:, [0, 2, 1, *range(3, fitted.shape[1])]])


def step_inputs(rows: Rows) -> np.ndarray:
    """The step, whether it is the first or the last that any stay reaches, and its logarithm."""
    step = horizon(rows)
    flags = [rows.step == 0, (step == step.max()) * (step.max() == rows.step.max())]
    scaled = standardised(np.column_stack([step, np.log1p(step), *flags]).astype(float))
    return scaled.clip(-4, 4)


def horizon(rows: Rows) -> np.ndarray:
    """The step. Where the longest records are cut off, later steps must stand in for each other,
    or nothing would tell what follows the cut."""
    longest = rows.step.max()
    is_cut = rows.decided[rows.step == longest].mean() < 0.5
    return rows.step.clip(max=longest // 2) if is_cut else rows.step


def assemble(scored: np.ndarray, steps: np.ndarray, columns: Columns) -> np.ndarray:
    prominent, components = columns.values[:, columns.prominent], columns.components
    leading = [scored[:, :3], steps[:, :1], prominent[:, :1], components[:, :3]]
    rest = [components[:, 3:], prominent[:, 1:], scored[:, 3:], steps[:, 1:]]
    return np.hstack([*leading, *rest], dtype=np.float32)
