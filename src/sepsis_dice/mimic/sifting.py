"""Checks on a table's rows, with a count of what each drops."""

import numpy as np
import polars as pl

from sepsis_dice.icu import tally as fates
from sepsis_dice.icu.tally import Tally
from sepsis_dice.mimic.stays import during_stay


def placed(start: str, stop: str | None = None) -> dict[str, pl.Expr]:
    """The checks that a moment or an interval belongs to a stay."""
    return {
        fates.NO_STAY: pl.col("discharged").is_not_null(),
        fates.NO_TIME: pl.col(start) <= pl.col(stop or start),
        fates.OUTSIDE: during_stay(start, stop),
    }


def sift(
    rows: pl.DataFrame, checks: dict[str, pl.Expr], tally: Tally, *columns: str
) -> pl.DataFrame:
    """These columns of the rows that pass every check.

    `concept` is an Enum, and `stated_unit` is each row's own unit.
    """
    names = rows.schema["concept"].categories.to_list()  # type: ignore[attr-defined]
    concept = rows["concept"].to_physical().to_numpy()
    results = rows.select(check.fill_null(False).alias(fate) for fate, check in checks.items())
    passed = {column.name: column.to_numpy() for column in results}
    used = tally.sift(names, concept, passed)
    if fates.UNKNOWN_UNIT in passed:
        before = list(passed.values())[: list(passed).index(fates.UNKNOWN_UNIT)]
        if (odd := np.logical_and.reduce([*before, ~passed[fates.UNKNOWN_UNIT]])).any():
            tally.note_units(names, concept[odd], rows["stated_unit"].filter(odd))
    return rows.select(columns).filter(used)
