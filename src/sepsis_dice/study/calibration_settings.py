"""Settings of the `calibration` target."""

from pydantic import Field, PositiveInt

from sepsis_dice.icu.patients.settings import Scenario
from sepsis_dice.section import Section


class Calibration(Section):
    repeats: int = Field(
        150, ge=2, description="Fresh test cohorts in each scenario. 150 take about an hour of CPU."
    )
    repeats_per_training: PositiveInt = Field(
        10,
        description="Repeats that share their policies, and so their true survival. "
        "With 1, every repeat trains anew.",
    )
    scenarios: list[Scenario] = Field(
        ["effect", "none", "confounded"], min_length=1, description="Worlds to repeat the study in."
    )
    truth_stays: int = Field(
        6000,
        ge=20,
        le=200_000,
        description="Admissions through which a policy is run for its truth.",
    )

    @property
    def batches(self) -> list[int]:
        """The number of repeats after each training."""
        size = self.repeats_per_training
        return [min(size, self.repeats - done) for done in range(0, self.repeats, size)]
