"""Each policy against the clinicians, on the test patients' own features."""

from collections.abc import Sequence

import polars as pl

from sepsis_dice.evaluation.evaluate import evaluate_transitions
from sepsis_dice.evaluation.settings import DEFAULT_ESTIMATOR, Settings
from sepsis_dice.policies.catalogue import LABELS
from sepsis_dice.policies.tables import probabilities
from sepsis_dice.study.estimates import estimators_of
from sepsis_dice.study.features import transitions_under
from sepsis_dice.study.results import Result, comparison_table  # noqa: F401


def compare(
    table: pl.DataFrame,
    decisions: pl.DataFrame,
    settings: Settings,
    estimators: Sequence[str] = (DEFAULT_ESTIMATOR,),
) -> Result:
    """One training of one policy, whose `decisions` are aligned with `table`."""
    if not decisions.select("episode", "step").equals(table.select("episode", "step")):
        raise ValueError("the decisions belong to other steps than the table's")
    transitions = transitions_under(table, probabilities(decisions))
    result = evaluate_transitions(transitions, estimators, settings)
    policy, seed = decisions["policy"][0], decisions["seed"][0]
    sides = {"policy": policy, "policy_label": LABELS[policy], "against_policy": "clinicians"}
    return {**result, **sides, "population": "test", "seed": seed}


def compare_by_all(
    table: pl.DataFrame, clustered: pl.DataFrame, decisions: pl.DataFrame, settings: Settings
) -> Result:
    """Every estimator. The tabular ones run apart, so that clusters have no say in the verdict."""
    result = compare(table, decisions, settings, estimators_of("features"))
    tabular = compare(clustered, decisions, settings, estimators_of("clusters"))
    return result | {"estimates": result["estimates"] + tabular["estimates"]}
