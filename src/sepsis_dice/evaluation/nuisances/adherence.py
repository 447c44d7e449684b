"""How far a stay's earlier actions happened to follow the policy, and weights that allow for it.

A chart shows an effect late: results are hours old, and means lag. Weights that balance only the
state then miss a part of what the last doses did, and understate the difference.
"""

import numpy as np

from sepsis_dice.evaluation.history import Rows
from sepsis_dice.evaluation.nuisances.scaling import standardised

_KEPT = 0.7  # from one step to the next
_FORGOTTEN = 0.025  # the prior standard deviation of the part that is missed, in the return's


def adherence(rows: Rows, policy: np.ndarray, behaviour: np.ndarray) -> np.ndarray:
    """(rows, 1): a fading sum of π − b at the earlier actions, each less its mean under b."""
    moved = policy - behaviour
    followed = moved[np.arange(len(rows)), rows.action] - np.einsum("ra,ra->r", moved, behaviour)
    total = np.zeros(len(rows))
    for layer in rows.layers:
        total[layer] = _KEPT * total[layer - 1] + followed[layer - 1]
    return standardised(total[:, None]).clip(-4, 4)


def affordable_share(added_variance: float) -> float:
    """Of the correction, for the least expected squared error. It nears 1 as the cohort grows."""
    return _FORGOTTEN**2 / (_FORGOTTEN**2 + added_variance)
