"""CoinDICE's bounds (theorem 4.6.10), reweighting whole patients.

The bounds are the least and greatest value over all reweightings within a ball of the modified
KL divergence. Reweighting single transitions would treat the days of a stay as independent.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from scipy import special

from sepsis_dice.evaluation.inference import Estimate

_CHI_SQUARED_95 = float(special.chdtri(1, 0.05))
_ROUNDS = 2


def with_coin_bounds(
    centre: Estimate, refit: Callable[[np.ndarray], Estimate], inflation: float = 1.0
) -> Estimate:
    """Alternate between the worst reweighting and the saddle point under it.

    `refit` takes weights of mean 1 and gives the estimate with each unit's unweighted influence.
    `inflation` widens the ball where residuals understate the variance.
    """
    assert centre.influence is not None
    if len(centre.influence) < 2:
        return centre
    bounds = []
    for sign in (-1, 1):
        estimate, values = centre, [centre.value]
        for _ in range(_ROUNDS):
            assert estimate.influence is not None
            estimate = refit(tilt(sign * estimate.influence, inflation * _CHI_SQUARED_95))
            values.append(estimate.value)
        bounds.append(sign * max(sign * value for value in values))
    return replace(centre, bounds=(bounds[0], bounds[1]))


def tilt(score: np.ndarray, radius: float) -> np.ndarray:
    """The weights of mean 1 with the highest mean score among those with 2·Σ q·log q ≤ radius."""
    spread = score.std()
    if spread < 1e-14:
        return np.ones(len(score))
    low, high = 0.0, 30.0
    for _ in range(40):
        heat = (low + high) / 2
        weights = len(score) * special.softmax(heat * score / spread)
        inside = 2 * special.xlogy(weights, weights).sum() <= radius
        low, high = (heat, high) if inside else (low, heat)
    return np.maximum(weights, 1e-9)
