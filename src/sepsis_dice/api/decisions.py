"""A user's table as decisions to evaluate on: by our own column names, or through a mapping."""

from collections.abc import Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

import polars as pl

from sepsis_dice.api.near_misses import refuse_near_misses
from sepsis_dice.errors import InputError
from sepsis_dice.evaluation.episodes import MAX_ACTIONS
from sepsis_dice.files import cells
from sepsis_dice.files.limits import check_limit
from sepsis_dice.files.names import require_columns
from sepsis_dice.files.steps import read_steps, single_steps
lazy from sepsis_dice.cohort.columns import Columns
lazy from sepsis_dice.cohort.own_table import map_table
lazy from sepsis_dice.files.settings import read_settings
lazy from sepsis_dice.section import validated

IDS = ("episode", "patient", "state")
ROLES = (*IDS, "step", "action", "reward", "terminal", "behavior_prob")


class Decisions(NamedTuple):
    rows: pl.DataFrame
    """In the table's order, under our own names."""
    labels: list[str]
    used: list[str]
    """The table's columns that the rows come from."""


def read_mapping(given: Any) -> Columns:
    """A mapping, or its file. It may stand alone, or under `columns` as in a study's config."""
    given = read_settings(Path(given)) if isinstance(given, str | PathLike) else given
    if not isinstance(given, Mapping | Columns):
        raise InputError(f"columns must be a mapping or its file, not {type(given).__name__}.")
    return given if isinstance(given, Columns) else validated(Columns, given.get("columns", given))


def mapped_decisions(
    table: pl.DataFrame, mapping: Columns, policies: Mapping[str, Sequence[str]]
) -> Decisions:
    """`policies` holds the columns of each prefix that is asked for."""
    chances = [name for names in policies.values() for name in names]
    require_columns(table.columns, mapping.mapped + chances)
    known = [name for name in table.columns if name == "behavior_prob"]
    used = [*mapping.mapped, *known, *chances]
    refuse_near_misses((name for name in table.columns if name not in used), (), policies)
    rows, actions = map_table(table, mapping)
    return Decisions(rows.hstack(table.select(known)), actions["label"].to_list(), used)


def named_decisions(table: pl.DataFrame, policies: Mapping[str, Sequence[str]]) -> Decisions:
    """`policies` holds the columns of each prefix that is asked for."""
    names = table.columns
    features = [name for name in names if name.startswith("x_")]
    chances = [name for each in policies.values() for name in each]
    used = [name for name in names if name in ROLES] + features + chances
    sequential = ["episode", "terminal"] if "step" in names else []
    needed = [*sequential, "action", "reward", *chances]
    ignored = [name for name in names if name not in used]
    if set(needed) <= set(names):
        refuse_near_misses(
            ignored, [role for role in ROLES if role not in names], ["x_", *policies]
        )
    remedy = "Other names need a mapping, given with --columns."
    if not features and "state" not in names:
        needed, remedy = [*needed, "state"], f"Features x_* may stand in for 'state'. {remedy}"
    require_columns(names, needed, remedy)

    rows = table.select(name for name in names if name in ROLES)
    rows = rows.with_columns(cells.feature(table, name) for name in features)
    if "patient" in names:
        cells.refuse_unknown_ids(table["patient"])
    if "step" in names:
        rows = rows.with_columns(read_steps(table, "step", "episode").numbers)
    else:
        rows = _one_decision_each(rows)
    counts = [len(each) for each in policies.values()] or [_logged_actions(table)]
    check_limit("The table", counts[0], "actions", MAX_ACTIONS)
    return Decisions(rows, [str(action) for action in range(counts[0])], used)


def _one_decision_each(rows: pl.DataFrame) -> pl.DataFrame:
    if "episode" not in rows.columns:
        rows = rows.with_row_index("episode", offset=1)
    rows = rows.with_columns(single_steps(rows["episode"]))
    if "terminal" not in rows.columns:
        rows = rows.with_columns(terminal=pl.col("reward").is_not_null())
    return rows


def _logged_actions(table: pl.DataFrame) -> int:
    cells.numbers(table, "action", "A mapping lists other actions in action_labels.")
    return max(int(cells.whole_numbers(table, "action").fill_null(0).to_numpy().max()) + 1, 2)
