"""Ridge regressions from sums of products, so that leaving patients out needs no pass over rows."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from typing import Self

import numpy as np
from scipy import linalg

_PENALTIES = (2.0, 10.0, 50.0, 250.0, 1250.0, 6250.0, 50_000.0)
_USUAL = 3
FREE = -1  # the group of columns that are all but unpenalised


@dataclass(frozen=True)
class Moments:
    """XᵀX and XᵀY over some rows."""

    gram: np.ndarray
    cross: np.ndarray

    @classmethod
    def of(cls, columns: np.ndarray, targets: np.ndarray, rows: np.ndarray) -> Self:
        own = columns[rows]
        return cls(own.T @ own, own.T @ targets[rows])

    def solve(self, penalty: np.ndarray, targets: slice = slice(None)) -> np.ndarray:
        """(columns, targets) coefficients."""
        system = self.gram.copy()
        # The second term is what single precision needs to stay positive definite.
        system[np.diag_indices_from(system)] += penalty + 1e-4 * self.gram.diagonal()
        factor = linalg.cho_factor(system.T, overwrite_a=True, check_finite=False)
        return linalg.cho_solve(factor, self.cross[:, targets], check_finite=False)


def pooled(blocks: Sequence[Moments], leaving_out: Sequence[int] = ()) -> Moments:
    """Of the other blocks, or of all if none would be left."""
    kept = [each for index, each in enumerate(blocks) if index not in leaving_out] or blocks
    return Moments(np.asarray(sum(b.gram for b in kept)), np.asarray(sum(b.cross for b in kept)))


def choose_penalty(
    blocks: Sequence[Moments], group: np.ndarray, targets: slice, start: dict[int, int]
) -> np.ndarray:
    """Each column's penalty. Each group in turn gets its own, by held-out error.

    `start` holds each group's place on the grid, and is moved to the best.
    """
    trainings = [pooled(blocks, [index]) for index in range(len(blocks))]

    def error(penalty: np.ndarray) -> float:
        fits = (training.solve(penalty, targets) for training in trainings)
        return sum(
            float((slopes * (held.gram @ slopes - 2 * held.cross[:, targets])).sum())
            for slopes, held in zip(fits, blocks, strict=True)
        )

    def penalties(places: dict[int, int]) -> np.ndarray:
        return np.array([_PENALTIES[places.get(each, 0)] for each in group.tolist()], np.float32)

    groups = np.unique(group[group != FREE]).tolist()
    start |= {each: _USUAL for each in groups if each not in start}
    least = error(penalties(start))
    for each, direction in product(groups, (1, -1)):
        while 0 <= (place := start[each] + direction) < len(_PENALTIES):
            if (trial := error(penalties(start | {each: place}))) >= least:
                break
            least, start[each] = trial, place
    return penalties(start)
