"""Traces of a lasting, unrecorded cause of both treatment and outcome.

Such a cause makes a stay's unexpected doses alike, and makes the earlier ones foretell a change in
prognosis that the state and the present dose do not explain. It ties the present dose to that
change just as much, so the earlier doses measure the bias: they are a negative-control exposure.
A habit that does not touch the outcome leaves only the first trace.
"""

from dataclasses import dataclass

import numpy as np

from sepsis_dice.evaluation.checks.check import Check
from sepsis_dice.evaluation.inference import Estimate, z_score
from sepsis_dice.evaluation.predictions import Doses
from sepsis_dice.evaluation.transitions import Transitions

_DOSE_TRACE, _OUTCOME_TRACE = 3.0, 1.8  # standard errors
_PRIOR_STEPS = 3  # A mean of few doses says little about a lasting cause.
# The state takes up part of such a cause, so its traces understate it.
_UNDERSTATEMENT = 5.0
_LABEL = "No trace of a lasting, unrecorded cause"


@dataclass(frozen=True)
class Traces:
    dose: float
    """How well earlier unexpected doses foretell the next, in standard errors."""
    outcome: float
    """The same for the outcome."""
    bias: float
    """What the cause would add to the difference."""


def find_traces(data: Transitions, doses: Doses, residual: np.ndarray, moved: np.ndarray) -> Traces:
    """On the dose axis with the clearest trace. `moved` is the visit-weighted shift in dose."""

    def by_patient(terms: np.ndarray) -> float:
        return z_score(np.bincount(data.units[0], terms))

    found, first = [], np.arange(len(data)) - data.step
    for surprise, shift in zip(doses.surprise.T, moved.T, strict=True):
        before = surprise.cumsum() - surprise
        earlier = (before - before[first]) / (data.step + _PRIOR_STEPS)
        # By the weight that `earlier` gives them, the mean covariance with one earlier dose.
        covariance = earlier @ residual / (data.step / (data.step + _PRIOR_STEPS)).sum()
        bias = covariance / (surprise.var() + 1e-12) * shift.sum() / data.n_starts
        found.append(
            Traces(by_patient(earlier * surprise), by_patient(earlier * residual), float(bias))
        )
    return max(found, key=lambda traces: traces.dose)


def hidden_cause_check(traces: Traces | None, difference: Estimate) -> Check:
    """It fails only if the bias could change the verdict, so a trifle refuses no large cohort."""
    passed: bool | None = True
    ends = difference.interval()
    if traces is None or ends is None:
        passed, detail = None, "This check needs stays of several decisions, and an interval."
    elif traces.dose < _DOSE_TRACE:
        detail = "An unexpected dose does not foretell further unexpected doses."
    elif abs(traces.outcome) < _OUTCOME_TRACE:
        detail = (
            "Some patients get more treatment than their records explain, again and again, but "
            "they fare no differently for it."
        )
    else:
        # Inside the interval's margin, a bias is no reason to withhold an inconclusive result.
        room = max(ends[0], -ends[1]) if ends[0] * ends[1] > 0 else (ends[1] - ends[0]) / 2
        inflates = traces.bias * difference.value > 0 or ends[0] * ends[1] <= 0
        passed = not (inflates and _UNDERSTATEMENT * abs(traces.bias) >= room)
        detail = (
            "Some patients get more treatment than their records explain, again and again, and "
            "they also fare differently. Something unrecorded may drive both treatment and "
            + (
                "outcome, but too weakly to change the verdict."
                if passed
                else "outcome, strongly enough to change the verdict."
            )
        )
    return Check(name="hidden_cause", label=_LABEL, passed=passed, detail=detail)
