"""New rows for a saved policy, read as its training rows were."""

from typing import Any, Literal

import polars as pl

from sepsis_dice.cohort.columns import Columns
from sepsis_dice.cohort.encoding import labels
from sepsis_dice.cohort.own_actions import actions_as_before
from sepsis_dice.cohort.own_table import table_places
from sepsis_dice.cohort.roles import feature_column
from sepsis_dice.errors import InputError
from sepsis_dice.evaluation.episodes import order_episodes
from sepsis_dice.files import cells
from sepsis_dice.files.coding import coded, meaning
from sepsis_dice.files.frames import to_polars
from sepsis_dice.files.names import column_name, require_columns
from sepsis_dice.files.tables import tidy

# What each feature held in training. A few new rows could not tell: 7 may be a ward.
Features = dict[str, Literal["number", "label"]]
_HISTORY = ["episode", "step", "action"]


def read_new_rows(
    frame: Any,
    features: Features,
    columns: Columns | None,
    actions: pl.DataFrame | None,
    history: bool,
) -> pl.DataFrame:
    """The rows in the study's columns and in their own order; with `history`, also their places.

    A feature is found under the user's name or as `x_*`. `columns` maps an own table.
    """
    frame = to_polars(frame)
    present = list(map(column_name, frame.columns))
    mapped = (
        {feature_column(name): column_name(name) for name in columns.features} if columns else {}
    )
    spellings = {key: [mapped.get(key, key), key, key.removeprefix("x_")] for key in features}
    names = {
        key: next(filter(present.__contains__, each), each[0]) for key, each in spellings.items()
    }
    places = _place_columns(columns) if history else []
    require_columns(present, [*places, *names.values()])

    # Labels stay as they are spelt, but for those that training too first read as numbers.
    numbered = set(map(column_name, columns.categorical)) if columns else set()
    text = {names[key] for key, kind in features.items() if kind == "label"} - numbered
    used = {*places, *names.values(), "time"}
    table = frame[[each.name for each, name in zip(frame, present, strict=True) if name in used]]
    table = tidy(table.with_row_index("#"), [*text, *places[:1]])
    rows = [
        (labels(table[name]) if features[key] == "label" else _numbers(table, name)).alias(key)
        for key, name in names.items()
    ]
    return pl.DataFrame([*(_places(table, columns, actions) if history else []), *rows])


def _place_columns(columns: Columns | None) -> list[str]:
    if columns is None:
        return _HISTORY
    if columns.step is None or columns.episode is None:
        return []
    return list(map(column_name, [columns.episode, columns.step, *columns.action_columns]))


def _places(
    table: pl.DataFrame, columns: Columns | None, actions: pl.DataFrame | None
) -> pl.DataFrame:
    """Each row's episode, step and action."""
    if columns is None:
        rows = table.select(pl.selectors.by_name("episode", "time", require_all=False))
        rows = rows.with_columns(cells.whole_numbers(table, name) for name in _HISTORY[1:])
        order_episodes(rows, episode="episode", step="step")
        if actions is not None:
            faulty = ~rows["action"].is_between(0, len(actions) - 1)
            cells.refuse(rows["action"], faulty, f"an action from 0 to {len(actions) - 1}")
        return rows
    if columns.step is None:
        return table.select(episode="#", step=0, action=pl.lit(None, pl.Int64))
    if actions is None:
        raise InputError("The results folder lacks cohort/actions.parquet, which names the doses.")
    rows = table_places(table, columns.model_copy(update={"patient": None})).drop("patient")
    return rows.with_columns(action=actions_as_before(table, columns, actions))


def _numbers(table: pl.DataFrame, name: str) -> pl.Series:
    """A flag that training saw as 0 and 1 may come as no and yes."""
    column = table[name]
    if column.dtype in (pl.String, pl.Categorical, pl.Enum) and (
        set(map(meaning, column.drop_nulls().unique())) <= {0, 1}
    ):
        return coded(column, [0, 1], "yes or no").cast(pl.Float64)
    return cells.measurements(table, name)
