"""An estimate, and how each patient moves it."""

from dataclasses import dataclass, field, replace

import numpy as np
from scipy import special

from sepsis_dice.evaluation.transitions import Transitions


class FitError(Exception):
    """A fit that cannot be trusted; the message is the reason shown in place of its value."""


@dataclass(frozen=True)
class Estimate:
    value: float
    influence: np.ndarray | None = None
    """Each unit's share of the error, to first order; their squares sum to the variance."""
    scores: np.ndarray | None = None
    """Per episode, where the value is their mean."""
    weights: np.ndarray | None = None
    """Per transition."""
    critic: Critic | None = None
    bounds: tuple[float, float] | None = None
    """An interval that does not come from `influence`."""
    bias: float = 0.0
    """An error that `influence` does not show. It widens the interval in quadrature."""
    lean: float = 0.0
    """How much further the interval reaches on one side: below if negative, else above."""
    diagnostics: dict[str, float | str | None] = field(default_factory=dict)

    @property
    def standard_error(self) -> float:
        if self.influence is None or len(self.influence) < 2:
            return np.inf
        return float(np.sqrt(len(self.influence)) * self.influence.std(ddof=1))

    def interval(self) -> tuple[float, float] | None:
        if self.bounds is not None:
            return self.bounds
        if self.influence is None or len(self.influence) < 2:
            return None
        margin = special.stdtrit(len(self.influence) - 1, 0.975) * np.hypot(
            self.standard_error, self.bias
        )
        lower, upper = self.value - float(margin), self.value + float(margin)
        return lower + min(self.lean, 0), upper + max(self.lean, 0)

    def minus(self, other: Estimate) -> Estimate:
        """The difference, paired on the same units."""
        if self.influence is None or other.influence is None:
            return Estimate(self.value - other.value)
        return Estimate(
            self.value - other.value,
            self.influence - other.influence,
            bias=float(np.hypot(self.bias, other.bias)),
            lean=self.lean - other.lean,
        )

    def sign(self) -> int:
        """1 if the interval lies above 0, -1 if below, and otherwise 0."""
        lower, upper = self.interval() or (0, 0)
        # Rounding must not turn two equal values into a finding.
        slack = 1e-9 * max(1, abs(lower), abs(upper))
        return int(lower > slack) - int(upper < -slack)

    def shortfall_of(self, other: Estimate) -> tuple[float, float]:
        """How far the other's interval reaches below and above this one."""
        own, ends = self.interval(), other.interval()
        return (max(own[0] - ends[0], 0), max(ends[1] - own[1], 0)) if own and ends else (0, 0)

    def spanning(self, other: Estimate | None) -> Estimate:
        return self.widened(*self.shortfall_of(other)) if other else self

    def widened(self, below: float, above: float) -> Estimate:
        ends = self.interval()
        return self if ends is None else replace(self, bounds=(ends[0] - below, ends[1] + above))


@dataclass(frozen=True)
class Critic:
    """A fitted Q, seen through the data."""

    start: np.ndarray
    """V(s₀) at each start."""
    residual: np.ndarray
    """r + γ·c·V(s′) − Q(s, a) at each transition."""


def z_score(terms: np.ndarray) -> float:
    """A sum of independent terms, in standard errors under the hypothesis that their mean is 0."""
    return float(terms.sum() / np.sqrt(terms @ terms + 1e-24))


def lagrangian(
    data: Transitions, critic: Critic, weights: np.ndarray, average_reward: bool = False
) -> Estimate:
    """The doubly robust estimate: the mean of V(s₀), plus the weighted residuals."""
    if average_reward:
        earned = data.sum_by_unit(weights * critic.residual, np.zeros(data.n_starts))
        size = data.sum_by_unit(weights, np.zeros(data.n_starts))
    else:
        earned = data.sum_by_unit(weights * critic.residual, critic.start)
        size = data.starts_per_unit
    value = earned.sum() / size.sum()
    scores = None
    if data.episode is not None and not average_reward:
        scores = critic.start + np.bincount(data.episode, weights * critic.residual, data.n_starts)
    return Estimate(float(value), (earned - value * size) / size.sum(), scores, weights, critic)


def return_range(data: Transitions, gamma: float, average_reward: bool) -> tuple[float, float]:
    """What no return can pass, going by the logged rewards: 0 to 1 for survival."""
    if average_reward:
        return float(data.reward.min()), float(data.reward.max())

    def most(reward: np.ndarray) -> float:
        running, final = (reward[part].max(initial=0) for part in (~data.terminal, data.terminal))
        if running == 0:
            return float(final)
        return np.inf if gamma == 1 else float(max(final, running / (1 - gamma)))

    return 0.0 - most(-data.reward), most(data.reward)
