"""Logged rows in the order of their episodes, and what each row's past holds."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from sepsis_dice.evaluation.transitions import Transitions, layers_of

_SAMPLE_ROWS = 30_000


@dataclass(frozen=True)
class Rows:
    """One entry per row. A row that is not `decided` is only a start or a successor.

    `continuation` is γ where a decision has a successor, and 0 elsewhere. A row with no past is
    its own `previous`, and has `step` 0.
    """

    unit: np.ndarray
    decided: np.ndarray
    is_start: np.ndarray
    action: np.ndarray
    reward: np.ndarray
    ends: np.ndarray
    continuation: np.ndarray
    next: np.ndarray
    step: np.ndarray
    n_actions: int

    @classmethod
    def of(cls, data: Transitions, gamma: float, with_past: bool) -> Self:
        """No two of the transitions may share a row."""
        size = len(data.policy)

        def by_row(values: np.ndarray) -> np.ndarray:
            spread = np.zeros(size, values.dtype)
            spread[data.row] = values
            return spread

        unit, start_unit = data.units
        row_unit, is_start = np.zeros(size, int), np.zeros(size, bool)
        row_unit[data.next_row] = unit
        row_unit[data.start_row], row_unit[data.row] = start_unit, unit
        is_start[data.start_row] = True
        index = np.arange(size)
        step = index - np.maximum.accumulate(index * is_start) if with_past else 0 * index
        return cls(
            row_unit,
            by_row(np.ones(len(data), bool)),
            is_start,
            by_row(data.action),
            by_row(data.reward),
            by_row(data.terminal),
            by_row(data.continuation(gamma)),
            by_row(data.next_row),
            step,
            data.n_actions,
        )

    def __len__(self) -> int:
        return len(self.unit)

    @cached_property
    def previous(self) -> np.ndarray:
        return np.arange(len(self)) - (self.step > 0)

    @cached_property
    def sample(self) -> np.ndarray:
        """Evenly spaced decisions: enough of them to tell which columns matter."""
        decided = np.flatnonzero(self.decided)
        return decided[:: len(decided) // _SAMPLE_ROWS + 1]

    @cached_property
    def layers(self) -> list[np.ndarray]:
        return layers_of(self.step)

    @cached_property
    def horizon(self) -> np.ndarray:
        """The step. Where the longest records are cut off, later steps must stand in for each
        other, or nothing would tell what follows the cut."""
        longest = self.step.max()
        is_cut = self.decided[self.step == longest].mean() < 0.5
        return self.step.clip(max=longest // 2) if is_cut else self.step

    def lagged(self, values: np.ndarray) -> np.ndarray:
        """The previous row's (rows, columns) values; 0 at a first row."""
        return values[self.previous] * (self.step > 0)[:, None]

    def earlier_sum(self, values: np.ndarray) -> np.ndarray:
        total = np.cumsum(values, axis=0, dtype=float) - values
        return (total - total[np.arange(len(self)) - self.step]).astype(values.dtype)

    def last_known(self, values: np.ndarray) -> np.ndarray:
        """Each column's latest value before this row; NaN if there is none."""
        earlier = values[self.previous]
        earlier[self.step == 0] = np.nan
        if np.isnan(values).any():
            for layer in self.layers[1:]:
                earlier[layer] = np.where(
                    np.isnan(earlier[layer]), earlier[layer - 1], earlier[layer]
                )
        return earlier

    def to_come(self, values: np.ndarray) -> np.ndarray:
        """The discounted sum of `values` from each row to the end of its record."""
        total = values.astype(float)
        for layer in reversed(self.layers):
            total[layer - 1] += self.continuation[layer - 1] * total[layer]
        return total

    def td_error(self, value: np.ndarray) -> np.ndarray:
        """r + γ·V(s′) − V(s), and 0 where there was no decision."""
        return (self.reward + self.continuation * value[self.next] - value) * self.decided

    @cached_property
    def observed_return(self) -> np.ndarray:
        """What followed each row. NaN where the outcome lies beyond a cut-off.

        Where rewards run on it is their mean, so that the time left in a record does not count.
        """
        earned = self.to_come(self.reward)
        if self.reward[~self.ends].any():
            return earned / np.where(self.decided, self.to_come(self.decided), np.nan)
        return np.where(self.to_come(self.ends) > 0, earned, np.nan)
