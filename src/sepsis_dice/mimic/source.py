"""What `ingest` wrote, as a source for the cohort."""

import json
from collections import Counter
from collections.abc import Iterator, Mapping
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl
import pyarrow.parquet as pq

from sepsis_dice.icu.chart import Chart
from sepsis_dice.icu.concepts import Concept
from sepsis_dice.icu.events import HOUR, STAYS, Conventions, Source
from sepsis_dice.icu.sepsis import with_organ_failure
from sepsis_dice.icu.tally import Tally
from sepsis_dice.mimic.files import MANIFEST
from sepsis_dice.mimic.items import HELPERS
from sepsis_dice.mimic.stays import BEFORE_ADMISSION

Row = tuple[str, str, str, float]
# mimic-code's limits are in mg/dl, and one-decimal results often lie right on them.
CONVENTIONS = Conventions(
    bilirubin=tuple(17.1 * limit for limit in (1.2, 2, 6, 12)),
    creatinine=tuple(88.4 * limit for limit in (1.2, 2, 3.5, 5)),
    lowest_pao2=0,
    fio2_before=4 * HOUR,
    fio2_after=0,
    room_air=False,
    supported_by="ventilation",
    before_admission=BEFORE_ADMISSION,
)
# Rows in versions 2.2 and 3.1, from mimic-code's validation scripts.
_PUBLISHED_ROWS = {
    "icustays": (73_181, 94_458),
    "patients": (299_712, 364_627),
    "admissions": (431_231, 546_028),
    "chartevents": (313_645_063, 432_997_491),
    "labevents": (118_171_367, 158_374_764),
    "inputevents": (8_978_893, 10_953_713),
    "outputevents": (4_234_967, 5_359_395),
    "procedureevents": (696_092, 808_706),
    "prescriptions": (15_416_708, 20_292_611),
    "microbiologyevents": (3_228_713, 3_988_224),
    "emar": (26_850_359, 42_808_593),
}
_SEPTIC_IN_3_1 = 41_295  # what users of mimic-code report


def open_source(folder: Path) -> Source:
    manifest = json.loads((folder / MANIFEST).read_text(encoding="utf-8"))
    stays, suspicions = (
        pl.read_parquet(folder / f"{table}-all.parquet", glob=False)
        for table in ("stays", "suspicions")
    )
    tally = Tally()
    tally.rows, tally.units = (
        Counter({(concept, what): count for concept, what, count in manifest[key]})
        for key in ("fates", "units")
    )
    # No other stay can enter the cohort, and they hold a third of the rows.
    suspected = suspicions["stay"].unique()

    def batches(table: str) -> Iterator[pl.DataFrame]:
        wanted = pl.col("stay").is_in(suspected.implode())
        return (rows.filter(wanted) for rows in read_events(folder, table))

    septic: set[int] = set()

    def sepsis_known(chart: Chart) -> np.ndarray:
        known = with_organ_failure(chart, suspicions)
        septic.update(chart.ids[~np.isnan(known)].tolist())
        return known

    concepts = manifest["concepts"]
    return Source(
        name="MIMIC-IV",
        stays=stays.select(list(STAYS)),
        concepts={name: Concept(**concepts[name]) for name in concepts if name not in HELPERS},
        observations=partial(batches, "observations"),
        administrations=partial(batches, "administrations"),
        sepsis_known=sepsis_known,
        conventions=CONVENTIONS,
        tally=tally,
        quality=lambda _: [*_steroid_sources(stays, septic), *_published(manifest["rows"], septic)],
    )


def read_events(folder: Path, table: str) -> Iterator[pl.DataFrame]:
    """The `observations` or `administrations` of every stay, in batches."""
    names = list(json.loads((folder / MANIFEST).read_text(encoding="utf-8"))["concepts"])
    concepts = pl.Series(names, dtype=pl.Enum(names))
    with pq.ParquetFile(folder / f"{table}-all.parquet", pre_buffer=False) as file:
        for batch in file.iter_batches(batch_size=500_000):
            rows = pl.DataFrame(batch)
            yield rows.with_columns(concept=concepts.gather(rows["concept"]))


def _steroid_sources(stays: pl.DataFrame, septic: set[int]) -> Iterator[Row]:
    for which, rows in (("All", stays), ("Septic", stays.filter(pl.col("stay").is_in(septic)))):
        recorded = int(rows["doses_recorded"].sum())
        yield "note", f"{which} stays: steroid from the doses given", "stays", recorded
        name = f"{which} stays: steroid from orders, as no doses were recorded"
        yield "note", name, "stays", len(rows) - recorded


def _published(rows: Mapping[str, int], septic: set[int]) -> Iterator[Row]:
    """Only for a full release, which is known by the rows of any one file."""
    for version in (0, 1):
        if any(rows.get(name) == counts[version] for name, counts in _PUBLISHED_ROWS.items()):
            figures = {
                f"Rows of {name}": (rows[name], counts[version])
                for name, counts in _PUBLISHED_ROWS.items()
                if name in rows
            }
            if version:
                figures["Sepsis-3 stays (unofficial)"] = (len(septic), _SEPTIC_IN_3_1)
            for name, (ours, published) in figures.items():
                yield "published", name, "ours", ours
                yield "published", name, "published", published
