"""What a rule or a function would do at each decision, and who is in each subgroup."""

from collections.abc import Mapping, Sequence
from functools import partial

import polars as pl

from sepsis_dice.cohort.conditions import Condition
from sepsis_dice.cohort.split import first_decisions, part
from sepsis_dice.errors import InputError
from sepsis_dice.policies.catalogue import Catalogue
from sepsis_dice.policies.protocols import Protocols, condition_of
from sepsis_dice.policies.tables import chances_at, decision_table


def decide(
    name: str,
    catalogue: Catalogue,
    steps: pl.DataFrame,
    labels: Sequence[str],
    trained: Mapping[str, pl.DataFrame],
) -> pl.DataFrame:
    """At all steps, or at the test patients' where it builds on `trained` policies' decisions."""
    for each, defined in catalogue.definitions.items():
        if condition := condition_of(each, defined):
            condition.require_met(steps)
    rows = part(steps, "test") if trained else steps
    recorded = {each: partial(chances_at, decisions) for each, decisions in trained.items()}
    policy = Protocols(catalogue, labels, recorded).policy(name)
    return decision_table(rows, name, None, policy(rows))


def subgroup_table(rows: pl.DataFrame, subgroups: Mapping[str, str]) -> pl.DataFrame:
    """A row for each subgroup and each stay that is in it at its first decision."""
    first = first_decisions(rows)
    members = [first.select("episode", subgroup=pl.lit("")).clear()]
    for name, text in subgroups.items():
        condition = Condition(text, f"comparison.subgroups.{name}")
        condition.require_met(first, "evaluated stay's first decision")
        if (inside := condition.holds(first)).all():
            raise InputError(
                f'Setting {condition.setting} is "{text}", but every evaluated stay meets it, '
                "which leaves none to compare with."
            )
        members.append(first.filter(inside).select("episode", subgroup=pl.lit(name)))
    return pl.concat(members)
