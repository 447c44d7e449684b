"""Settings of the cohort drawn from an extract."""

from itertools import pairwise

from pydantic import Field, field_validator

from sepsis_dice.section import Section


class CohortSettings(Section):
    """How an AmsterdamUMCdb extract becomes decisions."""

    step_hours: int = Field(
        24, ge=4, le=168, description="Hours between decisions: a divisor or a multiple of 24."
    )
    dose_edges: list[float] = Field(
        [0.0, 100.0, 200.0, 300.0],
        min_length=1,
        description="Upper edges, inclusive, of the dose bins in mg hydrocortisone per 24 hours. "
        "One more bin lies above the last.",
    )
    outcome_hours: float = Field(
        0.0, ge=0, description="A death up to this many hours after ICU discharge counts too."
    )
    max_steps: int | None = Field(
        None, ge=1, description="Cut a stay off after this many decisions; empty follows it all."
    )
    medium_care: bool = Field(True, description="Keep stays spent wholly in medium care.")
    concepts: str | None = Field(
        None, description="A YAML file of concepts that add to or amend the built-in ones."
    )

    @field_validator("step_hours")
    @classmethod
    def _fits_days(cls, hours: int) -> int:
        if 24 % hours and hours % 24:
            raise ValueError("must be a divisor or a multiple of 24")
        return hours

    @field_validator("dose_edges")
    @classmethod
    def _rises(cls, edges: list[float]) -> list[float]:
        if not (edges[0] >= 0 and all(low < high for low, high in pairwise(edges))):
            raise ValueError("must rise strictly, from 0 or above")
        return edges

    @property
    def n_actions(self) -> int:
        return len(self.dose_edges) + 1
