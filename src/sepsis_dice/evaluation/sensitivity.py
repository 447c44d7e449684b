"""How strong an unrecorded cause would have to be, beside the strongest recorded feature."""

import math
from typing import Any

import numpy as np

from sepsis_dice.evaluation.comparison import Comparison, Side
from sepsis_dice.evaluation.inference import Estimate, FitError
from sepsis_dice.evaluation.settings import TABULAR
from sepsis_dice.evaluation.states.fit import StateFit


def e_value(survival: float, logged_survival: float) -> float | None:
    """How strong a hidden confounder must be to explain the ratio of deaths away.

    It is the risk ratio needed with both treatment and death (VanderWeele and Ding, 2017).
    """
    fewer, more = sorted((1 - survival, 1 - logged_survival))
    if fewer <= 0:
        return None
    ratio = more / fewer
    return ratio + math.sqrt(ratio * (ratio - 1))


def robustness_value(bias: float) -> float:
    """The share R of both treatment and outcome with R / √(1 − R) = `bias`.

    Cinelli and Hazlett (2020). `bias` is in units of the outcome's and the weights' spreads.
    """
    return (math.sqrt(bias**4 + 4 * bias**2) - bias**2) / 2


def confounding(comparison: Comparison, difference: Estimate | None) -> dict[str, Any]:
    """For the difference, and for the end of its interval that is nearer to 0."""
    log, against = comparison.policy.log, comparison.against.estimate
    ends = difference.interval() if difference and log.settings.intervals else None
    scale = _bias_scale(comparison) if ends and log.has_past and comparison.decided_sides else 0.0
    is_chance = log.settings.gamma == 1 and log.has_past and log.return_range == (0, 1)
    sizes = {
        "": difference.value if difference else None,
        "_interval": float(np.clip(0, *ends)) if ends else None,
    }
    result: dict[str, Any] = {}
    for suffix, size in sizes.items():
        result["e_value" + suffix] = result["needed" + suffix] = None
        if size is not None and is_chance and against:
            result["e_value" + suffix] = e_value(against.value + size, against.value)
        if size is not None and scale:
            result["needed" + suffix] = robustness_value(size / scale)
    fit = comparison.decided_sides[0].fit if scale else None
    on_features = fit is not None and not isinstance(fit, StateFit)
    name, bias = log.on_features.strongest_feature if on_features else ("", 0.0)
    strongest = {"name": name, "strength": robustness_value(bias)} if name else None
    return result | {"strongest_feature": strongest}


def _bias_scale(comparison: Comparison) -> float:
    """A cause that explains R_y of the outcome and R_a of the weights moves the difference by at
    most this times √(R_y·R_a / (1 − R_a)) (Chernozhukov et al., 2022). A lasting cause acts once
    on a stay's outcome, and at each decision on its treatment."""
    log = comparison.policy.log
    try:
        weights = [_weights(side) for side in (comparison.policy, comparison.against)]
    except FitError:
        return 0.0
    residual = comparison.decided_sides[0].fit.residual
    spread = np.mean(np.diff(np.array(weights), axis=0) ** 2)
    return float(np.sqrt(spread * (residual @ residual) / log.data.n_starts))


def _weights(side: Side) -> np.ndarray | None:
    if side.fits is None:
        return side.log.settings.gamma**side.log.data.step
    # A tabular estimate's own weights spare it the cross-fitting, which takes longer than it does.
    own = side.estimate.weights if side.estimate and side.name in TABULAR else None
    return side.fit.doubly_robust.weights if own is None else own
