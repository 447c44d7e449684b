"""Users' tables, as people really save them: Parquet, CSV or a frame in memory."""

import csv
import gzip
import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

import polars as pl

from sepsis_dice.errors import InputError
from sepsis_dice.files.cells import COMMA_NUMBER, MISSING, tidy_cells

MAX_ROWS = 50_000_000
MAX_COLUMNS = 10_000
MAX_CELLS = 500_000_000

SEPARATORS = ",;\t|"
TOP_LINES = 100  # Where the header is looked for, and the columns' types are guessed.


def read_table(path: str | Path, text: Collection[str] = ()) -> pl.DataFrame:
    """Read Parquet or CSV and `tidy` it. The columns in `text` are ids: 007 is not 7."""
    path = Path(path)
    with _readable(path):
        if _is_parquet(path):
            scan = pl.scan_parquet(path, glob=False)
            check_size(scan.select(pl.len()).collect().item(), len(scan.collect_schema()))
            return tidy(scan.collect(), text)
        layout = _find_layout(path, text)
        return tidy(_read_csv(path, layout, text), text, semicolons=layout.separator == ";")


def read_header(path: str | Path, text: Collection[str] = ()) -> list[str]:
    """The names that `read_table` would give, without reading the rows."""
    path = Path(path)
    with _readable(path):
        if _is_parquet(path):
            names = pl.scan_parquet(path, glob=False).collect_schema().names()
        else:
            names = _find_layout(path, text).header
    return list(_clean_names(names).values())


def from_frame(frame: Any, text: Collection[str] = ()) -> pl.DataFrame:
    """`tidy` a pandas, polars or pyarrow table, or a dict of columns."""
    if isinstance(frame, pl.LazyFrame):
        frame = frame.collect()
    if type(frame).__module__.startswith("pandas") and hasattr(frame, "columns"):
        frame = _from_pandas(frame)
    elif isinstance(frame, dict) or (
        hasattr(frame, "__arrow_c_stream__") and hasattr(frame, "schema")
    ):
        frame = pl.DataFrame(frame, strict=False)
    else:
        raise InputError(f"Expected a pandas, polars or pyarrow table, not {type(frame).__name__}.")
    return tidy(frame, text)


def tidy(frame: pl.DataFrame, text: Collection[str] = (), semicolons: bool = False) -> pl.DataFrame:
    """Lower-case the names, type the cells, and drop empty rows and unnamed columns."""
    check_size(frame.height, frame.width)
    names = _clean_names(frame.columns)
    frame = frame[list(names)].rename(names)
    frame = tidy_cells(frame, {column_name(name) for name in text}, semicolons)
    if frame.width and all(column.has_nulls() for column in frame):
        frame = frame.filter(pl.any_horizontal(pl.all().is_not_null()))
    if frame.is_empty():
        raise InputError("The table has no rows.")
    return frame


def column_name(name: str) -> str:
    return unicodedata.normalize("NFC", name).strip().lower()


def require_columns(present: Sequence[str], needed: Sequence[str]) -> None:
    if missing := [name for name in needed if name not in present]:
        shown = ", ".join(map(repr, present[:12])) + (", ..." if len(present) > 12 else "")
        raise InputError(f"Column {missing[0]!r} is missing. The table has: {shown}.")


def check_size(rows: int, columns: int) -> None:
    sizes = {"rows": rows, "columns": columns, "cells": rows * columns}
    for (unit, size), limit in zip(sizes.items(), (MAX_ROWS, MAX_COLUMNS, MAX_CELLS), strict=True):
        check_limit("The table", size, unit, limit)


def check_limit(subject: str, size: int, unit: str, limit: int) -> None:
    if size > limit:
        raise InputError(f"{subject} has {size:,} {unit}; the limit is {limit:,}.")


def _clean_names(names: Sequence[str]) -> dict[str, str]:
    """Each named column's tidy name. An unnamed one is an index or a trailing separator."""
    for name, count in Counter(map(column_name, names)).items():
        if name and count > 1:
            raise InputError(f"Column {name!r} appears {count} times; letter case is ignored.")
    return {name: column_name(name) for name in names if column_name(name)}


def _from_pandas(frame: Any) -> pl.DataFrame:
    levels = [name for name in frame.index.names if name is not None and name not in frame]
    frame = (frame.reset_index(levels) if levels else frame).rename(columns=str)
    columns = []
    for name in _clean_names(list(frame.columns)):
        values = frame[name]
        # An object column may mix numbers and text, which Arrow cannot hold.
        values = values.astype("string") if values.dtype == object else values
        columns.append(pl.Series(name, pl.from_pandas(values)))
    return pl.DataFrame(columns)


