"""The part of an effect that the next state does not yet show, found from earlier adherence.

A chart shows an effect late: results are hours old, means lag, and a trend takes several rows to
stand out of the noise. Stays that happened to follow the policy then go on doing better than their
state foretells. V gains a term β·adherence for that, by one instrumental-variable equation.
"""

import numpy as np

from sepsis_dice.evaluation.predictions import Predictions

_KEPT = 0.5  # of adherence, from one step to the next
# The prior standard deviations of the missed part: in the return's, and as a share of the gain.
_MISSED, _MISSED_SHARE = 0.025, 0.2


def late_effect(record: Predictions, weights: np.ndarray, earned: np.ndarray) -> np.ndarray:
    """Each transition's term of the correction, given the capped W·ρ and the terms so far."""
    data, adherence = record.data, record.adherence
    if adherence is None:
        return np.zeros(len(data))
    level = np.zeros(len(data))
    for layer in data.layers:
        level[layer] = _KEPT * level[layer - 1] + adherence.logged[layer - 1]
    flow = level - data.continuation(record.gamma) * (_KEPT * level + adherence.wanted)
    instrument, error = record.gamma**data.step * level, record.residual + record.drift
    strength = instrument @ flow
    if strength <= 0:
        return np.zeros(len(data))
    slope = instrument @ error / strength
    added = -instrument * (weights @ flow) / strength
    # By the weights' spread, since the sample's variance would favour lucky outcomes.
    variance = added**2 @ data.noise(error) / data.n_starts**2
    gain = (earned.sum() - _logged_terms(record)) / data.n_starts
    prior = (_MISSED * adherence.return_scale) ** 2 + (_MISSED_SHARE * gain) ** 2
    share = prior / (prior + variance + 1e-300)
    # The first part sums to 0. It is how each patient moves the slope.
    return share * (added * (error - slope * flow) - slope * weights * flow)


def _logged_terms(record: Predictions) -> float:
    """What the logged behaviour earns beyond V(s₀), with V standing in after a cut-off."""
    data, value = record.data, record.value
    ahead = data.reward + data.continuation(record.gamma) * value[data.next_row]
    return float(record.gamma**data.step @ (ahead - value[data.row]))
