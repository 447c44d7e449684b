"""What every estimator takes: transitions, and a separate sample of starts."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

FEWEST_UNITS_TO_SPLIT = 20
_PER_ROW = ("policy", "state", "features", "source_row")
_PER_TRANSITION = (
    "row",
    "action",
    "reward",
    "terminal",
    "next_row",
    "unit",
    "episode",
    "behavior_prob",
)


def layers_of(step: np.ndarray) -> list[np.ndarray]:
    """The places of step 1, of step 2, and so on."""
    return np.split(np.argsort(step, kind="stable"), np.bincount(step).cumsum()[:-1])[1:]


@dataclass(frozen=True)
class Transitions:
    """n transitions and m starts, which point into R rows at which the policy is known.

    Per row: `policy` (R, A), in which a row of NaN leaves the decision to whoever logged it;
    `state` (codes from 0), `features` (R, F; NaN is missing) or both; and `source_row`, its place
    in the user's table. Features listed in `labelled` hold codes of labels.

    Per transition: `row`, `action`, `reward`, `terminal`, `next_row` (any row where terminal) and
    the optional `behavior_prob`. `unit` and `start_unit` are patient codes from 0; without them
    every draw is independent. With `episode`, rows and transitions are sorted by episode and step,
    and `start_row[e]` opens episode e.
    """

    policy: np.ndarray
    row: np.ndarray
    action: np.ndarray
    reward: np.ndarray
    terminal: np.ndarray
    next_row: np.ndarray
    start_row: np.ndarray
    state: np.ndarray | None = None
    features: np.ndarray | None = None
    unit: np.ndarray | None = None
    start_unit: np.ndarray | None = None
    episode: np.ndarray | None = None
    behavior_prob: np.ndarray | None = None
    source_row: np.ndarray | None = None
    feature_names: tuple[str, ...] = ()
    labelled: tuple[int, ...] = ()

    def __len__(self) -> int:
        return len(self.row)

    @property
    def n_actions(self) -> int:
        return self.policy.shape[1]

    @property
    def n_starts(self) -> int:
        return len(self.start_row)

    @property
    def is_labelled(self) -> np.ndarray:
        assert self.features is not None
        return np.isin(np.arange(self.features.shape[1]), self.labelled)

    @property
    def has_cut_offs(self) -> bool:
        return self.episode is not None and self.terminal.sum() < self.n_starts

    @cached_property
    def units(self) -> tuple[np.ndarray, np.ndarray]:
        """The independent unit of each transition and of each start."""
        if self.unit is not None and self.start_unit is not None:
            return self.unit, self.start_unit
        if self.episode is not None:
            return self.episode, np.arange(self.n_starts)
        # Pairing draws with starts keeps units independent and gives every fold some of each.
        count = min(len(self), self.n_starts) if self.n_starts >= 1000 else len(self)
        return np.arange(len(self)) % count, np.arange(self.n_starts) % count

    @cached_property
    def n_units(self) -> int:
        return int(max(codes.max() for codes in self.units)) + 1

    @cached_property
    def starts_per_unit(self) -> np.ndarray:
        return np.bincount(self.units[1], minlength=self.n_units)

    @cached_property
    def step(self) -> np.ndarray:
        """Each transition's place in its episode, from 0."""
        assert self.episode is not None
        length = np.bincount(self.episode, minlength=self.n_starts)
        return np.arange(len(self)) - (length.cumsum() - length)[self.episode]

    @cached_property
    def layers(self) -> list[np.ndarray]:
        return layers_of(self.step)

    def sum_by_unit(self, per_transition: np.ndarray, per_start: np.ndarray) -> np.ndarray:
        unit, start_unit = self.units
        return np.bincount(unit, per_transition, self.n_units) + np.bincount(
            start_unit, per_start, self.n_units
        )

    def folds(self, seed: int) -> np.ndarray:
        """Each unit's fold. Large tables need fewer; a handful of units cannot be split."""
        count = 1 if self.n_units < FEWEST_UNITS_TO_SPLIT else 5 if len(self) < 60_000 else 2
        return np.random.default_rng(seed).permutation(self.n_units) % count

    def select(self, kept: np.ndarray) -> Transitions:
        """The same rows and starts, with the `kept` transitions alone."""
        columns = {name: getattr(self, name) for name in _PER_TRANSITION}
        return replace(self, **{name: x[kept] for name, x in columns.items() if x is not None})

    def at_rows(self, rows: np.ndarray) -> dict[str, Any]:
        """The per-row fields at these rows."""
        fields = {name: getattr(self, name) for name in _PER_ROW}
        return {name: x[rows] for name, x in fields.items() if x is not None}

    def keep_rows(self, kept: np.ndarray) -> Transitions:
        """These rows alone, with their transitions and starts. An episode may lose only its tail,
        and must then end where it is cut."""
        unit, start_unit = self.units
        data = replace(self, unit=unit).select(kept[self.row])
        starts, place = kept[self.start_row], kept.cumsum() - 1
        units = np.unique(np.append(unit[kept[self.row]], start_unit[starts]), return_inverse=True)[
            1
        ]
        return replace(
            data,
            **self.at_rows(kept),
            row=place[data.row],
            next_row=place[np.where(data.terminal, data.row, data.next_row)],
            start_row=place[self.start_row[starts]],
            unit=units[: len(data)],
            start_unit=units[len(data) :],
            episode=None if data.episode is None else (starts.cumsum() - 1)[data.episode],
        )

    def with_own_rows(self) -> Transitions:
        """Independent draws share their rows, but each must be held out by itself."""
        if self.episode is not None:
            return self
        index = np.arange(len(self))
        return replace(
            self,
            **self.at_rows(np.concatenate([self.row, self.next_row, self.start_row])),
            row=index,
            next_row=index + len(self),
            start_row=np.arange(self.n_starts) + 2 * len(self),
        )

    def noise(self, residual: np.ndarray) -> np.ndarray:
        """Each transition's variance: the residuals' mean square over endings, or over the rest."""
        ends = self.terminal.astype(int)
        return (np.bincount(ends, residual**2) / np.bincount(ends).clip(min=1))[ends]

    def continuation(self, gamma: float) -> np.ndarray:
        """γ·c: the discount that each transition passes on to its successor."""
        return gamma * ~self.terminal
