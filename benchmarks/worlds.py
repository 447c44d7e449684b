"""Small simulated ICUs that differ in kind, where any policy's true survival is cheap to know.

Severity and four lasting traits drive each stay. The chart holds a few named features and many
noisy readings of those causes. The clinicians go by the chart and their last dose, so nothing
hidden confounds. The learner was shaped on `TUNING` alone. None of this is medical knowledge.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import Literal, NamedTuple

import numpy as np
import polars as pl
from scipy.special import expit, softmax

LEVELS = 5
LAST_STEP = 24
SITES = np.array(["lung", "abdomen", "urine", "skin", "blood", "unknown"])

# From each stay's latest two rows, sorted, to (rows, actions); NaN leaves it to the clinicians.
Policy = Callable[[pl.DataFrame], np.ndarray]


class Patients(NamedTuple):
    stay: np.ndarray
    severity: np.ndarray
    traits: np.ndarray  # (stays, 4)
    age: np.ndarray
    site: np.ndarray
    dose: np.ndarray  # (stays, factors): the last one, from 0 to 1
    signs: np.ndarray  # how much of the doses so far still shows in the chart
    depot: np.ndarray  # the effect of earlier doses that has yet to come


# What a dose, (stays, factors), does for each patient at a step; negative is harm.
Benefit = Callable[[Patients, np.ndarray, int], np.ndarray]


@dataclass(frozen=True)
class World:
    name: str
    benefit: Benefit
    readings: int
    noise: float  # of each reading, against a signal of 1
    factors: int = 1
    on_severity: float = 0.4  # how much of the benefit shows in the next severity
    on_death: float = 0.0  # and how much acts on death alone, leaving no trace in the chart
    delay: float = 0.0  # the share of an effect that is put off at each step
    masking: float = 0.0  # how far a full dose makes the chart look better than the patient is
    lingering: float = 0.0  # the share of that which is left a step later
    sharpness: float = 1.0  # of the clinicians' dosing: the higher, the less overlap
    habit: float = 0.7  # their liking for the last dose, in log-odds
    missing: float = 0.0
    seed: int = 0

    @cached_property
    def levels(self) -> np.ndarray:
        """(actions, factors)."""
        return np.array(list(product(range(LEVELS), repeat=self.factors)))

    @property
    def helps_some(self) -> bool:
        return self.benefit not in (_nothing, _harm)

    def cohort(self, stays: int, seed: int) -> pl.DataFrame:
        """Decisions logged by the clinicians."""
        rng, days = np.random.default_rng([self.seed, 0, seed]), []
        for chart, death, leaves in self._days(stays, "clinicians", rng, draw_deaths=True):
            days.append(chart.with_columns(reward=1.0 * (leaves & (death == 0)), terminal=leaves))
        return pl.concat(days).with_columns(patient="episode").sort("episode", "step")

    def survival(
        self, policy: Policy | Literal["clinicians", "knowing"], stays: int = 4000
    ) -> np.ndarray:
        """Each new patient's chance of survival. All policies meet the same patients and luck."""
        alive, rng = np.ones(stays), np.random.default_rng([self.seed, 1])
        for chart, death, _ in self._days(stays, policy, rng, draw_deaths=False):
            alive[chart["episode"].to_numpy()] *= 1 - death
        return alive

    def guideline(self, rows: pl.DataFrame) -> np.ndarray:
        """The middle dose in shock, and none otherwise."""
        return np.eye(len(self.levels))[rows["x_shock"].to_numpy() * (len(self.levels) // 2)]

    def _days(
        self, stays: int, policy: Policy | str, rng: np.random.Generator, draw_deaths: bool
    ) -> Iterator[tuple[pl.DataFrame, np.ndarray, np.ndarray]]:
        patients, before, charting = self._admit(stays, rng), None, rng.spawn(1)[0]
        for step in range(LAST_STEP + 1):
            # Drawn for everyone, so that no policy shifts another's luck.
            normal = rng.standard_normal((stays, 7))[patients.stay]
            uniform = rng.random((stays, 3))[patients.stay]
            chart = self._bedside(patients, step, normal[:, 5:])
            if draw_deaths or callable(policy):
                chart = chart.hstack(self._readings(patients, charting))
            chances = self._chances(policy, patients, chart, before, step)
            action = (chances.cumsum(axis=1)[:, :-1] < uniform[:, :1]).sum(axis=1)
            patients, death = self._advance(patients, action, step, normal)
            leaves = uniform[:, 1] < expit(-2.3 - 1.4 * patients.severity + 0.06 * step)
            leaves |= step == LAST_STEP
            if draw_deaths:
                death = uniform[:, 2] < death
                leaves |= death
            chart = chart.with_columns(action=action)
            yield chart, death, leaves
            if leaves.all():
                return
            patients, before = (
                Patients(*(each[~leaves] for each in patients)),
                chart.filter(~leaves),
            )

    def _admit(self, stays: int, rng: np.random.Generator) -> Patients:
        return Patients(
            stay=np.arange(stays),
            severity=rng.normal(0.6, 0.7, stays),
            traits=rng.standard_normal((stays, 4)),
            age=rng.normal(64, 14, stays).clip(18, 95).round(),
            site=rng.choice(len(SITES), stays, p=[0.35, 0.25, 0.15, 0.1, 0.1, 0.05]),
            dose=np.zeros((stays, self.factors)),
            signs=np.zeros(stays),
            depot=np.zeros(stays),
        )

    def _looks(self, patients: Patients) -> np.ndarray:
        return patients.severity - self.masking * patients.signs

    def _bedside(self, patients: Patients, step: int, noise: np.ndarray) -> pl.DataFrame:
        looks = self._looks(patients)
        pressure = (76 - 8 * looks - 4 * patients.traits[:, 0] + 3 * noise[:, 0]).round()
        lactate = np.exp(0.4 + 0.5 * looks + 0.25 * noise[:, 1]).round(1)
        columns = {"episode": patients.stay, "step": np.full(len(looks), step)}
        columns |= {"x_pressure": pressure, "x_lactate": lactate, "x_age": patients.age}
        columns |= {"x_shock": 1 * ((pressure < 72) & (lactate > 2))}
        columns |= {"x_site": pl.Series(SITES).gather(patients.site)}
        columns |= {f"x_previous_dose_{i}": dose for i, dose in enumerate(patients.dose.T)}
        return pl.DataFrame(columns)

    def _readings(self, patients: Patients, rng: np.random.Generator) -> pl.DataFrame:
        causes = np.vstack([self._looks(patients), patients.traits.T]).astype(np.float32)
        values = self._loadings @ causes
        values += self.noise * rng.standard_normal(values.shape, np.float32)
        values[2::3] = np.exp(0.7 * values[2::3])
        values *= 10.0 ** (np.arange(self.readings)[:, None] % 4)
        if self.missing:
            values[rng.random(values.shape, np.float32) < self.missing] = np.nan
        return pl.DataFrame({f"x_reading_{i}": each for i, each in enumerate(values)})

    @cached_property
    def _loadings(self) -> np.ndarray:
        loadings = np.random.default_rng([self.seed, 2]).normal(0, 0.4, (self.readings, 5))
        loadings += np.eye(5)[np.arange(self.readings) % 5]
        return (loadings / np.linalg.norm(loadings, axis=1, keepdims=True)).astype(np.float32)

    def _chances(
        self,
        policy: Policy | str,
        patients: Patients,
        chart: pl.DataFrame,
        before: pl.DataFrame | None,
        step: int,
    ) -> np.ndarray:
        if policy == "knowing":
            doses = (np.tile(each / (LEVELS - 1), (len(chart), 1)) for each in self.levels)
            benefits = [self.benefit(patients, dose, step) for dose in doses]
            return np.eye(len(self.levels))[np.argmax(benefits, axis=0)]
        usual = self._clinicians(patients, chart)
        if not callable(policy):
            return usual
        rows = chart.with_columns(action=pl.lit(None, pl.Int64))
        if before is not None:
            rows = pl.concat([before, rows]).sort("episode", "step")
        chosen = np.asarray(policy(rows))[rows["action"].is_null().to_numpy()]
        return np.where(np.isnan(chosen), usual, chosen)

    def _clinicians(self, patients: Patients, chart: pl.DataFrame) -> np.ndarray:
        low = (72 - chart["x_pressure"].to_numpy()) / 10
        high = np.log(chart["x_lactate"].to_numpy() / 2) / 0.5
        concern = np.column_stack([0.6 * low + 0.4 * high, low][: self.factors]) - 0.7
        doses = self.levels / (LEVELS - 1)
        logits = 1.2 * self.sharpness * concern @ doses.T + 0.5 * (doses == 0).sum(axis=1)
        return softmax(logits + self.habit * (patients.dose[:, None] == doses).sum(axis=2), axis=1)

    def _advance(
        self, patients: Patients, action: np.ndarray, step: int, luck: np.ndarray
    ) -> tuple[Patients, np.ndarray]:
        """The patients one step later, and their chance of death on the way."""
        dose = self.levels[action] / (LEVELS - 1)
        due = patients.depot + self.benefit(patients, dose, step)
        effect = (1 - self.delay) * due
        severity = 0.9 * patients.severity - 0.05 - self.on_severity * effect + 0.35 * luck[:, 0]
        traits = 0.96 * patients.traits + 0.28 * luck[:, 1:5]
        frailty = 0.02 * (patients.age - 64) + 0.2 * traits[:, 3]
        death = expit(-4.6 + 1.4 * severity + frailty - self.on_death * effect)
        signs = self.lingering * patients.signs + dose[:, -1]
        later = patients._replace(severity=severity, traits=traits, dose=dose, signs=signs)
        return later._replace(depot=due - effect), death


def _saturating(patients: Patients, dose: np.ndarray, step: int) -> np.ndarray:
    """It helps in shock and in inflammation, which the clinicians overlook; much is toxic."""
    shock = expit(2 * (patients.severity + 0.5 * patients.traits[:, 0] - 1))
    response = 1.1 * shock + 0.6 * np.tanh(patients.traits[:, 1]) - 0.45
    return response * (1 - np.exp(-3 * dose[:, 0])) - 0.22 * dose[:, 0] ** 2


def _titrated(patients: Patients, dose: np.ndarray, step: int) -> np.ndarray:
    """Each of two drugs has a best dose, which differs from patient to patient."""
    needs = np.column_stack([patients.traits[:, 2], patients.traits[:, 0] + patients.severity - 1])
    return 0.15 - 0.7 * ((dose - expit(1.3 * needs)) ** 2).sum(axis=1)


def _by_site(patients: Patients, dose: np.ndarray, step: int) -> np.ndarray:
    """Any dose helps two sites of infection, and harms the others."""
    return (dose[:, 0] > 0) * np.where(np.isin(patients.site, [1, 4]), 0.45, -0.3)


def _early(patients: Patients, dose: np.ndarray, step: int) -> np.ndarray:
    """It helps during the first days, more so in one trait, and harms later."""
    return dose[:, 0] * (0.8 * np.exp(-step / 3) + 0.3 * patients.traits[:, 2] - 0.35)


def _window(patients: Patients, dose: np.ndarray, step: int) -> np.ndarray:
    """It helps only the middle range of a trait, and a middle dose is best."""
    response = 1.1 * np.exp(-(patients.traits[:, 1] ** 2)) - 0.55
    return response * np.sqrt(dose[:, 0]) - 0.5 * np.maximum(dose[:, 0] - 0.5, 0)


def _interplay(patients: Patients, dose: np.ndarray, step: int) -> np.ndarray:
    """One drug harms the old, one helps by a trait, and together they are toxic."""
    first = np.where(patients.age > 70, -0.45, 0.3) * dose[:, 0]
    second = 0.5 * np.tanh(patients.traits[:, 1] - 0.2) * np.sqrt(dose[:, 1])
    return first + second - 0.3 * dose.prod(axis=1)


def _nothing(patients: Patients, dose: np.ndarray, step: int) -> np.ndarray:
    return np.zeros(len(dose))


def _harm(patients: Patients, dose: np.ndarray, step: int) -> np.ndarray:
    return -0.35 * dose[:, -1]


TUNING = (
    World("shock", _saturating, readings=200, noise=1.5, seed=1),
    World("titration", _titrated, readings=20, noise=0.6, factors=2, masking=0.3, seed=2),
    World("site", _by_site, 10, 0.7, on_severity=0.2, on_death=0.8, missing=0.1, seed=3),
    World("useless", _nothing, readings=30, noise=0.8, masking=0.5, seed=4),
    World("masked-harm", _harm, 15, 0.7, on_severity=0, on_death=1.5, masking=0.6, seed=5),
    World("lingering", _nothing, readings=15, noise=0.7, masking=0.2, lingering=0.8, seed=11),
)
HELD_OUT = (
    World("delayed", _early, readings=25, noise=0.7, on_severity=0.6, delay=0.5, seed=6),
    World("protocol", _window, readings=15, noise=0.5, sharpness=1.6, habit=1.5, seed=7),
    World("interplay", _interplay, readings=120, noise=1.2, factors=2, missing=0.15, seed=8),
    World("useless-pair", _nothing, readings=60, noise=1.0, factors=2, masking=0.4, seed=9),
    World("slow-harm", _harm, 20, 0.8, delay=0.7, masking=0.4, habit=1.2, seed=10),
)
WORLDS = {world.name: world for world in TUNING + HELD_OUT}
