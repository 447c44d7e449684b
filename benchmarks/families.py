"""Awkward records: simulated wards, each built around one way in which a table misleads.

Severity drives both dose and death. The drug, where it does anything, helps the patients whom a
marker points out and harms the rest. A family's odd variants were open to tuning, and figures are
reported on the even ones, which differ in their lengths, sizes and random draws.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache, cached_property

import numpy as np
import polars as pl
from scipy.special import expit, softmax

Arrays = dict[str, np.ndarray]


@dataclass(frozen=True)
class Ward:
    actions: int = 3
    steps: float = 5  # about the mean length of a stay
    fixed_length: bool = False
    effect: float = 1.0
    lag: int = 0  # steps before a dose acts, unseen, on the outcome
    noise: float = 0.2  # of the charted severity
    policy: str = "marker"  # or "rule", "unrelated", "partial", "timed", "treat" or "withhold"
    sites: int = 0  # hospitals, which differ in both dosing and death
    site_codes: bool = False
    weak_causes: int = 0
    untidy: bool = False  # -999, a unit that changes, and a skewed scale
    momentum: float = 0.0  # of severity; the clinicians then go by its change
    discrete: bool = False
    untreated_share: float = 0.0  # of stays, above a threshold on age, or of the hospitals
    cut_short: bool = False
    courses: bool = False
    tests_on_worry: bool = False
    thresholds: bool = False  # dose and death both jump where two readings are high together
    vitals: int = 0  # readings of which each abnormal one, high or low, raises dose and death
    interaction: bool = False  # or only the product of the last two does
    hidden_cause: float = 0.0  # a lasting trait's pull on death; it always raises the dose
    habit: float = 0.0
    variant: int = 0

    def sample(self, stays: int, seed: int) -> pl.DataFrame:
        rng = np.random.default_rng([self.variant, 0, seed])
        days = [pl.DataFrame(day, nan_to_null=True) for day in self._days(stays, rng, logged=True)]
        table = pl.concat(days).sort("episode", "step")
        if self.sites and not self.site_codes:
            table = table.with_columns(x_site=pl.format("H{}", "x_site"))
        return table

    @cache  # noqa: B019 (the wards are constants)
    def truth(self, stays: int = 200_000) -> tuple[float, float]:
        """Survival under the clinicians, and the policy's gain on it, from rollouts."""

        def survival(logged: bool) -> float:
            days = self._days(stays, np.random.default_rng([self.variant, 1]), logged, chart=False)
            return sum(float(day["chance"].sum()) for day in days) / stays

        clinicians = survival(logged=True)
        return clinicians, survival(logged=False) - clinicians if self.effect else 0.0

    @cached_property
    def _constants(self) -> Arrays:
        rng = np.random.default_rng([self.variant, 2])
        site = rng.normal(size=max(self.sites, 1))
        return {"site": (site - site.mean()) * (self.sites > 0), "sign": rng.choice([-1, 1], 500)}

    def _days(
        self, stays: int, rng: np.random.Generator, logged: bool, chart: bool = True
    ) -> Iterator[Arrays]:
        stay = self._admit(stays, rng)
        weak = rng.normal(size=(stays, self.weak_causes if chart else 0))
        if weak.size:
            stay["background"] = weak @ self._constants["sign"][: self.weak_causes]
            stay["background"] /= np.sqrt(self.weak_causes)
        step = 0
        while count := len(stay["episode"]):
            seen = self._observe(stay, rng)
            usual, advised = self._clinicians(stay, seen), self._policy(stay, seen)
            chances = usual if logged else np.where(np.isnan(advised), usual, advised)
            action = (chances.cumsum(axis=1)[:, :-1] < rng.random((count, 1))).sum(axis=1)
            day = self._chart(stay, seen, weak, rng) if chart else {}
            ends, chance = self._advance(stay, seen, action, step, rng)
            stay["action"] = action
            if self.cut_short:  # of four doses a day, those after the stay's end are never given
                action = np.where(ends, np.rint(action * rng.integers(1, 5, count) / 4), action)
            if chart:
                day |= {f"pi_{index}": column for index, column in enumerate(advised.T)}
                day |= {"episode": stay["episode"], "step": np.full(count, step), "terminal": ends}
                day |= {"action": action.astype(int), "reward": 1.0 * (rng.random(count) < chance)}
            yield day if chart else {"chance": chance}
            stay, step = {name: values[~ends] for name, values in stay.items()}, step + 1

    def _admit(self, stays: int, rng: np.random.Generator) -> Arrays:
        names = ("severity", "marker", "age", "trait", "unrelated", "background")
        stay = dict(zip(names, rng.normal(size=(len(names), stays)), strict=True))
        stay["site"] = rng.integers(max(self.sites, 1), size=stays)
        if not self.weak_causes:
            stay["background"] = self._constants["site"][stay["site"]]
        zeros = ("velocity", "stored", "total", "lactate", "since")
        stay |= {name: np.zeros(stays) for name in zeros} | {"reading": np.full(stays, np.nan)}
        stay["vitals"] = rng.normal(size=(stays, self.vitals))
        return stay | {"episode": np.arange(stays), "action": np.zeros(stays, int)}

    def _observe(self, stay: Arrays, rng: np.random.Generator) -> Arrays:
        noise = rng.normal(size=(4, len(stay["episode"])))
        reading = stay["severity"] + self.noise * noise[0]
        marker = stay["marker"] + 0.1 * noise[1]
        if self.discrete:
            reading, marker = np.rint(reading).clip(-2, 2), np.rint(marker).clip(-2, 2)
        worry = noise[2] * self.tests_on_worry
        tested = worry + 0.5 * reading > 0.4
        stay["lactate"] = np.where(tested, stay["severity"] + 0.3 * noise[3], stay["lactate"])
        change, stay["reading"] = np.nan_to_num(reading - stay["reading"]), reading
        corner = self.thresholds * (reading > 0.3) * (stay["age"] > 0.2)
        score = 0.6 * (np.abs(stay["vitals"]) > 1.2).sum(axis=1) - 0.14 * self.vitals
        if self.interaction:
            score = 0.6 * stay["vitals"][:, -1] * stay["vitals"][:, -2]
        return {"reading": reading, "marker": marker, "change": change, "tested": tested} | {
            "alarm": corner + self.tests_on_worry * tested * 1.0 + score
        }

    def _clinicians(self, stay: Arrays, seen: Arrays) -> np.ndarray:
        drive = 0.5 * seen["reading"] + 0.15 * stay["age"] + 0.55 * stay["background"]
        drive += 0.9 * (seen["alarm"] - seen["alarm"].mean()) + self.habit * stay["trait"]
        drive += 1.2 * (self.momentum > 0) * seen["change"]
        drive += 0.3 * self.tests_on_worry * stay["lactate"]
        chances = softmax(np.outer(drive, np.linspace(-1, 1, self.actions)), axis=1)
        if self.courses:
            treated = stay["action"] > 0
            change = np.where(treated, expit(-1.6 - drive), expit(-2.2 + 1.6 * drive))[:, None]
            chances[:, 0] = 0
            other = np.where(treated[:, None], np.eye(self.actions)[0], chances)
            other /= other.sum(axis=1, keepdims=True)
            chances = change * other + (1 - change) * np.eye(self.actions)[stay["action"]]
        if self.untreated_share:
            rank = (stay["site"] + 0.5) / self.sites if self.sites else expit(1.7 * stay["age"])
            chances[rank > 1 - self.untreated_share] = np.eye(self.actions)[0]
        return chances

    def _policy(self, stay: Arrays, seen: Arrays) -> np.ndarray:
        choices, doses = np.eye(self.actions), np.linspace(-1, 1, self.actions)
        if self.policy == "rule":
            return choices[np.where(seen["marker"] > 0.6, -1, 0)]
        if self.policy in ("treat", "withhold"):
            share = 0.9 if self.policy == "treat" else 0.1
            return np.tile((1 - share) * choices[0] + share * choices[-1], (len(seen["marker"]), 1))
        if self.policy == "partial":  # withholds from those whom the drug harms
            return np.where(seen["marker"][:, None] < 0.2, choices[0], np.nan)
        if self.policy == "timed":  # withholds for three steps from the first low marker
            stay["since"] = stay["since"] + ((stay["since"] > 0) | (seen["marker"] < 0.2))
            return np.where(np.isin(stay["since"], (1, 2, 3))[:, None], choices[0], np.nan)
        drive = seen["marker"] - 0.6
        if self.policy == "unrelated":
            drive = 0.7 * stay["unrelated"] - 0.8
        if self.cut_short:
            drive = drive + 1.5 * seen["reading"]
        return softmax(1.3 * np.outer(np.tanh(drive), doses), axis=1)

    def _advance(
        self, stay: Arrays, seen: Arrays, action: np.ndarray, step: int, rng: np.random.Generator
    ) -> tuple[np.ndarray, np.ndarray]:
        """Move each stay on. Gives which of them end, and their chance of ending alive."""
        count, pace, dose = len(action), 1.5 / (self.steps + 2), action / (self.actions - 1)
        benefit = self.effect * dose * (np.tanh(stay["marker"] - 0.5) - 0.1)
        shock = np.sqrt(pace) * rng.normal(size=(2, count))
        shock[0] += 0.9 * pace * (seen["alarm"] - 0.3 * (self.thresholds or self.tests_on_worry))
        if self.lag:
            stay["stored"] = stay["stored"] + 2.2 * benefit * (step < self.steps - self.lag)
        else:
            shock[0] -= 2.4 * pace * benefit
        stay["velocity"] = self.momentum * stay["velocity"] + shock[0] * (1 - self.momentum / 2)
        stay["severity"] = (1 - 0.6 * pace) * stay["severity"] + stay["velocity"]
        stay["marker"] = (1 - 0.3 * pace) * stay["marker"] + 0.7 * shock[1]
        stay["vitals"] = 0.8 * stay["vitals"] + 0.6 * rng.normal(size=stay["vitals"].shape)
        stay["total"] = stay["total"] + dose
        hazard = (0.3 + 0.55 * np.abs(stay["severity"]).clip(max=3)) * 1.3 / self.steps
        ends = rng.random(count) < hazard
        if self.fixed_length:
            ends = ends * self.discrete * (stay["severity"] > 1.2) | (step + 1 >= self.steps)
        risk = 1.3 * stay["severity"] + 0.3 * stay["age"] + 0.9 * stay["background"]
        risk += self.hidden_cause * stay["trait"] + 1.2 * seen["alarm"] * (not self.tests_on_worry)
        return ends, ends * expit(1.7 - risk + stay["stored"])

    def _chart(
        self, stay: Arrays, seen: Arrays, weak: np.ndarray, rng: np.random.Generator
    ) -> Arrays:
        count = len(stay["episode"])
        chart = {
            "x_severity": seen["reading"],
            "x_marker": seen["marker"],
            "x_age": np.rint(64 + 12 * stay["age"]) if self.sites else 64 + 12 * stay["age"],
            "x_unrelated": stay["unrelated"],
            "x_noise": rng.normal(size=count),
        }
        if self.sites:
            chart["x_site"] = 100 + stay["site"]
        if self.untidy:
            in_percent = np.where(rng.random(count) < 0.7, 100, 1)
            chart["x_severity"] = in_percent * (0.21 + 0.79 * expit(seen["reading"] - 1))
            chart["x_age"] = np.where(stay["trait"] > 1.64, -999, chart["x_age"])
            chart["x_marker"] = np.where(rng.random(count) < 0.05, -999, np.exp(seen["marker"]))
        if self.courses:
            chart |= {"x_last_dose": 1.0 * stay["action"], "x_total_dose": stay["total"]}
        if self.tests_on_worry:
            chart["x_lactate"] = np.where(seen["tested"], np.exp(stay["lactate"] / 2), np.nan)
        chart |= {f"x_vital_{i}": x for i, x in enumerate(stay["vitals"].T)}
        return chart | {f"x_weak_{i}": x for i, x in enumerate(weak[stay["episode"]].T)}


