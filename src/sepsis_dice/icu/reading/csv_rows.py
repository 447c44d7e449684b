"""A CSV file of any size as typed batches of rows, through Arrow's streaming reader.

No message quotes a row: the rows are patients' data.
"""

import csv
import re
from bisect import bisect_left
from collections.abc import Generator, Iterator, Mapping
from dataclasses import dataclass
from itertools import product
from typing import IO

import polars as pl
import pyarrow as pa
import pyarrow.csv as arrow_csv
from polars.datatypes import DataTypeClass

from sepsis_dice.errors import InputError
from sepsis_dice.icu.reading.download import File, reading
from sepsis_dice.icu.reading.zips import as_file

BLOCK_BYTES = 1 << 20  # also the longest row; larger blocks outgrow the processor's cache
BATCH_ROWS = 250_000
_SEPARATORS = ",;\t"
_TITLE_LINES = 10
_NUMBERS = {pl.Int64: pa.int64(), pl.Float32: pa.float32(), pl.Float64: pa.float64()}
_EMPTY = ["", " ", "NA"]  # R writes NA


@dataclass(frozen=True)
class Layout:
    """What is read of a CSV file. A `pl.Datetime` column arrives as milliseconds since 1970."""

    columns: Mapping[str, DataTypeClass]
    keys: tuple[str, ...] = ()  # never empty
    optional: tuple[str, ...] = ()  # null if the file lacks them
    encoding: str | None = None  # of one byte a character; None is UTF-8

    def empty(self) -> pl.DataFrame:
        types = {n: pl.Int64 if kind == pl.Datetime else kind for n, kind in self.columns.items()}
        return pl.DataFrame(schema=types)


@dataclass(frozen=True)
class Header:
    names: list[str]
    separator: str
    size: int  # in bytes, with any title above it


class RowFault(Exception):
    """A malformed row, counted from 0 within its batch."""

    def __init__(self, row: int, cause: str) -> None:
        super().__init__(cause)
        self.row, self.cause = row, cause

    def message(self, file: str, rows_before: int) -> InputError:
        row = rows_before + self.row + 1
        return InputError(f"{file}, row {row:,} after the header, is malformed: {self.cause}.")


def trimmed(column: str) -> pl.Expr:
    """Text without outer spaces; null if nothing is left."""
    return pl.col(column).str.strip_chars().replace(_EMPTY, None)


def check_unique(keys: pl.Series, file: str) -> None:
    if keys.is_empty():
        raise InputError(f"{file} has no rows.")
    if len(repeated := (~keys.is_first_distinct()).arg_true()):
        raise InputError(
            f"{file}, row {repeated[0] + 1:,} after the header, repeats an earlier {keys.name}."
        )


def read_header(file: File, layout: Layout) -> Header:
    with file.open() as (stream, _), reading(file.name):
        lines = stream.read(1 << 16).splitlines(keepends=True)[: _TITLE_LINES + 1] or [b""]

    def names_in(number: int, separator: str) -> list[str]:
        text = lines[number].decode("utf-8-sig", errors="replace")
        fields = next(csv.reader([text], delimiter=separator), [])
        return [field.strip().lower() for field in fields]

    number, separator = max(
        product(range(len(lines)), _SEPARATORS),
        key=lambda place: len(layout.columns.keys() & names_in(*place)),
    )
    names = names_in(number, separator)
    if missing := [c for c in layout.columns if c not in names and c not in layout.optional]:
        if len(missing) > len(layout.columns) / 2:
            raise InputError(
                f"{file.name} does not start with its header: expected names such as "
                f"{', '.join(missing[:3])}. Use the file as downloaded."
            )
        raise InputError(f"{file.name} lacks the column {', '.join(missing)}.")
    if repeated := [column for column in layout.columns if names.count(column) > 1]:
        raise InputError(f"{file.name} has the column {repeated[0]} twice.")
    return Header(names, separator, sum(map(len, lines[: number + 1])))


def split_rows(stream: IO[bytes], name: str, header: Header, layout: Layout) -> Generator[pa.Table]:
    """The layout's columns in batches, for `typed`. Every row must have the header's fields."""
    uneven = []

    def on_uneven_row(row: arrow_csv.InvalidRow) -> str:
        if not row.text.strip(f"{header.separator} \t"):
            return "skip"
        cause = f"it has {row.actual_columns} fields where the header has {row.expected_columns}"
        uneven.append(RowFault(row.number - 1, cause + ", or a stray quote" * ('"' in row.text)))
        return "error"

    wanted = [column for column in layout.columns if column in header.names]
    rows, batches, pending = 0, [], 0
    try:
        with reading(name):
            stream.read(header.size)
            reader = arrow_csv.open_csv(
                as_file(_blocks(stream, layout.encoding)) if layout.encoding else stream,
                arrow_csv.ReadOptions(
                    column_names=header.names, block_size=BLOCK_BYTES, use_threads=False
                ),
                arrow_csv.ParseOptions(
                    delimiter=header.separator,
                    newlines_in_values=True,
                    invalid_row_handler=on_uneven_row,
                ),
                arrow_csv.ConvertOptions(
                    include_columns=wanted,
                    column_types={c: _parsed_as(layout.columns[c], header) for c in wanted},
                    null_values=_EMPTY,
                    strings_can_be_null=True,
                ),
            )
            for batch in reader:
                rows, pending = rows + len(batch), pending + len(batch)
                batches.append(batch)
                if pending >= BATCH_ROWS:
                    yield pa.Table.from_batches(batches)
                    batches, pending = [], 0
    except pa.ArrowInvalid as error:
        if "Empty CSV file" not in str(error):
            fault = uneven[0] if uneven else _explain(str(error), header, rows)
            raise fault.message(name, 0) from None
    if pending:
        yield pa.Table.from_batches(batches)


