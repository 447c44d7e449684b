"""A made-up model of ICU patients, advanced a day at a time. It is no medical knowledge.

Sicker patients get more steroid. Steroid helps those in shock or strongly inflamed, and harms
the others. The clinicians go by the noradrenaline rate, ventilation, the last dose and the day,
which the chart records exactly; they overlook inflammation, so a policy can beat them.
"""

from collections.abc import Callable

import numpy as np

from sepsis_dice.amsterdam.reading.vocabulary import AGES, WEIGHTS
from sepsis_dice.icu.patients.settings import Scenario

# One array per attribute, one entry per patient on one day.
Patients = dict[str, np.ndarray]
# The next day's mg of hydrocortisone, given the patients and the luck drawn for them.
Dosing = Callable[[Patients, Patients], np.ndarray]

ORGANS = ("tone", "lung", "kidney", "liver", "brain")
NEVER = 10_000
LAST_DAY = 35
# The doses that each of the five default bins stands for, in mg.
DOSES = np.array([[0, 0], [50, 100], [150, 200], [250, 300], [350, 400]], float)
_LEAST_CHANCE = 0.05

# The database's admissions by group.
_AGE_COUNTS = np.array([2551, 2177, 3952, 6091, 6074, 2261])
_WEIGHT_COUNTS = np.array([1845, 3683, 6035, 5563, 2948, 1168, 918, 946])


def take(patients: Patients, which: np.ndarray) -> Patients:
    return {name: values[which] for name, values in patients.items()}


def draw_luck(count: int, rng: np.random.Generator) -> Patients:
    """One day's chance events. Drawn for everyone, so that no policy shifts another's draws."""
    normal = {name: rng.standard_normal(count) for name in ("severity", "inflammation", *ORGANS)}
    return normal | {name: rng.random(count) for name in ("action", "dose", "death", "discharge")}


def admit(count: int, scenario: Scenario, rng: np.random.Generator) -> Patients:
    """Patients on day 0. `person` is shared by stays that may turn out to be readmissions."""
    stay = np.arange(count)
    returning = count // 7
    person = np.concatenate([stay[: count - returning], stay[:returning]])
    weights = [*WEIGHTS.values(), np.nan]
    people = {
        "age": rng.choice(list(AGES.values()), count, p=_AGE_COUNTS / _AGE_COUNTS.sum()),
        "weight": rng.choice(weights, count, p=_WEIGHT_COUNTS / _WEIGHT_COUNTS.sum()),
        "female": rng.choice([0.0, 1.0, np.nan], count, p=[0.64, 0.34, 0.02]),
        "recent_era": rng.random(count) < 0.57,
    }
    onset = rng.choice([0, 1, 2, 3, NEVER], count, p=[0.66, 0.05, 0.04, 0.03, 0.22])
    luck = draw_luck(count, rng)
    patients = take(people, person) | {
        "stay": stay,
        "person": person,
        "onset": onset,
        "habit": rng.integers(1000, size=count),  # picks drugs, devices and item ids
        "hidden": rng.standard_normal(count) * (scenario == "confounded"),
        "day": np.zeros(count, int),
        "dose": np.zeros(count),
        "severity": np.select([onset == 0, onset == NEVER], [0.7, -0.9], 0)
        + 0.7 * luck["severity"],
        "inflammation": luck["inflammation"],
        **{organ: luck[organ] for organ in ORGANS},
    }
    return patients | {"dose": clinicians(patients, luck)}


def failure(patients: Patients, organ: str) -> np.ndarray:
    """How badly an organ does, on a scale of about -2 to 3."""
    return 0.8 * patients["severity"] + 0.6 * patients[organ]


def noradrenaline(patients: Patients) -> np.ndarray:
    """The day's highest rate, in µg/kg/min."""
    need = failure(patients, "tone")
    return np.where(need > 0.1, np.round(np.minimum(0.04 * np.exp(1.3 * need), 2), 3), 0)


def ventilated(patients: Patients) -> np.ndarray:
    return (failure(patients, "lung") > -0.4) | (patients["day"] == 0) & (patients["habit"] % 4 > 0)


def _shock(patients: Patients) -> np.ndarray:
    """From 0 without noradrenaline towards 1 at high rates."""
    rate = noradrenaline(patients)
    return rate / (rate + 0.08)