def families(variant: int) -> dict[str, Ward]:
    ward = Ward(variant=variant, actions=3, steps=4 if variant % 2 else 5)
    more = variant % 2 == 0
    once = replace(ward, steps=1, fixed_length=True, actions=2, effect=1.3)
    return {
        "plain": ward,
        "many-labels": replace(once, sites=100 if more else 80),
        "integer-codes": replace(ward, sites=30 if more else 45, site_codes=True),
        "weak-confounders": replace(once, weak_causes=100 if more else 70),
        "untidy-numbers": replace(ward, untidy=True),
        "trend": replace(ward, momentum=0.7 if more else 0.6),
        "delayed-effect": replace(ward, steps=3, fixed_length=True, actions=2, lag=2),
        "fixed-end": replace(
            ward, steps=20 if more else 14, fixed_length=True, discrete=True, actions=8
        ),
        "never-treated": replace(once, untreated_share=0.3, policy="treat"),
        "cut-short": replace(ward, cut_short=True, actions=5),
        "courses": replace(
            ward, courses=True, actions=2, noise=0.5, policy="rule", steps=ward.steps + 2
        ),
        "rule": replace(ward, policy="rule"),
        "partial-rule": replace(ward, policy="partial"),
        "timed-rule": replace(ward, policy="timed"),
        "unrelated-policy": replace(ward, policy="unrelated"),
        "missing-on-purpose": replace(ward, tests_on_worry=True),
        "thresholds": replace(ward, thresholds=True),
        "warning-score": replace(ward, vitals=7 if more else 6),
        "interaction": replace(once, vitals=20 if more else 14, interaction=True),
        "many-actions": replace(ward, actions=25, steps=40 if more else 30, fixed_length=True),
        "habit": replace(ward, habit=0.6, steps=ward.steps + 2),
        "hidden-cause": replace(ward, habit=0.6, hidden_cause=1.0, steps=ward.steps + 2),
    }
