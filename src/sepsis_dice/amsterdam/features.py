"""The state at the end of each window: the `x_*` columns, from nothing later than that."""

from collections.abc import Collection

import numpy as np
import polars as pl

from sepsis_dice.amsterdam.concepts import Concepts
from sepsis_dice.amsterdam.grid import Grid
from sepsis_dice.amsterdam.records import DAY
from sepsis_dice.amsterdam.summary import Summary
from sepsis_dice.icu.feature_sets import STATISTICS

STEROID = "corticosteroid"
_FROM_ADMISSION = ("age", "female", "weight", "admission_count", "recent_era")
_SUFFIXES = (*STATISTICS, "sum", "count", "hours")


def daily_dose(summary: Summary) -> np.ndarray:
    """Each window's steroid, as mg hydrocortisone per 24 hours."""
    # Rounded, or 7.5 mg dexamethasone would come out a hair above the edge at 200.
    return np.round(summary.values[f"{STEROID}_sum"] * DAY / summary.grid.width, 2)


def features(
    summary: Summary,
    concepts: Concepts,
    windows: np.ndarray,
    unmatched: Collection[str],
    earlier: pl.DataFrame | None = None,
) -> pl.DataFrame:
    """The features at the end of these windows.

    The `unmatched` concepts, which the extract never mentions, are null rather than zero. If the
    grid does not open at admission, `earlier` holds each stay's features at its opening.
    """
    grid = summary.grid
    values = {"day": grid.days_passed, "previous_dose": daily_dose(summary)} | summary.values
    del values[f"{STEROID}_sum"]
    for name, concept in concepts.measurements.items():
        columns = [c for suffix in _SUFFIXES if (c := f"{name}_{suffix}") in values]
        if concept.kind in ("laboratory", "arterial"):
            values |= _carried({column: values[column] for column in columns}, grid, earlier)
        if concept.absent is not None:
            for column in columns:
                absent = 0.0 if column.endswith("_sd") else concept.absent
                values[column] = np.nan_to_num(values[column], nan=absent)
    unknown = {f"{name}_{suffix}" for name in unmatched for suffix in _SUFFIXES}
    unknown |= {"previous_dose"} if STEROID in unmatched else set()
    static = grid.admissions.select(pl.col(_FROM_ADMISSION).cast(pl.Float32).name.prefix("x_"))
    dynamic = {
        f"x_{name}": np.full(len(windows), np.nan, np.float32)
        if name in unknown
        else series[windows].astype(np.float32, copy=False)
        for name, series in values.items()
    }
    return static[grid.stay[windows]].hstack(pl.DataFrame(dynamic, nan_to_null=True))


def _carried(
    statistics: dict[str, np.ndarray], grid: Grid, earlier: pl.DataFrame | None
) -> dict[str, np.ndarray]:
    """One concept's statistics, each window without a result taking the stay's last with one."""
    measured = ~np.isnan(next(iter(statistics.values())))
    source = np.maximum.accumulate(np.where(measured | (grid.index == 0), np.arange(grid.size), 0))
    carried = {name: series[source] for name, series in statistics.items()}
    if earlier is None:
        return carried
    return {
        name: np.where(measured[source], series, earlier[f"x_{name}"].to_numpy()[grid.stay])
        for name, series in carried.items()
    }
