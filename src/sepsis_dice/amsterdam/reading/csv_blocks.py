"""A CSV file of any size as blocks of whole rows, each checked and parsed on its own.

No message quotes a row: the rows are patients' data.
"""

import csv
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import product
from typing import IO

import numpy as np
import polars as pl

from sepsis_dice.amsterdam.reading.sources import reading
from sepsis_dice.amsterdam.reading.vocabulary import trimmed
from sepsis_dice.errors import InputError

BLOCK_BYTES = 8 << 20
_LONGEST_ROW = 1 << 20
_SEPARATORS = ",;\t"
_TITLE_LINES = 10
_CACHE_BYTES = 1 << 17  # scanning in slices that fit the processor's cache is twice as fast


@dataclass(frozen=True)
class Layout:
    """What is read of a CSV file."""

    columns: Mapping[str, type[pl.DataType]]
    keys: tuple[str, ...] = ()  # never empty
    optional: tuple[str, ...] = ()  # null if the file lacks them
    encoding: str | None = None  # None: UTF-8, or only ASCII is used


@dataclass(frozen=True)
class Header:
    names: list[str]
    separator: str
    line_end: bytes


class RowFault(Exception):
    """A malformed row, counted from 0 within its block."""

    def __init__(self, row: int, cause: str) -> None:
        super().__init__(cause)
        self.row, self.cause = row, cause


def read_header(stream: IO[bytes], name: str, layout: Layout) -> tuple[Header, bytes]:
    """The header, and the bytes that were read past it."""
    with reading(name):
        start = stream.read(1 << 16)
    lines = start.splitlines(keepends=True)[: _TITLE_LINES + 1] or [b""]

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
                f"{name} does not start with its header: expected names such as "
                f"{', '.join(missing[:3])}. Use the file as downloaded."
            )
        raise InputError(f"{name} lacks the column {', '.join(missing)}.")
    if repeated := [column for column in layout.columns if names.count(column) > 1]:
        raise InputError(f"{name} has the column {repeated[0]} twice.")
    rest = start[sum(map(len, lines[: number + 1])) :]
    line_end = b"\r" if lines[number].endswith(b"\r") and b"\n" not in rest[:2] else b"\n"
    return Header(names, separator, line_end), rest.lstrip(b"\r\n")


def split_blocks(stream: IO[bytes], name: str, header: Header, rest: bytes) -> Iterator[bytes]:
    """Runs of whole rows. A line end ends a row if an even number of quotes precede it."""
    while True:
        with reading(name):
            data = stream.read(BLOCK_BYTES)
        if not data:
            break
        quotes = rest.count(b'"') + sum(np.count_nonzero(m) for *_, m in _matches(data, b'"'))
        cut = len(data)
        while (end := data.rfind(header.line_end, 0, cut)) >= 0 and len(data) - end < _LONGEST_ROW:
            quotes -= data.count(b'"', end, cut)
            cut = end
            if quotes % 2 == 0:
                yield b"".join((rest, memoryview(data)[: end + 1]))
                rest = data[end + 1 :]
                break
        else:
            rest += data
            if len(rest) > _LONGEST_ROW:
                yield rest  # holds an unclosed quote or an endless row, which parsing reports
                rest = b""
    if rest:
        yield rest if rest.endswith(header.line_end) else rest + header.line_end


def parse_block(block: bytes, header: Header, layout: Layout) -> pl.DataFrame:
    """The layout's columns, typed. Raises `RowFault` for the first malformed row."""
    block = _checked_rows(block, header)
    if not block:
        return pl.DataFrame(schema=dict(layout.columns))
    if layout.encoding:
        block = block.decode(layout.encoding, errors="replace").encode()
    try:
        frame = _read(block, header, layout.columns)
    except pl.exceptions.PolarsError:
        frame = _read_via_text(block, header, layout)
    for key in layout.keys:
        if frame[key].has_nulls():
            raise RowFault(frame[key].is_null().arg_true()[0], f"its {key} is empty")
    absent = [name for name in layout.optional if name not in header.names]
    return frame.with_columns(pl.lit(None, layout.columns[name]).alias(name) for name in absent)


def _read(block: bytes, header: Header, types: Mapping[str, type[pl.DataType]]) -> pl.DataFrame:
    names = [name if name in types else f"unused {i}" for i, name in enumerate(header.names)]
    return pl.read_csv(
        block,
        has_header=False,
        schema={name: types.get(name, pl.String) for name in names},
        columns=[i for i, name in enumerate(names) if name in types],
        separator=header.separator,
        eol_char=header.line_end.decode(),
        encoding="utf8-lossy",
    )


