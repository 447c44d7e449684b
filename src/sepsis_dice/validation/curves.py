"""Descent-ascent learning curves on a task that never ends."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import polars as pl

from sepsis_dice.evaluation.thesis.descent_ascent import Run, Schedule, train
from sepsis_dice.evaluation.transitions import Transitions
from sepsis_dice.validation.references import per_step
from sepsis_dice.validation.settings import ContinuingCurves, Curves, Dice, DiscountedCurves


def planned_runs(dice: Dice, settings: Curves, seed: int) -> tuple[list[Run], list[Run]]:
    """The runs at the chosen settings, over seeds, and those of the sweep, on the first seed."""
    if isinstance(settings, DiscountedCurves):
        rates = zip(settings.gammas, getattr(settings, dice), strict=True)
        chosen = [Run(gamma, rate) for gamma, rate in rates]
        swept = chosen
    else:
        assert isinstance(settings, ContinuingCurves)
        chosen = [Run(1.0, settings.learning_rate, getattr(settings, f"{dice}_lam"))]
        swept = [Run(1.0, lam=lam) for lam in settings.lams]
    return (
        [replace(run, seed=seed + k) for run in chosen for k in range(settings.seeds)],
        [replace(run, learning_rate=rate, seed=seed) for run in swept for rate in settings.sweep],
    )


def descent_curves(
    data: Transitions,
    dice: Dice,
    settings: Curves,
    seed: int,
    device: str,
    exact_weights: Mapping[float, np.ndarray] | None = None,
) -> pl.DataFrame:
    """The solver's curves with estimates as ρ. `chosen` and `swept` tell the runs apart."""
    chosen, swept = planned_runs(dice, settings, seed)
    runs = list(dict.fromkeys(chosen + swept))
    schedule = Schedule(
        steps=settings.steps,
        batch_size=settings.batch_size,
        hidden=settings.hidden,
        log_every=settings.log_every,
        average_reward=isinstance(settings, ContinuingCurves),
        device=device,
    )
    curves = train(data, f"neural-{dice}-dice", runs, schedule, exact_weights).curves
    index = curves["run"].to_numpy()
    return curves.with_columns(
        pl.col("simple", "weighted") * np.array([per_step(run.gamma) for run in runs])[index],
        chosen=np.array([run in chosen for run in runs])[index],
        swept=np.array([run in swept for run in runs])[index],
    )
