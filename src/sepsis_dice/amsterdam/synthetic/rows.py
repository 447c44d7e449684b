"""Collects the rows that patient-hours leave in one typed table."""

from typing import Any

import numpy as np
import polars as pl

from sepsis_dice.amsterdam.records import MINUTE, SENTINEL_TIME, conform
from sepsis_dice.icu.patients.state import Patients

# A row's further times, and the argument that gives each in minutes after the row's own.
_LAGS = {"stop": "minutes", "updated": "saved_after", "reported": "reported_after"}


class Rows:
    """`hours` also holds when each `opens`, and its stay's `discharged`. Nothing follows that."""

    def __init__(self, table: str, hours: Patients, rng: np.random.Generator) -> None:
        self.table, self.hours, self.rng = table, hours, rng
        self._parts: list[dict[str, Any]] = []

    def some(self, per_day: float, among: np.ndarray | None = None) -> np.ndarray:
        """Hours drawn at random, of those for which `among` holds."""
        count = len(self.hours["stay"])
        drawn = np.unique(self.rng.integers(count, size=self.rng.poisson(count * per_day / 24)))
        return drawn if among is None else drawn[among[drawn]]

    def thinned(self, hour: np.ndarray, share: np.ndarray | float) -> np.ndarray:
        return hour[self.rng.random(len(hour), np.float32) < share]

    def stretches(self, level: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The first hour and the minutes of each stretch at one `level` other than 0.

        A stretch also ends at noon, when syringes and lines are changed.
        """
        stay = self.hours["stay"]
        begins = self.hours["clock"] == 12
        begins[0] = True
        begins[1:] |= (level[1:] != level[:-1]) | (stay[1:] != stay[:-1])
        hour = np.flatnonzero(begins)
        running = level[hour] != 0
        return hour[running], 60 * np.diff(hour, append=len(stay))[running]

    def minutes_left(self, hour: np.ndarray, minute: np.ndarray | int) -> np.ndarray:
        left = (self.hours["discharged"][hour] - self.hours["opens"][hour]) // MINUTE - minute
        return np.maximum(left, 1)

    def add(self, hour: np.ndarray, minute: np.ndarray | float, **columns: Any) -> None:
        """One row for each entry of `hour`. A column is an array, a number or one text."""
        self._parts.append({"hour": hour, "minute": minute, **columns})

    def frame(self) -> pl.DataFrame:
        """The table. A NaN `minute` gives the sentinel; `minutes` is an interval's length."""
        columns = {
            name: self._column(name)
            for name in dict.fromkeys(name for part in self._parts for name in part)
        }
        hour, minute = columns.pop("hour"), columns.pop("minute").astype(float)
        time = self.hours["opens"][hour] + minute * MINUTE
        time = np.where(np.isnan(minute), SENTINEL_TIME, time).astype(np.int64)
        columns |= {"stay": self.hours["stay"][hour], "time": time, "start": time}
        for name, lag in _LAGS.items():
            if lag in columns:
                columns[name] = time + np.nan_to_num(columns[lag]).astype(np.int64) * MINUTE
        frame = conform(self.table, pl.DataFrame(columns, nan_to_null=True))
        return frame.filter(time < self.hours["discharged"][hour])

    def _column(self, name: str) -> Any:
        sizes = [len(part["hour"]) for part in self._parts]
        values = [part.get(name) for part in self._parts]
        if any(isinstance(value, str) for value in values):
            return pl.Series(values, dtype=pl.String).gather(np.repeat(range(len(sizes)), sizes))
        filled = (np.float32("nan") if value is None else value for value in values)
        return np.concatenate([np.broadcast_to(v, n) for v, n in zip(filled, sizes, strict=True)])
