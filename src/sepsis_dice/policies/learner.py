"""Trains the study's default policy, and the readable rule beside it. See docs/policy.md."""

from dataclasses import replace
from functools import cache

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
from sepsis_dice.policies.learned import Chooser, LearnedPolicy, added_variance, one_hot
from sepsis_dice.policies.readable import ReadableRule
from sepsis_dice.policies.rule_search import find_rule
from sepsis_dice.policies.settings import Learner

# The variance of the importance weights that a policy may add at an average decision, in turn.
_BUDGETS = (12, 6, 3, 1.5, 0.7, 0.3, 0.1)
_LEAST_PRICE = 2e-5
_ROOM = 1.5  # how far inside the verdict's limits a policy must stay, for other patients' sake
_SEARCHED_ROWS = 4000


def action_levels(actions: pl.DataFrame) -> np.ndarray:
    """(actions, drugs), from the study's table of actions."""
    levels = actions.select(pl.selectors.starts_with("level_"))
    return (levels if levels.width else actions.select("action")).to_numpy()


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
    seen = inputs(rows)
    # Confounding is taken out with every feature, whichever the policy may go by.
    evaluation = Evaluation(rows, len(levels), Settings(seed=seed))
    evidence = gather_evidence(
        rows, seen, evaluation.behaviour, _value(rows, evaluation), evaluation.advantage
    )
    effects = Effects.fit(evidence, levels, inputs.prior, seed)
    boldest = Chooser(effects, Habits.fit(evidence), settings.confidence, _LEAST_PRICE)
    sample = np.random.default_rng(seed).permutation(len(rows))[:_SEARCHED_ROWS]
    sampled = rows[sample].with_columns(patient="patient" if "patient" in rows else "episode")
    used = [name for name in features if name in inputs.encoding["feature"]]

    @cache
    def chooser_within(budget: float) -> Chooser:
        return replace(boldest, price=_price(boldest, seen[sample], budget))

    def rule_like(chooser: Chooser) -> ReadableRule:
        worth, departs = chooser.worth(seen[sample])[0], chooser(seen[sample]) >= 0
        worth[~departs] = np.minimum(worth[~departs], -0.1 * np.abs(worth[~departs]))
        return find_rule(sampled, ["step", *used], worth, settings.conditions)

    chooser, rule = replace(boldest, price=1.0), None
    found = False
    last = None
    for budget in _BUDGETS:
        if (candidate := chooser_within(budget)).price == last:
            continue
        last = candidate.price
        if not found and _testable(evaluation, one_hot(candidate(seen), len(levels))):
            chooser, found = candidate, True
        if found and _testable(evaluation, (rule := rule_like(candidate))(rows)):
            break
    else:
        rule = ReadableRule([], None, len(levels))
    return LearnedPolicy(inputs, chooser, Domain.fit(rows, used, _decisive(inputs, effects)), rule)


def _value(rows: pl.DataFrame, evaluation: Evaluation) -> np.ndarray:
    if hasattr(evaluation, "value"):
        return evaluation.value
    left = (pl.col("reward") - pl.Series(evaluation.advantage)).alias("left")
    return (
        rows.with_columns(left)
        .select(pl.col("left").cum_sum(reverse=True).over("episode"))
        .to_series()
        .to_numpy()
    )


def _price(chooser: Chooser, inputs: np.ndarray, budget: float) -> float:
    """The lowest price of variance at which the policy keeps within the budget."""
    worth, behaviour = chooser.worth(inputs)
    variance = added_variance(behaviour)
    extra = np.append(0, np.geomspace(_LEAST_PRICE, 1, 60))
    for more in extra:
        left = worth - more * variance
        spent = variance[np.arange(len(left)), left.argmax(axis=1)] * (left.max(axis=1) > 0)
        if spent.mean() <= budget:
            break
    return chooser.price + float(more)


def _testable(evaluation: Evaluation, policy: np.ndarray) -> bool:
    """Whether as many other patients could give a verdict on it, followed over whole stays."""
    if np.isnan(policy).all():
        return True
    result = evaluation.compare(policy)
    support = result["support"]
    effective = (support["effective_patients"] or 0) / _ROOM
    return (
        result["verdict"] != "worse"
        and result["unsupported"] * _ROOM <= verdict.MAX_UNSUPPORTED
        and effective >= verdict.MIN_EFFECTIVE_PATIENTS
        and (support["rarer_outcome"] or 0) * effective / support["patients"]
        >= verdict.MIN_EFFECTIVE_OUTCOMES
    )


def _decisive(inputs: Inputs, effects: Effects) -> list[str]:
    """The features that an effect may well depend on."""
    width = sum(inputs.loadings.shape)
    names = np.array([*inputs.encoding["feature"], *[""] * inputs.loadings.shape[1]])
    of_term = np.where(effects.curve > 0, names[(effects.curve - 1) % width], "")
    return [
        str(name)
        for name in np.unique(of_term)
        if effects.draws[:, of_term == name].any(axis=1).mean() >= 0.1
    ]
