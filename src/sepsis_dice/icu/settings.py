"""Settings of the cohort drawn from an extract."""

from itertools import pairwise
from typing import Any, Literal

from pydantic import Field, field_validator

from sepsis_dice.section import Section

Cut = Literal["matched", "thesis"]


class CohortSettings(Section):
    """How an extract becomes decisions."""

    include: str | None = Field(
        None,
        description="Keep the stays that meet this SQL condition at their first decision, "
        'such as "x_age >= 65".',
    )
    outcome: Literal["icu", "hospital"] | int = Field(
        "icu",
        description="Survival to ICU discharge (icu), to hospital discharge (hospital), or for "
        "this many days from the first decision.",
    )
    step_hours: int | None = Field(
        None,
        ge=4,
        le=168,
        description="Hours between decisions: a divisor or a multiple of 24. "
        "Empty takes the treatment's own: 24 for steroid, 4 for fluids-vasopressors.",
    )
    dose_edges: list[float] | dict[str, list[float]] | None = Field(
        None,
        description="Upper edges, inclusive, of the dose bins; one more bin lies above the last. "
        "With two drugs, a list under each one's name. Empty takes 0, 100, 200 and 300 mg "
        "hydrocortisone per 24 hours for steroid, and otherwise the training patients' quartiles.",
    )
    cut: Cut = Field(
        "matched",
        description="matched: the state is taken when the dose is set. thesis: fixed steps and "
        "the dose given in each, which can make a useless drug look better.",
    )
    outcome_hours: float = Field(
        0.0, ge=0, description="A death up to this many hours after ICU discharge counts too."
    )
    max_steps: int | None = Field(
        None, ge=1, description="Cut a stay off after this many decisions; empty follows it all."
    )
    medium_care: bool = Field(True, description="Keep stays spent wholly in medium care.")
    concepts: str | None = Field(
        None, description="A YAML file of concepts that add to or amend the database's own."
    )

    @field_validator("outcome", mode="before")
    @classmethod
    def _place_or_days(cls, outcome: Any) -> Any:
        if outcome in ("icu", "hospital"):
            return outcome
        if not (str(outcome).isdecimal() and 1 <= int(outcome) <= 365):
            raise ValueError("must be icu, hospital, or a whole number of days from 1 to 365")
        return int(outcome)

    @field_validator("step_hours")
    @classmethod
    def _fits_days(cls, hours: int | None) -> int | None:
        if hours and 24 % hours and hours % 24:
            raise ValueError("must be a divisor or a multiple of 24")
        return hours

    @field_validator("dose_edges", mode="wrap")
    @classmethod
    def _rise(cls, given: Any, parse: Any) -> Any:
        try:
            parsed = parse(given)
        except ValueError:
            raise ValueError("must be a list of numbers, or one under each drug's name") from None
        for edges in (
            parsed.values() if isinstance(parsed, dict) else [parsed] * (parsed is not None)
        ):
            if not (edges and edges[0] >= 0 and all(low < high for low, high in pairwise(edges))):
                raise ValueError("must rise strictly, from 0 or above")
        return parsed
