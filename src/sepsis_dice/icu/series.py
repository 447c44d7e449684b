"""One concept's rows in many stays, and what they say in any window."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from sepsis_dice.icu.windows import Windows, covering, in_force, stay_of

NEVER = np.iinfo(np.int64).max


@dataclass(frozen=True)
class Observations:
    """In the order in which they became known. A window holds those that became known in it."""

    known: np.ndarray
    sampled: np.ndarray
    value: np.ndarray
    replaced: np.ndarray | None = None  # NEVER for a value that stands

    @classmethod
    def ordered(
        cls,
        known: np.ndarray,
        sampled: np.ndarray,
        value: np.ndarray,
        replaced: np.ndarray | None = None,
    ) -> Self:
        order = np.argsort(known, kind="stable")
        # Ties are settled by content, so that the order of a file's rows changes nothing.
        same = np.diff(known[order]) == 0
        tied = np.flatnonzero(np.append(same, False) | np.append(False, same))
        rows = order[tied]
        order[tied] = rows[np.lexsort((value[rows], sampled[rows], known[rows]))]
        return cls(
            known[order],
            sampled[order],
            value[order],
            None if replaced is None else replaced[order],
        )

    def __len__(self) -> int:
        return len(self.known)

    def count(self, windows: Windows) -> np.ndarray:
        opens, closes = windows.observed
        return np.searchsorted(self.known, closes) - np.searchsorted(self.known, opens)

    def lowest(self, windows: Windows) -> np.ndarray:
        return self._reduced(*windows.observed, (np.fmin, self.value))[0]

    def highest(self, windows: Windows) -> np.ndarray:
        return self._reduced(*windows.observed, (np.fmax, self.value))[0]

    def total(self, windows: Windows) -> np.ndarray:
        return self._reduced(*windows.observed, (np.add, self.value.astype(float)))[0]

    def statistics(self, opens: np.ndarray, closes: np.ndarray) -> np.ndarray:
        """Rows of mean, min, max and standard deviation; NaN in a window without values."""
        double = self.value.astype(float)
        count, total, squares, low, high = self._reduced(
            opens,
            closes,
            (np.add, None),
            (np.add, double),
            (np.add, double * double),
            (np.fmin, self.value),
            (np.fmax, self.value),
        )
        mean = total / count
        spread = np.sqrt(np.maximum(squares / count - mean * mean, 0)) * (high > low)
        return np.array([mean, low, high, spread], np.float32)

    def _reduced(
        self, opens: np.ndarray, closes: np.ndarray, *asked: tuple[np.ufunc, np.ndarray | None]
    ) -> np.ndarray:
        """Each function over each window's values (None counts them); NaN where it has none."""
        results = np.full((len(asked), len(closes)), np.nan)
        stands = slice(None) if self.replaced is None else self.replaced == NEVER
        known = self.known[stands]
        low, high = np.searchsorted(known, opens), np.searchsorted(known, closes)
        filled = np.flatnonzero(high > low)
        bounds = np.column_stack([low[filled], high[filled]]).ravel()
        for result, (function, values) in zip(results, asked, strict=True):
            if values is None:
                result[filled] = (high - low)[filled]
            elif len(filled):
                padded = np.append(values[stands], values[:1])
                result[filled] = function.reduceat(padded, bounds)[::2]
        if self.replaced is not None:
            row, window = self._not_yet_replaced(opens, closes)
            for result, (function, values) in zip(results, asked, strict=True):
                if function is np.add:
                    result[window] = np.nan_to_num(result[window])
                function.at(result, window, 1.0 if values is None else values[row])
        return results

    def _not_yet_replaced(
        self, opens: np.ndarray, closes: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        assert self.replaced is not None
        rows, order = np.flatnonzero(self.replaced != NEVER), np.argsort(closes, kind="stable")
        row, window = covering(self.known[rows] + 1, self.replaced[rows] + 1, closes[order])
        row, window = rows[row], order[window]
        inside = self.known[row] >= opens[window]
        return row[inside], window[inside]

    def newest(self, before: np.ndarray) -> np.ndarray:
        """The row sampled last among those known before each moment in its stay, or -1."""
        if not len(self):
            return np.full(len(before), -1)
        row = np.searchsorted(self.known, before) - 1
        return np.where((row >= 0) & (self._stay[row] == stay_of(before)), self._newest[row], -1)

    def at(self, rows: np.ndarray, since: np.ndarray | None = None) -> np.ndarray:
        """These rows' values; NaN for -1, and for a row that was known before `since`."""
        if not len(self):
            return np.full(len(rows), np.nan, np.float32)
        current = rows >= 0 if since is None else (rows >= 0) & (self.known[rows] >= since)
        return np.where(current, self.value[rows], np.nan)

    @cached_property
    def _stay(self) -> np.ndarray:
        return stay_of(self.known)

    @cached_property
    def _newest(self) -> np.ndarray:
        # A slow result does not push aside that of a later sample.
        leads = self.sampled == np.maximum.accumulate(self.sampled)
        return np.maximum.accumulate(np.where(leads, np.arange(len(self)), 0))


@dataclass(frozen=True)
class Administrations:
    """Sorted by start. A bolus lasts a millisecond; any other row runs evenly."""

    start: np.ndarray
    stop: np.ndarray
    value: np.ndarray
    drug: np.ndarray
    every: np.ndarray  # 0 where the source does not say

    def __len__(self) -> int:
        return len(self.start)

    @property
    def is_bolus(self) -> np.ndarray:
        return self.stop - self.start == 1

    @property
    def flow(self) -> np.ndarray:
        """The amount per ms."""
        return self.value / (self.stop - self.start)

    def integral(self, windows: Windows, level: np.ndarray) -> np.ndarray:
        """Each row's level times the ms that it shares with the window, summed."""
        row, window, shared = windows.overlaps(self.start, self.stop)
        return np.bincount(window, level[row] * shared, len(windows)).astype(float)

    def peak(self, windows: Windows) -> np.ndarray:
        """The highest value of any one row."""
        row, window, _ = windows.overlaps(self.start, self.stop)
        peaks = np.zeros(len(windows))
        np.maximum.at(peaks, window, self.value[row])
        return peaks

    def drugs(self, windows: Windows) -> np.ndarray:
        """How many different drugs were given."""
        row, window, _ = windows.overlaps(self.start, self.stop)
        names, code = np.unique(self.drug, return_inverse=True)
        given = np.zeros((len(names), len(windows)), bool)
        given[code[row], window] = True
        return given.sum(axis=0)

    def running(self, moments: np.ndarray, level: np.ndarray) -> np.ndarray:
        """The sum of the levels of the infusions that run at each of the sorted moments."""
        return in_force(self.start, self.stop, level * ~self.is_bolus, moments)
