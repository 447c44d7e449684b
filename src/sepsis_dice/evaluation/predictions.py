"""The record that cross-fitting yields for one policy, and of which estimators are functions."""

from dataclasses import dataclass

import numpy as np

from sepsis_dice.evaluation.transitions import Transitions


@dataclass(frozen=True)
class Predictions:
    """`value` has an entry per row, and the other arrays one per transition."""

    data: Transitions
    gamma: float
    value: np.ndarray
    """V(s), under the policy."""
    drift: np.ndarray
    """Q(s, π) − V(s): the change in value that the stay's history foretells."""
    residual: np.ndarray
    """r + γ·V(s′) − Q(s, a)"""
    ratio: np.ndarray
    """ρ = π(a | s) / b(a | s)"""
    state_ratio: np.ndarray
    """ω: the policy's discounted visits to s, over the log's."""
    moments: int = 0
    """How many equations ω and V were fitted to."""
    adherence: Adherence | None = None


@dataclass(frozen=True)
class Adherence:
    """π − b at an action, less its mean under b: how far that action is the policy's."""

    logged: np.ndarray
    """At each transition's own action."""
    wanted: np.ndarray
    """Its mean under the policy."""
    return_scale: float
    """The standard deviation of a return, against which a correction's noise is judged."""


@dataclass(frozen=True)
class Doses:
    """Actions as numbers on one or more axes. Both arrays are (transitions, axes)."""

    surprise: np.ndarray
    """The logged dose, less the one that the behaviour's model expected."""
    shift: np.ndarray
    """The policy's mean dose, less the same."""
