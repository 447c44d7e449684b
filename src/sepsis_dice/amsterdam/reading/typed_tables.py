"""Stores what a release's reader makes of its files, as the tables of `records`."""

from collections.abc import Callable, Mapping
from pathlib import Path

import polars as pl
import pyarrow as pa

from sepsis_dice.amsterdam.records import SENTINEL_TIME, conform
from sepsis_dice.icu.reading.parquet import Tables
from sepsis_dice.icu.reading.reader import Reader

# What the cohort takes a null in `numbers` to mean anyway.
_BLANKS = {"item": 0, "time": SENTINEL_TIME, "value": float("nan"), "unit": 0, "fluid_out": 0}


def store(tables: Tables, table: str, frame: pl.DataFrame) -> None:
    rows = conform(table, frame)
    if table != "numbers":
        return tables.write(table, rows)
    # Parquet writes columns that cannot be null a third faster.
    filled = rows.with_columns(pl.col(c).fill_null(blank) for c, blank in _BLANKS.items())
    columns = filled.to_arrow()
    schema = pa.schema(f.with_nullable(f.name not in (*_BLANKS, "stay")) for f in columns.schema)
    return tables.write(table, pa.table(columns.columns, schema=schema))


def save(folder: Path, table: str, frame: pl.DataFrame, label: str = "all") -> None:
    with Tables(folder, label) as tables:
        store(tables, table, frame)


def convert_file(
    reader: Reader,
    name: str,
    folder: Path,
    convert: Callable[[pl.DataFrame], Mapping[str, pl.DataFrame]],
) -> None:
    """Store each batch of the file `name`, which `convert` turns into rows of typed tables."""

    def use(rows: pl.DataFrame) -> None:
        for table, frame in convert(rows).items():
            store(tables, table, frame)

    with Tables(folder, name) as tables:
        reader.stream(name, use)
