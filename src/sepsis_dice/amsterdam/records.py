"""The typed tables that both releases are read into, and that the cohort is built from.

They know nothing of concepts, so no change to a concept, rule or feature needs the CSV again.
Times are milliseconds on the extract's own clock.
"""

import hashlib
import json
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path

import polars as pl
import pyarrow.parquet as pq

MINUTE = 60_000
HOUR = 60 * MINUTE
DAY = 24 * HOUR
# Stands for "time unknown", and is said to carry information from later in the stay.
SENTINEL_TIME = -1899

_KEY = {"stay": pl.Int64, "item": pl.Int64}
SCHEMAS: dict[str, dict[str, type[pl.DataType]]] = {
    "admissions": {
        "stay": pl.Int64,
        "patient": pl.Int64,
        "admission_count": pl.Int64,
        "admitted": pl.Int64,
        "discharged": pl.Int64,
        "died": pl.Boolean,  # in the ICU; null if the destination is unknown
        "death_time": pl.Int64,
        "urgent": pl.Boolean,
        "location": pl.String,
        "specialty": pl.String,
        "recent_era": pl.Boolean,
        "female": pl.Boolean,
        "age": pl.Float64,
        "weight": pl.Float64,
    },
    "numbers": {
        **_KEY,
        "time": pl.Int64,
        "value": pl.Float32,
        "unit": pl.Int64,
        "fluid_out": pl.Float32,
        "reported": pl.Int64,  # when a laboratory result was filed
    },
    "choices": {
        **_KEY,
        "time": pl.Int64,
        "choice": pl.Int64,
        "text": pl.String,
        "updated": pl.Int64,
        "author": pl.String,
    },
    "drugs": {
        **_KEY,
        "category": pl.Int64,
        "start": pl.Int64,
        "stop": pl.Int64,
        "amount": pl.Float64,  # given, over the whole row
        "amount_unit": pl.String,
        "dose": pl.Float64,  # prescribed, per `dose_time_unit` if there is one
        "dose_unit": pl.String,
        "dose_time_unit": pl.String,
        "dose_per_kg": pl.Boolean,
        "pump_rate": pl.Float64,
        "fluid_in": pl.Float64,
    },
    "processes": {**_KEY, "start": pl.Int64, "stop": pl.Int64},
}
MANIFEST = "manifest.json"


@dataclass(frozen=True)
class Records:
    """An extract. The tables other than `admissions` come in batches, in any order."""

    admissions: pl.DataFrame
    batches: Callable[[str], Iterable[pl.DataFrame]]
    release: str = "legacy"
    unit_names: Sequence[str] = ()  # of the units that are held as `name_code`

    @classmethod
    def in_memory(cls, admissions: pl.DataFrame, **tables: pl.DataFrame) -> Records:
        return cls(admissions, lambda table: [tables[table]] if table in tables else [])


def conform(table: str, frame: pl.DataFrame) -> pl.DataFrame:
    """The table's columns, in order and typed; those that `frame` lacks are null."""
    return frame.select(
        (pl.col(name) if name in frame.columns else pl.lit(None)).cast(dtype).alias(name)
        for name, dtype in SCHEMAS[table].items()
    )


@cache
def name_code(name: str) -> int:
    """The id of an item, unit or choice that is known only by name. No real id is negative."""
    plain = unicodedata.normalize("NFKC", name).strip()
    return -1 - (int.from_bytes(hashlib.blake2b(plain.encode(), digest_size=8).digest()) >> 2)


def open_records(folder: Path) -> Records:
    """The tables that `reading.ingest.ingest` wrote."""
    admissions = pl.concat(_read_batches(folder, "admissions"))
    manifest = read_manifest(folder)
    batches = partial(_read_batches, folder)
    return Records(admissions, batches, manifest["release"], manifest["units"])


def read_manifest(folder: Path) -> dict:
    """The `release`, the `rows` of each source file, and the `units` known only by name."""
    return json.loads((folder / MANIFEST).read_text(encoding="utf-8"))


def _read_batches(folder: Path, table: str) -> Iterator[pl.DataFrame]:
    for path in sorted(folder.glob(f"{table}-*.parquet")):
        # Buffering ahead would keep everything read so far in memory.
        with pq.ParquetFile(path, pre_buffer=False) as file:
            for batch in file.iter_batches(batch_size=500_000):
                yield conform(table, pl.DataFrame(batch))
