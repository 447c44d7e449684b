"""The difference inside and outside a group of episodes, and a test of the gap between the two.

Each is the mean of its episodes' doubly robust scores (Semenova and Chernozhukov, 2021), so the
two average to the whole.
"""

from contextlib import suppress
from typing import Any

import numpy as np
from scipy import special

from sepsis_dice.evaluation.comparison import Comparison, Side
from sepsis_dice.evaluation.estimators.importance import weighted_mean
from sepsis_dice.evaluation.inference import Estimate, FitError
from sepsis_dice.evaluation.result import summary
from sepsis_dice.evaluation.transitions import FEWEST_UNITS_TO_SPLIT


def subgroup(comparison: Comparison, name: str, inside: np.ndarray) -> dict[str, Any]:
    """`inside` has an entry per episode."""
    log = comparison.policy.log
    first, second = _scores(comparison.policy), _scores(comparison.against)
    described: dict[str, Any] = {"name": name, "p_value": None}
    parts: list[Estimate] = []
    for side, member in {"inside": inside, "outside": ~inside}.items():
        patients, difference = len(np.unique(log.data.units[1][member])), None
        if first is not None and second is not None and patients >= FEWEST_UNITS_TO_SPLIT:
            parts.append(weighted_mean(log.data, first - second, 1.0 * member))
            difference = parts[-1].widened(comparison.deferral_margin, comparison.deferral_margin)
        described[side] = {"patients": patients, **summary(difference, log)}
    if len(parts) == 2 and log.settings.intervals:
        gap = parts[0].minus(parts[1])
        described["p_value"] = 2 * float(
            special.ndtr(-abs(gap.value) / (gap.standard_error + 1e-12))
        )
    return described


def _scores(side: Side) -> np.ndarray | None:
    if side.estimate:
        with suppress(FitError):
            return (side.fit.doubly_robust if side.fits else side.estimate).scores
    return None
