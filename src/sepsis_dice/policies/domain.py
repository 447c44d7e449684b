"""Which rows are like those that a policy was trained on."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl

from sepsis_dice.cohort.encoding import holds_numbers, is_missing, labels, require_features

# A limit lies beyond the training extreme by a share of its distance from the median, and by a
# multiple of its lead over the tenth stay, which is long where values are skewed or few.
_MARGIN, _LEADS, _TAIL = 0.4, 3, 10
_SPANS = 5
_TOLERATED = 0.02  # of the numbers: among hundreds, another source codes a few in its own way


@dataclass(frozen=True)
class Domain:
    features: list[str]
    limits: dict[str, list[float]]  # each number's lowest and highest
    labels: dict[str, list[str]]
    most_empty: float  # the share of a row's cells
    decisive: Sequence[str] = ()  # features that put a row outside by themselves

    @classmethod
    def fit(cls, train: pl.DataFrame, features: Sequence[str], decisive: Sequence[str]) -> Self:
        """A new label puts a row outside only in the `decisive` features."""
        numbers = [name for name in features if holds_numbers(train[name])]
        known = {
            name: labels(train[name]).drop_nulls().unique().sort().to_list()
            for name in features
            if name in decisive and name not in numbers
        }
        limits = _limits(train, numbers)
        most_empty = (1 + _empty_share(train, features).max()) / 2
        return cls(list(features), limits, known, float(most_empty), list(decisive))

    @classmethod
    def of_encoding(cls, encoding: pl.DataFrame) -> Self:
        """A rougher one, where only the quantiles that an encoding keeps are left of the rows."""
        values = encoding.filter(kind="value").select("feature", "low", "high").rows()
        limits = {
            name: [low - _SPANS * (high - low), high + _SPANS * (high - low)]
            for name, low, high in values
        }
        return cls(encoding["feature"].unique(maintain_order=True).to_list(), limits, {}, 1.0)

    def of(self, features: Sequence[str]) -> Self:
        limits = {name: ends for name, ends in self.limits.items() if name in features}
        known = {name: words for name, words in self.labels.items() if name in features}
        return type(self)(list(features), limits, known, 1.0)

    def strays(self, rows: pl.DataFrame) -> dict[str, np.ndarray]:
        """For each cause that puts some rows outside, which rows."""
        require_features(rows.columns, self.features)
        found = {"empty cells": _empty_share(rows, self.features) > self.most_empty}
        for name, (low, high) in self.limits.items():
            values = rows[name].cast(pl.Float64).to_numpy()
            slack = 1e-6 * max(abs(low), abs(high))  # for a value that passed through float32
            found[name] = (values < low - slack) | (values > high + slack)
        many = sum(found[name] for name in self.limits) > _TOLERATED * len(self.limits)
        for name in self.limits.keys() - self.decisive:
            found[name] &= many
        for name, known in self.labels.items():
            found[name] = ~labels(rows[name]).is_in(known).fill_null(True).to_numpy()
        return {cause: outside for cause, outside in found.items() if outside.any()}

    def outside(self, rows: pl.DataFrame) -> np.ndarray:
        return np.any([np.zeros(len(rows), bool), *self.strays(rows).values()], axis=0)


def _limits(train: pl.DataFrame, numbers: Sequence[str]) -> dict[str, list[float]]:
    limits = {}
    for name in numbers:
        values = (
            train.select("episode", value=pl.col(name).cast(pl.Float64)).drop_nans().drop_nulls()
        )
        stays = values.group_by("episode").agg(low=pl.min("value"), high=pl.max("value"))
        tails = stays["low"].sort(), stays["high"].sort(descending=True)
        if len(stays) >= _TAIL:
            middle = values["value"].median()
            limits[name] = [
                tail[0] + _MARGIN * (tail[0] - middle) + _LEADS * (tail[0] - tail[_TAIL - 1])
                for tail in tails
            ]
    return limits


def _empty_share(rows: pl.DataFrame, features: Sequence[str]) -> np.ndarray:
    empty = np.zeros(len(rows))
    for name in features:
        empty += is_missing(rows[name]).to_numpy()
    return empty / max(len(features), 1)
