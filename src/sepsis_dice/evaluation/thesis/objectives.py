"""The saddle objectives of DualDICE, GenDICE and GradientDICE (thesis, 4.6 to 4.8).

Each is minimised over the weights w and maximised over the critic v and the multiplier u.
They are in episodic form: an ending stops the flow instead of leading to an absorbing state,
and sums over transitions are divided by the number of episodes, so γ = 1 is well posed.

The last axis of a tensor runs over transitions or starts. Leading axes are independent problems.
"""

from typing import NamedTuple

from torch import Tensor


class Batch(NamedTuple):
    """Both networks, evaluated on some transitions and some starts.

    For average reward, give no `start_value`, a `discount` of 1 and `per_episode` = 1.
    """

    weight: Tensor  # w(s, a)
    value: Tensor  # v(s, a)
    next_value: Tensor  # v(s', π)
    discount: Tensor  # γ, or 0 where the transition ends its episode
    start_value: Tensor | None  # v(s₀, π)
    per_episode: Tensor | float  # transitions per episode in the whole data set


def dual_dice(batch: Batch, p: float) -> Tensor:
    """Nachum et al. (2019), with φ(w) = |w|ᵖ / p. It has no average-reward form."""
    return _lagrangian(batch, batch.weight.abs().pow(p) / p)


def gen_dice(batch: Batch, multiplier: Tensor, lam: Tensor | float) -> Tensor:
    """Zhang, Dai et al. (2020), with the χ² divergence. The weights must not be negative."""
    regulariser = -0.25 * batch.weight * batch.value.square()
    return _lagrangian(batch, regulariser) + _normalisation(batch, multiplier, lam)


def gradient_dice(batch: Batch, multiplier: Tensor, lam: Tensor | float) -> Tensor:
    """Zhang, Liu and Whiteson (2020)."""
    regulariser = -0.5 * batch.value.square()
    return _lagrangian(batch, regulariser) + _normalisation(batch, multiplier, lam)


def _lagrangian(batch: Batch, regulariser: Tensor) -> Tensor:
    """The critic's measure of the flow that the weights leave unbalanced, regularised."""
    residual = batch.discount * batch.next_value - batch.value
    total = batch.per_episode * regulariser.addcmul(batch.weight, residual).mean(-1)
    return total if batch.start_value is None else total + batch.start_value.mean(-1)


def _normalisation(batch: Batch, multiplier: Tensor, lam: Tensor | float) -> Tensor:
    """At its best multiplier, this is λ/2 · (mass − 1)²."""
    leaving = batch.weight if batch.start_value is None else batch.weight * (1 - batch.discount)
    mass = batch.per_episode * leaving.mean(-1)
    return lam * multiplier * (mass - 1 - 0.5 * multiplier)
