"""The learned policy: one dose where it expects a benefit that records can test, else none."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
import polars as pl

from sepsis_dice.cohort import encoding
from sepsis_dice.errors import InputError
from sepsis_dice.policies.domain import Domain
from sepsis_dice.policies.effects import Effects
from sepsis_dice.policies.habits import Habits
from sepsis_dice.policies.inputs import Inputs
from sepsis_dice.policies.readable import Line, ReadableRule


@dataclass(frozen=True)
class Chooser:
    """Weighs each dose's expected benefit against the variance that it adds to an evaluation."""

    effects: Effects
    habits: Habits
    confidence: float
    rarest: float  # the least chance, under the clinicians, of a dose that may be named
    price: float  # in survival, of a unit of that variance

    def worth(self, inputs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each action's benefit less its price, (rows, actions); and the clinicians' chances."""
        stake, behaviour = self.habits(inputs)
        benefit = stake[:, None] * self.effects.mean(inputs, behaviour)
        benefit = np.where(behaviour >= self.rarest, benefit, -np.abs(benefit))
        return benefit - self.price * self.added_variance(behaviour), behaviour

    def added_variance(self, behaviour: np.ndarray) -> np.ndarray:
        """Of the importance weight of a decision at which an action is always taken."""
        return 1 / behaviour.clip(self.rarest / 4) - 1

    def __call__(self, inputs: np.ndarray) -> np.ndarray:
        """Each row's action, or -1 for the clinicians' own."""
        worth, behaviour = self.worth(inputs)
        best = worth.argmax(axis=1)
        credible = self.effects.chance_of_benefit(inputs, behaviour, best) >= self.confidence
        return np.where(credible & (worth.max(axis=1) > 0), best, -1)


def one_hot(actions: np.ndarray, n_actions: int) -> np.ndarray:
    """(rows, actions), with a row of NaN for -1."""
    return np.vstack([np.eye(n_actions), np.full(n_actions, np.nan)])[actions]


@dataclass(frozen=True)
class LearnedPolicy:
    """Maps stays so far to (rows, actions): one dose, or NaN for "as the clinicians do"."""

    inputs: Inputs
    chooser: Chooser
    domain: Domain
    rule: ReadableRule

    def __call__(self, rows: pl.DataFrame) -> np.ndarray:
        actions = np.where(self.domain.outside(rows), -1, self.chooser(self.inputs(rows)))
        return one_hot(actions, len(self.inputs.levels))

    def save(self, path: str | Path) -> None:
        Path(path).write_text(json.dumps(asdict(self), default=_plain), encoding="utf-8")

    @classmethod
    def load(cls, path: str | Path) -> Self:
        try:
            return cls._from_plain(json.loads(Path(path).read_bytes()))
        except (OSError, ValueError, KeyError, TypeError) as error:
            raise InputError(f"Cannot read {path} as a learned policy: {error}.") from None

    @classmethod
    def _from_plain(cls, saved: dict[str, Any]) -> Self:
        table = pl.DataFrame(saved["inputs"].pop("encoding"), schema=encoding.SCHEMA)
        chooser, rule = saved["chooser"], saved["rule"]
        effects, habits = (_arrays(chooser.pop(name)) for name in ("effects", "habits"))
        effects["curve"] = effects["curve"].astype(int)  # even where it is empty
        return cls(
            Inputs(table, **_arrays(saved["inputs"])),
            Chooser(Effects(**effects), Habits(**habits), **chooser),
            Domain(**saved["domain"]),
            ReadableRule([Line(*line) for line in rule.pop("lines")], **rule),
        )


def _plain(value: Any) -> Any:
    return value.to_dicts() if isinstance(value, pl.DataFrame) else value.tolist()


def _arrays(lists: dict[str, list]) -> dict[str, np.ndarray]:
    return {name: np.array(values) for name, values in lists.items()}
