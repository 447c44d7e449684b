"""The features on which last layers are solved."""

import copy

import torch
from torch import Tensor

from sepsis_dice.evaluation.estimate import FitError

_SAMPLE_ROWS = 30_000
_CHUNK = 4096
_SPECTRUM = 0.4  # an axis' scale is its variance to this power; 0 would whiten
_SQUARED = 4  # leading inputs whose products are features
_ACTION_COLUMNS = 1.2  # of all actions together, per hidden unit


class Basis:
    """ψ(s, a) = [φ(s), the leading part of φ(s) in the slot of action a].

    φ(s) is a constant, then the principal axes of the inputs and the hidden layer together. A
    ridge on it therefore keeps what the layer made prominent and shrinks the rest.
    """

    def __init__(self, inputs: Tensor, layer: Tensor, n_actions: int, shrinkage: float) -> None:
        self._layer, self._deviation = layer, inputs[:, :_SQUARED].std(0, correction=0) + 1e-6
        sample = self._raw(inputs[:: len(inputs) // _SAMPLE_ROWS + 1])
        self._centre, size = sample.mean(0), inputs.shape[1]
        sample -= self._centre
        covariance = gram(sample, sample) / len(sample)
        spread = covariance.diagonal()
        balance = torch.ones_like(spread)
        balance[:size] = (spread[size:].sum() / spread[:size].sum().clamp(min=1e-12) / 2).sqrt()
        variance, axes = torch.linalg.eigh(covariance * balance * balance[:, None])
        variance, axes = variance.flip(0), axes.flip(1) * balance[:, None]
        count = int((variance > 1e-5 * variance[0] + 1e-10).sum())
        scale = variance[:count] ** (_SPECTRUM - 0.5) / variance[0] ** _SPECTRUM
        self._axes = (axes[:, :count] * scale).to(inputs)
        self.n_actions, self.common, self.shrinkage = n_actions, count + 1, shrinkage
        self.own = min(self.common, max(4, int(_ACTION_COLUMNS * layer.shape[1] / n_actions)))
        self.size = self.common + n_actions * self.own
        self.state = self._state(inputs)

    def on(self, inputs: Tensor) -> "Basis":
        """The same functions, read at other inputs."""
        other = copy.copy(self)
        other.state = self._state(inputs)
        return other

    def slot(self, action: int) -> slice:
        return slice(self.common + action * self.own, self.common + (action + 1) * self.own)

    def total(self, mass: Tensor) -> Tensor:
        """Σ mass·ψ(s, a) over every row and action."""
        by_action = gram(mass.to(self.state), self.state)
        return torch.cat([by_action.sum(0), by_action[:, : self.own].flatten()])

    def table(self, coefficients: Tensor) -> Tensor:
        """ψ(s, a)·θ for every row and action."""
        by_action = coefficients[: self.common].repeat(self.n_actions, 1)
        by_action[:, : self.own] += coefficients[self.common :].view(self.n_actions, self.own)
        return (by_action.to(self.state) @ self.state.T).T

    def ridge(self, common: float, own: float) -> Tensor:
        """A diagonal penalty that leaves the constant free."""
        penalty = torch.full((self.size,), own, dtype=torch.float64, device=self.state.device)
        penalty[: self.common] = common
        penalty[0] = 1e-9 * common
        return self.shrinkage * penalty.diag()

    def _raw(self, rows: Tensor) -> Tensor:
        hidden = torch.addmm(self._layer[-1], rows, self._layer[:-1]).relu_()
        # A shift or narrowing of a bell-shaped distribution has a quadratic log ratio.
        leading = rows[:, :_SQUARED] / self._deviation
        left, right = torch.triu_indices(leading.shape[1], leading.shape[1], device=rows.device)
        products = (leading[:, left] * leading[:, right]).clamp_(-16, 16)
        return torch.cat([rows, 0.3 * products, hidden], 1)

    def _state(self, inputs: Tensor) -> Tensor:
        state = inputs.new_ones(len(inputs), self.common)
        for rows, out in zip(inputs.split(_CHUNK), state.split(_CHUNK), strict=True):
            out[:, 1:] = (self._raw(rows) - self._centre) @ self._axes
        return state


def gram(left: Tensor, right: Tensor) -> Tensor:
    """leftᵀ·right, with the chunks summed in double precision."""
    total = left.new_zeros(left.shape[1], right.shape[1], dtype=torch.float64)
    for rows, others in zip(left.split(_CHUNK), right.split(_CHUNK), strict=True):
        total += rows.T @ others
    return total


def solve(matrix: Tensor, right: Tensor) -> Tensor:
    solution, singular = torch.linalg.solve_ex(matrix, right)
    if singular or not solution.isfinite().all():
        raise FitError("the records do not determine the fit: its equations are singular")
    return solution
