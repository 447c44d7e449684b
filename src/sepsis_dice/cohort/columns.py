"""The mapping from a user's own table onto decisions."""

from typing import Annotated, Any, Self

from pydantic import ConfigDict, Field, field_validator, model_validator

from sepsis_dice.files.names import column_name
from sepsis_dice.section import Section

Label = str | int | float | bool
Labels = Annotated[list[Label], Field(min_length=2)]
Edges = Annotated[list[float], Field(min_length=1)]


class Outcome(Section):
    column: str = Field(description="Column with the stay's outcome; empty if it was cut off.")
    survived: Label | None = Field(
        None,
        description="What that column holds for a survivor; '' if it is left empty. For a "
        "numeric outcome, which only `evaluate` takes, leave out survived and died.",
    )
    died: Label | None = Field(None, description="What that column holds for a death.")
    name: str | None = Field(
        None, description="What the report calls the outcome, such as hospital survival."
    )

    @model_validator(mode="after")
    def _both_or_neither(self) -> Self:
        if (self.survived is None) != (self.died is None):
            raise ValueError("give both survived and died, or neither for a numeric outcome")
        return self

    @property
    def is_survival(self) -> bool:
        return self.died is not None


class Columns(Section):
    """How a table with one row per decision maps onto the study."""

    model_config = ConfigDict(coerce_numbers_to_str=True)  # a column may be called 2024

    episode: str | None = Field(
        None, description="Column that identifies the ICU stay; needed with `step`."
    )
    patient: str | None = Field(
        None, description="Column that identifies the patient; without it, each stay is one."
    )
    step: str | None = Field(
        None,
        description="Column that orders a stay's rows: days, hours or dates, from any start. "
        "Without it, each row is a stay with one decision.",
    )
    step_hours: float = Field(24, gt=0, description="Hours from one row of a stay to the next.")
    action: str | Annotated[list[str], Field(min_length=1, max_length=2)] = Field(
        description="Column with the treatment chosen after this row was known, or a list of two."
    )
    action_labels: Labels | dict[str, Labels] | None = Field(
        None,
        description="The action column's values, from no treatment to most. "
        "With two action columns, give them by column.",
    )
    action_edges: Edges | dict[str, Edges] | None = Field(
        None,
        description="If the action column is a dose: the upper edge of each bin but the last. "
        "With two action columns, give them by column.",
    )
    outcome: Outcome = Field(description="Where the outcome is and how it is spelt.")
    features: list[str] = Field(
        min_length=1, description="Numeric or text columns that were known before the action."
    )
    categorical: list[str] = Field(
        [], description="Features that are labels although they look like numbers."
    )
    severity: str | None = Field(
        None, description="A numeric feature that rises with severity, for the report's strata."
    )
    shock: str | None = Field(
        None, description="A feature that is 1 in shock; it enables the guideline comparator."
    )

    @field_validator("outcome", mode="before")
    @classmethod
    def _a_name_is_a_numeric_outcome(cls, outcome: Any) -> Any:
        return {"column": outcome} if isinstance(outcome, str) else outcome

    @model_validator(mode="after")
    def _roles_are_consistent(self) -> Self:
        if self.step is not None and self.episode is None:
            raise ValueError("step needs episode, the column that identifies the stay")
        features = [_plain(name) for name in self.features]
        roles = dict.fromkeys(self.action_columns, "action") | {self.outcome.column: "outcome"}
        for name, role in roles.items():
            if _plain(name) in features:
                raise ValueError(f"'{name}' is the {role}, so it cannot be a feature")
        for name in filter(None, (self.severity, self.shock, *self.categorical)):
            if _plain(name) not in features:
                raise ValueError(f"'{name}' must also be listed under features")
        for name in self.features:
            if features.count(_plain(name)) > 1:
                raise ValueError(f"the feature '{name}' is listed twice")
        return self

    @model_validator(mode="after")
    def _actions_are_consistent(self) -> Self:
        names = set(map(column_name, self.action_columns))
        if len(names) < len(self.action_columns):
            raise ValueError("the two action columns must differ")
        for given in filter(None, (self.action_labels, self.action_edges)):
            if set(map(column_name, given)) - names if isinstance(given, dict) else len(names) > 1:
                example = ", ".join(f"{name}: [...]" for name in self.action_columns)
                raise ValueError(f"give action_labels and action_edges by column: {{{example}}}")
        for name in names:
            edges = self.edges_of(name)
            if edges and self.labels_of(name):
                raise ValueError("give action_labels or action_edges, not both")
            if edges and edges != sorted(set(edges)):
                raise ValueError("action_edges must rise")
        return self

    @property
    def action_columns(self) -> list[str]:
        return [self.action] if isinstance(self.action, str) else self.action

    @property
    def id_columns(self) -> list[str]:
        return [name for name in (self.episode, self.patient) if name is not None]

    @property
    def mapped(self) -> list[str]:
        """Every column that the mapping names, as a tidy table spells it."""
        names = [*self.id_columns, self.step, *self.action_columns, self.outcome.column]
        return [column_name(name) for name in names + self.features if name is not None]

    def labels_of(self, action_column: str) -> list[Label] | None:
        return _of(self.action_labels, action_column)

    def edges_of(self, action_column: str) -> list[float] | None:
        return _of(self.action_edges, action_column)


def _of(given: Any, name: str) -> Any:
    if not isinstance(given, dict):
        return given
    return {column_name(key): value for key, value in given.items()}.get(column_name(name))


def _plain(name: str) -> str:
    return column_name(name).removeprefix("x_")
