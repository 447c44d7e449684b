"""Rules: policies that learn nothing."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from sepsis_dice.cohort.conditions import Condition
from sepsis_dice.policies.policy import Policy

_HOUR = 3_600_000


def rule_probabilities(
    name: str, steps: pl.DataFrame, n_actions: int, treatment: int, shock: str | None
) -> np.ndarray:
    """(rows, actions). Action 0 is no treatment; `treatment` is what treating means."""
    if name == "random":
        return np.full((len(steps), n_actions), 1 / n_actions)
    if name == "guideline":
        assert shock is not None
        # Where nobody recorded shock, the rule does not treat.
        treated = steps[shock].eq_missing(1).to_numpy()
    else:
        treated = np.full(len(steps), {"never": False, "always": True}[name])
    return np.eye(n_actions)[treated * min(treatment, n_actions - 1)]


@dataclass(frozen=True)
class Rule:
    """`give` at each decision that meets `when`, and `otherwise` at the rest.

    With `for_hours`, the first decision of a stay that meets it starts one course of that length,
    which runs whether or not the condition lasts. Hours are read from `time`, in ms; rows without
    it lie `step_hours` apart.
    """

    when: Condition | None
    give: Policy
    otherwise: Policy
    for_hours: float | None = None
    step_hours: float = 24

    def __call__(self, rows: pl.DataFrame) -> np.ndarray:
        return np.where(self.applies(rows)[:, None], self.give(rows), self.otherwise(rows))

    def applies(self, rows: pl.DataFrame) -> np.ndarray:
        met = self.when.holds(rows) if self.when else np.ones(len(rows), dtype=bool)
        if self.for_hours is None:
            return met
        clock = (
            pl.col("time") if "time" in rows.columns else pl.col("step") * self.step_hours * _HOUR
        )
        since = pl.col("clock") - pl.when("met").then("clock").min().over("episode")
        running = since.round().is_between(0, round(self.for_hours * _HOUR), closed="left")
        timed = rows.select("episode", clock=clock.cast(pl.Float64), met=met)
        return timed.select(running.fill_null(False)).to_series().to_numpy()
