"""The doubly robust estimate (Kallus and Uehara, 2022), with a trace for what the state forgets.

    mean V(s₀) + (1/N)·Σ Wₜ·(ρₜ·(rₜ + γ·V(sₜ₊₁) − Q(sₜ, aₜ)) + Q(sₜ, π) − V(sₜ))
    Wₜ = λ·γ·Wₜ₋₁·ρₜ₋₁ + (1 − λ)·ω(sₜ)

λ = 0 trusts the state to hold all that earlier actions did. λ = 1 is the sequentially doubly
robust estimate, which needs no such trust, but varies much more over a long stay.
"""

from dataclasses import replace

import numpy as np

from sepsis_dice.evaluation.estimators.adherence import late_effect
from sepsis_dice.evaluation.inference import Critic, Estimate, lagrangian, z_score
from sepsis_dice.evaluation.predictions import Predictions

_TRACES = (0.5, 0.8, 1.0)
# Standard errors, as multiples of the least. Up to the first, a longer trace is always taken. The
# longest within the second tests the state; if that fails, the longest within the third is taken.
_CHEAP, _TESTING, _AFFORDABLE = 1.05, 3.0, 6.0
_DISAGREES = 3.0  # standard errors
_MASS_TOLERANCE = 0.2
_LEAST_CAP = 15.0


def doubly_robust(record: Predictions) -> tuple[Estimate, np.ndarray]:
    """The estimate, and its W."""
    data, markov = record.data, record.state_ratio
    options = {0.0: markov}
    if data.episode is not None and data.step.any():
        leaving = record.ratio * (1 - data.continuation(record.gamma))
        for trace in _TRACES:
            visits = traced_visits(record, trace)
            # A sample that lacks the few heavy episodes looks precise, but has lost their weight.
            if abs((visits - markov) @ leaving) > _MASS_TOLERANCE * (markov @ leaving):
                break
            options[trace] = visits
    trace, lean, forgets = _choose_trace(record, options) if len(options) > 1 else (0.0, 0.0, False)
    estimate = weighted_residuals(record, options[trace], options[trace] * record.ratio, forgets)
    bias = _fitting_error(record, options[trace] * record.ratio)
    return replace(estimate, bias=bias, lean=lean, diagnostics={"trace": trace}), options[trace]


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


def _choose_trace(
    record: Predictions, options: dict[float, np.ndarray]
) -> tuple[float, float, bool]:
    """By the weights' spread, not the sample's variance, which would favour lucky outcomes.

    Near the point where the longer takes over, the interval leans towards the one not taken, so
    that it moves smoothly from one to the other. Gives the trace, that lean, and whether
    the state was found to forget.
    """
    noise, logged = record.data.noise(record.residual), record.gamma**record.data.step
    errors = {
        trace: np.sqrt((visits * record.ratio - logged) ** 2 @ noise)
        for trace, visits in options.items()
    }
    cheap, testing, affordable = (
        max(trace for trace, error in errors.items() if error <= most * min(errors.values()))
        for most in (_CHEAP, _TESTING, _AFFORDABLE)
    )
    missed = _forgotten(record, testing)
    share = max(1 - 2 * abs(abs(missed) / _DISAGREES - 1), 0)
    short, long = (
        weighted_residuals(record, options[trace], options[trace] * record.ratio, forgets).value
        for trace, forgets in ((cheap, False), (affordable, True))
    )
    if abs(missed) > _DISAGREES:
        return affordable, share * (short - long), True
    return cheap, share * (long - short) * ((long - short) * missed > 0), False


def _forgotten(record: Predictions, trace: float) -> float:
    """How well earlier departures from the log foretell the residuals, in standard errors.

    It is the first-order part of what a trace adds, without the noise of the ratios' products.
    """
    data, departed = record.data, np.zeros(len(record.data))
    departure = (record.state_ratio * record.ratio).clip(max=_LEAST_CAP) - record.state_ratio
    for layer in data.layers:
        departed[layer] = trace * record.gamma * (departed[layer - 1] + departure[layer - 1])
    return z_score(np.bincount(data.units[0], departed * record.residual))


def weighted_residuals(
    record: Predictions, visits: np.ndarray, weights: np.ndarray, forgets: bool = False
) -> Estimate:
    """`visits` is W, and `weights` is W·ρ."""
    data = record.data
    # Q takes over what this cuts, at less cost than a few heavy rows, unless its state forgets.
    # Support is judged uncut.
    most = max(_LEAST_CAP, np.sqrt(len(data)) / (1 if forgets else 6))
    capped, start = weights.clip(max=most), record.value[data.start_row]
    earned = capped * record.residual + visits.clip(max=most) * record.drift
    ahead = data.reward + data.continuation(record.gamma) * record.value[data.next_row]
    logged = record.gamma**data.step @ (ahead - record.value[data.row])
    earned += late_effect(record, capped, gain=(earned.sum() - logged) / data.n_starts)
    estimate = lagrangian(data, Critic(start, earned), np.ones(len(data)))
    return replace(estimate, weights=weights, critic=Critic(start, record.residual))
