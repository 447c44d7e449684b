"""Trains the study's default policy, and the readable rule beside it. See docs/policy.md."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl
from threadpoolctl import threadpool_limits

from sepsis_dice.cohort.roles import chosen_features
from sepsis_dice.errors import InputError
from sepsis_dice.evaluation import verdict
from sepsis_dice.evaluation.evaluate import Evaluation
from sepsis_dice.evaluation.settings import Settings
from sepsis_dice.policies.domain import Domain
from sepsis_dice.policies.effects import Effects
from sepsis_dice.policies.evidence import gather_evidence
from sepsis_dice.policies.habits import Habits
from sepsis_dice.policies.inputs import Inputs
from sepsis_dice.policies.learned import Chooser, LearnedPolicy, one_hot
from sepsis_dice.policies.readable import ReadableRule
from sepsis_dice.policies.rule_search import find_rule
from sepsis_dice.policies.settings import Learner

_RETREATS = np.array([1, 0.7, 0.45, 0.25, 0.12, 0.05, 0.015])  # shares of the largest budget
_LEAST_PRICE = 2e-5
_ROOM = 1.4  # how far inside the verdict's limits a policy must stay, for other patients' sake
_SEARCHED_ROWS = 4000
_NEVER = 2.0  # a confidence that nothing reaches


@threadpool_limits.wrap(1)  # sums in another order would send the sampler down another path
def train_policy(
    rows: pl.DataFrame, levels: int | np.ndarray, settings: Learner | None = None, seed: int = 0
) -> LearnedPolicy:
    """`rows` are the training and validation decisions, with raw `x_*` features.

    `levels` is the number of ordered doses, or each action's level of each drug: (actions, drugs).
    """
    settings, rows = settings or Learner(), rows.sort("episode", "step")
    if rows.select((pl.col("terminal") | (pl.col("step") > 0)).any()).item() is not True:
        raise InputError("Every training stay is one cut-off row, so there is nothing to learn.")
    levels = np.arange(levels)[:, None] if isinstance(levels, int) else levels
    features = chosen_features(settings.features, rows.columns)
    inputs = Inputs.fit(rows, features, levels)
    # Confounding is taken out with every feature, whichever the policy may go by.
    evaluation = Evaluation(rows, len(levels), Settings(seed=seed, brief=True))
    fitted = evaluation.behaviour, evaluation.value, evaluation.advantage
    seen = inputs(rows)
    evidence = gather_evidence(rows, seen, *fitted)
    effects, habits = Effects.fit(evidence, levels, inputs.prior, seed), Habits.fit(evidence)
    del evidence  # as large as the table
    # Twice the chance below which the evaluation takes a dose to be missing from the records.
    rarest = min(2 / np.sqrt(len(rows)), 0.1)
    boldest = Chooser(effects, habits, settings.confidence, rarest, _LEAST_PRICE)
    sample = np.random.default_rng(seed).permutation(len(rows))[:_SEARCHED_ROWS]
    used = [name for name in features if name in inputs.sources]
    searched = rows[sample].with_columns(patient="patient" if "patient" in rows else "episode")
    prices = sorted({_price(boldest, seen[sample], budget) for budget in _budget(rows) * _RETREATS})
    choosers = [replace(boldest, price=price) for price in prices]

    def rule_like(chooser: Chooser) -> ReadableRule:
        worth, departs = chooser.worth(seen[sample])[0], chooser(seen[sample]) >= 0
        worth[~departs] = np.minimum(worth[~departs], -0.1 * np.abs(worth[~departs]))
        return find_rule(searched, ["step", *used], worth, settings.conditions)

    chooser = _first_testable(evaluation, choosers, lambda each: one_hot(each(seen), len(levels)))
    rules = map(rule_like, choosers if chooser else [])
    rule = _first_testable(evaluation, rules, lambda each: each(rows))
    return LearnedPolicy(
        inputs,
        chooser or replace(boldest, confidence=_NEVER),
        Domain.fit(rows, used, _decisive(inputs, effects)),
        rule or ReadableRule([], None, len(levels)),
    )


def _budget(rows: pl.DataFrame) -> float:
    """The most variance that the weights could have at an average decision, for a verdict.
    Over whole stays they have more, which only the evaluation can tell."""
    endings = rows.filter("terminal")["reward"].to_numpy() > 0
    rarer = min(endings.sum(), (~endings).sum())
    spare = min(
        len(endings) / verdict.MIN_EFFECTIVE_PATIENTS, rarer / verdict.MIN_EFFECTIVE_OUTCOMES
    )
    return max(0.8 * spare / _ROOM - 1, 1)


def _price(chooser: Chooser, inputs: np.ndarray, budget: float) -> float:
    """The lowest price of variance at which the policy keeps within the budget."""
    worth, behaviour = chooser.worth(inputs)
    variance = chooser.added_variance(behaviour)
    extra = np.append(0, np.geomspace(_LEAST_PRICE, 1, 60))
    for more in extra:
        left = worth - more * variance
        spent = variance[np.arange(len(left)), left.argmax(axis=1)] * (left.max(axis=1) > 0)
        if spent.mean() <= budget:
            break
    return chooser.price + float(more)


def _first_testable[T](
    evaluation: Evaluation, candidates: Iterable[T], chances: Callable[[T], np.ndarray]
) -> T | None:
    """The first on which as many other patients could give a verdict, over whole stays."""
    for candidate in candidates:
        if np.isnan(policy := chances(candidate)).all():
            return None
        result = evaluation.compare(policy)
        if result["verdict"] == "worse":
            return None
        if _has_room(result):
            return candidate
    return None


def _has_room(result: dict[str, Any]) -> bool:
    support = result["support"]
    effective = (support["effective_patients"] or 0) / _ROOM
    outcomes = (support["rarer_outcome"] or 0) * effective / support["patients"]
    return (
        result["unsupported"] * _ROOM <= verdict.MAX_UNSUPPORTED
        and effective >= verdict.MIN_EFFECTIVE_PATIENTS
        and outcomes >= verdict.MIN_EFFECTIVE_OUTCOMES
    )


def _decisive(inputs: Inputs, effects: Effects) -> list[str]:
    """The features that an effect may well depend on."""
    width = sum(inputs.loadings.shape)
    names = np.array([*inputs.sources, *[""] * inputs.loadings.shape[1]])
    of_term = np.where(effects.curve > 0, names[(effects.curve - 1) % width], "")
    return [
        str(name)
        for name in np.unique(of_term)
        if effects.draws[:, of_term == name].any(axis=1).mean() >= 0.1
    ]
