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

_DUAL_CRITIC_DECAY = 100  # times the weights'
_MOST_ROUNDS, _STEPS_PER_ROUND = 30, 8
_TOLERANCE = 0.02  # the share of all weight that a round may still move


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
        # Or the many minor directions, which hold only noise, would count like the main ones.
        self.critic_decay = len(critic) * (scale if name == GEN else 1) * slopes
        if name == DUAL:
            # Its own regulariser pulls w towards a constant; v's decay sets how hard.
            self.critic_decay = (
                _DUAL_CRITIC_DECAY
                * decay
                * scale ** (2 - self.p)
                / (self.p - 1)
                * (slopes + 1e-2 * np.eye(len(slopes)))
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
        flow, pull = self.equation.flow, self.decay @ theta
        loss = (beta @ imbalance + self.lam * imbalance[0] ** 2 + pull @ theta) / 2
        slope = -(flow @ beta.astype(flow.dtype)) - float(self.lam * imbalance[0]) * flow[:, 0]
        if self.name == GEN:
            slope -= (self.critic @ beta.astype(flow.dtype)) ** 2 / 4
        elif self.name == DUAL:
            loss += (weights**self.p).sum(dtype=float) / self.p
            slope += weights ** (self.p - 1)
        return float(loss), (slope * weights) @ self.equation.instruments + pull

    def hessian(self, theta: np.ndarray) -> np.ndarray:
        """Gauss-Newton's."""
        point, z = self.at(theta), self.equation.instruments
        jacobian = self.equation.jacobian(point.weights)
        hessian = jacobian.T @ linalg.cho_solve(point.curvature, jacobian) + self.decay
        hessian += self.lam * np.outer(jacobian[0], jacobian[0])
        if self.name == DUAL:
            hessian += self._weighted(z, (self.p - 1) * point.weights**self.p, z)
        return hessian + 1e-7 * np.diag(hessian.diagonal())

    def minimise(self, theta: np.ndarray, rough: bool = False) -> np.ndarray:
        """Rounds of L-BFGS, each in the coordinates in which Gauss-Newton's Hessian is 1.

        A `rough` minimum is only a start for another, and need not converge.
        """
        loss, weights = self.loss_and_gradient(theta)[0], self.equation.weights(theta)
        for _ in range(_MOST_ROUNDS // 6 if rough else _MOST_ROUNDS):
            try:
                theta = self._descend(theta)
            except ValueError, linalg.LinAlgError:
                raise FitError("the records do not determine the fit") from None
            earlier, before = loss, weights
            loss, weights = self.loss_and_gradient(theta)[0], self.equation.weights(theta)
            moved = np.abs(weights - before).sum()
            if moved < _TOLERANCE * weights.sum() or earlier - loss < _TOLERANCE * loss:
                return theta
        if rough:
            return theta
        raise FitError(f"the solver did not converge in {_MOST_ROUNDS} rounds")

    def _descend(self, origin: np.ndarray) -> np.ndarray:
        size = np.sqrt(self.loss_and_gradient(origin)[0] + 1e-12)
        root = linalg.cholesky(self.hessian(origin))
        axes = size * linalg.solve_triangular(root, np.eye(len(origin)))
        # L-BFGS first steps by 1, so that must be a full Newton step, and no more.
        length = np.linalg.norm(self.loss_and_gradient(origin)[1] @ axes) / size**2 + 1e-12

        def objective(place: np.ndarray) -> tuple[float, np.ndarray]:
            loss, gradient = self.loss_and_gradient(origin + length * axes @ place)
            return loss / size**2, length * gradient @ axes / size**2

        options = {
            "maxiter": _STEPS_PER_ROUND,
            "maxfun": 2 * _STEPS_PER_ROUND,
            "ftol": 1e-4,
            "gtol": 0,
        }
        found = optimize.minimize(
            objective, 0 * origin, jac=True, method="L-BFGS-B", options=options
        )
        return origin + length * axes @ found.x

    @staticmethod
    def _weighted(left: np.ndarray, weights: np.ndarray, right: np.ndarray) -> np.ndarray:
        return (left.T @ (right * weights[:, None])).astype(float)