@contextmanager
def _readable(path: Path) -> Iterator[None]:
    try:
        yield
    except (OSError, EOFError) as error:
        raise InputError(
            f"Cannot read {path}: {getattr(error, 'strerror', None) or error}."
        ) from None
    except (UnicodeDecodeError, csv.Error, pl.exceptions.PolarsError) as error:
        cause = str(error).splitlines()[0].rstrip(".")
        if "utf-8" in cause.lower():
            cause = "it is neither Parquet nor UTF-8 text. Save it as 'CSV UTF-8'"
        elif "more fields" in cause or "n_extra" in cause:
            cause = "a row has more cells than the header. Quote text that holds the separator"
        raise InputError(f"Cannot read {path}: {cause}.") from None


def _is_parquet(path: Path) -> bool:
    if path.exists() and not path.is_file() and not path.is_dir():
        raise InputError(f"Cannot read {path}: it is a pipe or a device. Save it to a file first.")
    with path.open("rb") as file:
        return file.read(4) == b"PAR1"


def _is_gzip(path: Path) -> bool:
    return path.suffix.lower() == ".gz"


@dataclass(frozen=True)
class _Layout:
    separator: str
    line_end: str
    header_line: int
    header: list[str]
    sample: list[list[str]]


def _find_layout(path: Path, text: Collection[str]) -> _Layout:
    """Pick the line and separator that give the most known names, then the most words."""
    opener = gzip.open if _is_gzip(path) else open
    with opener(path, "rt", encoding="utf-8-sig", newline="") as file:
        lines = list(islice(file, TOP_LINES))
    if not "".join(lines).strip():
        raise InputError(f"{path} is empty: the table has no rows.")
    known = {column_name(name) for name in text}

    def split(line: str, separator: str) -> list[str]:
        try:
            return next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
        except csv.Error:  # Under the wrong separator, a wide row is one oversized cell.
            return []

    def likeness(candidate: tuple[int, str]) -> tuple[int, int]:
        cells = {column_name(cell) for cell in split(lines[candidate[0]], candidate[1])}
        return len(cells & known), sum(cell[:1].isalpha() for cell in cells)

    candidates = [(number, separator) for number in range(len(lines)) for separator in SEPARATORS]
    number, separator = max(candidates, key=likeness)
    header, *sample = (split(line, separator) for line in lines[number:])
    return _Layout(
        separator, "\r" if lines[number].endswith("\r") else "\n", number, header, sample
    )


def _read_csv(path: Path, layout: _Layout, text: Collection[str]) -> pl.DataFrame:
    _clean_names(layout.header)
    # Unnamed columns get distinct blank names, which `tidy` drops.
    names = [name if name.strip() else " " * (i + 1) for i, name in enumerate(layout.header)]

    def scan(**options: Any) -> pl.LazyFrame:
        options.setdefault("schema", dict.fromkeys(names, pl.String))
        return pl.scan_csv(
            path,
            has_header=False,
            skip_lines=layout.header_line + 1,
            separator=layout.separator,
            eol_char=layout.line_end,
            missing_columns="insert",
            glob=False,
            **options,
        )

    if not layout.sample:
        raise InputError("The table has no rows.")
    # Counting first refuses an oversized file without loading it. Each cell takes a byte or more.
    fits = path.stat().st_size <= min(MAX_CELLS, MAX_ROWS * len(names)) and not _is_gzip(path)
    check_size(1 if fits else scan().select(pl.len()).collect().item(), len(names))
    try:
        return scan(**_number_options(path, names, layout, text)).collect()
    except pl.exceptions.ComputeError:
        # A later cell is no plain number. Reading text is slower, and `tidy` sees to the rest.
        return scan().collect()


def _number_options(
    path: Path, names: list[str], layout: _Layout, text: Collection[str]
) -> dict[str, Any]:
    """Options with which the CSV reader parses numbers itself, judging by the first rows."""
    cells = {(name, cell) for row in layout.sample for name, cell in zip(names, row, strict=False)}
    commas = any("," in cell and re.fullmatch(COMMA_NUMBER, cell.strip()) for _, cell in cells)
    if commas and (layout.separator != ";" or _is_gzip(path) or b"." in path.read_bytes()):
        return {}  # Some may be thousands marks, which the CSV reader would take for decimal ones.
    blank = max((cell for _, cell in cells if cell.lower() in MISSING), default="") or "NA"
    ids = {column_name(name) for name in text}
    worded = {name for name, cell in cells if cell != blank and cell.strip("0123456789+-.,eE ")}
    numeric = [name for name in names if name not in worded and column_name(name) not in ids]
    return {
        "schema": dict.fromkeys(names, pl.String) | dict.fromkeys(numeric, pl.Float64),
        "null_values": dict.fromkeys(numeric, blank),
        "decimal_comma": commas,
    }
