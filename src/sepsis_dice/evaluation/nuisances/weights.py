"""Stationary distribution corrections: how much more often the policy reaches a state than the log.

With w = ρ·exp(z·θ), the flow equation Σ wᵢ·(φ(sᵢ) − γ·φ(s′ᵢ)) = Σ φ(s₀) says that as much of each
function φ leaves as enters.
"""

from dataclasses import dataclass

import numpy as np
from scipy import linalg, optimize

from sepsis_dice.evaluation.inference import FitError

_PRIOR = 0.4  # the standard deviation of a log ratio's slope on a standardised input
_MAX_LOG_WEIGHT = 15.0


@dataclass(frozen=True)
class FlowEquation:
    """At the training decisions: z, φ(s) − γ·φ(s′) and ρ. First columns are the constant's."""

    instruments: np.ndarray
    flow: np.ndarray
    ratio: np.ndarray
    inflow: np.ndarray

    def weights(self, theta: np.ndarray) -> np.ndarray:
        score = self.instruments @ theta.astype(np.float32)
        return self.ratio * np.exp(score.clip(max=_MAX_LOG_WEIGHT))

    def imbalance(self, weights: np.ndarray) -> np.ndarray:
        return self.inflow - weights @ self.flow

    def jacobian(self, weights: np.ndarray) -> np.ndarray:
        """Minus the imbalance's slope in θ."""
        return (self.flow.T @ (self.instruments * weights[:, None])).astype(float)

    def start(self) -> np.ndarray:
        """The constant that lets as many episodes end as begin."""
        leaving = float(self.ratio @ self.flow[:, 0])
        if leaving <= 0:
            raise FitError("no logged ending follows an action that the policy takes")
        return np.log(self.inflow[0] / leaving) * (np.arange(self.instruments.shape[1]) == 0)

    def predict(self, theta: np.ndarray, instruments: np.ndarray) -> np.ndarray:
        """exp(z·θ) at other rows. An exponential must not be extrapolated beyond its data."""
        theta = theta.astype(np.float32)
        most = (self.instruments @ theta)[self.ratio > 0].max()
        return np.exp((instruments @ theta).clip(max=min(most, _MAX_LOG_WEIGHT)))


def balance(equation: FlowEquation, departure: np.ndarray) -> np.ndarray:
    """θ by the generalised method of moments, with a normal prior around the log's own states.

    The imbalance is noisy only where the policy departs from the log: `departure` is ρ − 1.
    """
    noise = equation.flow * np.sqrt(departure**2 + 0.05, dtype=np.float32)[:, None]
    metric = (noise.T @ noise).astype(float)
    metric[np.diag_indices_from(metric)] += 1 + 1e-4 * metric.diagonal()
    whiten = linalg.inv(linalg.cholesky(metric, lower=True))
    shrink = np.eye(equation.instruments.shape[1])[1:] / _PRIOR

    def residuals(theta: np.ndarray) -> np.ndarray:
        return np.append(whiten @ equation.imbalance(equation.weights(theta)), shrink @ theta)

    def slopes(theta: np.ndarray) -> np.ndarray:
        return np.vstack([-whiten @ equation.jacobian(equation.weights(theta)), shrink])

    return optimize.least_squares(
        residuals, equation.start(), slopes, method="lm", ftol=1e-2, max_nfev=40, x_scale=1.0
    ).x
