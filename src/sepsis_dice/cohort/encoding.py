"""Imputation and scaling: learned from training rows, kept as a table, applied to any rows.

Each row of the table makes one column of numbers from one feature: its `value`, whether it is
`missing`, or whether it has a text `level`.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
import polars as pl

from sepsis_dice.cohort.roles import chosen_features
from sepsis_dice.cohort.settings import FeatureChoice
from sepsis_dice.errors import InputError

_TAIL = 0.005  # beyond these quantiles, entry errors would set the scale
_LARGEST_SCORE = 5.0  # in SDs; a rare flag would otherwise outweigh all else in a distance
_MOST_LEVELS = 20
_LEAST_MISSING = 0.05  # that a test was ordered says something, but only if it often was not

_SCHEMA = {
    "feature": pl.String,
    "kind": pl.String,
    "level": pl.String,
    **dict.fromkeys(("low", "high", "fill", "mean", "scale"), pl.Float64),
}


def fit_encoding(
    train: pl.DataFrame, features: FeatureChoice = "wide", flag_missing: bool = True
) -> pl.DataFrame:
    """Columns that are empty or constant in training, or repeat another, are left out."""
    columns, seen = [], set()
    for name in chosen_features(features, train.columns):
        for column in _candidates(train[name], flag_missing):
            numbers = _unscaled(train[name], column)
            fingerprint = hash(numbers.tobytes())
            if numbers.min() < numbers.max() and fingerprint not in seen:
                seen.add(fingerprint)
                columns.append({**column, "mean": numbers.mean(), "scale": numbers.std()})
    if not columns:
        raise InputError(f"None of the features ({features}) varies among the training patients.")
    return pl.DataFrame(columns, schema=_SCHEMA)


def encode(steps: pl.DataFrame, encoding: pl.DataFrame) -> np.ndarray:
    """(rows, encoded columns), with mean 0 and SD 1 on the training rows, and nothing missing."""
    scores = np.empty((len(steps), len(encoding)), dtype=np.float32, order="F")
    for index, column in enumerate(encoding.iter_rows(named=True)):
        numbers = _unscaled(steps[column["feature"]], column)
        scores[:, index] = (numbers - column["mean"]) / column["scale"]
    return np.ascontiguousarray(scores.clip(-_LARGEST_SCORE, _LARGEST_SCORE, out=scores))


def _candidates(values: pl.Series, flag_missing: bool) -> Iterator[dict[str, Any]]:
    if values.dtype == pl.String:
        known = values.drop_nulls()
        counts = known.alias("level").value_counts().sort("count", "level", descending=True)
        # The commonest level is what is left when no flag is set.
        for level in counts["level"][1 : _MOST_LEVELS + 1]:
            yield {"feature": values.name, "kind": "level", "level": level}
    else:
        known = values.cast(pl.Float64).filter(~_is_missing(values))
        if len(known):
            low, fill, high = np.quantile(known.to_numpy(), [_TAIL, 0.5, 1 - _TAIL])
            if low == high:
                low, high = known.min(), known.max()
            yield {"feature": values.name, "kind": "value", "low": low, "high": high, "fill": fill}
    if flag_missing and len(known) <= (1 - _LEAST_MISSING) * len(values):
        yield {"feature": values.name, "kind": "missing"}


def _is_missing(values: pl.Series) -> pl.Series:
    return (~values.is_finite()).fill_null(True) if values.dtype.is_float() else values.is_null()


def _unscaled(values: pl.Series, column: dict[str, Any]) -> np.ndarray:
    if column["kind"] == "missing":
        return _is_missing(values).to_numpy().astype(float)
    if column["kind"] == "level":
        return values.eq_missing(column["level"]).to_numpy().astype(float)
    numbers = values.cast(pl.Float64).to_numpy()
    filled = np.where(np.isfinite(numbers), numbers, column["fill"])
    return filled.clip(column["low"], column["high"])
