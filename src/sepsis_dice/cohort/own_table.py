"""A user's table with one row per decision, as the study's stays. Every row is kept."""

from pathlib import Path
from typing import NamedTuple

import polars as pl

from sepsis_dice.cohort.columns import Columns
from sepsis_dice.cohort.own_actions import read_actions
from sepsis_dice.cohort.own_outcomes import read_outcomes
from sepsis_dice.cohort.roles import feature_column
from sepsis_dice.errors import InputError
from sepsis_dice.evaluation.episodes import order_episodes
from sepsis_dice.files import cells
from sepsis_dice.files.coding import coded
from sepsis_dice.files.names import column_name, require_columns
from sepsis_dice.files.steps import read_steps, single_steps
from sepsis_dice.files.tables import read_header, read_table

_TOTAL = r"(?i)^(grand )?(totals?|totaal|sum):?$"


class OwnCohort(NamedTuple):
    stays: pl.DataFrame
    flow: pl.DataFrame
    actions: pl.DataFrame


def check_header(path: str | Path, columns: Columns) -> None:
    """Refuse a mapping that does not fit the file, before any work."""
    require_columns(list(map(column_name, read_header(path, columns.mapped))), columns.mapped)


def check_step_hours(path: str | Path, columns: Columns) -> None:
    """Refuse to take rows for days where the step column shows that they are not."""
    if columns.step is None or columns.episode is None:
        return
    table = read_table(path, columns.id_columns, columns.mapped)
    stride = read_steps(table, column_name(columns.step), column_name(columns.episode)).stride
    if stride != 1 and abs(stride / columns.step_hours - 1) > 0.25:
        raise InputError(
            f"A rule counts hours, and the steps in column {columns.step!r} lie {stride:g} apart. "
            "Give the hours between two rows as columns.step_hours."
        )


def read_own_table(path: str | Path, columns: Columns) -> OwnCohort:
    stays, actions = map_table(read_table(path, columns.id_columns, columns.mapped), columns)
    count = stays["episode"].n_unique()
    flow = pl.DataFrame({"reason": ["Stays in the table"], "stays": [count], "remaining": [count]})
    return OwnCohort(stays.sort("episode", "step"), flow, actions)


def map_table(table: pl.DataFrame, columns: Columns) -> tuple[pl.DataFrame, pl.DataFrame]:
    """A tidy table's decisions, in its own order of rows, and the table of their actions."""
    require_columns(table.columns, columns.mapped)
    places = table_places(table, columns)
    last = places.select(pl.col("step") == pl.col("step").max().over("episode")).to_series()
    action, actions = read_actions(table, columns)
    features = table_features(table, columns)
    outcome = read_outcomes(table, columns.outcome, places["episode"], last)
    terminal = last & outcome.is_not_null()
    cells.refuse(
        table[column_name(columns.action_columns[0])],
        action.is_null() & (terminal | ~last),
        "an action; only the last row of a cut-off stay may lack one",
    )
    stays = places.hstack(features).with_columns(
        action=action, reward=pl.when(terminal).then(outcome).otherwise(0.0), terminal=terminal
    )
    return stays, actions


def table_places(table: pl.DataFrame, columns: Columns) -> pl.DataFrame:
    """Each row's episode, patient, and step from 0."""
    # No tidy name starts with a space, and messages name the user's columns.
    episode = column_name(columns.episode) if columns.episode else " row"
    patient = column_name(columns.patient) if columns.patient else episode
    table = table.with_row_index(" row", offset=1)
    table = table.with_columns(_plain_ids(table[name]) for name in {episode, patient})
    if columns.patient:
        cells.refuse_unknown_ids(table[patient])
    if columns.step is None:
        steps = single_steps(table[episode]).alias(" step")
    else:
        steps = read_steps(table, column_name(columns.step), episode).numbers.cast(pl.Int64)
    order_episodes(table.with_columns(steps), episode=episode, step=steps.name, patient=patient)
    places = pl.DataFrame({"episode": table[episode], "patient": table[patient], "step": steps})
    return places.with_columns(pl.col("step") - pl.col("step").min().over("episode"))


def table_features(table: pl.DataFrame, columns: Columns) -> pl.DataFrame:
    return pl.DataFrame(
        {feature_column(name): read_feature(table, name, columns) for name in columns.features}
    )


def read_feature(table: pl.DataFrame, name: str, columns: Columns) -> pl.Series:
    name = column_name(name)
    if name == column_name(columns.shock or ""):
        return coded(table[name], [0, 1], "1 or yes in shock, 0 or no").cast(pl.Float64)
    if name == column_name(columns.severity or ""):
        return cells.measurements(table, name)
    if name in map(column_name, columns.categorical):
        return cells.labels(table[name])
    return cells.feature(table, name)


def _plain_ids(ids: pl.Series) -> pl.Series:
    """Integers where that loses nothing, so that CSV and Parquet sort, and so split, alike."""
    if not (ids.dtype.is_numeric() or ids.dtype in (pl.String, pl.Categorical, pl.Enum)):
        return ids
    text = ids.cast(pl.String).str.normalize("NFC").str.replace(r"^(-?\d+)\.0$", "${1}")
    cells.refuse(ids, text.str.contains(_TOTAL), "an id, and no row of totals")
    whole = text.cast(pl.Int64, strict=False)
    return whole if whole.cast(pl.String).eq_missing(text).all() else text
