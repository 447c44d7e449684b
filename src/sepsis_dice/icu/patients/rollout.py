"""Stays lived again from their first decision, with a policy that may overrule the clinicians."""

from collections.abc import Callable

import numpy as np

from sepsis_dice.icu.patients.body import later_hazard
from sepsis_dice.icu.patients.interventions import Intervention
from sepsis_dice.icu.patients.luck import draw_keys, draw_luck
from sepsis_dice.icu.patients.settings import SyntheticSettings
from sepsis_dice.icu.patients.state import Patients, take
from sepsis_dice.icu.patients.stays import LOGGED, close_hour, open_hour, sorted_log

# From the patients at a decision, the hours closed since the last one, and the action that the
# clinicians propose, to the action that is taken.
Decide = Callable[[Patients, Patients, np.ndarray], np.ndarray]
_HOPELESS = 6.0  # a stay ends at this hazard, when its chance of survival is 1 in 400


class Rollout:
    """Death is not drawn but multiplied in, for less variance.

    `admitted` holds each run's patient, with its position as `stay`. The runs have the luck of
    those patients up to the clinicians' orders in hour `first`, and then luck from `seed`.
    """

    def __init__(
        self, admitted: Patients, first: np.ndarray, settings: SyntheticSettings, seed: int
    ) -> None:
        self.settings, self.rng = settings, np.random.default_rng([seed, 2])
        self.log: list[Patients] = []
        self.left: list[Patients] = []
        patients = admitted | {"reserve": np.full(len(first), np.inf, np.float32)}
        self.patients = self._advance(patients, lambda p: p["hour"] >= first[p["stay"]])
        self.patients |= {
            "key": draw_keys(len(first), self.rng),
            "hazard": self.patients["hazard"] - self.patients["weathered"],
            "reserve": np.full(len(first), _HOPELESS, np.float32),
        }

    def follow_clinicians(self, last: np.ndarray) -> Patients:
        """Each run's patient on leaving, or at the end of hour `last`."""
        self._advance(self._close(self.patients, last), lambda p: p["hour"] < 0, last=last)
        return self._ends()

    def follow(
        self, decide: Decide, intervention: Intervention, reviews: np.ndarray, last: np.ndarray
    ) -> Patients:
        """The same under a policy. `reviews` has a row of rising hours for each run."""
        patients, reviews = (
            self.patients,
            np.pad(reviews, ((0, 0), (0, 1)), constant_values=2**15 - 1),
        )
        while len(patients["stay"]):
            closed, self.log = sorted_log(self.log), []
            action = decide(patients, closed, intervention.proposed(patients))
            intervention.impose(patients, action, self.rng)
            own = reviews[patients["stay"]]
            passed = (own <= patients["hour"][:, None]).sum(axis=1)
            patients["review"] = own[np.arange(len(own)), passed]
            patients = self._advance(
                self._close(patients, last),
                lambda p: intervention.asks(p, p["hour"] >= p["review"]),
                last=last,
            )
        return self._ends()

    def _advance(
        self,
        patients: Patients,
        pauses: Callable[[Patients], np.ndarray],
        last: np.ndarray | None = None,
    ) -> Patients:
        """Each patient, on their own clock, up to the orders of the hour in which they pause."""
        paused = []
        while len(patients["stay"]):
            luck = open_hour(patients, self.settings)
            if (waits := pauses(patients)).any():
                paused.append(take(patients, np.flatnonzero(waits)))
                going = np.flatnonzero(~waits)
                patients, luck = take(patients, going), {"discharge": luck["discharge"][going]}
            patients = self._close(patients, last, luck)
        return sorted_log(paused) if paused else patients

    def _close(
        self, patients: Patients, last: np.ndarray | None, luck: Patients | None = None
    ) -> Patients:
        """Those who stay. Without `last`, the hours are past ones, which nobody left in."""
        close_hour(patients, luck or draw_luck(patients["key"], patients["hour"]), self.settings)
        self.log.append({name: patients[name] for name in LOGGED})
        if last is None:
            return patients
        ends = patients["leaves"] | (patients["hour"] >= last[patients["stay"]])
        if not ends.any():
            return patients
        self.left.append(take(patients, np.flatnonzero(ends)))
        return take(patients, np.flatnonzero(~ends))

    def _ends(self) -> Patients:
        ends = sorted_log(self.left)
        return ends | {"later_hazard": later_hazard(ends)}
