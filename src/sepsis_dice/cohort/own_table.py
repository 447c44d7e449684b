"""A user's table of daily rows, as the study's stays. Every row is kept."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl

from sepsis_dice.actions import bin_doses, dose_labels
from sepsis_dice.cohort.columns import Columns, Label
from sepsis_dice.cohort.roles import feature_column
from sepsis_dice.errors import InputError
from sepsis_dice.evaluation.episodes import order_episodes
from sepsis_dice.files.cells import FLAG_WORDS, as_text, is_text_feature, numbers, refuse
from sepsis_dice.files.tables import column_name, read_header, read_table, require_columns

# More distinct values than this are a dose that someone forgot to bin.
_MOST_UNLABELLED_ACTIONS = 100
_TOTAL = r"(?i)^(grand )?(totals?|totaal|sum):?$"


class OwnCohort(NamedTuple):
    stays: pl.DataFrame
    flow: pl.DataFrame
    actions: list[str]


def check_header(path: str | Path, columns: Columns) -> None:
    """Refuse a mapping that does not fit the file, without reading its rows."""
    mapped = [*_ids(columns), columns.step, columns.action, columns.outcome.column]
    require_columns(
        read_header(path, _ids(columns)), [*map(column_name, mapped + columns.features)]
    )


def read_own_table(path: str | Path, columns: Columns) -> OwnCohort:
    check_header(path, columns)
    table = read_table(path, text=_ids(columns))
    episode, step = column_name(columns.episode), column_name(columns.step)
    patient = column_name(columns.patient or columns.episode)
    table = table.with_columns(_plain_ids(table[name]) for name in {episode, patient})
    for name in (episode, patient):
        totals = table[name].cast(pl.String).str.contains(_TOTAL)
        refuse(table[name], totals, "an id, and no row of totals")

    # Cells are checked in the file's order, so that messages name its rows.
    row = " row"  # no tidy name starts with a space
    order = order_episodes(table.with_row_index(row), episode=episode, step=step, patient=patient)
    action, labels = _actions(table, columns)
    stays = pl.DataFrame(
        {
            "episode": table[episode],
            "patient": table[patient],
            "step": numbers(table, step).cast(pl.Int64),
            **{feature_column(name): _feature(table, name, columns) for name in columns.features},
            "action": action,
            "survived": _survived(table, episode, columns),
        }
    )
    last = pl.col("step") == pl.col("step").max().over("episode")
    stays = stays.with_columns(
        step=pl.col("step") - pl.col("step").min().over("episode"),
        reward=(last & pl.col("survived")).fill_null(False).cast(pl.Float64),
        terminal=last & pl.col("survived").is_not_null(),
    ).drop("survived")
    undecided = stays.select(pl.col("action").is_null() & (pl.col("terminal") | ~last)).to_series()
    expected = "an action; only the last row of a cut-off stay may lack one"
    refuse(table[column_name(columns.action)], undecided, expected)

    count = stays["episode"].n_unique()
    flow = pl.DataFrame({"reason": ["Stays in the table"], "stays": [count], "remaining": [count]})
    return OwnCohort(stays[order[row]], flow, labels)


def _ids(columns: Columns) -> list[str]:
    return [columns.episode, columns.patient or columns.episode]


def _plain_ids(ids: pl.Series) -> pl.Series:
    """Integers where that loses nothing, so that CSV and Parquet sort, and so split, alike."""
    if not (ids.dtype.is_numeric() or ids.dtype in (pl.String, pl.Categorical, pl.Enum)):
        return ids
    text = ids.cast(pl.String).str.normalize("NFC").str.replace(r"^(-?\d+)\.0$", "${1}")
    whole = text.cast(pl.Int64, strict=False)
    return whole if whole.cast(pl.String).eq_missing(text).all() else text


def _feature(table: pl.DataFrame, name: str, columns: Columns) -> pl.Series:
    name = column_name(name)
    if name == column_name(columns.shock or ""):
        return _coded(table[name], [0, 1], "1 or yes in shock, 0 or no").cast(pl.Float64)
    if name != column_name(columns.severity or "") and is_text_feature(table, name):
        return as_text(table[name]).str.normalize("NFKC").str.to_lowercase()
    values = numbers(table, name).cast(pl.Float64)
    refuse(table[name], values.is_infinite(), "a finite number or an empty cell")
    return values


def _actions(table: pl.DataFrame, columns: Columns) -> tuple[pl.Series, list[str]]:
    name = column_name(columns.action)
    if columns.action_labels:
        labels = [str(label) for label in columns.action_labels]
        return _coded(table[name], columns.action_labels, f"one of {', '.join(labels)}"), labels
    if is_text_feature(table, name):
        if not {_meaning(word) for word in table[name].drop_nulls().unique()} <= {0, 1}:
            raise InputError(
                f"Column {name!r} holds text. List its values, from no treatment to most, "
                "in columns.action_labels."
            )
        return _coded(table[name], [0, 1], "yes or no"), ["no", "yes"]
    doses = numbers(table, name).cast(pl.Float64)
    refuse(table[name], (doses < 0) | doses.is_infinite(), "an action or a dose of 0 or more")
    edges = columns.action_edges
    if edges:
        labels = dose_labels(edges)
    else:
        edges = doses.drop_nulls().unique().sort().to_list()
        labels = [f"{dose:g}" for dose in edges]
        if not 2 <= len(edges) <= _MOST_UNLABELLED_ACTIONS:
            advice = "Bin it with columns.action_edges" if edges[1:] else "At least two are needed"
            raise InputError(f"Column {name!r} has {len(edges)} distinct actions. {advice}.")
    return pl.Series(bin_doses(doses.to_numpy(), edges)).set(doses.is_null(), None), labels


def _survived(table: pl.DataFrame, episode: str, columns: Columns) -> pl.Series:
    """Each row's stay's outcome, whichever of its rows give it; null if the stay was cut off."""
    outcome = columns.outcome
    cells = table[column_name(outcome.column)]
    expected = f"{outcome.survived!r}, {outcome.died!r} or an empty cell"
    given = _coded(cells, [outcome.died, outcome.survived], expected)
    if given.null_count() == len(given):
        raise InputError(f"Column {cells.name!r} is empty: no stay has an outcome.")
    stays = pl.DataFrame({"episode": table[episode], "given": given})
    first = stays.select(pl.col("given").drop_nulls().first().over("episode")).to_series()
    refuse(cells, given != first, "the same outcome as on the stay's other rows")
    return first == 1


def _coded(cells: pl.Series, labels: Sequence[Label], expected: str) -> pl.Series:
    """Each cell's position among the labels; null where it is empty."""
    positions = {_meaning(label): position for position, label in enumerate(labels)}
    if len(positions) < len(labels):
        raise InputError(f"The labels of column {cells.name!r} must differ, but are {labels}.")
    spellings = cells.drop_nulls().unique()
    if spellings.is_empty():
        return pl.Series(np.zeros(len(cells), dtype=int)).set(cells.is_null(), None)
    found = pl.Series([positions.get(_meaning(cell)) for cell in spellings], dtype=pl.Int64)
    codes = cells.replace_strict(spellings, found, default=None, return_dtype=pl.Int64)
    refuse(cells, codes.is_null() & cells.is_not_null(), expected)
    return codes


def _meaning(label: object) -> str | float:
    """YAML reads `Yes` as true and a spreadsheet writes 1 as 1.0; each still matches its cell."""
    word = column_name(str(label))
    try:
        return float(FLAG_WORDS.get(word, word))
    except ValueError:
        return word
