"""What the cells of a user's table mean: numbers, flags, labels, or a message naming the row."""

from collections.abc import Collection, Sequence

import numpy as np
import polars as pl

from sepsis_dice.errors import InputError
from sepsis_dice.files import marks
from sepsis_dice.files.marks import COMMA_NUMBER, LIMIT, MISSING, THOUSANDS

FLAGS = {"true": True, "false": False}
FLAG_WORDS = {"t": 1, "yes": 1, "y": 1, "f": 0, "no": 0, "n": 0, "true": 1, "false": 0}
_NO_ID = [*MISSING, "none", "unknown", "missing", "?", "-", "-99", "-999", "-9999"]
_MONTH = r"(?i:jan|feb|m[aä]r|mr[zt]|apr|ma[iy]|mei|ju[nl]|aug|sep|o[ck]t|nov|de[cz])"
_NUMBER_LIKE = "|".join(
    (
        r"^[-+−(]?[.,]?\d[\d.,\s'’]*([eE][-+]?\d+)?[-)%]?$",
        r"^\d{2,3}\s*/\s*\d{2,3}$",  # a blood pressure
        rf"^\d+[-./ ]+{_MONTH}\.?$|^{_MONTH}[-./ ]+\d+$",  # a spreadsheet's idea of 1.2
    )
)
# A number leads, as in 82 kg, or has decimals, as in pH 7.31. H12 and A41.9 are codes.
_MEASUREMENT = r"^[-+−<>≤≥=~$€£(\s]*[.,]?\d|[\s=:]\d+[.,/]\d"
_MOST_LABELS_WITH_NUMBER = 20  # "50 mg" and "100 mg" may be labels; hundreds are measurements


def tidy_cells(columns: Sequence[pl.Series], ids: Collection[str]) -> pl.DataFrame:
    """Make text that is all numbers or flags into those, and NaN, NA and blanks into null."""
    typed, spellings, in_file = {}, {}, set()
    for column in columns:
        if column.dtype != pl.String or column.name in ids:
            typed[column.name] = _tidy_typed(column)
        elif plain := marks.plain_decimals(column):
            typed[column.name] = _tidy_typed(plain[0])
            in_file.add(plain[1])
        else:
            spellings[column.name] = column.drop_nulls().unique()
    words = {name: _trimmed(each) for name, each in spellings.items()}
    bare = {name: marks.bare_numbers(_plain_digits(each)) for name, each in words.items()}
    in_file |= marks.decimal_marks(each for each in bare.values() if each is not None)
    if not in_file and any(column.dtype.is_float() for column in typed.values()):
        in_file = {"."}

    def tidied(column: pl.Series) -> pl.Series:
        if column.name in typed:
            return typed[column.name]
        digits = bare[column.name]
        meaning = _meaning(
            words[column.name], digits is not None and marks.are_clear(digits, in_file)
        )
        return column.replace_strict(
            spellings[column.name], meaning, default=None, return_dtype=meaning.dtype
        )

    return pl.DataFrame([tidied(column) for column in columns])


def _trimmed(spellings: pl.Series) -> pl.Series:
    words = spellings.str.strip_chars().str.strip_chars('"').str.normalize("NFC")
    return words.set(words.str.to_lowercase().is_in(MISSING), None)


def _plain_digits(words: pl.Series) -> pl.Series:
    return words.str.normalize("NFKC").str.replace("−", "-", literal=True)


def _meaning(words: pl.Series, are_numbers: bool) -> pl.Series:
    if are_numbers:
        plain = _plain_digits(words).str.replace(",", ".", literal=True)
        values = plain.cast(pl.Float64, strict=False)
        return _tidy_typed(values) if values.null_count() == plain.null_count() else plain
    truth = words.str.to_lowercase().replace_strict(FLAGS, default=None, return_dtype=pl.Boolean)
    return truth if truth.null_count() == words.null_count() else words


def _tidy_typed(column: pl.Series) -> pl.Series:
    if column.dtype == pl.String:
        trimmed = column.str.strip_chars()
        return trimmed.set(trimmed == "", None) if (trimmed == "").any() else trimmed
    if column.dtype.is_decimal() or column.dtype == pl.Float16:
        column = column.cast(pl.Float64)
    if not column.dtype.is_float():
        return column
    column = column.fill_nan(None) if column.is_nan().any() else column
    # Whole numbers are integers, however they were stored. The first rows settle most columns.
    whole = all(_is_whole(part).all() for part in (column.head(100), column))
    return column.cast(pl.Int64) if whole else column


def _is_whole(column: pl.Series) -> pl.Series:
    return (column == column.floor()) & (column.abs() <= 2**53)


def refuse(
    column: pl.Series, faulty: pl.Series | np.ndarray, expected: str, remedy: str = ""
) -> None:
    """Name the first faulty row, if there is one. Rows count from 1, below the header."""
    rows = pl.Series(faulty).fill_null(False).arg_true()
    if len(rows):
        value = column[rows[0]]
        found = "an empty cell" if value is None else repr(value)[:60]
        others = f" Rows with this fault: {len(rows):,}." if len(rows) > 1 else ""
        place = f"Column {column.name!r}, row {rows[0] + 1}"
        raise InputError(f"{place}: expected {expected}, found {found}.{others} {remedy}".strip())


