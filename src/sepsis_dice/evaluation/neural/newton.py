"""The default solver: Gauss-Newton on the last layer of w, with v's last layer in closed form.

w = (π/b)·exp(ψ·θ), so weights are never negative, and v = ψ·β. Each objective of `objectives` is
quadratic in β and u, which are maximised exactly. Both last layers carry a small weight decay.
"""

from typing import NamedTuple

import torch
from torch import Tensor

from sepsis_dice.evaluation.estimate import FitError
from sepsis_dice.evaluation.neural.basis import solve
from sepsis_dice.evaluation.neural.design import Design
from sepsis_dice.evaluation.settings import DUAL, GEN, GRADIENT, Settings

_MAX_STEPS = 200
_TOLERANCE = 3e-3  # the share of all weight that a step may still move
_TRUST = 3.0  # the most that one step may raise a log weight
_MAX_LOG_WEIGHT = 20.0


class Point(NamedTuple):
    theta: Tensor
    beta: Tensor
    weight: Tensor
    loss: float
    gradient: Tensor
    curvature: Tensor  # of the objective in β


def weights_from(ratio: Tensor, score: Tensor) -> Tensor:
    return ratio * score.clamp(max=_MAX_LOG_WEIGHT).exp()


class Problem:
    """One objective, times the number of starts, with v and u maximised out."""

    def __init__(
        self, name: str, design: Design, ratio: Tensor, settings: Settings, decay: float
    ) -> None:
        self.name, self.design, self.ratio, self.p = name, design, ratio, settings.p
        basis, starts = design.taken.basis, float(design.inflow[0])
        leaving = float(design.flow.leaving @ ratio)
        if leaving <= 0:
            raise FitError("no logged ending follows an action that the policy takes")
        self.scale = scale = starts / leaving
        # Average reward's normalisation is so stiff that the curvature of exp would undo each step.
        self.hold_mass = settings.average_reward
        self.lam = 0.0 if name == DUAL else settings.lam / starts
        if name == GEN:
            # χ² grows with the steps per episode, so λ must too, or the weights would just shrink.
            self.lam *= scale * float(ratio.sum()) / starts
        # The noise in the flow, and so the decay that suits it, shrinks with the size of a move.
        decay *= min(max(design.flow.pace, 1e-4), 1)
        self.decay = basis.ridge(decay, decay) * scale ** (1 if name == GEN else 2)
        self.v_decay = basis.ridge(1.0, 1.0)
        if name == DUAL:
            # Its own regulariser pulls w towards a constant; v's decay sets how hard.
            self.v_decay *= decay * scale ** (2 - self.p) / (self.p - 1)
            self.v_decay[0, 0] = 1e-2 * self.v_decay[-1, -1]
        self._curvature = self.v_decay
        if name == GRADIENT:
            self._curvature = self.v_decay + design.taken.second_moment

    def solve(self, theta: Tensor | None = None) -> Tensor:
        """Step from `theta`, or from normalised π/b, until the weights stop moving."""
        if theta is None:
            theta = torch.zeros_like(self.design.inflow)
            theta[0] = torch.tensor(self.scale).log()
        point = self.at(theta)
        for _ in range(_MAX_STEPS):
            hessian = self._hessian(point)
            step = solve(hessian, -point.gradient)
            change = self.design.instrument @ step
            length = _TRUST / max(float(change[self.ratio > 0].max()), _TRUST)
            if point.weight @ change.abs() < 3 * _TOLERANCE * point.weight.sum():
                return point.theta + length * step
            for _ in range(10):
                trial = self.at(point.theta + length * step)
                if not trial.loss < point.loss and self.name == DUAL:
                    # Its valley is narrow and curved; a second step returns to the floor.
                    trial = self.at(trial.theta - solve(hessian, trial.gradient))
                if trial.loss < point.loss:
                    break
                length /= 3
            else:
                return point.theta  # at the limit of precision
            moved = (trial.weight - point.weight).abs().sum() / point.weight.sum()
            if moved < _TOLERANCE and trial.loss > 0.99 * point.loss:
                return trial.theta
            point = trial
        raise FitError(f"the solver did not converge in {_MAX_STEPS} steps")

    def at(self, theta: Tensor) -> Point:
        taken, flow = self.design.taken, self.design.flow
        weight = weights_from(self.ratio, self.design.instrument @ theta)
        if self.hold_mass:
            mass = flow.leaving.double() @ weight.double() / self.design.inflow[0]
            theta, weight = torch.cat([theta[:1] - mass.log(), theta[1:]]), weight / float(mass)
        imbalance = self.design.inflow - flow.total(weight)
        curvature = self._curvature
        if self.name == GEN:
            curvature = curvature + 0.5 * taken.cross(taken, weight)
        beta = solve(curvature, imbalance)
        loss = (beta @ imbalance + self.lam * imbalance[0] ** 2 + theta @ self.decay @ theta) / 2
        slope = -(flow @ beta) - float(self.lam * imbalance[0]) * flow.leaving
        if self.name == GEN:
            slope -= (taken @ beta) ** 2 / 4
        elif self.name == DUAL:
            loss += (weight.double() ** self.p).sum() / self.p
            slope += weight ** (self.p - 1)
        gradient = self.design.instrument.total(slope * weight) + self.decay @ theta
        return Point(theta, beta, weight, float(loss), gradient, curvature)

    def _hessian(self, point: Point) -> Tensor:
        features, taken = self.design.instrument, self.design.taken
        jacobian = features.cross(self.design.flow, point.weight)
        mass = jacobian[0]
        if self.name == GEN:  # its critic's curvature moves with the weights too
            jacobian = jacobian + 0.5 * features.cross(taken, point.weight * (taken @ point.beta))
        hessian = jacobian.T @ solve(point.curvature, jacobian) + self.decay
        if self.name == DUAL:
            return hessian + features.cross(features, (self.p - 1) * point.weight**self.p)
        return hessian + self.lam * torch.outer(mass, mass)
