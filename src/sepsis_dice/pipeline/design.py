"""The study's question, gathered from the sections of the settings that bear on it."""

from functools import cache, partial
from pathlib import Path

from sepsis_dice.actions import dose_labels
from sepsis_dice.cohort.roles import feature_column
from sepsis_dice.config import Config
from sepsis_dice.errors import InputError
from sepsis_dice.icu.treatment import Treatment
from sepsis_dice.pipeline.databases import MIMIC, identify
from sepsis_dice.policies.catalogue import LABELS, Catalogue
from sepsis_dice.study.preflight import check_question
from sepsis_dice.study.question import Question, outcome_words, table_outcome_words
lazy from sepsis_dice.amsterdam.concepts import load_concepts
lazy from sepsis_dice.cohort.conditions import KEYS
lazy from sepsis_dice.icu.cohort import feature_names
lazy from sepsis_dice.mimic.items import load_items
lazy from sepsis_dice.policies.saved import saved_edges


def study_catalogue(config: Config, shock: str | None) -> Catalogue:
    table = config.columns if config.table else None
    return Catalogue(
        definitions=config.policies,
        guideline_action=config.comparison.guideline_action,
        shock=shock,
        step_hours=(table or config.studied).step_hours,
    )


def study_question(config: Config, catalogue: Catalogue) -> Question:
    comparison, cohort = config.comparison, config.cohort
    asked = {
        "policy": comparison.policy,
        "against": comparison.against,
        "catalogue": catalogue.only(comparison.policy, comparison.against),
        "subgroups": comparison.subgroups,
        "include": cohort.include,
        "test_where": config.split.test_where,
    }
    if not (config.table and config.columns):
        treatment = config.studied
        words = {"intervention": treatment.intervention, "caveat": treatment.caveat}
        outcome = outcome_words(cohort.outcome, cohort.outcome_hours)
        return Question.model_validate(asked | words | {"outcome": outcome, "extract": True})
    if cohort.outcome != "icu" or cohort.outcome_hours:
        key = "outcome_hours" if cohort.outcome == "icu" else "outcome"
        raise InputError(
            f"Setting cohort.{key}: a table has only the outcome in its own column. Choose that "
            "column, and name it, under columns.outcome."
        )
    outcome = table_outcome_words(config.columns.outcome.name)
    sets = f"At each row of the table, a policy sets {' and '.join(config.columns.action_columns)}."
    return Question.model_validate(asked | {"outcome": outcome, "intervention": sets})


def study_treatment(config: Config, question: Question) -> Treatment | None:
    """An extract's treatment. Where its edges are open, a saved policy brings its own."""
    if config.table:
        return None
    treatment = config.studied
    if not question.saved:
        return treatment

    theirs = saved_edges(question.saved[0])
    factors = [
        factor.model_copy(update={"edges": factor.edges or theirs.get(factor.name)})
        for factor in treatment.factors
    ]
    return treatment.model_copy(update={"factors": factors})


def foretold_columns(config: Config) -> list[str]:
    """The columns that the steps can have, from the settings alone."""
    if config.table and config.columns:
        return ["episode", "patient", "step", *map(feature_column, config.columns.features)]

    mimic = config.synthetic.release == "mimic-iv"
    if config.raw:
        mimic = identify(Path(config.raw)).name == MIMIC
    own = config.cohort.concepts
    concepts = load_items(own).used_concepts() if mimic else load_concepts(own).shared()
    return [*KEYS, *feature_names(concepts, config.studied)]


def foretold_labels(config: Config, treatment: Treatment | None) -> list[str] | None:
    """The actions' labels, or their numbers if no policy goes by labels that await the data."""
    if treatment is None:
        return None
    factor, *others = treatment.factors
    if factor.edges and not others:
        return dose_labels(factor.edges, factor.unit)
    choices = (c for each in config.policies.values() for c in (each.give, each.otherwise))
    known = (*config.policies, *LABELS)
    if all(choice is None or choice in known or str(choice).isdecimal() for choice in choices):
        return list(map(str, range(treatment.n_actions)))
    return None


def check_design(config: Config, question: Question, catalogue: Catalogue) -> None:
    labels = foretold_labels(config, study_treatment(config, question))
    check_question(question, catalogue, cache(partial(foretold_columns, config)), labels)
