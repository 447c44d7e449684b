"""The doubly robust estimate (Kallus and Uehara, 2022), with a trace for what the state forgets.

    mean V(s₀) + (1/N)·Σ Wₜ·(ρₜ·(rₜ + γ·V(sₜ₊₁) − Q(sₜ, aₜ)) + Q(sₜ, π) − V(sₜ))
    Wₜ = λ·γ·Wₜ₋₁·ρₜ₋₁ + (1 − λ)·ω(sₜ)

λ = 0 trusts the state to hold all that earlier actions did. λ = 1 is the sequentially doubly
robust estimate, which needs no such trust, but varies much more over a long stay.
"""

from dataclasses import replace

import numpy as np
from scipy.special import softmax

from sepsis_dice.evaluation.estimators.adherence import late_effect
from sepsis_dice.evaluation.inference import Critic, Estimate, lagrangian, z_score
from sepsis_dice.evaluation.predictions import Predictions

_TRACES = (0.5, 0.8, 1.0)
# A whole trace is worth this share more standard error. Traces that differ by less than the second
# are blended, or the seed would decide between them.
_TRACE_WORTH, _CLOSE = 0.1, 0.025
# Standard errors, as multiples of the least. The longest trace within the first tests the state. If
# that fails, the longest within the second is taken.
_TESTING, _AFFORDABLE = 3.0, 6.0
_DISAGREES = 3.0  # standard errors
_MASS_TOLERANCE = 0.2
_LEAST_CAP = 15.0
_MOST_CUT = 0.15  # of all weight


def doubly_robust(record: Predictions) -> tuple[Estimate, np.ndarray]:
    """The estimate, and its W."""
    options = _traces(record)
    if len(options) == 1:
        return _estimate(record, 0.0, options[0], forgets=False), options[0]
    noise, logged = record.data.noise(record.residual), record.gamma**record.data.step
    # By the weights' spread, not the sample's variance, which would favour lucky outcomes.
    errors = np.sqrt([(visits * record.ratio - logged) ** 2 @ noise for visits in options.values()])
    traces, errors = np.array(list(options)), (errors + 1e-12) / (errors.min() + 1e-12)
    shares = softmax((_TRACE_WORTH * traces - errors) / _CLOSE)
    blend = shares @ np.array(list(options.values()))
    trusting = _estimate(record, round(float(shares @ traces), 2), blend, forgets=False)

    testing, affordable = (float(traces[errors <= x].max()) for x in (_TESTING, _AFFORDABLE))
    missed = _forgotten(record, testing)
    if abs(missed) <= _DISAGREES / 2:
        return trusting, blend
    # Near the point where the longer takes over, the interval leans towards the one not taken.
    longer = _estimate(record, affordable, options[affordable], forgets=True)
    lean = max(1 - 2 * abs(abs(missed) / _DISAGREES - 1), 0) * (longer.value - trusting.value)
    if abs(missed) > _DISAGREES:
        return replace(longer, lean=-lean), options[affordable]
    return replace(trusting, lean=lean * (lean * missed > 0)), blend


def _traces(record: Predictions) -> dict[float, np.ndarray]:
    """W at each λ that the sample can bear."""
    data, markov = record.data, record.state_ratio
    options, leaving = {0.0: markov}, record.ratio * (1 - data.continuation(record.gamma))
    for trace in _TRACES if data.episode is not None and data.step.any() else ():
        visits = traced_visits(record, trace)
        # A sample that lacks the few heavy episodes looks precise, but has lost their weight.
        if abs((visits - markov) @ leaving) > _MASS_TOLERANCE * (markov @ leaving):
            break
        options[trace] = visits
    return options


def _estimate(record: Predictions, trace: float, visits: np.ndarray, forgets: bool) -> Estimate:
    weights = visits * record.ratio
    estimate = weighted_residuals(record, visits, weights, forgets)
    return replace(estimate, bias=_fitting_error(record, weights), diagnostics={"trace": trace})


def _fitting_error(record: Predictions, weights: np.ndarray) -> float:
    """Each patient also moves the fits that serve the others, which their influence leaves out.

    As with many instruments, that adds about moments / effective patients to the variance.
    """
    data = record.data
    if not record.moments or data.episode is None or not weights.any():
        return 0.0
    logged = record.gamma**data.step
    weights = weights.clip(max=_LEAST_CAP)
    by_unit = np.bincount(data.units[0], (weights - logged) * record.residual) / data.n_starts
    effective = data.n_units * (logged @ logged) / (weights @ weights)
    return float(np.sqrt(by_unit @ by_unit * min(record.moments / effective, 1)))


def traced_visits(record: Predictions, trace: float) -> np.ndarray:
    visits = (1 - trace) * record.state_ratio + trace * (record.data.step == 0)
    passed_on = trace * record.gamma * record.ratio
    for layer in record.data.layers:
        visits[layer] += (passed_on[layer - 1] * visits[layer - 1]).clip(max=1e6)
    return visits


def _forgotten(record: Predictions, trace: float) -> float:
    """How well earlier departures from the log foretell the residuals, in standard errors.

    It is the first-order part of what a trace adds, without the noise of the ratios' products.
    """
    data, departed = record.data, np.zeros(len(record.data))
    departure = (record.state_ratio * record.ratio).clip(max=_LEAST_CAP) - record.state_ratio
    for layer in data.layers:
        departed[layer] = trace * record.gamma * (departed[layer - 1] + departure[layer - 1])
    return z_score(np.bincount(data.units[0], departed * record.residual))


def _cap(weights: np.ndarray, forgets: bool) -> float:
    """Q takes over what this cuts, at less cost than a few heavy rows. It cannot stand in for much
    of the weight, nor if its state forgets. Support is judged uncut."""
    lowest, highest = (max(_LEAST_CAP, np.sqrt(len(weights)) / part) for part in (6, 1))
    heavy = weights[weights > lowest]
    for cap in () if forgets else np.geomspace(lowest, highest, 20):
        if (heavy - cap).clip(min=0).sum() <= _MOST_CUT * weights.sum():
            return float(cap)
    return highest


def weighted_residuals(
    record: Predictions, visits: np.ndarray, weights: np.ndarray, forgets: bool = False
) -> Estimate:
    """`visits` is W, and `weights` is W·ρ."""
    data = record.data
    most = _cap(weights, forgets)
    capped, start = weights.clip(max=most), record.value[data.start_row]
    earned = capped * record.residual + visits.clip(max=most) * record.drift
    earned += late_effect(record, capped, earned)
    estimate = lagrangian(data, Critic(start, earned), np.ones(len(data)))
    return replace(estimate, weights=weights, critic=Critic(start, record.residual))
