"""A synthetic cohort in memory, together with the truth behind it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from sepsis_dice.amsterdam.concepts import Concepts
from sepsis_dice.amsterdam.source import source_of
from sepsis_dice.amsterdam.synthetic.extract import SyntheticExtract
from sepsis_dice.icu.events import HOUR
from sepsis_dice.icu.settings import CohortSettings
from sepsis_dice.icu.treatment import Treatment


@dataclass(frozen=True)
class World:
    stays: pl.DataFrame  # one row per decision
    actions: pl.DataFrame
    onsets: pl.DataFrame
    extract: SyntheticExtract
    settings: CohortSettings
    treatment: Treatment
    concepts: Concepts
    unmatched: list[str]

    def hour_of(self, rows: pl.DataFrame) -> np.ndarray:
        """The patient model's hour in which each decision falls."""
        zero = self.extract.stays["hour_zero"][rows["episode"].to_numpy()]
        return np.maximum((rows["time"].to_numpy() - zero) // HOUR, 0)

    @cached_property
    def early_observations(self) -> pl.DataFrame:
        """The events of each stay until the end of the hour of its first decision."""
        first, zero = self.stays.filter(step=0), self.extract.stays["hour_zero"]
        until, stay = np.full(len(zero), np.iinfo(np.int64).min), first["episode"].to_numpy()
        until[stay] = zero[stay] + (self.hour_of(first) + 1) * HOUR
        batches = source_of(self.extract.records(), self.concepts).observations()
        early = (b.filter(b["time"].to_numpy() < until[b["stay"].to_numpy()]) for b in batches)
        return pl.concat(early, how="diagonal_relaxed")

    def edges(self) -> list[list[float]]:
        """Each factor's dose edges. One that the cohort set is the highest dose below it."""
        doses = self.stays.select("action", "^dose_.*$").join(self.actions, "action")
        return [
            factor.edges
            or [
                doses.filter(pl.col(f"level_{factor.name}") <= level)[factor.column]
                .to_numpy()
                .max()
                for level in range(factor.levels - 1)
            ]
            for factor in self.treatment.factors
        ]
