"""A rule of a few conditions: lines that are read in order, until one applies."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import polars as pl
import yaml

from sepsis_dice.cohort.conditions import Condition
from sepsis_dice.policies.policy import CLINICIANS, Policy, always, as_clinicians
from sepsis_dice.policies.rules import Rule

NAME = "readable"


class Line(NamedTuple):
    conditions: list[str]  # in SQL; all must hold
    action: int | None  # None leaves the choice to the clinicians

    @property
    def when(self) -> str:
        return " AND ".join(self.conditions)


@dataclass(frozen=True)
class ReadableRule:
    lines: list[Line]
    otherwise: int | None
    n_actions: int

    def __call__(self, rows: pl.DataFrame) -> np.ndarray:
        policy = self._giving(self.otherwise)
        for line in reversed(self.lines):
            policy = Rule(Condition(line.when), self._giving(line.action), policy)
        return policy(rows)

    def definitions(self, labels: Sequence[str]) -> dict[str, dict]:
        """The entries of a config's `policies:`. Each hands on to the next; `NAME` is the first."""

        def choice(action: int | None) -> str:
            return CLINICIANS if action is None else labels[action]

        joined: list[dict] = []
        for line in self.lines:
            if joined and joined[-1]["give"] == choice(line.action):
                joined[-1]["when"] += f" OR {line.when}"
            else:
                joined.append({"when": line.when, "give": choice(line.action)})
        if not joined:
            return {NAME: {"give": choice(self.otherwise)}}
        names = [NAME, *(f"{NAME}-{number + 1}" for number in range(1, len(joined)))]
        entries = zip(names, joined, [*names[1:], choice(self.otherwise)], strict=True)
        return {key: entry | {"otherwise": following} for key, entry, following in entries}

    def config(self, labels: Sequence[str]) -> str:
        """YAML that makes this rule another study's policy."""
        settings = {"policies": self.definitions(labels), "comparison": {"policy": NAME}}
        return yaml.safe_dump(settings, sort_keys=False, allow_unicode=True, width=1000)

    def sentences(self, labels: Sequence[str]) -> list[str]:
        def doing(action: int | None) -> str:
            return "do as the clinicians do" if action is None else f"give “{labels[action]}”"

        lines = [f"If {line.when}, {doing(line.action)}." for line in self.lines]
        return [
            *lines,
            f"{'Otherwise' if lines else 'At every decision'}, {doing(self.otherwise)}.",
        ]

    def _giving(self, action: int | None) -> Policy:
        return as_clinicians(self.n_actions) if action is None else always(action, self.n_actions)
