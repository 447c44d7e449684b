"""Settings of the `calibration` target."""

from pydantic import Field, PositiveInt, field_validator

from sepsis_dice.section import Section
from sepsis_dice.study.calibration_trials import TRIALS


class Calibration(Section):
    repeats: int = Field(
        150, ge=2, description="Fresh test cohorts in none, effect, fluids-none and fluids-effect."
    )
    side_repeats: int = Field(
        20, ge=2, description="The same in each other scenario, and at most `repeats`."
    )
    repeats_per_training: PositiveInt = Field(
        10,
        description="Repeats that share their learned policies. They are also evaluated together, "
        "as one large cohort. With 1, every repeat trains anew.",
    )
    scenarios: list[str] = Field(
        list(TRIALS), min_length=1, description="Worlds to repeat the study in."
    )
    truth_stays: int = Field(
        6000,
        ge=20,
        le=200_000,
        description="Admissions through which a policy is run for its truth.",
    )
    all_estimators: bool = Field(
        False,
        description="Add every other estimator for the actor-critic, and the thesis' PPO policy "
        "on its clusters. Several times slower.",
    )

    @field_validator("scenarios")
    @classmethod
    def _are_known(cls, names: list[str]) -> list[str]:
        if unknown := [name for name in names if name not in TRIALS]:
            raise ValueError(f"{unknown[0]} is none of {', '.join(TRIALS)}")
        return list(dict.fromkeys(names))

    def batches(self, scenario: str) -> list[int]:
        """The number of repeats after each training."""
        total = self.repeats if TRIALS[scenario].main else min(self.repeats, self.side_repeats)
        size = self.repeats_per_training
        return [min(size, total - done) for done in range(0, total, size)]
