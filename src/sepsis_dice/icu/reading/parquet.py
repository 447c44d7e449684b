"""Writing Parquet files that grow by batches."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Self

import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq

from sepsis_dice.errors import InputError

_RISING = ("stay", "time", "known", "reported", "updated", "start", "stop")
_SLICE_ROWS = 50_000
_BUFFERED_ROWS = 2_000_000


@contextmanager
def writing(path: Path) -> Iterator[None]:
    """Report a full disk, or any other failure to write, with the file's name."""
    try:
        yield
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno else error
        raise InputError(f"{path} cannot be written: {cause}.") from None


def write_frame(frame: pl.DataFrame, path: Path) -> None:
    """Polars' writer reports a full disk as a malformed file, and Arrow's needs a copy."""
    with writing(path), pq.ParquetWriter(path, frame.clear().to_arrow().schema) as writer:
        for rows in frame.iter_slices(_SLICE_ROWS):
            writer.write_table(rows.to_arrow())


class Tables:
    """The files `<table>-<label>.parquet` of a folder, each opened with its first rows."""

    def __init__(self, folder: Path, label: str) -> None:
        self._path = lambda table: folder / f"{table}-{label}.parquet"
        self._writers: dict[str, pq.ParquetWriter] = {}

    def write(self, table: str, rows: pl.DataFrame | pa.Table) -> None:
        stored = rows.to_arrow() if isinstance(rows, pl.DataFrame) else rows
        with writing(self._path(table)):
            if table not in self._writers:
                self._writers[table] = _writer(self._path(table), stored.schema)
            self._writers[table].write_table(stored)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for table, writer in self._writers.items():
            with writing(self._path(table)):
                writer.close()


class Shares:
    """One table in a file for each value of its column `share`, so that each fits in memory."""

    def __init__(self, folder: Path, table: str) -> None:
        self._folder, self._table = folder, table
        self._files: dict[int, Tables] = {}
        self._buffer: list[pl.DataFrame] = []

    def write(self, rows: pl.DataFrame) -> None:
        self._buffer.append(rows)
        if sum(map(len, self._buffer)) >= _BUFFERED_ROWS:
            self._flush()

    def _flush(self) -> None:
        parts = pl.concat(self._buffer).partition_by("share", as_dict=True, include_key=False)
        self._buffer = []
        for (share,), rows in parts.items():
            files = self._files.setdefault(share, Tables(self._folder, str(share)))
            files.write(self._table, rows)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, failure: object, *_: object) -> None:
        if self._buffer and not failure:
            self._flush()
        for files in self._files.values():
            files.__exit__()


def _writer(path: Path, schema: pa.Schema) -> pq.ParquetWriter:
    """These encodings are quicker to write than dictionaries throughout, and half the size."""
    rising = [f.name for f in schema if f.name in _RISING and pa.types.is_integer(f.type)]
    coded = [f.name for f in schema if f.name not in rising and not pa.types.is_floating(f.type)]
    return pq.ParquetWriter(
        path,
        schema,
        column_encoding=dict.fromkeys(rising, "DELTA_BINARY_PACKED"),
        use_dictionary=coded,
        compression="lz4",
        write_statistics=False,
    )
