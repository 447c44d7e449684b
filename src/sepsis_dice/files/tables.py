"""Users' tables, as people really save them: a file, or a frame in memory."""

from collections.abc import Collection
from pathlib import Path
from typing import Any

import polars as pl

from sepsis_dice.errors import InputError
from sepsis_dice.files.cells import tidy_cells
from sepsis_dice.files.formats import read_file
from sepsis_dice.files.frames import to_polars
from sepsis_dice.files.limits import check_size
from sepsis_dice.files.names import column_name, distinct_names


def read_table(
    path: str | Path, text: Collection[str] = (), expected: Collection[str] = ()
) -> pl.DataFrame:
    """Read a file and `tidy` it.

    The columns in `text` are ids: 007 is not 7. They and `expected` tell the header from a title.
    """
    ids = set(map(column_name, text))
    return tidy(read_file(Path(path), ids | set(map(column_name, expected)), ids), text)


def read_header(path: str | Path, expected: Collection[str] = ()) -> list[str]:
    """The names of the columns that `read_table` gives, as the file spells them."""
    top = read_file(Path(path), set(map(column_name, expected)), ids=(), rows=1)
    return [name for name in distinct_names(top.columns) if name.strip()]


def from_frame(frame: Any, text: Collection[str] = ()) -> pl.DataFrame:
    """`tidy` a pandas, polars or pyarrow table, or a dict of columns."""
    return tidy(to_polars(frame), text)


def tidy(frame: pl.DataFrame, text: Collection[str] = ()) -> pl.DataFrame:
    """Lower-case the names, type the cells, and drop empty rows and unnamed columns."""
    check_size(frame.height, frame.width)
    names = map(column_name, distinct_names(frame.columns))
    named = [column.alias(name) for column, name in zip(frame, names, strict=True) if name]
    frame = tidy_cells(named, set(map(column_name, text)))
    if frame.width and all(column.has_nulls() for column in frame):
        frame = frame.filter(pl.any_horizontal(pl.all().is_not_null()))
    if frame.is_empty():
        raise InputError("The table has no rows.")
    return frame