def typed(batch: pa.Table, layout: Layout, only: Mapping[str, pl.Series]) -> pl.DataFrame:
    """A batch's rows in the layout's types, if each column in `only` has one of those values.

    Raises `RowFault`.
    """
    kept = pl.repeat(True, len(batch), eager=True)
    for name, values in only.items():
        column = _converted(name, batch[name], layout.columns[name])
        kept &= column.is_in(values.implode()).fill_null(name in layout.keys)
    if not kept.all():
        batch = batch.filter(kept.to_arrow())
    try:
        rows = pl.DataFrame(
            [_converted(n, batch[n], layout.columns[n]) for n in batch.column_names]
        )
        blank = pl.all_horizontal(pl.all().is_null())
        for key in (key for key in layout.keys if rows[key].has_nulls()):
            if len(empty := rows.select(pl.arg_where(pl.col(key).is_null() & ~blank))):
                raise RowFault(empty.item(0, 0), f"its {key} is empty")
    except RowFault as fault:
        raise RowFault(kept.arg_true()[fault.row], fault.cause) from None
    if all(column.has_nulls() for column in rows):
        rows = rows.filter(~blank)
    absent = {n: kind for n, kind in layout.empty().schema.items() if n not in rows.columns}
    return rows.with_columns(pl.lit(None, kind).alias(name) for name, kind in absent.items())


def _blocks(stream: IO[bytes], encoding: str) -> Iterator[bytes]:
    while block := stream.read(BLOCK_BYTES):
        yield block.decode(encoding, errors="replace").encode()


def _parsed_as(kind: DataTypeClass, header: Header) -> pa.DataType:
    """Whole numbers go as floats, since pandas saves 12.0 and R 1e+05."""
    if kind == pl.Binary:
        return pa.binary()
    if not kind.is_numeric() or header.separator != ",":  # which may have decimal commas
        return pa.string()
    return pa.float32() if kind == pl.Float32 else pa.float64()


def _explain(error: str, header: Header, rows: int) -> RowFault:
    """Arrow's own message quotes the cell."""
    if found := re.match(r"In CSV column #(\d+): Row #(\d+)", error):
        kind = "UTF-8 text" if "invalid UTF8" in error else "a number"
        return RowFault(int(found[2]) - 1, f"its {header.names[int(found[1])]} is not {kind}")
    return RowFault(rows, "it or a later row never ends: a quote is left open")


def _converted(name: str, cells: pa.ChunkedArray, kind: DataTypeClass) -> pl.Series:
    """Arrow converts a clean column at once. Any other is tidied, or its fault located."""
    column = cells.combine_chunks()
    try:
        return pl.Series(name, _cast(column, kind))
    except pa.ArrowInvalid:
        text = pl.DataFrame({name: column}).cast(pl.String).select(trimmed(name)).to_series()
    if kind == pl.Datetime:
        # Exports end their times with nothing, `+00:00` or ` UTC`.
        times = text.str.head(19).to_arrow()
        if _are_times(times):
            return pl.Series(name, _cast(times, kind))
        row = bisect_left(range(len(times)), True, key=lambda row: not _are_times(times[: row + 1]))
        raise RowFault(row, f"its {name} is not like 2013-01-31 08:00:00")
    number = text.str.replace(",", ".", literal=True).cast(pl.Float64, strict=False)
    converted = number.cast(kind, strict=False)
    wrong = converted.is_null() & text.is_not_null()
    if kind.is_integer():
        wrong |= converted.cast(pl.Float64).ne_missing(number)
    if wrong.any():
        what = "a whole number" if kind.is_integer() else "a number"
        raise RowFault(wrong.arg_true()[0], f"its {name} is not {what}")
    return converted


def _are_times(text: pa.Array) -> bool:
    try:
        _cast(text, pl.Datetime)
    except pa.ArrowInvalid:
        return False
    return True


def _cast(column: pa.Array, kind: DataTypeClass) -> pa.Array:
    if kind == pl.Datetime:
        return column.cast(pa.timestamp("ms")).cast(pa.int64())
    return column.cast(_NUMBERS[kind]) if kind in _NUMBERS else column
