"""The config's sections about an extract."""

from pydantic import Field

from sepsis_dice.icu.patients.settings import SyntheticSettings
from sepsis_dice.icu.settings import CohortSettings
from sepsis_dice.section import Section


class AmsterdamConfig(Section):
    synthetic: SyntheticSettings = Field(
        SyntheticSettings(), description="The synthetic extract, the default source."
    )
    cohort: CohortSettings = Field(
        CohortSettings(), description="From an extract, real or synthetic, to decisions."
    )
