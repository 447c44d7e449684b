"""The mapping from a user's own table onto the study."""

from typing import Self

from pydantic import Field, model_validator

from sepsis_dice.section import Section

Label = str | int | float | bool


class Outcome(Section):
    column: str = Field(description="Column with the stay's outcome; empty if it was cut off.")
    survived: Label = Field(description="What that column holds for a survivor.")
    died: Label = Field(description="What that column holds for a death.")


class Columns(Section):
    """How a table of daily rows maps onto the study."""

    episode: str = Field(description="Column that identifies the ICU stay.")
    patient: str | None = Field(
        None, description="Column that identifies the patient; without it, each stay is one."
    )
    step: str = Field(description="Column that counts the days of a stay, from any whole number.")
    action: str = Field(description="Column with the treatment chosen after this row was known.")
    action_labels: list[Label] | None = Field(
        None, min_length=2, description="The action column's values, from no treatment to most."
    )
    action_edges: list[float] | None = Field(
        None,
        min_length=1,
        description="If the action column is a dose: the upper edge of each bin but the last.",
    )
    outcome: Outcome = Field(description="Where the outcome is and how it is spelt.")
    features: list[str] = Field(
        min_length=1, description="Numeric or text columns that were known before the action."
    )
    severity: str | None = Field(
        None, description="A numeric feature that rises with severity, for the report's strata."
    )
    shock: str | None = Field(
        None, description="A feature that is 1 in shock; it enables the guideline comparator."
    )

    @model_validator(mode="after")
    def _roles_are_consistent(self) -> Self:
        features = [_plain(name) for name in self.features]
        for role, name in {"action": self.action, "outcome": self.outcome.column}.items():
            if _plain(name) in features:
                raise ValueError(f"'{name}' is the {role}, so it cannot be a feature")
        for name in filter(None, (self.severity, self.shock)):
            if _plain(name) not in features:
                raise ValueError(f"'{name}' must also be listed under features")
        for name in self.features:
            if features.count(_plain(name)) > 1:
                raise ValueError(f"the feature '{name}' is listed twice")
        if self.action_labels and self.action_edges:
            raise ValueError("give action_labels or action_edges, not both")
        if self.action_edges and self.action_edges != sorted(set(self.action_edges)):
            raise ValueError("action_edges must rise")
        return self


def _plain(name: str) -> str:
    return name.strip().lower().removeprefix("x_")
