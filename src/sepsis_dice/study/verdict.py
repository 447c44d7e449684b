"""The comparison that gives the verdict, with all that a reader needs to know about it."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
import polars as pl

from sepsis_dice.cohort.split import evaluated
from sepsis_dice.evaluation.evaluate import Evaluation
from sepsis_dice.evaluation.settings import Settings
from sepsis_dice.policies.definitions import CLINICIANS
from sepsis_dice.policies.protocols import Protocols
from sepsis_dice.policies.saved import gaps_caution, refuse_shared_patients
from sepsis_dice.policies.tables import chances_at
from sepsis_dice.study.chart_outcomes import change_in_chances
from sepsis_dice.study.indication import indication_check
from sepsis_dice.study.ledger import record_comparison
from sepsis_dice.study.placebo import placebo_check
from sepsis_dice.study.question import Question
from sepsis_dice.study.results import Result


def both_sides(
    question: Question, decisions: Mapping[str, pl.DataFrame], rows: pl.DataFrame
) -> tuple[np.ndarray, np.ndarray | None]:
    """The policy's chances at these rows, and those of what it is compared with."""
    policy = chances_at(decisions[question.policy], rows)
    if question.against == CLINICIANS:
        return policy, None
    return policy, chances_at(decisions[question.against], rows)


def checked_comparison(
    evaluation: Evaluation,
    rows: pl.DataFrame,
    policy: np.ndarray,
    against: np.ndarray | None = None,
    subgroups: Mapping[str, np.ndarray] | None = None,
) -> Result:
    """Every verdict on an extract must also pass the checks that only a whole chart allows."""
    behaviour = evaluation.behaviour
    change = change_in_chances(behaviour, policy, against)
    checks = (
        placebo_check(rows, behaviour, policy, against),
        indication_check(rows, behaviour, change, evaluation.difference(policy, against)),
    )
    return evaluation.compare(policy, against, subgroups=subgroups, checks=[*filter(None, checks)])


def answer(
    question: Question,
    steps: pl.DataFrame,
    labels: Sequence[str],
    decisions: Mapping[str, pl.DataFrame],
    members: pl.DataFrame,
    settings: Settings,
    ledger: Path,
) -> Result:
    """The result of `evaluate`, and the question in words. `members` is the subgroup table."""
    rows = evaluated(steps, question.population)
    for name, defined in question.catalogue.definitions.items():
        if defined.saved:
            refuse_shared_patients(defined.saved, rows, f"policies.{name}.saved")
    policy, against = both_sides(question, decisions, rows)
    subgroups = {
        name: rows["episode"].is_in(members.filter(subgroup=name)["episode"].implode()).to_numpy()
        for name in question.subgroups
    }
    evaluation = Evaluation(rows, len(labels), settings)
    result = checked_comparison(evaluation, rows, policy, against, subgroups)
    sides = [side for side in (policy, against) if side is not None]
    title = " against ".join(question.sides)
    counts = record_comparison(ledger, rows, sides, title, list(question.subgroups.values()))
    gaps = (gaps_caution(saved, rows.columns) for saved in question.saved)
    return {
        **result,
        **_in_words(question, labels),
        "seed": decisions[question.policy]["seed"][0],
        "comparisons_run": counts,
        "cautions": [*filter(None, (question.caveat, *gaps, _repeated(counts)))],
    }


def _in_words(question: Question, labels: Sequence[str]) -> Result:
    catalogue = question.catalogue
    words: Result = {"policy": question.policy, "against_policy": question.against}
    for side, name in zip(("policy", "against"), question.sides, strict=True):
        words[f"{side}_label"] = catalogue.label(name)
        words[f"{side}_phrase"] = catalogue.phrase(name)
        words[f"{side}_description"] = Protocols(catalogue, labels).describe(name)
    return words | {
        "outcome": question.outcome.name,
        "population": question.population,
        "actions": list(labels),
    }


def _repeated(counts: Mapping[str, int]) -> str | None:
    here, elsewhere = counts["on_these_patients"], counts["on_others"]
    if here + elsewhere == 1:
        return None
    others = f", and {elsewhere} on another selection of patients" if elsewhere else ""
    return (
        f"This folder has run {here} comparison{'s' * (here > 1)} on these patients{others}. "
        "The interval does not allow for choosing among them: report them all."
    )
