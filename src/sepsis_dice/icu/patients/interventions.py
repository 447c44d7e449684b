"""When a policy is asked, and what its answer does to the clinicians' orders."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from sepsis_dice.actions import bin_doses
from sepsis_dice.errors import InputError
from sepsis_dice.icu.patients.clinicians import BOLUS_MINUTES, infusion_rate, titrate
from sepsis_dice.icu.patients.luck import draw_keys, draw_luck
from sepsis_dice.icu.patients.settings import SyntheticSettings
from sepsis_dice.icu.patients.state import Patients, take
from sepsis_dice.icu.patients.steroid import DAILY, SHARES, is_due

_SECOND_THOUGHTS = 24
_FASTEST_DRIP = 125  # ml/h


class Intervention(Protocol):
    def asks(self, patients: Patients, reviewing: np.ndarray) -> np.ndarray:
        """Who has a decision in this hour, given those whose review has come."""

    def proposed(self, patients: Patients) -> np.ndarray:
        """The action that the clinicians have just ordered."""

    def impose(self, patients: Patients, action: np.ndarray, rng: np.random.Generator) -> None:
        """Change the orders that are not this action."""


@dataclass(frozen=True)
class Courses:
    """Steroid: a decision whenever the regimen would change, and at each review."""

    edges: list[float]

    def asks(self, patients: Patients, reviewing: np.ndarray) -> np.ndarray:
        changes = DAILY[patients["regimen"]] != patients["dose"]
        return (changes | reviewing) & (is_due(patients) | (patients["dose"] == 0))

    def proposed(self, patients: Patients) -> np.ndarray:
        return bin_doses(DAILY[patients["regimen"]], self.edges)

    def impose(self, patients: Patients, action: np.ndarray, rng: np.random.Generator) -> None:
        """Carry on with a regimen at that level, or else start one that the clinicians use."""
        levels = bin_doses(DAILY, self.edges)
        if len(unknown := np.setdiff1d(action, levels)):
            raise InputError(f"No regimen of the patient model is action {unknown[0]}.")
        shares = np.cumsum((SHARES + 1e-6) * (levels == action[:, None]), axis=1)
        drawn = (shares < rng.random((len(action), 1)) * shares[:, -1:]).sum(axis=1)
        ordered, given = patients["regimen"], patients["given"]
        fitting = [levels[ordered] == action, levels[given] == action]
        patients["regimen"] = np.select(fitting, [ordered, given], drawn).astype(np.int8)


@dataclass(frozen=True)
class Rates:
    """Fluid in ml per step and noradrenaline in µg/kg/min: a decision at each review alone."""

    fluid_edges: list[float]
    rate_edges: list[float]
    step_hours: int
    settings: SyntheticSettings

    def asks(self, patients: Patients, reviewing: np.ndarray) -> np.ndarray:
        return reviewing

    def proposed(self, patients: Patients) -> np.ndarray:
        fluid, rate = self._levels(patients)
        return fluid * (len(self.rate_edges) + 1) + rate

    def impose(self, patients: Patients, action: np.ndarray, rng: np.random.Generator) -> None:
        """Within each level, the dose is one that the clinicians might have set for this patient.

        Where they would hardly choose that level, it is the level's middle.
        """
        wanted = np.divmod(action, len(self.rate_edges) + 1)
        which = np.flatnonzero(self.proposed(patients) != action)
        if not len(which):
            return
        other = take(patients, np.repeat(which, _SECOND_THOUGHTS))
        other["key"] = draw_keys(len(other["key"]), rng)
        titrate(other, draw_luck(other["key"], other["hour"]), self.settings)
        flow = _middles(self.fluid_edges) / self.step_hours
        drip = np.minimum(flow, _FASTEST_DRIP)
        factors = (
            {"fluid": drip + (flow - drip) * BOLUS_MINUTES / 60, "drip": drip},
            {"noradrenaline": _middles(self.rate_edges)},
        )
        for middles, level, now, thought in zip(
            factors, wanted, self._levels(patients), self._levels(other), strict=True
        ):
            fits = thought.reshape(len(which), -1) == level[which, None]
            first = np.arange(len(which)) * _SECOND_THOUGHTS + fits.argmax(axis=1)
            for name, middle in middles.items():
                dose = patients[name].copy()
                dose[which] = np.where(fits.any(axis=1), other[name][first], middle[level[which]])
                patients[name] = np.where(now == level, patients[name], dose)

    def _levels(self, patients: Patients) -> tuple[np.ndarray, np.ndarray]:
        rate = np.round(patients["noradrenaline"].astype(float), 3)
        fluid = infusion_rate(patients) * self.step_hours
        return bin_doses(fluid, self.fluid_edges), bin_doses(rate, self.rate_edges)


def _middles(edges: list[float]) -> np.ndarray:
    bounds = np.array([-edges[0], *edges, 1.5 * edges[-1]], np.float32)
    return (bounds[:-1] + bounds[1:]) / 2
