"""Patients as one array per attribute, and what the model's parts all read from them."""

import numpy as np

# One entry per patient at one hour. A log of patient-hours has the same form.
Patients = dict[str, np.ndarray]

ORGANS = ("tone", "lung", "kidney", "liver", "brain")
NEVER = 30_000  # the hour of an infection that does not come
FULL_CARE, NO_RESUSCITATION, COMFORT_CARE = 1, 2, 3


def take(patients: Patients, which: np.ndarray) -> Patients:
    return {name: values[which] for name, values in patients.items()}


def failure(patients: Patients, organ: str) -> np.ndarray:
    """How badly an organ does, on a scale of about -2 to 3."""
    return 0.8 * patients["severity"] + 0.6 * patients[organ]


def clock(patients: Patients) -> np.ndarray:
    """The hour of the day."""
    return (patients["arrival"] + patients["hour"]) % 24


def sigmoid(odds: np.ndarray) -> np.ndarray:
    return 1 / (1 + np.exp(-odds))
