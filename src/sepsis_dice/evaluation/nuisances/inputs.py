"""A few inputs that stand for all columns: what these foretell of the outcome and of the dose."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from sepsis_dice.evaluation.crossfit import Fold
from sepsis_dice.evaluation.history import Rows
from sepsis_dice.evaluation.nuisances.columns import DOSES, OUTCOMES, TREATMENT, TREND, Columns
from sepsis_dice.evaluation.nuisances.ridge import Moments, pooled
from sepsis_dice.evaluation.nuisances.scaling import standardised

LEADING = 8  # The first inputs, whose products enter the basis too.


@dataclass(frozen=True)
class Inputs:
    """(rows, inputs) `values`, the return's score first, and two masks of them."""

    values: np.ndarray
    sees_outcomes: np.ndarray
    holds_trends: np.ndarray


def fit_inputs(columns: Columns, blocks: Sequence[Moments], fold: Fold) -> Inputs:
    outcome, ending, dose, record, trend = _scores(columns, blocks, fold)
    steps, components = _step_inputs(fold.rows), columns.components
    single = columns.values[:, columns.prominent]
    # A rare flag would otherwise be huge where it is set.
    single = (single - single.mean(axis=0)) / single.std(axis=0).clip(min=0.25)
    is_trend = columns.group[columns.prominent] == TREND
    prominent, trends = single[:, ~is_trend], single[:, is_trend]
    parts = [
        (outcome, True, False),
        (dose[:, :1], False, TREND in columns.group),
        (ending, True, False),
        (np.hstack([steps[:, :1], prominent[:, :1], components]), False, False),
        (np.hstack([prominent[:, 1:], steps[:, 1:]]), False, False),
        (dose[:, 1:], False, TREND in columns.group),
        (record, True, False),
        (trend, True, True),
        (trends, False, True),
    ]
    values, *flags = zip(*parts, strict=True)
    widths = [part.shape[1] for part in values]
    return Inputs(np.hstack(values, dtype=np.float32), *(np.repeat(x, widths) for x in flags))


def _scores(columns: Columns, blocks: Sequence[Moments], fold: Fold) -> list[np.ndarray]:
    """Of the return, the ending and the doses; then the return's parts that are due to earlier
    doses and to trends, which fade at their own pace.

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
        whole = training.solve(outcomes, OUTCOMES) if trends.any() else present
        slopes = [
            present[:, :1],
            present[:, 1:],
            training.solve(doses, DOSES),
            (present * records[:, None])[:, : int(records.any())],
            (whole - present)[:, : int(trends.any())],
        ]
        fitted.append(columns.values[fold.block == block, 1:] @ np.hstack(slopes)[1:])
    in_order = np.vstack(fitted)[np.argsort(np.argsort(fold.block, kind="stable"))]
    ends = np.cumsum([part.shape[1] for part in slopes])
    return np.split(standardised(in_order), ends[:-1], axis=1)


def _step_inputs(rows: Rows) -> np.ndarray:
    """The step, its logarithm, and whether it is the first or the last that any stay reaches."""
    step = rows.horizon
    flags = [rows.step == 0, step == rows.step.max()]
    return standardised(np.column_stack([step, np.log1p(step), *flags])).clip(-4, 4)
