"""Decimal points, decimal commas and thousands marks: 1,250 is read only where it is clear."""

from collections.abc import Collection, Iterable
from itertools import permutations

import polars as pl

MISSING = ["", ".", "na", "n/a", "#n/a", "nan", "null", "#null!", "<na>"]
# A value past what the laboratory measures, or past what may be disclosed: <0.3, > 89.
LIMIT = r"^(<=|>=|[<>≤≥])\s*"
COMMA_NUMBER = r"^[-+]?\d*,\d+([eE][-+]?\d+)?$"
# 1,234 and 1.234 may each be a thousand and more, or little over one.
THOUSANDS = r"^[-+]?[1-9]\d{{0,2}}[{}]\d{{3}}$"
MARKS = ".,"


def bare_numbers(words: pl.Series) -> pl.Series | None:
    """The words without signs of a limit, if all are numbers under one mark or the other."""
    for part in (words.head(100), words):  # the first few settle most columns of labels
        bare = part.drop_nulls().str.replace(LIMIT, "")
        if bare.str.replace(",", ".", literal=True).cast(pl.Float64, strict=False).has_nulls():
            return None
    return bare


def plain_decimals(words: pl.Series) -> tuple[pl.Series, str] | None:
    """The values and the mark of a column that is bare numbers, all with one sure decimal mark."""
    for mark, other in permutations(MARKS):
        if is_surely_decimal(words.drop_nulls().head(100), mark):
            values = words.str.replace(",", ".", literal=True).cast(pl.Float64, strict=False)
            is_whole_column = values.null_count() == words.null_count()
            if is_whole_column and not words.str.contains(other, literal=True).any():
                return values, mark
    return None


def is_surely_decimal(numbers: pl.Series, mark: str) -> bool:
    """Whether some number has this mark where no thousands mark could stand."""
    marked = numbers.filter(numbers.str.contains(mark, literal=True))
    return not marked.str.contains(THOUSANDS.format(mark)).all()


def decimal_marks(columns: Iterable[pl.Series]) -> set[str]:
    return {mark for numbers in columns for mark in MARKS if is_surely_decimal(numbers, mark)}


def are_clear(numbers: pl.Series, marks_in_file: Collection[str]) -> bool:
    """Whether every mark in a column of numbers can be trusted to be a decimal one."""
    own = decimal_marks([numbers])
    for mark in MARKS:
        unclear = numbers.filter(numbers.str.contains(THOUSANDS.format(mark)))
        if unclear.is_empty() or own == {mark}:
            continue
        if own or set(marks_in_file) - {mark}:
            return False
        # Whoever writes 950 for a decimal number writes 1.25, and not 1.250.
        beside_hundreds = numbers.str.contains(r"^[-+]?\d{3}$").any()
        if beside_hundreds and (not marks_in_file or unclear.str.ends_with("0").any()):
            return False
        if mark == "," and not marks_in_file:
            return False
    return True
