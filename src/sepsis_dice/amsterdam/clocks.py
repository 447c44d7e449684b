"""Rows placed in their stays."""

import numpy as np
import polars as pl

from sepsis_dice.amsterdam.records import SENTINEL_TIME
from sepsis_dice.icu import tally as fates
from sepsis_dice.icu.events import MINUTE
from sepsis_dice.icu.windows import positions

Checks = dict[str, np.ndarray]  # which rows escape each fate


class Clocks:
    def __init__(self, admissions: pl.DataFrame) -> None:
        self.admissions, self.ids = admissions, admissions["stay"].to_numpy()
        self.admitted = admissions["admitted"].fill_null(0).to_numpy()
        self.length = (admissions["discharged"] - admissions["admitted"]).fill_null(0).to_numpy()

    def locate(self, rows: pl.DataFrame, column: str) -> tuple[np.ndarray, np.ndarray, Checks]:
        """Each row's stay (or -1) and its ms since admission."""
        stay = positions(rows["stay"], self.ids)
        clock = rows[column].fill_null(SENTINEL_TIME).to_numpy()
        time = clock - self.admitted[stay]
        checks = {
            fates.NO_STAY: stay >= 0,
            fates.NO_TIME: clock != SENTINEL_TIME,
            fates.OUTSIDE: (time >= 0) & (time < self.length[stay]),
        }
        return stay, time, checks

    def locate_intervals(
        self, rows: pl.DataFrame
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray, Checks]:
        """Each row's stay, start and stop. A bolus is recorded as lasting a minute."""
        stay, start, checks = self.locate(rows, "start")
        duration = (rows["stop"] - rows["start"]).fill_null(0).to_numpy()
        stop = start + np.where(duration > MINUTE, duration, 1)
        checks[fates.NO_TIME] &= duration >= 0
        checks[fates.OUTSIDE] = (stop > 0) & (start < self.length[stay])
        return stay, start, stop, checks


def passing(checks: Checks) -> np.ndarray:
    return np.logical_and.reduce(list(checks.values()))
