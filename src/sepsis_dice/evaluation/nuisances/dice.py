"""The objectives of DualDICE, GenDICE and GradientDICE on the last layers of w and v.

w = ρ·exp(z·θ), so weights are never negative, and v = φ·β. With g the flow's imbalance, each
objective of `thesis.objectives` is βᵀg − ½·βᵀCβ in β, whose maximum is ½·gᵀC⁻¹g. The multiplier's
maximum adds ½·λ·g₀². What is left is minimised over θ.
"""

from typing import NamedTuple

import numpy as np
from scipy import linalg, optimize

from sepsis_dice.evaluation.inference import FitError
from sepsis_dice.evaluation.nuisances.weights import FlowEquation
from sepsis_dice.evaluation.settings import DUAL, GEN, GRADIENT, Settings

_MAX_STEPS = 100
_TOLERANCE = 2e-3  # the share of all weight that a step may still move


class _Point(NamedTuple):
    weights: np.ndarray
    imbalance: np.ndarray
    curvature: tuple[np.ndarray, bool]  # C's Cholesky factor
    beta: np.ndarray


class Objective:
    """One objective, times the number of starts. `critic` is φ at the training decisions."""

    def __init__(
        self,
        name: str,
        equation: FlowEquation,
        critic: np.ndarray,
        settings: Settings,
        decay: float,
    ) -> None:
        self.name, self.equation, self.critic, self.p = name, equation, critic, settings.p
        starts, scale = equation.inflow[0], np.exp(equation.start()[0])
        self.lam = 0.0 if name == DUAL else settings.lam / starts
        if name == GEN:
            # χ² grows with the steps per episode, so λ must too, or the weights would just shrink.
            self.lam *= scale * equation.ratio.sum() / starts
        slopes = np.diag(np.arange(critic.shape[1]) > 0) + 1e-6 * np.eye(critic.shape[1])
        self.decay = decay * scale ** (1 if name == GEN else 2) * slopes
        self.critic_decay = (min(decay, 1) + 1e-5 * len(critic)) * slopes
        if name == DUAL:
            # Its own regulariser pulls w towards a constant; v's decay sets how hard.
            self.critic_decay = (
                decay * scale ** (2 - self.p) / (self.p - 1) * (slopes + 1e-2 * np.eye(len(slopes)))
            )
        self._fixed = self.critic_decay + (critic.T @ critic if name == GRADIENT else 0)

    def at(self, theta: np.ndarray) -> _Point:
        weights = self.equation.weights(theta)
        imbalance, curvature = self.equation.imbalance(weights), self._fixed
        if self.name == GEN:
            curvature = curvature + 0.5 * self._weighted(self.critic, weights, self.critic)
            curvature += 1e-5 * np.diag(curvature.diagonal())
        factor = linalg.cho_factor(curvature, check_finite=False)
        return _Point(weights, imbalance, factor, linalg.cho_solve(factor, imbalance))

    def loss_and_gradient(self, theta: np.ndarray) -> tuple[float, np.ndarray]:
        weights, imbalance, _, beta = self.at(theta)
        flow = self.equation.flow
        loss = (beta @ imbalance + self.lam * imbalance[0] ** 2 + theta @ self.decay @ theta) / 2
        slope = -(flow @ beta.astype(flow.dtype)) - float(self.lam * imbalance[0]) * flow[:, 0]
        if self.name == GEN:
            slope -= (self.critic @ beta.astype(flow.dtype)) ** 2 / 4
        elif self.name == DUAL:
            loss += (weights**self.p).sum(dtype=float) / self.p
            slope += weights ** (self.p - 1)
        return float(loss), (slope * weights) @ self.equation.instruments + self.decay @ theta

    def hessian(self, theta: np.ndarray) -> np.ndarray:
        """Gauss-Newton's."""
        point, z = self.at(theta), self.equation.instruments
        jacobian = self.equation.jacobian(point.weights)
        hessian = jacobian.T @ linalg.cho_solve(point.curvature, jacobian) + self.decay
        hessian += self.lam * np.outer(jacobian[0], jacobian[0])
        if self.name == DUAL:
            hessian += self._weighted(z, (self.p - 1) * point.weights**self.p, z)
        return hessian + 1e-9 * np.diag(hessian.diagonal())

    def minimise(self, theta: np.ndarray) -> np.ndarray:
        last = [self.equation.weights(theta)]

        def stop_when_settled(trial: np.ndarray) -> None:
            weights = self.equation.weights(trial)
            moved, last[0] = np.abs(weights - last[0]).sum() / weights.sum(), weights
            if 0 < moved < _TOLERANCE:
                raise StopIteration

        try:
            found = optimize.minimize(
                self.loss_and_gradient,
                theta,
                jac=True,
                hess=self.hessian,
                method="dogleg",
                callback=stop_when_settled,
                options={"maxiter": _MAX_STEPS},
            )
        except (ValueError, linalg.LinAlgError):
            raise FitError("the records do not determine the fit") from None
        if found.nit >= _MAX_STEPS:
            raise FitError(f"the solver did not converge in {_MAX_STEPS} steps")
        return found.x

    @staticmethod
    def _weighted(left: np.ndarray, weights: np.ndarray, right: np.ndarray) -> np.ndarray:
        return (left.T @ (right * weights[:, None])).astype(float)
