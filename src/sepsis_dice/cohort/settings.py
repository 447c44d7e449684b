"""Settings of the split and the clusters."""

from typing import Annotated, Self

from pydantic import Field, PositiveInt, model_validator

from sepsis_dice.icu.feature_sets import FeatureSet
from sepsis_dice.section import Section

FeatureChoice = FeatureSet | Annotated[list[str], Field(min_length=1)]


class Split(Section):
    train: float = Field(0.4, gt=0, description="Share of patients that policies learn from.")
    validation: float = Field(0.1, ge=0, description="Share that decides when training stops.")
    test: float = Field(0.5, gt=0, description="Share on which policies are evaluated.")
    test_where: str | None = Field(
        None,
        description="A condition at the first decision, such as an era or a hospital, that picks "
        "the test patients in place of chance.",
    )

    @model_validator(mode="after")
    def _shares_add_up(self) -> Self:
        if abs(self.train + self.validation + self.test - 1) > 1e-6:
            raise ValueError("train, validation and test must add up to 1")
        return self


class Clusters(Section):
    count: int = Field(256, ge=2, description="Number of k-means states.")
    restarts: PositiveInt = Field(10, description="Runs of k-means; the tightest is kept.")
    features: FeatureChoice | None = Field(
        None,
        description="What to cluster on: thesis-16, thesis-50, wide (all) or a list of features. "
        "By default thesis-16 for an extract, and wide for your own table.",
    )
