"""An extract's typed tables as the shared events. No item id passes this point."""

from collections.abc import Iterator, Mapping
from functools import cache
from pathlib import Path

import numpy as np
import polars as pl

from sepsis_dice.amsterdam import sepsis
from sepsis_dice.amsterdam.clocks import Clocks
from sepsis_dice.amsterdam.concepts import Concepts, load_concepts
from sepsis_dice.amsterdam.drugs import Drugs
from sepsis_dice.amsterdam.measurements import Measurements
from sepsis_dice.amsterdam.published import FEWEST_SOFA_COMPONENTS, Published
from sepsis_dice.amsterdam.reading.vocabulary import MEDIUM_CARE
from sepsis_dice.amsterdam.records import Records, open_records, read_manifest
from sepsis_dice.amsterdam.scales import Scales
from sepsis_dice.icu.chart import Chart
from sepsis_dice.icu.events import DAY, STAYS, Source, conform
from sepsis_dice.icu.settings import CohortSettings
from sepsis_dice.icu.tally import Tally

# How long after discharge a death is taken to be on record.
_FOLLOW_UP = 366 * DAY


def open_source(folder: Path, settings: CohortSettings) -> Source:
    """The tables that `reading.ingest.ingest` wrote."""
    rows = read_manifest(folder)["rows"]
    return source_of(open_records(folder), load_concepts(settings.concepts), rows)


def source_of(
    records: Records, concepts: Concepts, file_rows: Mapping[str, int] | None = None
) -> Source:
    admissions, shared, tally = records.admissions, concepts.shared(), Tally()
    reading = (records, concepts, pl.Enum(list(shared)), Clocks(admissions), tally)
    scales, measurements, drugs = Scales(*reading), Measurements(*reading), Drugs(*reading)
    published = Published(file_rows or {})

    def observations() -> Iterator[pl.DataFrame]:
        yield from scales.observations()
        yield from measurements.observations(scales.venous)

    @cache
    def antibiotics() -> pl.DataFrame:
        return sepsis.therapeutic(drugs.antibiotics, admissions, scales.surgical)

    def sepsis_known(chart: Chart) -> np.ndarray:
        escalated = sepsis.escalations(chart, antibiotics())
        published.count(chart, escalated)
        return sepsis.known_after(chart, escalated)

    any_dated = (admissions["death_time"].is_not_null() & ~admissions["died"]).any()
    stays = admissions.with_columns(
        medium_care=pl.col("location").eq_missing(MEDIUM_CARE),
        followed_until=pl.when(any_dated).then(pl.col("discharged") + _FOLLOW_UP),
    )
    return Source(
        "AmsterdamUMCdb",
        conform(STAYS, stays),
        shared,
        observations,
        drugs.administrations,
        sepsis_known,
        fewest_sofa_components=FEWEST_SOFA_COMPONENTS,
        tally=tally,
        quality=published.rows,
    )
