"""Context for the verdict: the same question by other estimators, and other policies."""

from collections.abc import Iterator, Mapping, Sequence

import polars as pl

from sepsis_dice.cohort.split import evaluated
from sepsis_dice.evaluation.evaluate import Evaluation
from sepsis_dice.evaluation.settings import Settings
from sepsis_dice.policies.definitions import CLINICIANS
from sepsis_dice.policies.tables import chances_at, trainings
from sepsis_dice.study.estimates import estimators_of
from sepsis_dice.study.question import Population, Question
from sepsis_dice.study.results import Result
from sepsis_dice.study.verdict import both_sides, checked_comparison


def by_every_estimator(
    verdict: Result,
    question: Question,
    routes: Mapping[str, pl.DataFrame],
    decisions: Mapping[str, pl.DataFrame],
    settings: Settings,
) -> Result:
    """`routes` has the steps by features and by clusters. None has a say in the verdict."""
    estimates = verdict["estimates"][:1]
    for route, steps in routes.items():
        rows = evaluated(steps, question.population)
        names = [name for name in estimators_of(route) if name != estimates[0]["estimator"]]
        evaluation = Evaluation(rows, len(verdict["actions"]), settings)
        result = evaluation.compare(*both_sides(question, decisions, rows), estimators=names)
        estimates += result["estimates"]
    return verdict | {"estimates": estimates}


def against_clinicians(
    decisions: Sequence[pl.DataFrame],
    labels: Mapping[str, str],
    steps: pl.DataFrame,
    population: Population,
    n_actions: int,
    settings: Settings,
    known: str | None = None,
) -> Iterator[Result]:
    """Each training of each policy, but the first of the `known` one. One evaluation serves all."""
    rows = evaluated(steps, population)
    evaluation = Evaluation(rows, n_actions, settings)
    for table in decisions:
        name = table["policy"][0]
        for training in trainings(table)[name == known :]:
            yield checked_comparison(evaluation, rows, chances_at(training, rows)) | {
                "policy": name,
                "policy_label": labels[name],
                "against_policy": CLINICIANS,
                "population": population,
                "seed": training["seed"][0],
            }
