"""How strong an unrecorded cause would have to be, beside the strongest recorded feature."""

import math
from typing import TYPE_CHECKING, Any

import numpy as np

from sepsis_dice.evaluation.inference import Estimate

if TYPE_CHECKING:
    from sepsis_dice.evaluation.logged_fit import LoggedFit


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


def confounding(
    difference: Estimate | None, survival: float | None, scale: float
) -> dict[str, Any]:
    """`survival` is the comparator's, where values are chances. A cause that explains R_y of the
    outcome and R_a of the weights moves the difference by at most `scale`·√(R_y·R_a / (1 − R_a))
    (Chernozhukov et al., 2022)."""
    ends = difference and difference.interval()
    sizes = {"": difference and difference.value, "_interval": ends and float(np.clip(0, *ends))}
    result: dict[str, Any] = {}
    for suffix, size in sizes.items():
        is_chance = size is not None and survival is not None
        result["e_value" + suffix] = e_value(survival + size, survival) if is_chance else None  # type: ignore[operator]
        result["needed" + suffix] = (
            robustness_value(size / scale) if size is not None and scale else None
        )
    return result


def strongest_feature(fit: "LoggedFit", names: tuple[str, ...]) -> dict[str, Any] | None:
    """The feature that would do most harm were it the only one, and unrecorded."""
    columns, decided = fit.columns, np.flatnonzero(fit.rows.decided)
    decided = decided[:: len(decided) // 50_000 + 1]
    values, targets = (
        x[decided] - x[decided].mean(axis=0) for x in (columns.values, columns.targets)
    )
    explained = np.zeros((len(names), targets.shape[1]))
    for feature in np.unique(columns.feature[columns.feature >= 0]):
        own = values[:, columns.feature == feature]
        cross = own.T @ targets
        slopes = np.linalg.solve(own.T @ own + np.eye(own.shape[1]), cross)
        explained[feature] = (slopes * cross).sum(axis=0) / (np.square(targets).sum(axis=0) + 1e-9)
        # Many labels explain something by chance alone.
        explained[feature] -= own.shape[1] / len(decided)
    explained = explained.clip(0, 1 - 1e-6)
    dose = explained[:, 2:].max(axis=1)
    bias = np.sqrt(explained[:, 0] * dose / (1 - dose))
    if not names or not bias.any():
        return None
    return {"name": names[int(bias.argmax())], "strength": robustness_value(float(bias.max()))}
