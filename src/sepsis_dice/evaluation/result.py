"""Comparisons as plain data, with the verdict. The first one gives it."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

import numpy as np
from scipy import special

from sepsis_dice.evaluation import sensitivity, verdict
from sepsis_dice.evaluation.checks.check import Check
from sepsis_dice.evaluation.comparison import Comparison, Side
from sepsis_dice.evaluation.fits import Log
from sepsis_dice.evaluation.inference import Estimate, return_range
from sepsis_dice.evaluation.review import review
from sepsis_dice.evaluation.settings import IMPORTANCE
from sepsis_dice.evaluation.states.fit import StateFit

_POWER = float(special.ndtri(0.8) / special.ndtri(0.975)) + 1  # half-widths that 80% would show


def describe(comparisons: Sequence[Comparison], more_checks: Sequence[Check]) -> dict[str, Any]:
    first, log = comparisons[0], comparisons[0].policy.log
    settings, sides = log.settings, (first.policy, first.against)
    limits = return_range(log.data, settings.gamma, settings.average_reward)
    checks = [*(first.checks() if settings.intervals else ()), *more_checks]
    refit = first.folded if any(c["name"] == "last_rows" for c in checks) else None
    entries = [_entry(each, limits, refit if each is first else None) for each in comparisons]
    difference = (
        first.difference and first.difference.spanning(refit) if settings.intervals else None
    )

    unsupported = min(sum(side.unsupported for side in sides), 1.0)
    supports = (
        verdict.measure_support(log.data, side.estimate and side.estimate.weights)
        for side in sides
        if side.fits or side is first.policy
    )
    support = min(supports, key=lambda each: each.effective_patients or np.inf)
    lacking = verdict.shortfalls(support, unsupported)
    failure = next((side.outcome for side in sides if isinstance(side.outcome, str)), None)
    decision, reason = verdict.decide(difference, failure, lacking, checks)
    logged = Side(log, None, first.policy.name) if first.against.fits else first.against
    ends = difference and difference.interval()
    on_features = first.policy.fits is not None and not isinstance(first.policy.fit, StateFit)
    return {
        "estimates": entries,
        "logged": summary(logged.estimate, log, limits),
        "against": summary(first.against.with_interval(), log, limits),
        "difference": entries[0]["difference"],
        "verdict": decision,
        "unsupported": unsupported,
        "reason": reason,
        "gamma": settings.gamma,
        "checks": checks,
        "lacking": [{"what": s.what, "have": s.have, "need": s.need} for s in lacking],
        "smallest_detectable": _POWER * (ends[1] - ends[0]) / 2 if ends else None,
        "support": asdict(support) | {"worst_case": _worst_case(entries[0], limits)},
        "confounding": _confounding(
            first, difference or first.difference and Estimate(first.difference.value), limits
        ),
        "review": review(first.policy.fit) if on_features and settings.intervals else None,  # type: ignore[arg-type]
        "notes": _notes(log, [each.policy.name for each in comparisons], unsupported),
    }


def summary(
    estimate: Estimate | None, log: Log, limits: tuple[float, float] = (-np.inf, np.inf)
) -> dict[str, Any]:
    interval = estimate.interval() if estimate and log.settings.intervals else None
    numbers = [estimate.value if estimate else None, *(interval or (None, None))]
    low, high = limits
    if estimate:  # `sis` may lie outside
        low, high = min(low, estimate.value), max(high, estimate.value)
    kept = [None if x is None else float(np.clip(x, low, high)) for x in numbers]
    return dict(zip(("value", "lower", "upper"), kept, strict=True))


def _entry(
    comparison: Comparison, limits: tuple[float, float], refit: Estimate | None
) -> dict[str, Any]:
    side, difference = comparison.policy, comparison.difference
    estimate = side.with_interval()
    if estimate and difference and refit:
        estimate = estimate.widened(*difference.shortfall_of(refit))
    return {
        "estimator": side.name,
        **summary(estimate, side.log, limits),
        "difference": summary(difference and difference.spanning(refit), side.log),
        "unsupported": side.unsupported,
        "failure": side.outcome if isinstance(side.outcome, str) else None,
        "diagnostics": estimate.diagnostics if estimate else {},
    }


def _worst_case(entry: dict[str, Any], limits: tuple[float, float]) -> dict[str, float | None]:
    """The value if every unsupported episode had the worst return, or the best."""
    value, share, (low, high) = entry["value"], entry["unsupported"], limits
    if value is None or (share and np.isinf(high - low)):
        return {"lower": None, "upper": None}
    margin = share and share * (high - low)
    lower, upper = np.clip([value - margin, value + margin], low, high).tolist()
    return {"lower": lower, "upper": upper}


def _confounding(
    comparison: Comparison, difference: Estimate | None, limits: tuple[float, float]
) -> dict[str, Any]:
    policy, against, log = comparison.policy, comparison.against, comparison.policy.log
    settings, data = log.settings, log.data
    is_chance = settings.gamma == 1 and not settings.average_reward and limits == (0, 1)
    survival = against.estimate.value if is_chance and against.estimate else None
    scale, strongest = 0.0, None
    if (
        difference
        and difference.interval()
        and data.episode is not None
        and not settings.average_reward
    ):
        weights = [
            settings.gamma**data.step
            if not side.fits or not side.estimate or side.estimate.weights is None
            else side.estimate.weights
            for side in (policy, against)
        ]
        fit = (policy if policy.fits else against).fit
        # A lasting cause acts once on a stay's outcome, and at every decision on its treatment.
        scale = (
            float(
                np.sqrt(
                    np.mean((weights[0] - weights[1]) ** 2)
                    * (fit.residual @ fit.residual)
                    / data.n_starts
                )
            )
            if policy.fits or against.fits
            else 0.0
        )
        if scale and not isinstance(fit, StateFit):
            strongest = sensitivity.strongest_feature(fit.logged, data.feature_names)
    return sensitivity.confounding(difference, survival, scale) | {"strongest_feature": strongest}


def _notes(log: Log, names: list[str], unsupported: float) -> list[str]:
    notes = []
    if log.data.behavior_prob is None and any(not name.startswith("tabular") for name in names):
        users = [name for name in names if name in IMPORTANCE]
        notes.append(
            "The table has no behavior_prob, so the logged behaviour was estimated"
            + (f" for {' and '.join(users)}." if users else ".")
        )
    if unsupported >= 0.005:
        notes.append(
            "Where the records do not cover the policy, it defers to the logged behaviour."
        )
    if log.has_cut_offs:
        notes.append("Cut-off episodes are completed with the fitted value of their last row.")
    return notes
