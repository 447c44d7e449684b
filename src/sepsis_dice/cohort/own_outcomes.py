"""The outcome column of a user's table, as each stay's outcome."""

import polars as pl

from sepsis_dice.cohort.columns import Outcome
from sepsis_dice.errors import InputError
from sepsis_dice.files.cells import numbers, refuse
from sepsis_dice.files.coding import coded
from sepsis_dice.files.names import column_name


def read_outcomes(
    table: pl.DataFrame, outcome: Outcome, episode: pl.Series, last: pl.Series
) -> pl.Series:
    """Each row's stay's outcome: 1 or 0 for survival, or its number. Null if it was cut off."""
    cells = table[column_name(outcome.column)]
    if cells.null_count() == len(cells):
        raise InputError(f"Column {cells.name!r} is empty: no stay has an outcome.")
    rows = pl.DataFrame({"episode": episode, "last": last, "given": _given(table, cells, outcome)})
    given, is_last = pl.col("given"), pl.col("last")
    rows = rows.with_columns(
        final=given.filter(is_last).first().over("episode"),
        first=given.drop_nulls().first().over("episode"),
    )
    varies = rows["given"] != rows["first"]
    if outcome.is_survival and varies.any() and (rows["given"].filter(~last) != 0).all():
        return rows["final"]  # a flag for each day: alive on all but the last, or cut off there
    remedy = "A stay has one outcome" + outcome.is_survival * ", or a death on its last row only"
    refuse(cells, varies, "the same outcome as on the stay's other rows", f"{remedy}.")
    if outcome.survived == "":
        return rows["first"].fill_null(1)
    if outcome.is_survival and rows["first"].max() == 0 and rows["first"].has_nulls():
        raise InputError(
            f"Column {cells.name!r} holds only deaths, and an empty cell means that a stay was "
            "cut off. If it means survival, map the outcome with survived: ''."
        )
    return rows["first"]


def _given(table: pl.DataFrame, cells: pl.Series, outcome: Outcome) -> pl.Series:
    if outcome.is_survival:
        expected = f"{outcome.survived!r}, {outcome.died!r} or an empty cell"
        return coded(cells, [outcome.died, outcome.survived], expected).cast(pl.Float64)
    remedy = "If these are labels, say under `outcome` which is `survived` and which `died`."
    values = numbers(table, cells.name, remedy).cast(pl.Float64)
    refuse(cells, values.is_infinite(), "a finite number or an empty cell")
    return values
