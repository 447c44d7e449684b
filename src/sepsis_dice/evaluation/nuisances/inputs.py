"""A few inputs that stand for all columns: what these foretell of the outcome and of the dose."""

from collections.abc import Sequence

import numpy as np

from sepsis_dice.evaluation.crossfit import Fold
from sepsis_dice.evaluation.history import Rows
from sepsis_dice.evaluation.nuisances.columns import DOSES, OUTCOMES, TREATMENT, TREND, Columns
from sepsis_dice.evaluation.nuisances.ridge import Moments, pooled
from sepsis_dice.evaluation.nuisances.scaling import standardised

LEADING = 8  # The first inputs, whose products enter the basis too.


def scores(columns: Columns, blocks: Sequence[Moments], fold: Fold) -> np.ndarray:
    """(rows, scores): the return's, the first dose axis', the ending's, then the rest.

    A training row's scores come from the other training blocks. Fitted on the row itself, they
    would look sharper to the next stage than they are for a held-out patient.
    """
    outcomes, doses = columns.penalties
    trends, records = columns.group == TREND, columns.group == TREATMENT
    fitted = []
    for block in range(len(blocks)):
        training = pooled(blocks, [fold.held, block])
        # A score that averaged earlier readings would show a dose's effect only steps later.
        present = training.solve(np.where(trends, np.float32(1e9), outcomes), OUTCOMES)
        dose = training.solve(doses, DOSES)
        slopes = [present[:, :1], dose[:, :1], present[:, 1:], dose[:, 1:]]
        # Earlier doses and trends fade at their own pace, so each has a score of its own.
        if records.any():
            slopes.append(present[:, :1] * records[:, None])
        if trends.any():
            slopes.append(training.solve(outcomes, OUTCOMES)[:, :1] - present[:, :1])
        fitted.append(columns.values[fold.block == block, 1:] @ np.hstack(slopes)[1:])
    return standardised(np.vstack(fitted)[np.argsort(np.argsort(fold.block, kind="stable"))])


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
    """The leading inputs first, and those that hold trends last."""
    is_trend = columns.group[columns.prominent] == TREND
    single = columns.values[:, columns.prominent]
    single = (single - single.mean(axis=0)) / single.std(axis=0).clip(min=0.25)
    prominent, trends = single[:, ~is_trend], single[:, is_trend]
    leading = [scored[:, :3], steps[:, :1], prominent[:, :1], columns.components[:, :3]]
    rest = [columns.components[:, 3:], prominent[:, 1:], steps[:, 1:], scored[:, 3:], trends]
    return np.hstack([*leading, *rest], dtype=np.float32)


def without_trends(columns: Columns, count: int) -> np.ndarray:
    """A mask of `count` inputs. Where there are trends, the first dose score may hold them too."""
    trends = (columns.group[columns.prominent] == TREND).sum() + (TREND in columns.group)
    return (np.arange(count) < count - trends) & ((np.arange(count) != 1) | (trends == 0))
