"""What the drugs do to the illness, and a rule that knows it. None of it is medical knowledge."""

from collections.abc import Callable

import numpy as np
import polars as pl

from sepsis_dice.icu.patients.settings import Response, SyntheticSettings
from sepsis_dice.icu.patients.state import Patients, failure, sigmoid

_USUAL_DOSE, _USUAL_ACTION, _N_ACTIONS = 200.0, 2, 5


def drug_effect(patients: Patients, settings: SyntheticSettings) -> np.ndarray | float:
    """What the drugs in force add to severity, per day."""
    response, dose = settings.response, patients["dose"]
    if settings.scenario == "harmful":
        return -response.strength * _steroid_benefit(-0.5, dose)
    if settings.scenario != "effect":
        return 0.0
    tone, kidney = failure(patients, "tone"), failure(patients, "kidney")
    shock = sigmoid(3 * (tone - 0.8))
    responds = _responds(response, shock, patients["inflammation"], kidney, patients["age"])
    # Fluid helps a failing circulation, and floods failing lungs and kidneys.
    flooding = 0.6 * sigmoid(3 * (failure(patients, "lung") - 0.4)) + 0.4 * sigmoid(3 * kidney - 2)
    fluid = (0.25 * flooding - 0.1 * shock) * patients["fluid"] * (24 / 1000)
    # Noradrenaline prevents the harm of a low pressure, and does harm of its own.
    pressure = 0.02 * np.maximum(65 - patients["true_pressure"], 0)
    pressor = 0.15 * np.minimum(patients["noradrenaline"], 1)
    return fluid + pressure + pressor - 0.16 - response.strength * _steroid_benefit(responds, dose)


def knowing_rule(settings: SyntheticSettings) -> Callable[[pl.DataFrame], np.ndarray]:
    """Steroid at 200 mg a day wherever the model says that it helps, and none elsewhere.

    The rule knows the response, but sees the patient only through the `x_*` features.
    """

    def choose(rows: pl.DataFrame) -> np.ndarray:
        def level(column: str, typical: float, per_unit: float) -> np.ndarray:
            logged = (rows[column].cast(pl.Float64) / typical).log() / np.log(per_unit)
            return logged.fill_nan(None).fill_null(0).to_numpy()

        rate = rows["x_noradrenaline_max"].fill_null(0).to_numpy()
        inflammation = 0.45 * level("x_leukocytes_last", 12.5, 1.43)
        inflammation += 0.35 * level("x_crp_last", 110, 1.66)
        inflammation += 0.2 * level("x_temperature_mean", 37.4, 1.0145)
        kidney, age = level("x_creatinine_last", 92, 1.63), rows["x_age"].fill_null(65).to_numpy()
        responds = _responds(settings.response, rate / (rate + 0.1), inflammation, kidney, age)
        helps = (_steroid_benefit(responds, _USUAL_DOSE) > 0) & (settings.scenario == "effect")
        return np.eye(_N_ACTIONS)[_USUAL_ACTION * helps]

    return choose


def _responds(
    weights: Response,
    shock: np.ndarray,
    inflammation: np.ndarray,
    kidney: np.ndarray,
    age: np.ndarray,
) -> np.ndarray:
    return (
        weights.baseline
        + weights.shock * shock
        + weights.inflammation * np.tanh(inflammation)
        + weights.kidney * np.tanh(kidney - 0.3)
        + weights.age * np.tanh((age - 65) / 12)
    )


def _steroid_benefit(responds: np.ndarray | float, dose: np.ndarray | float) -> np.ndarray:
    """Severity lost per day; negative is harm. High doses are toxic to all."""
    return 0.55 * (responds * (1 - np.exp(-dose / 120)) - 0.15 * (dose / 300) ** 2)
