"""The estimators' names and settings; light enough to import for `--help`."""

import math
import numbers
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from sepsis_dice.errors import InputError

DEFAULT_ESTIMATOR = "doubly-robust"
TABULAR = ("tabular-vafe", "tabular-dice", "tabular-dual-dice", "tabular-gradient-dice")
NEURAL = DUAL, GEN, GRADIENT = "neural-dual-dice", "neural-gen-dice", "neural-gradient-dice"
COIN = ("tabular-coin-dice", "neural-coin-dice")
IMPORTANCE = ("sis", "wis")
ESTIMATORS = (DEFAULT_ESTIMATOR, *TABULAR, *NEURAL, *COIN, "fqe", *IMPORTANCE)
AVERAGE_REWARD = ("tabular-dice", "tabular-gradient-dice", GRADIENT, GEN)
SOLVERS = ("default", "descent-ascent")


def check_estimators(names: Iterable[str]) -> None:
    for name in names:
        if name not in (*ESTIMATORS, "all"):
            raise InputError(
                f"Unknown estimator {name!r}. Choose from {', '.join(ESTIMATORS)}, all."
            )


@dataclass(frozen=True)
class Settings:
    gamma: float = 1.0
    seed: int = 0
    average_reward: bool = False
    """Estimate the mean reward per step of a continuing task, not the return per episode."""
    intervals: bool = True
    brief: bool = False
    """Spend a quarter of the time on repeating the folds: for what surrounds a verdict."""
    device: str = "cpu"
    """Where descent-ascent trains."""
    solver: Literal["default", "descent-ascent"] = "default"
    hidden: int | None = None
    """Width of the hidden layer; by default it follows the size of the table."""
    p: float = 1.5
    """The exponent of neural DualDICE's regulariser."""
    lam: float = 1.0
    """λ, the weight of the normalisation term in GenDICE and GradientDICE."""
    projected: bool = False
    """Tabular: drop the probability of unseen pairs, as the thesis does, and do not defer."""
    modified: bool = True
    """Tabular DICE: solve for the correction, not for the distribution."""
    weighted: bool = True
    """DICE: divide the estimate by the weights' normalisation."""
    min_count: int = 1
    """Tabular: an action logged fewer times in a state counts as unseen there."""

    def __post_init__(self) -> None:
        rules = {
            "gamma": (0 <= self.gamma <= 1, "between 0 and 1"),
            "seed": (
                isinstance(self.seed, numbers.Integral) and self.seed >= 0,
                "a whole number, 0 or more",
            ),
            "solver": (self.solver in SOLVERS, f"one of {', '.join(SOLVERS)}"),
            "hidden": (self.hidden is None or 1 <= self.hidden <= 2048, "between 1 and 2048"),
            "p": (1 < self.p < math.inf, "above 1"),
            "lam": (0 <= self.lam < math.inf, "0 or more"),
            "min_count": (self.min_count >= 1, "1 or more"),
        }
        for name, (holds, expected) in rules.items():
            if not holds:
                raise InputError(f"{name} must be {expected}, not {getattr(self, name)}.")
        if self.average_reward and self.gamma != 1:
            raise InputError("Average reward is undiscounted: leave gamma at 1.")
