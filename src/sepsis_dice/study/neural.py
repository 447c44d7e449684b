"""The thesis' continuous experiment: neural DICE for the actor-critic, on the test patients."""

from itertools import product

import polars as pl

from sepsis_dice.evaluation.evaluate import evaluate_networks
from sepsis_dice.evaluation.settings import Settings
from sepsis_dice.evaluation.transitions import Transitions
from sepsis_dice.study.estimates import estimate_table, result_rows


def neural_estimates(
    transitions: Transitions, widths: list[int], fits: int, settings: Settings
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The three estimators at one γ, for every width and repeat; and the clinicians' value."""
    shared = {"experiment": "neural", "data": "clinicians", "policy": "actor-critic", "seed": 0}
    plan = list(product(sorted(set(widths)), range(fits)))
    networks = [(hidden, settings.seed + fit) for hidden, fit in plan]
    rows = []
    for (hidden, fit), result in zip(
        plan, evaluate_networks(transitions, settings, networks), strict=True
    ):
        rows += result_rows(result, hidden=hidden, fit=fit, **shared)
    clinicians = {"gamma": settings.gamma, **result["logged"]}
    numbers = dict.fromkeys(("gamma", "value", "lower", "upper"), pl.Float64)
    return estimate_table(rows), pl.DataFrame([clinicians], numbers)
