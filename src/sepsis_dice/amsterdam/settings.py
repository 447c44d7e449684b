"""The config's sections about an extract."""

from pathlib import Path
from typing import Any

from pydantic import Field, field_validator

from sepsis_dice.amsterdam.concepts import load_concepts
from sepsis_dice.files.settings import read_settings
from sepsis_dice.icu.concepts import Concept, shared_concepts
from sepsis_dice.icu.patients.settings import SyntheticSettings
from sepsis_dice.icu.settings import CohortSettings
from sepsis_dice.icu.treatment import OwnTreatment, Treatment, treatment_of
from sepsis_dice.section import Section, validated


def _added_concepts(path: str) -> dict[str, Concept]:
    """A file lists its concepts apart, in the shared form, or else with AmsterdamUMCdb's items."""
    listed = read_settings(Path(path).expanduser()).get("concepts")
    if isinstance(listed, dict):
        return {name: validated(Concept, entry) for name, entry in listed.items()}
    return load_concepts(path).shared()


class AmsterdamConfig(Section):
    treatment: str | OwnTreatment = Field(
        "steroid",
        description="What is studied in an extract: steroid, fluids-vasopressors, or your own, "
        "such as {drugs: [furosemide]}.",
    )
    synthetic: SyntheticSettings = Field(
        SyntheticSettings(), description="The synthetic extract, the default source."
    )
    cohort: CohortSettings = Field(
        CohortSettings(), description="From an extract, real or synthetic, to decisions."
    )

    @field_validator("treatment", mode="before")
    @classmethod
    def _one_error(cls, given: Any) -> Any:
        # Left to the union, a mapping's fault would read "should be a valid string".
        return validated(OwnTreatment, given) if isinstance(given, dict) else given

    @property
    def studied(self) -> Treatment:
        concepts = shared_concepts()
        named = self.treatment.drugs if isinstance(self.treatment, OwnTreatment) else []
        if self.cohort.concepts and not set(named) <= set(concepts):
            concepts = concepts | _added_concepts(self.cohort.concepts)
        return treatment_of(self.treatment, self.cohort, concepts)
