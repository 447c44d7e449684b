"""Which features play which part in the study, in an extract and in a user's own table."""

from collections.abc import Sequence
from typing import NamedTuple

from sepsis_dice.cohort.columns import Columns
from sepsis_dice.cohort.settings import Clusters, FeatureChoice
from sepsis_dice.errors import InputError
from sepsis_dice.files.names import column_name
from sepsis_dice.icu import feature_sets

_MOST_BASELINE_FEATURES = 30


class Roles(NamedTuple):
    clustered: FeatureChoice
    baseline: dict[str, str]  # each feature of the baseline table, and its name there
    severity: str | None
    shock: str | None

    def clusters(self, settings: Clusters) -> Clusters:
        return settings.model_copy(update={"features": settings.features or self.clustered})


EXTRACT_ROLES = Roles(
    "thesis-16",
    {
        feature_sets.AGE: "Age in years",
        feature_sets.SEX: "Female",
        feature_sets.SOFA: "SOFA score",
        feature_sets.SHOCK: "Septic shock",
        feature_sets.VASOPRESSOR: "Highest noradrenaline in µg/kg/min",
        feature_sets.DAY: "Days since admission",
    },
    feature_sets.SOFA,
    feature_sets.SHOCK,
)


def table_roles(columns: Columns) -> Roles:
    baseline = {feature_column(name): name for name in columns.features[:_MOST_BASELINE_FEATURES]}
    severity, shock = (name and feature_column(name) for name in (columns.severity, columns.shock))
    return Roles("wide", baseline, severity, shock)


def feature_column(name: str) -> str:
    return "x_" + column_name(name).removeprefix("x_")


def chosen_features(choice: FeatureChoice, columns: Sequence[str]) -> list[str]:
    """The `x_*` columns that a setting names, out of a cohort's `columns`."""
    if isinstance(choice, str):
        names = feature_sets.feature_columns(choice, columns)
    else:
        names = [feature_column(name) for name in choice]
    for name in names:
        if name not in columns:
            raise InputError(f"The features {choice} include {name}, which the cohort lacks.")
    return names
