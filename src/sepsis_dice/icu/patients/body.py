"""The illness from hour to hour: what it shows on the monitor, and how it ends.

Death, discharge and limits on treatment follow the hidden illness alone. The drugs move the
charted signs in every scenario, but the illness only through `drug_effect`.
"""

import numpy as np

from sepsis_dice.icu.patients.response import drug_effect
from sepsis_dice.icu.patients.settings import SyntheticSettings
from sepsis_dice.icu.patients.state import (
    COMFORT_CARE,
    FULL_CARE,
    NEVER,
    NO_RESUSCITATION,
    Patients,
    clock,
    failure,
    sigmoid,
)

LAST_HOUR = 28 * 24 - 2
# The hours in which each standard normal part of the illness forgets its past.
_MEMORY = {"inflammation": 900, "tone": 48, "lung": 200, "kidney": 240, "liver": 240, "brain": 150}
_MEMORY["momentum"] = 10
# Most patients go to the ward by day.
_DISCHARGES_BY_CLOCK = np.array([0.2] * 9 + [2.6] * 8 + [0.2] * 7, np.float32)


def progress(patients: Patients, luck: Patients, settings: SyntheticSettings) -> None:
    """The illness moves on by an hour."""
    per_day = -0.12 * patients["severity"] - 0.1 + 0.03 * patients["inflammation"]
    per_day += 0.3 * patients["momentum"] + drug_effect(patients, settings)
    patients["severity"] = patients["severity"] + per_day / 24 + 0.04 * luck["severity"]
    for name, hours in _MEMORY.items():
        kept = 1 - 1 / hours
        patients[name] = kept * patients[name] + (1 - kept**2) ** 0.5 * luck[name]
    # An infection, or a complication, makes the patient much worse within hours.
    crisis = (patients["hour"] == patients["onset"] - 8) | (luck["crisis"] < 0.04 / 24)
    patients["momentum"] = patients["momentum"] + np.float32(7) * crisis
    patients["filling"] = 0.8 * patients["filling"] + patients["fluid"] / 1000
    patients["exposure"] = 0.9 * patients["exposure"] + 0.1 * np.minimum(patients["dose"] / 200, 1)


def show_signs(patients: Patients, luck: Patients) -> None:
    """The hour's charted pulse and mean pressure, and whether the patient is ventilated."""
    tone, lung = failure(patients, "tone"), failure(patients, "lung")
    filled = np.tanh(patients["filling"])
    support = 12 * np.log1p(patients["noradrenaline"] / 0.1) + 6 * filled + 3 * patients["exposure"]
    patients["true_pressure"] = 79 - 15 * tone + support
    patients["pressure"] = np.round(
        np.maximum(patients["true_pressure"] + 4 * luck["pressure"], 31)
    )
    arousal = 10 * patients["severity"] + 6 * patients["inflammation"] + 3 * patients["tone"]
    patients["pulse"] = np.round(np.clip(90 + arousal - 5 * filled + 5 * luck["pulse"], 35, 190))
    after_admission = (patients["hour"] < 12) & (patients["style"] % 4 > 0)
    patients["ventilated"] = after_admission | (lung > np.where(patients["ventilated"], -0.6, 0))


def lactate(patients: Patients, luck: Patients) -> np.ndarray:
    level = 0.45 * patients["severity"] + 0.1 * patients["tone"] + 0.2 * luck["lactate"]
    return np.round(1.3 * np.exp(level), 1)


def limit_treatment(patients: Patients, luck: Patients) -> None:
    """The old and the very ill are not to be resuscitated, or get comfort care only."""
    limit, frailty = patients["limit"], 0.035 * (patients["age"] - 63)
    comfort = np.exp(-5.9 + 1.5 * patients["severity"] + frailty) * np.where(
        limit > FULL_CARE, 3, 1
    )
    partial = np.exp(-4.0 + 0.8 * patients["severity"] + frailty)
    chance = 24 * luck["limit"]
    wanted = np.where(
        chance < comfort, COMFORT_CARE, NO_RESUSCITATION * (chance < comfort + partial)
    )
    patients["limit"] = np.maximum(limit, wanted.astype(np.int8))
    patients["limit_set"] = wanted > limit


def meet_fate(patients: Patients, luck: Patients, settings: SyntheticSettings) -> None:
    """Add the hour's hazard of death, and mark who `leaves` during it and who `dies`."""
    hour, onset, severity = patients["hour"], patients["onset"], patients["severity"]
    organs = 0.15 * (patients["kidney"] + patients["liver"] + patients["lung"])
    acute = 0.25 * patients["tone"] + 0.1 * np.minimum(patients["momentum"], 3)
    dying = patients["limit"] == COMFORT_CARE
    per_day = np.exp(-4.75 + 1.4 * severity + organs + acute + _frailty(patients)) + 2.5 * dying
    patients["hazard"] = patients["hazard"] + per_day / 24

    settling = np.where(onset == NEVER, 1.3, -3.0 * (hour < onset + 24)) - 9.0 * (hour < 1)
    recovery = -1.5 - 1.7 * severity + hour / 400 + settling
    stable = sigmoid(6 * (0.3 - failure(patients, "tone")))
    chance = stable * sigmoid(recovery) * _DISCHARGES_BY_CLOCK[clock(patients)] / 24
    patients["ready"] = patients["ready"] | ((luck["discharge"] < chance) & ~dying)
    may_leave = "leaving_any_hour" in settings.habits or hour % 24 == LAST_HOUR % 24
    patients["dies"] = may_leave & (patients["hazard"] > patients["reserve"])
    patients["weathered"] = np.where(may_leave, patients["hazard"], patients["weathered"])
    patients["leaves"] = patients["dies"] | (may_leave & patients["ready"]) | (hour >= LAST_HOUR)


def later_hazard(patients: Patients) -> np.ndarray:
    """Of death per day after the ICU, for those who leave it alive in this state."""
    dying = patients["limit"] == COMFORT_CARE
    return np.exp(-5.8 + 0.9 * patients["severity"] + _frailty(patients)) + 2.5 * dying


def _frailty(patients: Patients) -> np.ndarray:
    return 0.025 * (patients["age"] - 63) + 0.8 * patients["hidden"]
