"""Tables saved as text: CSV and its relatives."""

import csv
import gzip
import logging
import re
from collections.abc import Collection
from itertools import islice
from pathlib import Path

import polars as pl
lazy from bs4 import UnicodeDammit

from sepsis_dice.errors import InputError
from sepsis_dice.files import limits
from sepsis_dice.files.marks import COMMA_NUMBER, MISSING, is_surely_decimal
from sepsis_dice.files.names import TOP_ROWS, column_name, distinct_names, header_likeness

SEPARATORS = ",;\t|"
ENCODINGS = ["utf-8", "windows-1252"]
STRAY_QUOTE = 'Remove the stray quote ("), or put its cell in quotes and write the quote twice'


def read_delimited(
    path: Path, expected: Collection[str], ids: Collection[str], rows: int | None
) -> pl.DataFrame:
    """The cells under the header: plain numbers as numbers, and all else as text."""
    content = _as_utf8(path)
    lines = [line[0] for line in islice(re.finditer(rb"[^\r\n]*(\r*\n|\r|$)", content), TOP_ROWS)]
    line_end = b"\r" if lines[0].endswith(b"\r") else b"\n"
    candidates = [
        (n, each, _cells(line, each)) for n, line in enumerate(lines) for each in SEPARATORS
    ]
    number, separator, header = max(candidates, key=lambda c: header_likeness(c[2], expected))
    names = distinct_names(header)
    if not names or not b"".join(lines[number + 1 :]).strip():
        raise InputError("The table has no rows.")

    def scan(types: dict[str, pl.DataType], blank: str = "") -> pl.LazyFrame:
        return pl.scan_csv(
            content,
            has_header=False,
            skip_lines=number + 1,
            separator=separator,
            eol_char=line_end.decode(),
            schema=dict.fromkeys(names, pl.String()) | types,
            null_values=dict.fromkeys(types, blank) if blank else None,
            missing_columns="insert",
            n_rows=rows,
        )

    # Counting first refuses an oversized file without parsing it. Each cell takes a byte or more.
    fits = len(content) <= min(limits.MAX_CELLS, limits.MAX_ROWS * len(names))
    limits.check_size(1 if fits else scan({}).select(pl.len()).collect().item(), len(names))
    try:
        table = scan(*_plain_types(scan({}).head(TOP_ROWS).collect(), ids)).collect()
    except pl.exceptions.ComputeError:
        table = scan({}).collect()  # a later cell is no plain number; text is slower
    if b'"' in content:
        _refuse_swallowed_rows(table, separator, line_end.decode())
    return table


def _as_utf8(path: Path) -> bytes:
    subject, most = "The table", limits.MAX_TEXT_BYTES
    limits.check_limit(subject, path.stat().st_size, "bytes", most)
    if path.suffix.lower() == ".gz":
        unpacked = bytearray()
        with gzip.open(path) as file:
            while block := file.read(2**24):
                unpacked += block
                limits.check_limit(subject, len(unpacked), "bytes or more", most)
        content = bytes(unpacked)
    else:
        content = path.read_bytes()
    if not content.isascii():
        logging.getLogger("bs4.dammit").disabled = True  # the message below says it better
        # By the byte-order mark, or else the first of the encodings that fits.
        content = (UnicodeDammit(content, user_encodings=ENCODINGS).unicode_markup or "").encode()
    if b"\0" in content[:4096]:
        raise InputError(
            f"Cannot read {path}: it is no text in UTF-8, UTF-16 or Windows-1252, and its name "
            "gives no other format that is read. Unpack an archive first."
        )
    return content


def _cells(line: bytes, separator: str) -> list[str]:
    try:
        return next(csv.reader([line.decode()], delimiter=separator, skipinitialspace=True), [])
    except csv.Error:  # Under the wrong separator, a wide row is one oversized cell.
        return []


def _plain_types(top: pl.DataFrame, ids: Collection[str]) -> tuple[dict[str, pl.DataType], str]:
    """The columns that Polars may parse itself, and how the first rows spell an empty cell."""
    cells = pl.concat(top.get_columns())
    if cells.str.contains(COMMA_NUMBER).any():
        return {}, ""  # `marks` must then see how every number is written
    blank = max(cells.filter(cells.str.to_lowercase().is_in(MISSING)), default="")
    types: dict[str, pl.DataType] = {}
    for column in top:
        words = column.filter(column != blank)
        if column_name(column.name) in ids or words.cast(pl.Float64, strict=False).has_nulls():
            continue
        if not (whole := words.cast(pl.Int64, strict=False)).has_nulls():
            # Below 950, a 1.250 must not pass unseen.
            types[column.name] = pl.Int64() if (whole.abs() >= 100).any() else pl.Float64()
        elif is_surely_decimal(words, "."):
            types[column.name] = pl.Float64()
    return types, blank


def _refuse_swallowed_rows(table: pl.DataFrame, separator: str, line_end: str) -> None:
    """Two stray quotes make one cell of all between them. A note of several lines is no row."""
    for column in table.select(pl.col(pl.String)):
        broken = column.str.contains(line_end, literal=True)
        if broken.any():
            holds_row = column.str.count_matches(separator, literal=True) >= table.width - 1
            for row in (broken & holds_row).arg_true()[:1]:
                raise InputError(
                    f"Column {column.name!r}, row {row + 1}: a quote opens a cell that swallows "
                    f"the rows below it. {STRAY_QUOTE}."
                )
