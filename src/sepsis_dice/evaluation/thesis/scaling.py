"""Features as inputs of the thesis' networks."""

import numpy as np

_SAMPLE_ROWS = 20_000
_TAIL = 3.0


def standardise(features: np.ndarray, labelled: tuple[int, ...] = ()) -> np.ndarray:
    """Mean 0 and variance 1, with 0 for what is missing. Each label gets a column."""
    columns: list[np.ndarray] = []
    for index, column in enumerate(features.T.astype(float)):
        codes = np.unique(column[np.isfinite(column)]) if index in labelled else ()
        columns += [1.0 * (column == code) for code in codes] or [column]
    values = np.zeros((len(features), len(columns)), np.float32)
    for column, out in zip(columns, values.T, strict=True):
        known = np.isfinite(column)
        out[known] = _scaled_column(column[known])
    return values


def _scaled_column(column: np.ndarray) -> np.ndarray:
    """By quantiles, and with outliers pulled in, so that one wild value sets no scale."""
    if not len(column) or column.min() == column.max():
        return np.zeros_like(column)
    ordered = np.sort(column[:: len(column) // _SAMPLE_ROWS + 1])
    margin = len(ordered) // 50
    low, middle, high = ordered[[margin, len(ordered) // 2, -1 - margin]]
    column = (column - middle) / ((high - low) / 4 or np.abs(column - middle).max())
    far = np.abs(column) > _TAIL
    column[far] = np.sign(column[far]) * (_TAIL + np.log1p(np.abs(column[far]) - _TAIL))
    column -= column.mean()
    return column / column.std()
