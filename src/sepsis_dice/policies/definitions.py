"""The settings that define a researcher's own policy."""

from typing import Annotated, Self

from pydantic import BeforeValidator, Field, PositiveFloat, model_validator

from sepsis_dice.section import Section

CLINICIANS = "clinicians"


def _as_written(choice: object) -> object:
    # YAML reads the labels `yes` and `no` as true and false, and a label such as 0.5 as a number.
    if isinstance(choice, bool):
        return "yes" if choice else "no"
    return f"{choice:g}" if isinstance(choice, float) else choice


Choice = Annotated[int | str, BeforeValidator(_as_written)]


class PolicyDefinition(Section):
    """What to do (`give`, `function` or `saved`), when, for how long, and what otherwise."""

    when: str | None = Field(None, description="A condition on the decision; empty is always.")
    give: Choice | None = Field(
        None, description="An action's number or label, clinicians, or another policy's name."
    )
    function: str | None = Field(None, description="A Python function, as FILE.py:NAME.")
    saved: str | None = Field(None, description="The results folder of another study.")
    for_hours: PositiveFloat | None = Field(
        None, description="Give one course of this length, from when the condition is first met."
    )
    otherwise: Choice = Field(CLINICIANS, description="As `give`, for all other decisions.")
    first_hours: PositiveFloat | None = Field(
        None, description="Leave all decisions to the clinicians after this many hours."
    )
    learned: bool | None = Field(
        None,
        description="Whether it was made with this study's training patients, and so is evaluated "
        "on the test patients alone. By default a function was, and nothing else.",
    )

    @model_validator(mode="after")
    def _does_one_thing(self) -> Self:
        if sum(part is not None for part in (self.give, self.function, self.saved)) != 1:
            raise ValueError("set one of give, function and saved")
        if self.when is None and self.for_hours is None and self.otherwise != CLINICIANS:
            raise ValueError("otherwise needs when or for_hours")
        return self

    @property
    def has_learned(self) -> bool:
        return self.function is not None if self.learned is None else self.learned
