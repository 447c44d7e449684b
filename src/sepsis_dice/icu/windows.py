"""Stretches of time in many stays at once.

A moment is one integer, ordered by stay and then by time, so that one search serves all stays.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.compute as pc

_TIME_BITS = 42  # stays lie 139 years apart


def moment(stay: np.ndarray, time: np.ndarray | int) -> np.ndarray:
    """From a stay's position and the ms since its admission, which may be negative."""
    return (stay.astype(np.int64) << _TIME_BITS) + time


def stay_of(moments: np.ndarray) -> np.ndarray:
    return (moments + (1 << (_TIME_BITS - 1))) >> _TIME_BITS


def time_of(moments: np.ndarray) -> np.ndarray:
    return moments - (stay_of(moments) << _TIME_BITS)


def positions(values: pl.Series, keys: Sequence[int] | np.ndarray) -> np.ndarray:
    """Where each value stands in `keys`, or -1."""
    known = pa.array(keys, pa.int64())
    plain = values.cast(pl.Int64).fill_null(np.iinfo(np.int32).min).to_numpy()
    # A stay's rows mostly come together, and then one look-up serves them all.
    firsts = np.flatnonzero(plain[1:] != plain[:-1]) + 1
    if 8 * len(firsts) >= len(plain):
        return _looked_up(plain, known)
    found = _looked_up(plain[np.append(0, firsts)], known)
    return np.repeat(found, np.diff(firsts, prepend=0, append=len(plain)))


def _looked_up(values: np.ndarray, keys: pa.Array) -> np.ndarray:
    return pc.index_in(values, value_set=keys).fill_null(-1).to_numpy().astype(np.intp)


def expand(counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each index as often as its count says, and the number of each repeat, from 0."""
    index = np.repeat(np.arange(len(counts)), counts)
    return index, np.arange(len(index)) - (np.cumsum(counts) - counts)[index]


def covering(
    start: np.ndarray, stop: np.ndarray, moments: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each pair of an interval and one of the sorted moments with start <= moment < stop."""
    first = np.searchsorted(moments, start)
    interval, offset = expand(np.maximum(np.searchsorted(moments, stop) - first, 0))
    return interval, first[interval] + offset


def in_force(
    start: np.ndarray, stop: np.ndarray, level: np.ndarray, moments: np.ndarray
) -> np.ndarray:
    """The sum of the levels of the intervals that hold each of the sorted moments."""
    interval, at = covering(start, stop, moments)
    return np.bincount(at, level[interval], len(moments)).astype(float)


@dataclass(frozen=True)
class Windows:
    """From `opens` up to, but without, `closes`. Both are sorted moments.

    If `inclusive`, observations count a millisecond sooner: a pressure that bears the same time
    as a dose was seen before that dose was given.
    """

    opens: np.ndarray
    closes: np.ndarray
    inclusive: bool = False

    @classmethod
    def before(cls, closes: np.ndarray, length: int, *, inclusive: bool = False) -> Self:
        return cls(closes - length, closes, inclusive)

    def __len__(self) -> int:
        return len(self.closes)

    @property
    def observed(self) -> tuple[np.ndarray, np.ndarray]:
        return self.opens + self.inclusive, self.closes + self.inclusive

    def overlaps(
        self, start: np.ndarray, stop: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Each pair of an interval and a window that meet, and the ms that they share."""
        first = np.searchsorted(self.closes, start, side="right")
        interval, offset = expand(np.maximum(np.searchsorted(self.opens, stop) - first, 0))
        window = first[interval] + offset
        shared = np.minimum(stop[interval], self.closes[window])
        return interval, window, shared - np.maximum(start[interval], self.opens[window])