def clinicians_chances(patients: Patients) -> np.ndarray:
    """The probability of each dose bin for the next day."""
    concern = 1.8 * _shock(patients) + 0.3 * ventilated(patients) + 0.9 * patients["hidden"]
    treat = _sigmoid(concern - 1.5 + 0.9 * (patients["dose"] > 0) - 0.03 * patients["day"])
    level = np.exp(np.outer(0.35 * concern + patients["dose"] / 1000 - 0.75, np.arange(4)))
    chances = np.column_stack([1 - treat, treat[:, None] * level / level.sum(axis=1)[:, None]])
    chances = _LEAST_CHANCE + (1 - len(DOSES) * _LEAST_CHANCE) * chances
    infected = (patients["day"] >= patients["onset"])[:, None]
    return np.where(infected, chances, [0.9, 0.06, 0.04, 0, 0])


def prescribe(chances: np.ndarray, luck: Patients) -> np.ndarray:
    """Draw a bin by its chances, and a dose within it."""
    action = (np.cumsum(chances, axis=1)[:, :-1] <= luck["action"][:, None]).sum(axis=1)
    return DOSES[action, (luck["dose"] < 0.7).astype(int)]


def clinicians(patients: Patients, luck: Patients) -> np.ndarray:
    return prescribe(clinicians_chances(patients), luck)


def benefit(patients: Patients, dose: np.ndarray) -> np.ndarray:
    """What a day's dose does for each patient; negative is harm. High doses are toxic to all."""
    response = 1.3 * _shock(patients) + 0.6 * np.tanh(patients["inflammation"]) - 0.45
    return response * (1 - np.exp(-dose / 120)) - 0.15 * (dose / 300) ** 2


def advance(patients: Patients, dose: np.ndarray, scenario: Scenario, luck: Patients) -> Patients:
    """The patients on the next day, during which they get `dose`."""
    day = patients["day"] + 1
    helped = benefit(patients, dose) * (scenario == "effect")
    severity = (
        0.88 * patients["severity"]
        - 0.06
        + 1.1 * (day == patients["onset"])
        + 0.03 * patients["inflammation"]
        - 0.4 * helped
        + 0.35 * luck["severity"]
    )
    drifted = {organ: 0.9 * patients[organ] + 0.436 * luck[organ] for organ in ORGANS}
    inflammation = 0.98 * patients["inflammation"] + 0.2 * luck["inflammation"]
    return (
        patients
        | drifted
        | {
            "day": day,
            "dose": dose,
            "severity": severity,
            "inflammation": inflammation,
        }
    )


def chance_of_death(patients: Patients) -> np.ndarray:
    """During this day."""
    organs = 0.15 * (patients["kidney"] + patients["liver"] + patients["lung"])
    frailty = 0.025 * (patients["age"] - 63) + 0.8 * patients["hidden"]
    return _sigmoid(-4.42 + 1.5 * patients["severity"] + organs + frailty)


def chance_of_discharge(patients: Patients) -> np.ndarray:
    """During this day, for those who do not die. Nobody stays past `LAST_DAY`."""
    day, onset = patients["day"], patients["onset"]
    settling = np.where(onset == NEVER, 1.0, -2.5 * (day <= onset))
    odds = -2.85 - 1.6 * patients["severity"] + 0.05 * day + settling
    return np.where(day >= LAST_DAY, 1.0, _sigmoid(odds))


def live(
    count: int, scenario: Scenario, rng: np.random.Generator, dosing: Dosing = clinicians
) -> Patients:
    """Every day of every stay, sorted; `last` marks a final day, and `dies` a death on it."""
    patients, luck, days = admit(count, scenario, rng), draw_luck(count, rng), []
    while len(patients["stay"]):
        dies = luck["death"] < chance_of_death(patients)
        last = dies | (luck["discharge"] < chance_of_discharge(patients))
        days.append(patients | {"last": last, "dies": dies})
        patients = take(patients, ~last)
        luck = take(draw_luck(count, rng), patients["stay"])
        patients = advance(patients, dosing(patients, luck), scenario, luck)
    joined = {name: np.concatenate([day[name] for day in days]) for name in days[0]}
    return take(joined, np.argsort(joined["stay"], kind="stable"))


def _sigmoid(odds: np.ndarray) -> np.ndarray:
    return 1 / (1 + np.exp(-odds))
