"""A small copy of the evaluation's models of the clinicians, which a saved policy takes along."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import softmax

from sepsis_dice.policies.evidence import Evidence
from sepsis_dice.policies.terms import curves, forward_selection, thinning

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
        curve = forward_selection(basis, targets, _TERMS)
        return cls(curve, np.linalg.lstsq(basis[:, curve].astype(float), targets, 1e-4)[0])

    def __call__(self, inputs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each row's stake, and the clinicians' chances of each action."""
        fitted = curves(inputs, self.curve) @ self.weights
        return np.exp(fitted[:, 0]).clip(max=0.25), softmax(fitted[:, 1:], axis=1)
