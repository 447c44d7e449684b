"""What the cells of a user's table mean: numbers, flags, labels, or a message naming the row."""

from collections.abc import Collection

import numpy as np
import polars as pl

from sepsis_dice.errors import InputError

MISSING = ["", "na", "n/a", "#n/a", "nan", "null", "<na>"]
FLAGS = {"true": True, "false": False}
FLAG_WORDS = {"t": 1, "yes": 1, "y": 1, "f": 0, "no": 0, "n": 0, "true": 1, "false": 0}
COMMA_NUMBER = r"^[-+]?\d*,\d+([eE][-+]?\d+)?$"
# 1,234 and 1.234 may each be a thousand and more, or little over one.
THOUSANDS = r"^[-+]?[1-9]\d{{0,2}}[{}]\d{{3}}$"
NUMBER_LIKE = r"^[-+−(]?[.,]?\d[\d.,\s]*([eE][-+]?\d+)?[-)%]?$"
WITH_UNIT = r"^[-+−]?\d[\d.,]*\s*([^\d.,\s]\D*\d?)$"
_MOST_LABELS_WITH_UNIT = 20  # "50 mg" and "100 mg" may be labels; hundreds are measurements


def tidy_cells(frame: pl.DataFrame, ids: Collection[str], semicolons: bool) -> pl.DataFrame:
    """Make text that is all numbers or flags into those, and NaN, NA and blanks into null."""
    worded = [column for column in frame if column.dtype == pl.String and column.name not in ids]
    spellings = {column.name: column.drop_nulls().unique() for column in worded}
    commas = any(_has_decimal_commas(words, semicolons) for words in spellings.values())
    return pl.DataFrame(
        [
            _respell(column, spellings[column.name], commas)
            if column.name in spellings
            else _tidy_typed(column)
            for column in frame
        ]
    )


def _tidy_typed(column: pl.Series) -> pl.Series:
    if column.dtype == pl.String:
        trimmed = column.str.strip_chars()
        return trimmed.set(trimmed == "", None) if (trimmed == "").any() else trimmed
    if column.dtype.is_decimal():
        column = column.cast(pl.Float64)
    if not column.dtype.is_float():
        return column
    column = column.fill_nan(None) if column.is_nan().any() else column
    # Whole numbers are integers, however they were stored. The first rows settle most columns.
    whole = all(_is_whole(part).all() for part in (column.head(100), column))
    return column.cast(pl.Int64) if whole else column


def _is_whole(column: pl.Series) -> pl.Series:
    return (column == column.floor()) & (column.abs() <= 2**53)


def _has_decimal_commas(words: pl.Series, semicolons: bool) -> bool:
    words = words.filter(words.str.contains(",", literal=True)).str.strip_chars()
    found = words.filter(words.str.contains(COMMA_NUMBER))
    return len(found) > 0 and (semicolons or not found.str.contains(THOUSANDS.format(",")).all())


def _respell(column: pl.Series, spellings: pl.Series, decimal_commas: bool) -> pl.Series:
    """Interpret each distinct spelling once."""
    words = spellings.str.strip_chars().str.strip_chars('"').str.normalize("NFC")
    words = words.set(words.str.to_lowercase().is_in(MISSING), None)
    plain = words.str.normalize("NFKC").str.replace("−", "-", literal=True)
    if decimal_commas:
        plain = plain.set(plain.str.contains(THOUSANDS.format(".")).fill_null(False), None)
        plain = plain.str.replace(",", ".", literal=True)
    readings = (
        _tidy_typed(plain.cast(pl.Float64, strict=False)),
        words.str.to_lowercase().replace_strict(FLAGS, default=None, return_dtype=pl.Boolean),
        words,
    )
    meaning = next(each for each in readings if each.null_count() == words.null_count())
    return column.replace_strict(spellings, meaning, default=None, return_dtype=meaning.dtype)


def refuse(column: pl.Series, faulty: pl.Series | np.ndarray, expected: str) -> None:
    """Name the first faulty row, if there is one. Rows count from 1, below the header."""
    rows = pl.Series(faulty).fill_null(False).arg_true()
    if len(rows):
        value = column[rows[0]]
        found = "an empty cell" if value is None else repr(value)[:60]
        others = f" Rows with this fault: {len(rows):,}." if len(rows) > 1 else ""
        place = f"Column {column.name!r}, row {rows[0] + 1}"
        raise InputError(f"{place}: expected {expected}, found {found}.{others}")


