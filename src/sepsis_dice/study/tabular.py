"""The thesis' tabular experiment: the evaluation policy's value, from three data sets."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import polars as pl

from sepsis_dice.environments.rollouts import with_policy
from sepsis_dice.evaluation.episodes import to_transitions
from sepsis_dice.evaluation.evaluate import evaluate_transitions
from sepsis_dice.evaluation.settings import TABULAR, Settings
from sepsis_dice.evaluation.states.model import CountModel, defer
from sepsis_dice.evaluation.states.tabular import solve
from sepsis_dice.evaluation.transitions import Transitions
from sepsis_dice.policies.catalogue import LABELS
from sepsis_dice.policies.tables import probabilities
from sepsis_dice.study.estimates import estimate_table, estimators_of, result_rows
from sepsis_dice.study.simulators import count_model

EVALUATED = "ppo-evaluation"
_RESAMPLED = ("ppo-exploratory", EVALUATED)
_SHARED = {"experiment": "tabular", "policy": EVALUATED, "seed": 0}


def tabular_estimates(
    test: pl.DataFrame,
    resampled: pl.DataFrame,
    deferred: pl.DataFrame,
    gammas: Sequence[float],
    settings: Settings,
) -> pl.DataFrame:
    """Only the patients' own survival gets intervals; a resampled data set has no patients."""
    policy = probabilities(deferred, EVALUATED)
    shape = len(policy) - 2, policy.shape[1]
    on_patients = _sweep(
        count_model(test, *shape, settings.min_count), policy, [g for g in gammas if g < 1]
    )
    # The policy has deferred to these patients' clinicians already; this is how often it had to.
    share = deferred.filter(pl.col("policy") == EVALUATED)["unsupported"][0]
    rows = [
        {**row, "data": "clinicians", "unsupported": share}
        for row in (*on_patients, *result_rows(survival(test, policy, settings), **_SHARED))
    ]
    for name in _RESAMPLED:
        model = count_model(resampled.filter(pl.col("data") == name), *shape)
        rows += [{**row, "data": name} for row in _sweep(model, policy, gammas)]
    return estimate_table(rows)


def survival(test: pl.DataFrame, policy: np.ndarray, settings: Settings) -> dict[str, Any]:
    """Every tabular estimator on clustered stays, with intervals over patients."""
    transitions = to_transitions(with_policy(test, policy))
    return evaluate_transitions(transitions, estimators_of("clusters"), settings)


def data_sets(
    test: pl.DataFrame, resampled: pl.DataFrame, policies: pl.DataFrame
) -> dict[str, Transitions]:
    """The three data sets under the evaluation policy as it was trained, before any deferral."""
    tables = {"clinicians": test} | {name: resampled.filter(data=name) for name in _RESAMPLED}
    policy = probabilities(policies, EVALUATED)
    return {
        LABELS[name]: to_transitions(with_policy(rows, policy)) for name, rows in tables.items()
    }


def _sweep(
    model: CountModel, policy: np.ndarray, gammas: Sequence[float]
) -> Iterator[dict[str, Any]]:
    deferral = defer(model, policy, gamma=1)
    shared = {**_SHARED, "unsupported": deferral.unsupported}
    for gamma in gammas:
        for name in TABULAR:
            value = solve(name, model, deferral.policy, Settings(gamma=gamma)).value
            yield {**shared, "gamma": gamma, "estimator": name, "value": value}
