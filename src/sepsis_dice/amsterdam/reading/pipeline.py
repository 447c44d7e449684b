"""Streams an extract's files through worker threads into Parquet, each file once."""

import os
from collections import deque
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
from tqdm import tqdm

from sepsis_dice.amsterdam.reading.csv_blocks import (
    Layout,
    RowFault,
    parse_block,
    read_header,
    split_blocks,
)
from sepsis_dice.amsterdam.reading.sources import Extract
from sepsis_dice.amsterdam.records import SENTINEL_TIME, conform
from sepsis_dice.errors import InputError

# A block's rows, by the name of the typed table they go to, or `KEPT` to be handed back.
Convert = Callable[[pl.DataFrame], Mapping[str, pl.DataFrame]]
KEPT = "kept"
_SPARE_LANES = 2  # a worker waits on Polars' pool half of the time, which would leave cores idle
# What the cohort takes a null in `numbers` to mean anyway.
_BLANKS = {"item": 0, "time": SENTINEL_TIME, "value": float("nan"), "unit": 0, "fluid_out": 0}


@contextmanager
def writing(path: Path) -> Iterator[None]:
    """Report a full disk, or any other failure to write, with the file's name."""
    try:
        yield
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno else error
        raise InputError(f"{path} cannot be written: {cause}.") from None


def _storable(table: str, frame: pl.DataFrame) -> pa.Table:
    """Parquet writes columns that cannot be null a third faster, which matters for `numbers`."""
    if table != "numbers":
        return frame.to_arrow()
    rows = frame.with_columns(pl.col(c).fill_null(blank) for c, blank in _BLANKS.items()).to_arrow()
    return pa.table(rows.columns, schema=pa.schema(f.with_nullable(False) for f in rows.schema))


def _encodings(columns: list[str]) -> dict[str, Any]:
    """Quicker to write than dictionaries throughout, and half the size."""
    rising = [name for name in columns if name in ("stay", "time", "updated", "start", "stop")]
    return {
        "column_encoding": dict.fromkeys(rising, "DELTA_BINARY_PACKED"),
        "use_dictionary": [name for name in columns if name not in (*rising, "value", "fluid_out")],
        "compression": "lz4",
        "write_statistics": False,
    }


class _Parts:
    """The Parquet files of one worker: one per typed table that it is given rows for."""

    def __init__(self, folder: Path, label: str) -> None:
        self._path = lambda table: folder / f"{table}-{label}.parquet"
        self._writers: dict[str, pq.ParquetWriter] = {}

    def write(self, table: str, frame: pl.DataFrame) -> None:
        rows = _storable(table, conform(table, frame))
        with writing(self._path(table)):
            if table not in self._writers:
                self._writers[table] = pq.ParquetWriter(
                    self._path(table), rows.schema, **_encodings(rows.column_names)
                )
            self._writers[table].write_table(rows)

    def close(self) -> None:
        for table, writer in self._writers.items():
            with writing(self._path(table)):
                writer.close()


class Pipeline:
    """Reads the files of one extract into one folder, and counts their rows."""

    def __init__(
        self, extract: Extract, layouts: Mapping[str, Layout], folder: Path, threads: int, bar: tqdm
    ) -> None:
        self.sources = extract.sources
        self.rows: dict[str, int] = {}
        self.unit_names: set[str] = set()  # of units that the tables hold only as codes
        self._layouts, self._folder, self._threads, self._bar = layouts, folder, threads, bar
        # A missing column must not surface after minutes spent on other files.
        for name, source in self.sources.items():
            with source.open() as (stream, _):
                read_header(stream, source.name, layouts[name])

    def load(
        self, name: str, convert: Callable[[pl.DataFrame], pl.DataFrame] = lambda rows: rows
    ) -> pl.DataFrame:
        """A whole file in memory; an optional one that is absent has no rows."""
        empty = convert(pl.DataFrame(schema=dict(self._layouts[name].columns)))
        blocks = self.stream(name, lambda rows: {KEPT: convert(rows).select(empty.columns)})
        return pl.concat([empty, *blocks])

    def save(self, table: str, frame: pl.DataFrame, label: str = "all") -> None:
        parts = _Parts(self._folder, label)
        parts.write(table, frame)
        parts.close()

    def stream(self, name: str, convert: Convert) -> list[pl.DataFrame]:
        """Write what `convert` makes of each block, and return what it files under `KEPT`."""
        if name not in self.sources:
            return []
        self._bar.set_description(name, refresh=False)
        self.rows[name] = 0
        kept = []
        try:
            for rows, frame in self._converted(name, convert):
                self.rows[name] += rows
                kept += [] if frame is None else [frame]
        except RowFault as fault:
            raise InputError(
                f"{self.sources[name].name}, row {self.rows[name] + fault.row + 1:,} after the "
                f"header, is malformed: {fault.cause}."
            ) from None
        return kept

    def _converted(self, name: str, convert: Convert) -> Iterator[tuple[int, pl.DataFrame | None]]:
        source, layout = self.sources[name], self._layouts[name]

        def work(block: bytes, parts: _Parts) -> tuple[int, pl.DataFrame | None]:
            rows = parse_block(block, header, layout)
            tables = dict(convert(rows))
            kept = tables.pop(KEPT, None)
            for table, frame in tables.items():
                parts.write(table, frame)
            return len(rows), kept

        with ExitStack() as stack:
            stream, position = stack.enter_context(source.open())
            header, rest = read_header(stream, source.name, layout)
            # Blocks go to the workers in turn, so the same input always gives the same files.
            lanes = []
            for lane in range(self._threads + _SPARE_LANES):
                parts = _Parts(self._folder, f"{name}-{lane}")
                stack.callback(parts.close)
                lanes.append((stack.enter_context(ThreadPoolExecutor(1)), parts))
            pending: deque[Future] = deque()
            before = self._bar.n
            for index, block in enumerate(split_blocks(stream, source.name, header, rest)):
                worker, parts = lanes[index % len(lanes)]
                pending.append(worker.submit(work, block, parts))
                self._bar.update(before + position() - self._bar.n)
                if len(pending) > 2 * len(lanes):
                    yield pending.popleft().result()
            yield from (future.result() for future in pending)
