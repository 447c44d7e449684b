"""Settings of the patient model and its extract."""

from typing import Literal, get_args

from pydantic import Field

from sepsis_dice.section import Section

Scenario = Literal["effect", "none", "confounded", "harmful"]
Release = Literal["legacy", "omop", "mimic-iv"]
Habit = Literal[
    "leaving_any_hour",
    "schedules",
    "reacting",
    "trends",
    "never_treated",
    "tests_on_worry",
    "late_results",
    "withdrawal",
]
HABITS: tuple[Habit, ...] = get_args(Habit)


class Response(Section):
    """Whom steroid helps under `effect`: those for whom the weighted sum is above 0."""

    baseline: float = Field(-0.45, description="The response of a patient with none of the below.")
    shock: float = Field(0.9, description="Weight of a failing circulation, which runs 0 to 1.")
    inflammation: float = Field(1.0, description="Weight of inflammation, which runs -1 to 1.")
    kidney: float = Field(0.0, description="Weight of kidney failure, which runs -1 to 1.")
    age: float = Field(0.0, description="Weight of age, which runs -1 to 1 around 65 years.")
    strength: float = Field(1.0, ge=0, le=5, description="Scales steroid's help and harm alike.")


class SyntheticSettings(Section):
    """The made-up extract that is studied when neither `raw` nor `table` is set."""

    stays: int = Field(
        4300, ge=20, le=200_000, description="ICU admissions; about 7 in 10 enter the cohort."
    )
    scenario: Scenario = Field(
        "effect",
        description="effect: steroid, fluid and noradrenaline help some and harm others. "
        "none: they change no outcome. confounded: they change no outcome, and a hidden cause "
        "raises both dose and death. harmful: steroid harms everyone.",
    )
    habits: list[Habit] = Field(
        list(HABITS), description="The ways of a real ICU that are on; see docs/synthetic.md."
    )
    response: Response = Field(Response(), description="Whom steroid helps, and how much.")
    release: Release = Field(
        "legacy",
        description="File format: AmsterdamUMCdb's legacy (v1.0.2) or omop (v1.5.0), or mimic-iv.",
    )
    device_minutes: int = Field(
        360,
        ge=1,
        le=720,
        description="Minutes between monitor rows; the real database has 1. "
        "Pulse and mean pressure are charted at least hourly.",
    )
    other_channels: int = Field(
        1, ge=0, le=200, description="Monitor channels, and daily drugs, outside every concept."
    )
