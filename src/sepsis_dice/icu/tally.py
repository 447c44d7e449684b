"""Counts what became of every row, so that none is dropped silently."""

from collections import Counter

import numpy as np
import polars as pl

USED = "used"
NO_STAY = "stay unknown"
NO_TIME = "time unknown"
OUTSIDE = "outside the stay"
NO_VALUE = "no value"
UNKNOWN_UNIT = "unknown unit"
OUT_OF_RANGE = "out of range"
SET_ASIDE = "set aside by rule"  # venous, saved twice, an idling pump, a local route
FATES = (USED, NO_STAY, NO_TIME, OUTSIDE, NO_VALUE, UNKNOWN_UNIT, OUT_OF_RANGE, SET_ASIDE)
NO_CONCEPT = "(no concept)"


class Tally:
    def __init__(self) -> None:
        self.rows: Counter[tuple[str, str]] = Counter()  # by concept and fate
        self.units: Counter[tuple[str, str]] = Counter()  # by concept and unknown unit

    def sift(
        self, concepts: list[str], item: np.ndarray, checks: dict[str, np.ndarray]
    ) -> np.ndarray:
        """Which rows pass every check. The others are counted under the first that they fail."""
        passed = np.ones(len(item), bool)
        for fate, check in checks.items():
            self.add(concepts, item[passed & ~check], fate)
            passed &= check
        self.add(concepts, item[passed], USED)
        return passed

    def add(self, concepts: list[str], item: np.ndarray, fate: str) -> None:
        """Count rows, given each one's position in `concepts`."""
        counts = np.bincount(item)
        for position in np.flatnonzero(counts):
            self.rows[concepts[position], fate] += int(counts[position])

    def set_aside(self, concept: str, count: int) -> None:
        self.rows[concept, USED] -= count
        self.rows[concept, SET_ASIDE] += count

    def note_units(self, concepts: list[str], item: np.ndarray, units: pl.Series) -> None:
        pairs = pl.DataFrame({"item": item, "unit": units.cast(pl.String).fill_null("none")})
        for position, unit, count in pairs.group_by("item", "unit").len().iter_rows():
            self.units[concepts[position], unit] += count
