"""Cells matched to the labels that a user has listed."""

from collections.abc import Sequence

import polars as pl

from sepsis_dice.errors import InputError
from sepsis_dice.files.cells import FLAG_WORDS, refuse
from sepsis_dice.files.names import column_name


def coded(cells: pl.Series, labels: Sequence[object], expected: str) -> pl.Series:
    """Each cell's position among the labels; null where it is empty."""
    positions = {meaning(label): position for position, label in enumerate(labels)}
    if len(positions) < len(labels):
        raise InputError(f"The labels of column {cells.name!r} must differ, but are {labels}.")
    spellings = cells.drop_nulls().unique()
    if spellings.is_empty():
        return pl.Series(cells.name, [None] * len(cells), dtype=pl.Int64)
    found = pl.Series([positions.get(meaning(cell)) for cell in spellings], dtype=pl.Int64)
    codes = cells.replace_strict(spellings, found, default=None, return_dtype=pl.Int64)
    refuse(cells, codes.is_null() & cells.is_not_null(), expected)
    return codes


def meaning(label: object) -> str | float:
    """YAML reads `Yes` as true and a spreadsheet writes 1 as 1.0; each still matches its cell."""
    word = column_name(str(label))
    try:
        return float(FLAG_WORDS.get(word, word))
    except ValueError:
        return word
