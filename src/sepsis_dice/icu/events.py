"""What any ICU database is read into: stays, observations and administrations.

Names and units are those of `concepts.yaml`. Times are milliseconds on the clock of the stay's
`admitted`. A row may lie outside its stay, and counts only if the conventions say so.
"""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np
import polars as pl

from sepsis_dice.icu.concepts import Concept
from sepsis_dice.icu.tally import Tally
lazy from sepsis_dice.icu.chart import Chart

MINUTE = 60_000
HOUR = 60 * MINUTE
DAY = 24 * HOUR
LONGEST_STAY = 1000 * DAY

Schema = Mapping[str, Any]
STAYS: Schema = {
    "stay": pl.Int64,
    "patient": pl.Int64,
    "admitted": pl.Int64,
    "discharged": pl.Int64,
    "died": pl.Boolean,  # in the ICU; null if unknown
    "died_in_hospital": pl.Boolean,
    "death_time": pl.Int64,  # wherever it happened
    "followed_until": pl.Int64,  # a death before this would be on record
    "medium_care": pl.Boolean,  # the whole stay
    "age": pl.Float64,
    "female": pl.Boolean,
    "weight": pl.Float64,
    "admission_count": pl.Int64,
    "recent_era": pl.Boolean,
}
OBSERVATIONS: Schema = {
    "stay": pl.Int64,
    "concept": pl.String,  # or, faster, an Enum of the source's concepts
    "time": pl.Int64,  # when it was measured or sampled
    "known": pl.Int64,  # when it was reported; null if at once
    "value": pl.Float32,
    "replaced": pl.Int64,  # when a correction took its place; null if none did
}
ADMINISTRATIONS: Schema = {
    "stay": pl.Int64,
    "concept": pl.String,
    "start": pl.Int64,
    "stop": pl.Int64,  # a bolus lasts a minute at most
    "value": pl.Float64,  # the rate, for that kind of concept; else the row's whole amount
    "drug": pl.Int64,  # any number that tells apart the drugs of one concept
    "every": pl.Int64,  # the prescribed time between boluses, where the source has it
}


@dataclass(frozen=True)
class Conventions:
    """Where the databases' own references for SOFA differ. Limits are in the shared units."""

    bilirubin: tuple[float, ...] = (20, 33, 102, 204)  # the lowest value of each grade
    creatinine: tuple[float, ...] = (110, 171, 300, 440.1)
    lowest_pao2: float = 50  # a lower one is taken for venous
    fio2_before: int = HOUR  # how long before and after a blood gas its FiO2 may be charted
    fio2_after: int = 15 * MINUTE
    room_air: bool = True  # a gas without an FiO2 goes by flow and device; else it is left out
    supported_by: Literal["fio2", "ventilation"] = "fio2"
    before_admission: int = 0  # observations and boluses from this long before admission count


@dataclass(frozen=True)
class Source:
    """One database. Batches come in any order, cleaned and converted, and are read once."""

    name: str
    stays: pl.DataFrame
    concepts: Mapping[str, Concept]
    observations: Callable[[], Iterable[pl.DataFrame]]
    administrations: Callable[[], Iterable[pl.DataFrame]]
    # From the chart of some stays to the ms after admission at which each was first known to
    # meet Sepsis-3, or NaN. It is called after all batches have been read.
    sepsis_known: Callable[[Chart], np.ndarray]
    conventions: Conventions = Conventions()
    fewest_sofa_components: int = 0  # on the first day, for a stay to be assessed at all
    tally: Tally = field(default_factory=Tally)  # filled as the batches are read
    # Further rows of the quality table, given the flow of stays: section, name, measure, value.
    quality: Callable[[pl.DataFrame], Iterable[tuple[str, str, str, float]]] = lambda _: ()


def conform(schema: Schema, frame: pl.DataFrame) -> pl.DataFrame:
    """The schema's columns, in order and typed; those that `frame` lacks are null."""
    return frame.select(
        (pl.col(name) if name in frame.columns else pl.lit(None)).cast(dtype).alias(name)
        for name, dtype in schema.items()
    )