def numbers(frame: pl.DataFrame, name: str, remedy: str = "") -> pl.Series:
    """A column of numbers, with null where empty. Anything else is refused."""
    column = frame[name]
    if column.dtype.is_numeric():
        return column
    if column.dtype in (pl.Boolean, pl.Null):
        return column.cast(pl.Int8)
    column = as_text(column)
    parsed = column.cast(pl.Float64, strict=False)
    commas = column.str.contains(COMMA_NUMBER)
    refuse(column, column.is_not_null() & parsed.is_null() & ~commas, "a plain number", remedy)
    # What is left stayed text because a mark could be read in two ways.
    sure = marks.decimal_marks([column.drop_nulls()])
    doubted = "".join(mark for mark in marks.MARKS if sure != {mark})
    unclear = column.str.contains(THOUSANDS.format(doubted))
    refuse(column, unclear, "one decimal mark throughout the file, and no thousands marks")
    refuse(column, commas, "a decimal point, as in the file's other numbers")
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


def feature(frame: pl.DataFrame, name: str) -> pl.Series:
    """A feature's values: finite numbers, or labels."""
    if frame[name].dtype == pl.String and _are_measurements(frame[name]):
        return measurements(frame, name)
    return labels(frame[name]) if _holds_text(frame[name]) else measurements(frame, name)


def measurements(frame: pl.DataFrame, name: str) -> pl.Series:
    """Finite numbers. One past a limit lies half its last digit beyond: <0.3 is 0.25."""
    column, beyond = frame[name], None
    if column.dtype == pl.String:
        bare = column.str.replace(LIMIT, "")
        is_limit = (bare != column) & bare.cast(pl.Float64, strict=False).is_not_null()
        side = column.str.extract(r"^([<>])[^=]").replace_strict({"<": -1, ">": 1}, default=0)
        decimals = bare.str.extract(r"\.(\d+)").str.len_chars().fill_null(0).cast(pl.Float64)
        beyond, column = side * 0.5 / 10**decimals, bare.zip_with(is_limit, column)
    remedy = (
        "Give each measurement a column of plain numbers, without a unit. If these are labels, "
        "list the column under `categorical` in the mapping, or give it a categorical type."
    )
    values = numbers(column.to_frame(), name, remedy).cast(pl.Float64)
    refuse(frame[name], values.is_infinite(), "a finite number or an empty cell")
    return values if beyond is None else values + beyond


def labels(column: pl.Series) -> pl.Series:
    """Text in which letter case, outer spaces and the way to type an accent do not count."""
    text = column.cast(pl.String) if column.dtype.is_numeric() else as_text(column)
    text = text.str.normalize("NFKC").str.strip_chars().str.to_lowercase()
    return text.cast(pl.Categorical) if _are_measurements(text) else text  # so they stay labels


def is_text_feature(frame: pl.DataFrame, name: str) -> bool:
    """Whether a feature holds labels. Numbers with units or a stray word are refused."""
    if frame[name].dtype == pl.String and _are_measurements(frame[name]):
        numbers(frame, name)
        return False
    return _holds_text(frame[name])


def _holds_text(column: pl.Series) -> bool:
    return not (column.dtype.is_numeric() or column.dtype in (pl.Boolean, pl.Null))


def _are_measurements(column: pl.Series) -> bool:
    """Whether text is mostly numbers, or holds more distinct numbers than labels would."""
    counts = column.drop_nulls().alias("word").value_counts()
    words, rows = counts["word"], counts["count"]
    numeric = words.str.contains(_NUMBER_LIKE)
    if numeric.any():
        numeric |= words.str.replace(LIMIT, "").str.contains(_NUMBER_LIKE)
    if 2 * numeric.sum() > len(words) or 2 * rows.filter(numeric).sum() > rows.sum():
        return True
    return words.str.contains(_MEASUREMENT).sum() > max(_MOST_LABELS_WITH_NUMBER, len(words) / 2)


def as_text(column: pl.Series) -> pl.Series:
    if column.dtype not in (pl.String, pl.Categorical, pl.Enum, pl.Boolean, pl.Null):
        kind = "dates or times" if column.dtype.is_temporal() else column.dtype
        raise InputError(f"Column {column.name!r} holds {kind}, not numbers or text.")
    return column.cast(pl.String)


def refuse_unknown_ids(column: pl.Series) -> None:
    """Patients without an id are not one patient called NA."""
    if not (column.dtype.is_integer() or column.dtype in (pl.String, pl.Categorical, pl.Enum)):
        return
    words = column.unique().cast(pl.String)
    unknown = words.filter(words.str.strip_chars().str.to_lowercase().is_in(_NO_ID))
    if len(unknown):
        remedy = "Give each unknown patient an id of their own, such as the stay's."
        refuse(column, column.cast(pl.String).is_in(unknown.implode()), "an id", remedy)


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
