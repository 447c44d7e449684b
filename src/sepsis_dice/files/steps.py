"""A column of counts, hours or dates, as the number of each decision."""

from datetime import timedelta
from typing import NamedTuple

import polars as pl

from sepsis_dice.errors import InputError
from sepsis_dice.files.cells import numbers, refuse

# Polars finds the formats that put the year or the day first.
_DATE_FORMATS = (
    *(None, "%m/%d/%y", "%m/%d/%Y", "%m/%d/%y %H:%M", "%m/%d/%Y %H:%M"),
    *("%d %b %Y", "%d-%b-%y", "%d-%b-%Y", "%d%b%Y", "%b %d, %Y"),
)
_DATE = r"^(\d{1,4}[-/.]\d{1,2}[-/.]|\d{1,2}[- ]?[A-Za-z]{3}[- ]?|[A-Za-z]{3} \d{1,2}, )\d{2,4}"
_ROUNDS_VARY = 0.25  # of a step: the morning round is not at the same minute every day


class Steps(NamedTuple):
    numbers: pl.Series
    """Consecutive within an episode, or else left as they were for its check to refuse."""
    stride: float
    """How far apart the rows lie: in hours for dates and times, or else in the column's unit."""


def read_steps(table: pl.DataFrame, step: str, episode: str) -> Steps:
    column = table[step]
    refuse(column, column.is_null(), "a step")
    if column.dtype == pl.String and column.str.contains(_DATE).any():
        return _from_written_dates(column, table[episode])
    if column.dtype in (pl.Date, pl.Datetime, pl.Duration):
        return _numbered(column, _hours(column), table[episode], _ROUNDS_VARY)
    values = numbers(table, step, "Steps are numbers, dates or times.")
    refuse(column, ~values.is_finite(), "a step")
    if values.dtype.is_integer() and _count_by_one(values, table[episode]):
        return Steps(values, 1)
    return _numbered(column, values.cast(pl.Float64), table[episode], tolerance=0.01)


def single_steps(episodes: pl.Series) -> pl.Series:
    """The steps of a table that has none, and so one decision a row."""
    refuse(episodes, episodes.is_null(), "an id")
    remedy = "Name the column that orders an episode's rows as `step`."
    refuse(
        episodes, ~episodes.is_first_distinct(), "one row per episode, as 'step' is missing", remedy
    )
    return pl.zeros(len(episodes), pl.Int64, eager=True).alias("step")


def _count_by_one(values: pl.Series, episodes: pl.Series) -> bool:
    """A look at a few episodes spares the usual table a sort."""
    few = episodes.is_in(episodes.head(50).implode())
    return bool((_gaps(values.filter(few), episodes.filter(few))["gap"] == 1).any())


def _gaps(values: pl.Series, episodes: pl.Series) -> pl.DataFrame:
    rows = pl.DataFrame({"episode": episodes.rank("dense"), "at": values}).with_row_index("row")
    follows = pl.col("episode") == pl.col("episode").shift()
    return rows.sort("episode", "at", "row").with_columns(
        gap=pl.when(follows).then(pl.col("at").diff())
    )


def _hours(moments: pl.Series) -> pl.Series:
    if moments.dtype != pl.Duration:
        moments = moments.cast(pl.Datetime) if moments.dtype == pl.Date else moments
        moments = moments - moments.min()
    return moments.dt.total_seconds() / timedelta(hours=1).total_seconds()


def _from_written_dates(column: pl.Series, episodes: pl.Series) -> Steps:
    """01/02 and 02/02 follow each other by a day or by a month; a stay's rows lie close."""
    readings = []
    for spelling in _DATE_FORMATS:
        try:
            readings.append(_hours(column.str.to_datetime(spelling)))
        except pl.exceptions.PolarsError:
            continue
    if not readings:
        raise InputError(f"Column {column.name!r}: write every date one way, such as 2024-01-31.")
    closest = min(readings, key=lambda hours: _gaps(hours, episodes)["gap"].sum())
    return _numbered(column, closest, episodes, _ROUNDS_VARY)


def _numbered(column: pl.Series, values: pl.Series, episodes: pl.Series, tolerance: float) -> Steps:
    rows = _gaps(values, episodes)
    gaps = rows["gap"].filter(rows["gap"] > 0)
    stride = float(gaps.quantile(0.25, "lower") or 1)
    if column.dtype.is_integer() and (stride == 1 or (len(gaps) == 1 and stride < 4)):
        return Steps(column, 1)  # one jump is a skipped step, and no way of counting
    for place in ((rows["gap"] / stride - 1).abs() > tolerance).arg_true()[:1]:
        before, after = rows["row"][place - 1], rows["row"][place]
        fault = f"goes from {column[before]} to {column[after]}, unlike its usual step"
        remedy = "Add a row for each missing step, with the action that was given."
        if rows["gap"][place] == 0:
            fault, remedy = f"has step {column[after]} twice", "Keep one row for each."
        raise InputError(
            f"Column {column.name!r}, rows {before + 1} and {after + 1}: episode "
            f"{episodes[after]!r} {fault}. {remedy}"
        )
    counted = rows.select("row", number=pl.int_range(pl.len()).over("episode")).sort("row")
    return Steps(counted["number"].alias(column.name), stride)
