"""Settings of the patient model and its extract."""

from typing import Literal

from pydantic import Field

from sepsis_dice.section import Section

Scenario = Literal["effect", "none", "confounded"]
Release = Literal["legacy", "omop"]


class SyntheticSettings(Section):
    """The made-up extract that is studied when neither `raw` nor `table` is set."""

    stays: int = Field(
        4300, ge=20, le=200_000, description="ICU admissions; about 7 in 10 enter the cohort."
    )
    scenario: Scenario = Field(
        "effect",
        description="effect: steroid helps some and harms others. none: it changes no outcome. "
        "confounded: it changes no outcome, and a hidden cause raises both dose and death.",
    )
    release: Release = Field("legacy", description="File format: legacy (v1.0.2) or omop (v1.5.0).")
    device_minutes: int = Field(
        360, ge=1, le=720, description="Minutes between monitor rows; the real database has 1."
    )
    other_channels: int = Field(
        1, ge=0, le=200, description="Monitor channels, and daily drugs, outside every concept."
    )
