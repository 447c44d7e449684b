"""The functions of a state in which values and weights are fitted, and their instruments."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import linalg

from sepsis_dice.evaluation.crossfit import Fold
from sepsis_dice.evaluation.nuisances.inputs import LEADING

_PRODUCT_SCALE = 0.3  # Under one penalty, products are shrunk harder than the inputs.
_CHANCE = 3.0
_FULL_AT = 0.05  # the reversal beyond chance at which the readings are replaced wholly


@dataclass(frozen=True)
class State:
    """(rows, inputs) as they were read, and without the row's own measurement noise."""

    inputs: np.ndarray
    denoised: np.ndarray

    @classmethod
    def of(cls, inputs: np.ndarray, doses: np.ndarray, fold: Fold, present: np.ndarray) -> Self:
        """A noisy reading tends to be followed by a less extreme one. Taken at face value, that
        looks like a patient who drifts back to the mean, and it erases a treatment's lasting
        effect. The previous row's forecast of the reading is free of that noise, so it serves as
        an instrumental variable. Noise shows as forecast errors that reverse on the next step,
        where the forecast goes by the `present` inputs alone: history would smooth it away.
        """
        rows = fold.rows
        later = np.flatnonzero(fold.trains & (rows.step > 0))
        if len(later) < 20 * inputs.shape[1]:
            return cls(inputs, inputs)
        known = np.hstack([inputs, doses, np.ones((len(rows), 1))], dtype=np.float32)
        before = known[later - 1]
        gram = (before.T @ before).astype(float) + 1e-4 * len(later) * np.eye(known.shape[1])

        def forecast_error(used: np.ndarray) -> np.ndarray:
            slopes = np.zeros((len(gram), inputs.shape[1]), np.float32)
            slopes[used] = linalg.solve(gram[np.ix_(used, used)], gram_ahead[used], assume_a="pos")
            return (inputs - (known @ slopes)[rows.previous]) * (rows.step > 0)[:, None]

        gram_ahead, twice = before.T @ inputs[later], later[rows.step[later] > 1]
        error = forecast_error(np.append(present, np.ones(doses.shape[1] + 1, bool)))
        reversal = -np.einsum("ij,ij->j", error[twice], error[twice - 1])
        reversal /= np.einsum("ij,ij->j", error[twice], error[twice]) + 1e-3 * len(later)
        share = min(float(reversal.max() - _CHANCE / np.sqrt(len(twice) + 1)) / _FULL_AT, 1.0)
        if share <= 0:
            return cls(inputs, inputs)
        # Inputs mix the readings, so any that was spared would let the noise back in.
        return cls(inputs, inputs - share * forecast_error(np.ones(len(gram), bool)))


def expand(inputs: np.ndarray, *further: np.ndarray) -> np.ndarray:
    """A constant, the inputs, the products of the leading ones, and any further columns.

    A shift or narrowing of a bell-shaped distribution has a quadratic log ratio, hence products.
    """
    left, right = np.triu_indices(min(LEADING, inputs.shape[1]))
    leading = np.ascontiguousarray(inputs[:, :LEADING].T)
    products = (_PRODUCT_SCALE * (leading[left] * leading[right] - (left == right)[:, None])).T
    ones = np.ones((len(inputs), 1), np.float32)
    return np.hstack([ones, inputs, products.clip(-4, 4), *further], dtype=np.float32)


@dataclass(frozen=True)
class Basis:
    """φ(s) at every row, and the same functions of the denoised inputs."""

    values: np.ndarray
    instruments: np.ndarray

    @classmethod
    def of(cls, state: State, *further: np.ndarray) -> Self:
        values = expand(state.inputs, *further)
        noisy = state.denoised is not state.inputs
        return cls(values, expand(state.denoised, *further) if noisy else values)

    def flow(self, fold: Fold, average_reward: bool = False) -> np.ndarray:
        """φ(s) − γ·φ(s′) at the training decisions.

        Without discount a constant cancels; for average reward its place goes to the mean.
        """
        rows, own = fold.rows, fold.training
        flow = self.values[rows.next[own]]
        flow *= -rows.continuation[own, None].astype(np.float32)
        flow += self.values[own]
        flow[:, 0] += average_reward
        return flow

    def inflow(self, fold: Fold, mass: np.ndarray, average_reward: bool) -> np.ndarray:
        """Σ mass·φ(s₀) over the training starts. Average reward's flow has no source."""
        if average_reward:
            return mass[fold.training].sum() * (np.arange(self.values.shape[1]) == 0)
        starts = fold.trains & fold.rows.is_start
        return mass[starts] @ self.values[starts]
