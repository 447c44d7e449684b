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
from sepsis_dice.evaluation.inference import Estimate
from sepsis_dice.evaluation.review import review
from sepsis_dice.evaluation.settings import IMPORTANCE
from sepsis_dice.evaluation.states.fit import StateFit

_POWER = float(special.ndtri(0.8) / special.ndtri(0.975)) + 1  # half-widths that 80% would show


def describe(comparisons: Sequence[Comparison], more_checks: Sequence[Check]) -> dict[str, Any]:
    first, log = comparisons[0], comparisons[0].policy.log
    sides, has_intervals = (first.policy, first.against), log.settings.intervals
    checks = [*(first.checks() if has_intervals else ()), *more_checks]
    refit = first.folded if has_intervals else None
    entries = [_entry(each, refit if each is first else None) for each in comparisons]
    difference = first.difference.spanning(refit) if first.difference else None
    ends = difference.interval() if difference and has_intervals else None

    unsupported, support = min(sum(side.unsupported for side in sides), 1.0), _support(first)
    lacking = verdict.shortfalls(support, unsupported)
    failure = next((side.outcome for side in sides if isinstance(side.outcome, str)), None)
    decision, reason = verdict.decide(difference if ends else None, failure, lacking, checks)
    logged = Side(log, None, first.policy.name) if first.against.fits else first.against
    fit = first.policy.fit if first.policy.fits and has_intervals else None
    return {
        "estimates": entries,
        "logged": summary(logged.estimate, log, log.return_range),
        "against": summary(first.against.with_interval(), log, log.return_range),
        "difference": entries[0]["difference"],
        "verdict": decision,
        "unsupported": unsupported,
        "reason": reason,
        "gamma": log.settings.gamma,
        "checks": checks,
        "lacking": [{"what": s.what, "have": s.have, "need": s.need} for s in lacking],
        "smallest_detectable": _POWER * (ends[1] - ends[0]) / 2 if ends else None,
        "support": asdict(support) | {"worst_case": _worst_case(entries[0], log.return_range)},
        "confounding": sensitivity.confounding(first, difference),
        "review": None if fit is None or isinstance(fit, StateFit) else review(fit),
        "notes": _notes(log, [each.policy.name for each in comparisons], unsupported),
    }


def _support(comparison: Comparison) -> verdict.Support:
    """Of the side that has less."""
    estimates = [side.estimate for side in comparison.decided_sides] or [None]
    data = comparison.policy.log.data
    supports = (verdict.measure_support(data, each.weights if each else None) for each in estimates)
    return min(supports, key=lambda support: support.effective_patients or np.inf)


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


def _entry(comparison: Comparison, refit: Estimate | None) -> dict[str, Any]:
    side, difference = comparison.policy, comparison.difference
    estimate = side.with_interval()
    if estimate and difference and refit:
        estimate = estimate.widened(*difference.shortfall_of(refit))
    return {
        "estimator": side.name,
        **summary(estimate, side.log, side.log.return_range),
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
