"""Where the log covers the policy. Elsewhere the policy defers to the logged behaviour."""

from dataclasses import dataclass

import numpy as np

from sepsis_dice.evaluation.transitions import Transitions


@dataclass(frozen=True)
class Support:
    """Each array has an entry per row."""

    policy: np.ndarray
    """(rows, actions), after deferral."""
    decides: np.ndarray
    """Whether the policy makes a choice of its own, rather than leaving it to the log."""
    ratio: np.ndarray
    """π / b at the logged action. It is exactly 1 where the policy does not decide."""
    uncovered: np.ndarray
    """The chance that the policy wants an action which the log all but lacks there."""
    covered: np.ndarray
    """(rows, actions)"""


def find_support(data: Transitions, behaviour: np.ndarray) -> Support:
    """An action is covered unless its π / b would pass √n, for n decisions (Ionides, 2008)."""
    left = np.isnan(data.policy[:, 0])
    policy = np.nan_to_num(data.policy)
    covered = policy <= max(np.sqrt(len(data)), 20) * behaviour
    kept = policy * covered
    uncovered = (policy * ~covered).sum(axis=1)
    logged = (data.row, data.action)
    chance = behaviour[logged] if data.behavior_prob is None else data.behavior_prob
    ratio = uncovered + left
    ratio[data.row] += kept[logged] / np.maximum(chance, 1e-12)
    deferred = kept + (uncovered + left)[:, None] * behaviour
    return Support(deferred, kept.any(axis=1), ratio, uncovered, covered)


def deferred_share(policy: np.ndarray, covered: np.ndarray, behaviour: np.ndarray) -> float:
    """Of the probability that the policy moves away from the log, the share that is deferred."""
    moved = np.maximum(policy - behaviour, 0)
    return float((moved * ~covered).sum() / max(moved.sum(), 1e-12))
