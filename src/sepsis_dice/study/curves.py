"""Learning curves of the thesis' plain solver, for the actor-critic on the test patients."""

from typing import Literal

import polars as pl

from sepsis_dice.evaluation.thesis.descent_ascent import Run, Schedule, train
from sepsis_dice.evaluation.transitions import Transitions
from sepsis_dice.study.settings import Curves

_LOGGED_POINTS = 40  # each costs a pass over all the data


def curve_table(
    transitions: Transitions,
    variant: str,
    sweep: Literal["widths", "rates"],
    settings: Curves,
    seed: int,
    device: str,
) -> pl.DataFrame:
    """Runs of `dual`, `gen` or `gradient` DICE at each width, or around its learning rate."""
    widths, rate_factors = sorted(set(settings.hidden)), [1.0]
    if sweep == "rates":
        widths, rate_factors = [settings.sweep_hidden], [0.1, 1.0, 10.0]
    rate = getattr(settings.learning_rates, variant)
    runs = [
        Run(settings.gamma, rate * factor, seed=seed + repeat)
        for factor in rate_factors
        for repeat in range(settings.seeds)
    ]
    schedules = (
        Schedule(
            steps=settings.steps,
            batch_size=settings.batch_size,
            hidden=hidden,
            optimizer=settings.optimizer,
            decay=settings.decay,
            log_every=min(max(settings.steps // _LOGGED_POINTS, 1), 500),
            device=device,
        )
        for hidden in widths
    )
    estimator = f"neural-{variant}-dice"
    return pl.concat(train(transitions, estimator, runs, each).curves for each in schedules)
