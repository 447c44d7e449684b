"""A made-up ICU that runs by the hour, from admission to death or discharge."""

from collections.abc import Sequence

import numpy as np

from sepsis_dice.icu.patients import body
from sepsis_dice.icu.patients.clinicians import attend
from sepsis_dice.icu.patients.luck import draw_keys, draw_luck
from sepsis_dice.icu.patients.settings import SyntheticSettings
from sepsis_dice.icu.patients.state import FULL_CARE, NEVER, ORGANS, Patients, take
from sepsis_dice.icu.patients.steroid import give_steroid

# What the log keeps of each hour.
LOGGED = ["stay", "hour", "severity", "inflammation", *ORGANS, "exposure", "pulse", "pressure"]
LOGGED += ["ventilated", "gas", "worry", "limit", "noradrenaline", "drip", "fluid", "regimen"]
LOGGED += ["dose", "bolus", "limit_set", "leaves", "dies"]

# AmsterdamUMCdb's admissions by age group.
_AGES = {30: 2551, 45: 2177, 55: 3952, 65: 6091, 75: 6074, 85: 2261}
_AT_ZERO = ["momentum", "filling", "exposure", "hazard", "gas", "worry", "earlier", "target"]
_AT_ZERO += ["bolus", "noradrenaline", "drip", "fluid", "dose", "weathered"]


def admit(settings: SyntheticSettings, rng: np.random.Generator) -> Patients:
    """Patients just before hour 0. `person` is shared by stays that may be readmissions."""
    count = settings.stays
    stay = np.arange(count, dtype=np.int32)
    person = np.concatenate([stay[: count - count // 7], stay[: count // 7]])
    ages, admissions = np.array(list(_AGES.items()), np.float32).T
    kind = rng.choice(3, count, p=[0.62, 0.13, 0.25])  # infected on arrival, later, or never
    onset = np.choose(kind, [rng.integers(0, 3, count), rng.integers(24, 96, count), NEVER])
    severity = np.choose(kind, [0.7, 0, -0.9]) + 0.7 * rng.standard_normal(count)
    normal = {name: rng.standard_normal(count, np.float32) for name in ("inflammation", *ORGANS)}
    return normal | {
        "stay": stay,
        "person": person,
        "key": draw_keys(count, rng),
        "age": rng.choice(ages, count, p=admissions / admissions.sum())[person],
        "arrival": rng.integers(24, size=count, dtype=np.int16),
        "onset": onset.astype(np.int16),
        "style": rng.integers(1000, size=count, dtype=np.int16),  # picks drugs, devices and ids
        "fungal": rng.random(count) < 0.08,  # an infection for which steroid is avoided
        "sceptical": rng.random(count) < 0.07,  # under a physician who never gives it
        "hidden": rng.standard_normal(count, np.float32) * (settings.scenario == "confounded"),
        "reserve": rng.standard_exponential(count, np.float32),  # the hazard that they survive
        "severity": severity.astype(np.float32),
        "hour": np.full(count, -1, np.int16),
        "limit": np.full(count, FULL_CARE, np.int8),
        "lactate": np.full(count, 1.5, np.float32),
        "true_pressure": np.full(count, 70, np.float32),
        **{name: np.zeros(count, np.int8) for name in ("regimen", "given")},
        **{name: np.zeros(count, np.int16) for name in ("due", "course_began")},
        **{
            name: np.zeros(count, bool)
            for name in ("ventilated", "ready", "limit_set", "leaves", "dies")
        },
        **{name: np.zeros(count, np.float32) for name in _AT_ZERO},
    }


def open_hour(patients: Patients, settings: SyntheticSettings) -> Patients:
    """The next hour up to the clinicians' orders, which a policy may overrule; and its luck."""
    patients["hour"] = patients["hour"] + 1
    luck = draw_luck(patients["key"], patients["hour"])
    body.progress(patients, luck, settings)
    body.show_signs(patients, luck)
    if "withdrawal" in settings.habits:
        body.limit_treatment(patients, luck)
    attend(patients, luck, settings)
    return luck


def close_hour(patients: Patients, luck: Patients, settings: SyntheticSettings) -> None:
    """The orders are carried out, and the patient lives on or leaves."""
    give_steroid(patients, settings)
    body.meet_fate(patients, luck, settings)


def live(admitted: Patients, settings: SyntheticSettings) -> tuple[Patients, Patients]:
    """Under the clinicians: the log of every hour of every stay, and each patient on leaving."""
    patients, hours, left = take(admitted, np.arange(len(admitted["stay"]))), [], []
    while len(patients["stay"]):
        close_hour(patients, open_hour(patients, settings), settings)
        hours.append({name: patients[name] for name in LOGGED})
        if patients["leaves"].any():
            left.append(take(patients, np.flatnonzero(patients["leaves"])))
            patients = take(patients, np.flatnonzero(~patients["leaves"]))
    last = sorted_log(left)
    return sorted_log(hours), last | {"later_hazard": body.later_hazard(last)}


def sorted_log(hours: Sequence[Patients]) -> Patients:
    """Hours that were logged in turn, by stay and then by hour."""
    order = np.argsort(np.concatenate([hour["stay"] for hour in hours]), kind="stable")
    return {name: np.concatenate([hour[name] for hour in hours])[order] for name in hours[0]}