def _read_via_text(block: bytes, header: Header, layout: Layout) -> pl.DataFrame:
    """Accept numbers as pandas, R and spreadsheets save them, and locate any other fault."""
    try:
        frame = _read(block, header, dict.fromkeys(layout.columns, pl.String))
    except pl.exceptions.PolarsError:
        raise RowFault(0, "it or a later row has a quote in the middle of a field") from None
    for name in frame.columns:
        dtype = layout.columns[name]
        if dtype == pl.String:
            continue
        text = frame.select(trimmed(name)).to_series()
        if header.separator == ";":
            text = text.str.replace(",", ".", literal=True)
        number = text.cast(dtype, strict=False)
        if dtype.is_integer():  # 12.0 or 1e+05
            real = text.cast(pl.Float64, strict=False)
            number = number.fill_null(real.set(real % 1 != 0, None).cast(dtype, strict=False))
        if len(faulty := (number.is_null() & text.is_not_null()).arg_true()):
            kind = "a whole number" if dtype.is_integer() else "a number"
            raise RowFault(faulty[0], f"its {name} is not {kind}")
        frame = frame.with_columns(number)
    return frame


def _checked_rows(block: bytes, header: Header) -> bytes:
    """The block without empty rows, once every row is seen to have the header's fields.

    Polars pads short rows and trims long ones when it reads only some columns, which would put
    values in the wrong column unnoticed. Counting on bitmaps costs a fraction of a full parse.
    """
    separator = header.separator.encode()
    commas, line_ends, quotes = _bitmaps(block, separator + header.line_end + b'"')
    if quotes.any():
        unquoted = ~_between_marks(quotes)
        commas &= unquoted
        line_ends &= unquoted
    ends = _set_bits(line_ends)
    fields = np.diff(_bits_before(commas, ends), prepend=0) + 1
    lengths = np.diff(ends, prepend=-1)
    blank = np.zeros(len(ends), bool)
    for row in np.flatnonzero((fields != len(header.names)) | (lengths <= fields + 1)):
        content = block[ends[row] - lengths[row] + 1 : ends[row]]
        blank[row] = not content.replace(separator, b"").strip()
        if not blank[row] and fields[row] != len(header.names):
            cause = f"it has {fields[row]} fields where the header has {len(header.names)}"
            raise RowFault(int(row - blank.sum()), cause)
    if len(ends) == 0 or ends[-1] != len(block) - 1:
        raise RowFault(int((~blank).sum()), "it never ends: a quote is left open")
    if blank.any():
        return np.frombuffer(block, np.uint8)[np.repeat(~blank, lengths)].tobytes()
    return block


def _matches(block: bytes, characters: bytes) -> Iterator[tuple[int, int, np.ndarray]]:
    """Slice by slice, for each character found in it: which one, the slice's start, and where."""
    data = np.frombuffer(block, np.uint8)
    for at in range(0, len(data), _CACHE_BYTES):
        for which, character in enumerate(characters):
            if block.find(character, at, at + _CACHE_BYTES) >= 0:
                yield which, at, data[at : at + _CACHE_BYTES] == character


def _bitmaps(block: bytes, characters: bytes) -> np.ndarray:
    """For each character, 64-bit words with a bit set wherever `block` holds it."""
    maps = np.zeros((len(characters), -(-len(block) // 64) * 8), np.uint8)
    for which, at, found in _matches(block, characters):
        bits = np.packbits(found, bitorder="little")
        maps[which, at // 8 : at // 8 + len(bits)] = bits
    return maps.view("<u8")


def _set_bits(bitmap: np.ndarray) -> np.ndarray:
    octets = bitmap.view(np.uint8)
    busy = np.flatnonzero(octets != 0)
    bits = np.flatnonzero(np.unpackbits(octets[busy], bitorder="little").view(bool))
    return 8 * busy[bits >> 3] + (bits & 7)


def _between_marks(marks: np.ndarray) -> np.ndarray:
    """The bits from each odd mark up to the next: a running exclusive or."""
    marked = np.flatnonzero(marks != 0)
    within = marks[marked]
    for shift in (1, 2, 4, 8, 16, 32):
        within ^= within << shift
    # All ones for the words that follow an odd number of marks.
    carried = np.append(np.uint64(0), -np.bitwise_xor.accumulate(within >> 63))
    between = np.repeat(carried, np.diff(marked, prepend=-1, append=len(marks) - 1))
    between[marked] ^= within
    return between


def _bits_before(bitmap: np.ndarray, positions: np.ndarray) -> np.ndarray:
    words = positions >> 6
    through_word = np.cumsum(np.bitwise_count(bitmap), dtype=np.int64)[words]
    return through_word - np.bitwise_count(bitmap[words] >> (positions & 63).astype(np.uint64))
