"""The study's question, gathered from the sections of the settings that bear on it."""

from sepsis_dice.cohort.roles import feature_column
from sepsis_dice.config import Config
from sepsis_dice.policies.catalogue import Catalogue
from sepsis_dice.study.question import Question, outcome_words, table_outcome_words


def study_catalogue(config: Config, shock: str | None) -> Catalogue:
    table = config.columns if config.table else None
    return Catalogue(
        definitions=config.policies,
        guideline_action=config.comparison.guideline_action,
        shock=shock,
        step_hours=table.step_hours if table else 24,
    )


def study_question(config: Config, catalogue: Catalogue) -> Question:
    comparison = config.comparison
    return Question(
        policy=comparison.policy,
        against=comparison.against,
        catalogue=catalogue.only(comparison.policy, comparison.against),
        subgroups=comparison.subgroups,
        test_where=config.split.test_where,
        extract=not config.table,
        outcome=table_outcome_words(config.columns.outcome.name)
        if config.table
        else outcome_words("icu", config.cohort.outcome_hours),
    )


def foretold(config: Config) -> tuple[list[str] | None, list[str] | None]:
    """The steps' columns and the actions' labels, as far as they are known before any data."""
    if config.table and config.columns:
        return ["episode", "patient", "step", *map(feature_column, config.columns.features)], None
    return None, None
