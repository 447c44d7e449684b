"""Imputation and scaling: learned from training rows, kept as a table, applied to any rows.

Each row of the table makes one column of numbers from one feature: its `value`, whether it is
`missing`, or whether it has a text `level`. The commonest level, `usual`, sets no flag.
"""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import polars as pl

from sepsis_dice.cohort.roles import chosen_features
from sepsis_dice.cohort.settings import FeatureChoice
from sepsis_dice.errors import InputError
from sepsis_dice.files.cells import MISSING

_TAIL = 0.005  # beyond these quantiles, entry errors would set the scale
_LARGEST_SCORE = 5.0  # in SDs; a rare flag would otherwise outweigh all else in a distance
_RAREST_LEVEL = 0.001  # of the rows; free text would otherwise make a column of every row
_LEAST_MISSING = 0.05  # that a test was ordered says something, but only if it often was not

SCHEMA = {
    **dict.fromkeys(("feature", "kind", "level", "usual"), pl.String),
    **dict.fromkeys(("low", "high", "fill", "mean", "scale"), pl.Float64),
}
Column = dict[str, Any]  # a row of the table


def fit_encoding(
    train: pl.DataFrame, features: FeatureChoice = "wide", flag_missing: bool = True
) -> pl.DataFrame:
    """Columns that are empty or constant in training, or repeat another, are left out."""
    columns, seen = [], set()
    for name in chosen_features(features, train.columns):
        values = train[name] if holds_numbers(train[name]) else labels(train[name])
        for column in _candidates(values, flag_missing):
            numbers = _unscaled(values, column)
            fingerprint = hash(numbers.tobytes())
            if numbers.min() < numbers.max() and fingerprint not in seen:
                seen.add(fingerprint)
                columns.append({**column, "mean": numbers.mean(), "scale": numbers.std()})
    if not columns:
        raise InputError(f"None of the features ({features}) varies among the training patients.")
    return pl.DataFrame(columns, schema=SCHEMA)


def encode(steps: pl.DataFrame, encoding: pl.DataFrame) -> np.ndarray:
    """(rows, encoded columns), with mean 0 and SD 1 on the training rows, and nothing missing.

    A label that has no flag and is not the usual one reads as the training rows' average.
    """
    require_features(steps.columns, encoding["feature"].unique(maintain_order=True).to_list())
    worded = {
        name: _read_labels(steps[name], levels)
        for (name,), levels in encoding.filter(kind="level").group_by("feature")
    }
    scores = np.empty((len(steps), len(encoding)), dtype=np.float32, order="F")
    for index, column in enumerate(encoding.iter_rows(named=True)):
        values, unknown = worded.get(column["feature"]) or (steps[column["feature"]], None)
        scores[:, index] = (_unscaled(values, column) - column["mean"]) / column["scale"]
        if unknown is not None and column["kind"] == "level":
            scores[unknown, index] = 0
    return np.ascontiguousarray(scores.clip(-_LARGEST_SCORE, _LARGEST_SCORE, out=scores))


def holds_numbers(values: pl.Series) -> bool:
    return values.dtype not in (pl.String, pl.Categorical, pl.Enum)


def labels(values: pl.Series) -> pl.Series:
    """One spelling of each label, whatever its case, padding or type: `Female `, 7.0 for 7."""
    spellings = values.drop_nulls().unique()
    words = spellings.cast(pl.String).str.normalize("NFKC").str.strip_chars().str.to_lowercase()
    words = words.str.replace(r"^(-?\d+)\.0$", "${1}")
    words = words.set(words.is_in(MISSING), None)
    text = values.cast(pl.String)
    return text.replace(spellings.cast(pl.String), words) if len(words) else text


def require_features(present: Sequence[str], needed: Sequence[str]) -> None:
    found = set(present)
    if missing := [name for name in needed if name not in found]:
        raise InputError(f"The rows lack columns that the policy needs: {', '.join(missing)}.")


def is_missing(values: pl.Series) -> pl.Series:
    return (~values.is_finite()).fill_null(True) if values.dtype.is_float() else values.is_null()


def _read_labels(values: pl.Series, levels: pl.DataFrame) -> tuple[pl.Series, np.ndarray | None]:
    """The labels, and which are unknown. Tables of version 0.1 do not name the usual level."""
    words = labels(values)
    if "usual" not in levels.columns:
        return words, None
    known = words.is_in([levels["usual"][0], *levels["level"]])
    return words, ~known.fill_null(False).to_numpy()


def _candidates(values: pl.Series, flag_missing: bool) -> Iterator[Column]:
    if values.dtype == pl.String:
        known = values.drop_nulls()
        counts = known.alias("level").value_counts().sort("count", "level", descending=True)
        common = counts.filter(pl.col("count") >= _RAREST_LEVEL * len(values))["level"]
        for level in common[1:]:
            yield {"feature": values.name, "kind": "level", "level": level, "usual": common[0]}
    else:
        known = values.cast(pl.Float64).filter(~is_missing(values))
        if len(known):
            low, fill, high = np.quantile(known.to_numpy(), [_TAIL, 0.5, 1 - _TAIL])
            if low == high:
                low, high = known.min(), known.max()
            yield {"feature": values.name, "kind": "value", "low": low, "high": high, "fill": fill}
    if flag_missing and len(known) <= (1 - _LEAST_MISSING) * len(values):
        yield {"feature": values.name, "kind": "missing"}


def _unscaled(values: pl.Series, column: Column) -> np.ndarray:
    if column["kind"] == "missing":
        return is_missing(values).to_numpy().astype(float)
    if column["kind"] == "level":
        return values.eq_missing(str(column["level"])).to_numpy().astype(float)
    numbers = values.cast(pl.Float64).to_numpy()
    filled = np.where(np.isfinite(numbers), numbers, column["fill"])
    return filled.clip(column["low"], column["high"])
