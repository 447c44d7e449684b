"""Rules: policies that learn nothing."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from sepsis_dice.cohort.conditions import Condition
from sepsis_dice.policies.policy import Policy, as_clinicians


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

    With `for_steps`, the first decision of a stay that meets it starts one course of that many
    steps, which runs whether or not the condition lasts.
    """

    when: Condition | None
    give: Policy
    otherwise: Policy
    for_steps: int | None = None

    def __call__(self, rows: pl.DataFrame) -> np.ndarray:
        return np.where(self.applies(rows)[:, None], self.give(rows), self.otherwise(rows))

    def applies(self, rows: pl.DataFrame) -> np.ndarray:
        met = self.when.holds(rows) if self.when else np.ones(len(rows), dtype=bool)
        if self.for_steps is None:
            return met
        since = pl.col("step") - pl.when("met").then("step").min().over("episode")
        running = since.is_between(0, self.for_steps - 1).fill_null(False)
        return rows.select("episode", "step", met=met).select(running).to_series().to_numpy()


def first_period(policy: Policy, steps: int, n_actions: int) -> Policy:
    """The policy for each stay's first `steps` decisions, and then the clinicians."""
    return Rule(None, policy, as_clinicians(n_actions), steps)
