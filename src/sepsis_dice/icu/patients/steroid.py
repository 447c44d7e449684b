"""Courses of steroid: when the clinicians start, change and stop them, and when doses fall."""

from typing import NamedTuple

import numpy as np

from sepsis_dice.icu.patients.settings import SyntheticSettings
from sepsis_dice.icu.patients.state import COMFORT_CARE, FULL_CARE, Patients, clock


class Regimen(NamedTuple):
    drug: str
    daily: float  # mg of hydrocortisone
    interval: int  # hours
    share: float  # of the courses that begin with it
    taper: int = 0  # the regimen with half the amount


REGIMENS = (
    Regimen("none", 0, 24, 0),
    Regimen("hydrocortisone", 200, 6, 0.56, taper=6),
    Regimen("hydrocortisone", 300, 8, 0.20, taper=7),
    Regimen("hydrocortisone", 400, 6, 0.07, taper=1),
    Regimen("prednisolone", 100, 24, 0.09, taper=8),
    Regimen("dexamethasone", 160, 24, 0.08, taper=9),
    Regimen("hydrocortisone", 100, 6, 0),
    Regimen("hydrocortisone", 150, 8, 0),
    Regimen("prednisolone", 50, 24, 0),
    Regimen("dexamethasone", 80, 24, 0),
)
DAILY = np.array([regimen.daily for regimen in REGIMENS], np.float32)
SHARES = np.array([regimen.share for regimen in REGIMENS])
_TAPER = np.array([regimen.taper for regimen in REGIMENS], np.int8)
_INTERVAL = np.array([regimen.interval for regimen in REGIMENS], np.int16)
_ONCE_DAILY_AT = 8


def order_steroid(
    patients: Patients, luck: Patients, attention: np.ndarray | float, settings: SyntheticSettings
) -> None:
    """Start, taper or stop. `attention` is the share of a day's reviews that falls in this hour."""
    hour, regimen, rate = patients["hour"], patients["regimen"], patients["noradrenaline"]
    shock = rate / (rate + 0.12)
    concern = 2.3 * shock + 0.4 * patients["worry"] + 0.9 * patients["hidden"]
    if "trends" in settings.habits:
        concern += 0.6 * patients["worsening"]

    days_infected = (hour - patients["onset"]) / np.float32(24)
    odds = (
        concern - 2.3 - 0.25 * np.minimum(days_infected, 4) - 0.5 * (patients["limit"] > FULL_CARE)
    )
    starting = np.exp(np.where(days_infected >= 0, odds, -4)) * (patients["dose"] == 0)
    if "never_treated" in settings.habits:
        starting *= ~(patients["fungal"] | patients["sceptical"])
    long_course = hour - patients["course_began"] >= 5 * 24
    easing = 0.22 * np.exp(-0.7 * concern) + 0.25 * long_course + 0.3 * (SHARES[regimen] == 0)
    changes = luck["course"] < 1 - np.exp(-attention * np.where(regimen > 0, easing, starting))

    first = np.searchsorted(np.cumsum(SHARES), luck["regimen"]).astype(np.int8)
    tapers = (luck["regimen"] < 0.55) & ("schedules" in settings.habits)
    changed = np.where(regimen > 0, _TAPER[regimen] * tapers, first)
    patients["regimen"] = np.where(changes, changed, regimen) * (patients["limit"] < COMFORT_CARE)


def is_due(patients: Patients) -> np.ndarray:
    """Whether a dose falls in this hour, or would have if its course had not been stopped."""
    running = patients["dose"] > 0
    return np.where(running, patients["hour"] == patients["due"], patients["regimen"] > 0)


def give_steroid(patients: Patients, settings: SyntheticSettings) -> None:
    """A first dose is given at once, and later ones at the ward's standard times.

    `given` is the regimen of the last bolus and `dose` its daily amount, until the next is due.
    """
    hour, regimen, due = patients["hour"], patients["regimen"], is_due(patients)
    interval = _INTERVAL[regimen] if "schedules" in settings.habits else np.int16(24)
    wait = ((interval == 24) * np.int16(_ONCE_DAILY_AT) - clock(patients)) % interval
    wait += interval * (2 * wait <= interval)
    patients["course_began"] = np.where(patients["dose"] > 0, patients["course_began"], hour)
    patients["due"] = np.where(due, hour + wait, patients["due"])
    patients["dose"] = np.where(due, DAILY[regimen], patients["dose"])
    patients["given"] = np.where(due, regimen, patients["given"])
    patients["bolus"] = due * DAILY[regimen] * interval / 24