def numbers(frame: pl.DataFrame, name: str) -> pl.Series:
    """A column of numbers, with null where empty. Anything else is refused."""
    column = frame[name]
    if column.dtype.is_numeric():
        return column
    if column.dtype in (pl.Boolean, pl.Null):
        return column.cast(pl.Int8)
    column = as_text(column)
    parsed = column.cast(pl.Float64, strict=False)
    commas = column.str.contains(COMMA_NUMBER)
    refuse(column, column.is_not_null() & parsed.is_null() & ~commas, "a plain number")
    # What is left stayed text because a mark could be read in two ways.
    mark = "," if commas.any() and not _has_decimal_commas(column, semicolons=False) else "."
    unclear = column.str.contains(THOUSANDS.format(mark))
    refuse(column, unclear, "one decimal mark throughout the file, and no thousands marks")
    refuse(column, commas, "a decimal point")
    return parsed


def whole_numbers(frame: pl.DataFrame, name: str) -> pl.Series:
    column = numbers(frame, name)
    if column.dtype.is_float():
        refuse(column, ~_is_whole(column), "a whole number")
    return column.cast(pl.Int64, strict=False)


def flags(frame: pl.DataFrame, name: str) -> pl.Series:
    """A column of true and false, or 1 and 0, with no empty cell."""
    column = values = frame[name]
    if not (column.dtype.is_numeric() or column.dtype == pl.Boolean):
        words = as_text(column).str.to_lowercase()
        values = words.replace({word: str(value) for word, value in FLAG_WORDS.items()})
    values = values.cast(pl.Float64, strict=False)
    refuse(column, ((values != 0) & (values != 1)).fill_null(True), "true or false, or 1 or 0")
    return values == 1


def is_text_feature(frame: pl.DataFrame, name: str) -> bool:
    """Whether a feature holds labels. Numbers with units or a stray word are refused."""
    column = frame[name]
    if column.dtype.is_numeric() or column.dtype in (pl.Boolean, pl.Null):
        return False
    words = as_text(column).drop_nulls()
    distinct = words.unique()
    mostly = (2 * each.str.contains(NUMBER_LIKE).sum() > len(each) for each in (words, distinct))
    units = distinct.str.extract(WITH_UNIT).drop_nulls().unique_counts().to_numpy()
    measured = units.max(initial=0) > max(_MOST_LABELS_WITH_UNIT, len(distinct) / 2)
    if column.dtype == pl.String and (measured or any(mostly)):
        numbers(frame, name)
        return False
    return True


def as_text(column: pl.Series) -> pl.Series:
    if column.dtype not in (pl.String, pl.Categorical, pl.Enum, pl.Null):
        raise InputError(f"Column {column.name!r} holds {column.dtype}, not numbers or text.")
    return column.cast(pl.String)


def label_codes(column: pl.Series) -> pl.Series:
    """Number the labels from 0, in an order that depends on neither the rows' nor the format.

    Shorter labels come first, which for whole numbers is their own order. Null stays null.
    """
    if column.dtype.is_nested() or column.dtype == pl.Object:
        raise InputError(f"Column {column.name!r} holds {column.dtype}, not labels.")
    column = _plain_integers(column)
    if column.dtype.is_integer() and not column.has_nulls():
        values = column.to_numpy()
        if values.min() >= 0 and values.max() < 8 * len(values):  # Small ids need no hashing.
            seen = np.zeros(int(values.max()) + 1, bool)
            seen[values] = True
            return pl.Series((np.cumsum(seen) - 1)[values])
    distinct = column.drop_nulls().unique()
    text = distinct.bin.encode("hex") if column.dtype == pl.Binary else distinct.cast(pl.String)
    # A spreadsheet, or pandas after an empty cell, writes 7 as 7.0.
    labels = text.str.normalize("NFC").str.replace(r"^(-?\d+)\.0$", "${1}")
    order = pl.DataFrame({"length": labels.str.len_bytes(), "label": labels}).to_struct()
    codes = order.rank("dense").cast(pl.Int64) - 1
    return column.replace_strict(distinct, codes, default=None, return_dtype=pl.Int64)


def _plain_integers(column: pl.Series) -> pl.Series:
    """Text as integers, which are quicker to number, if that loses nothing: not if one is 007."""
    if column.dtype != pl.String:
        return column
    integers = column.cast(pl.Int64, strict=False)
    if integers.has_nulls():
        return column
    digits = 1 + np.searchsorted(10 ** np.arange(1, 19), integers.to_numpy(), side="right")
    return integers if (digits == column.str.len_bytes().to_numpy()).all() else column
