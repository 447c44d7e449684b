"""A small copy of the evaluation's models of the clinicians, which a saved policy takes along."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import softmax

from sepsis_dice.policies.evidence import Evidence
from sepsis_dice.policies.terms import curves, thinning

_TERMS = 30
_LEAST_CHANCE = 1e-3


@dataclass(frozen=True)
class Habits:
    curve: np.ndarray
    weights: np.ndarray  # (curves, the log of the stake and then each action's logit)

    @classmethod
    def fit(cls, evidence: Evidence) -> Self:
        every = thinning(evidence.inputs)
        chances = evidence.behaviour.clip(_LEAST_CHANCE)
        targets = np.log(np.column_stack([evidence.stake, chances])[::every], dtype=np.float32)
        basis = curves(evidence.inputs[::every])
        curve = _forward_selection(basis, targets)
        return cls(curve, np.linalg.lstsq(basis[:, curve].astype(float), targets, 1e-4)[0])

    def __call__(self, inputs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each row's stake, and the clinicians' chances of each action."""
        fitted = curves(inputs, self.curve) @ self.weights
        return np.exp(fitted[:, 0]).clip(max=0.25), softmax(fitted[:, 1:], axis=1)


def _forward_selection(basis: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """The constant, and then in turn the column that explains most of what is left."""
    size = np.einsum("ij,ij->j", basis, basis)
    cross, left, chosen = basis.T @ targets, size, [0]
    explained = np.zeros((0, basis.shape[1]), np.float32)
    for _ in range(_TERMS):
        last = chosen[-1]
        shared = basis.T @ basis[:, last] - explained.T @ explained[:, last]
        cross = cross - np.outer(shared, cross[last]) / left[last]
        explained = np.vstack([explained, shared / np.sqrt(left[last])])
        left = left - explained[-1] ** 2
        if not (new := left > 1e-3 * size + 1e-3).any():
            break
        chosen.append(int(np.flatnonzero(new)[((cross**2).sum(axis=1)[new] / left[new]).argmax()]))
    return np.array(chosen)
