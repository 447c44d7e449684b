"""Ridge regressions from sums of products, so that leaving patients out needs no pass over rows."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import linalg

_PENALTIES = (2.0, 10.0, 50.0, 250.0, 1250.0, 6250.0, 50_000.0)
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


def choose_penalty(blocks: Sequence[Moments], group: np.ndarray, targets: slice) -> np.ndarray:
    """Each column's penalty. Each group in turn gets its own, by held-out error."""
    trainings = [pooled(blocks, [index]) for index in range(len(blocks))]

    def error(penalty: np.ndarray) -> float:
        fits = (training.solve(penalty, targets) for training in trainings)
        return sum(
            float((slopes * (held.gram @ slopes - 2 * held.cross[:, targets])).sum())
            for slopes, held in zip(fits, blocks, strict=True)
        )

    penalty = np.where(group == FREE, _PENALTIES[0], _PENALTIES[2]).astype(np.float32)
    for each in np.unique(group[group != FREE]):
        penalty = min((np.where(group == each, size, penalty) for size in _PENALTIES), key=error)
    return penalty
