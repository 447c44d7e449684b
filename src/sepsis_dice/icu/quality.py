"""The data-quality table: one figure a row, by `section`, `name` and `measure`."""

import logging
from collections.abc import Iterator, Mapping

import polars as pl

from sepsis_dice.icu import tally as fates
from sepsis_dice.icu.cohort import Cohort
from sepsis_dice.icu.events import Source
from sepsis_dice.icu.tally import Tally
from sepsis_dice.icu.treatment import Treatment

logger = logging.getLogger(__name__)

Row = tuple[str, str, str, float | None]
_SCHEMA = {"section": pl.String, "name": pl.String, "measure": pl.String, "value": pl.Float64}


def quality_table(cohort: Cohort, source: Source, file_rows: Mapping[str, int]) -> pl.DataFrame:
    rows: list[Row] = [("file", name, "rows", count) for name, count in file_rows.items()]
    rows += _concepts(source.tally, cohort.unmatched)
    units = sorted(source.tally.units.items())
    rows += [("unknown unit", name, unit, count) for (name, unit), count in units]
    rows += [
        ("missing", column.name, "share of decisions", column.null_count() / len(column))
        for column in cohort.stays
        if column.name.startswith("x_")
    ]
    for reason, stays, remaining in cohort.flow.iter_rows():
        rows += [("flow", reason, "stays", stays), ("flow", reason, "remaining", remaining)]
    rows += _doses(cohort)
    rows += source.quality(cohort.flow)
    return pl.DataFrame(rows, _SCHEMA, orient="row")


def warn_about_gaps(cohort: Cohort, tally: Tally, treatment: Treatment) -> None:
    """Name the concepts that were lost in whole or to an unknown unit."""
    rows = tally.rows
    read = {name for (name, _), count in rows.items() if count} - {fates.NO_CONCEPT}
    if absent := [name for name in cohort.unmatched if name not in read]:
        logger.warning(
            "No row matches these concepts, so their features are empty: %s.", ", ".join(absent)
        )
    for factor in treatment.factors:
        if factor.concept in cohort.unmatched:
            logger.warning("Without %s rows every action is the lowest dose bin.", factor.concept)
    if unusable := [name for name in cohort.unmatched if name in read]:
        logger.warning("Every row of these concepts was dropped: %s.", ", ".join(unusable))
    lost = [name for name in read if rows[name, fates.UNKNOWN_UNIT] > rows[name, fates.USED] / 100]
    if lost:
        logger.warning(
            "Over 1%% of these concepts' rows have an unknown unit: %s.", ", ".join(sorted(lost))
        )


def _concepts(tally: Tally, unmatched: list[str]) -> Iterator[Row]:
    counts = tally.rows
    for name in sorted({*unmatched, *(name for name, _ in counts)} - {fates.NO_CONCEPT}):
        yield "concept", name, "read", sum(counts[name, fate] for fate in fates.FATES)
        yield from (("concept", name, fate, counts[name, fate]) for fate in fates.FATES)
    for (name, table), count in sorted(counts.items()):
        if name == fates.NO_CONCEPT:
            yield "no concept", table, "read", count


def _doses(cohort: Cohort) -> Iterator[Row]:
    """Each level of each drug."""
    given = cohort.stays.select("action", "patient").join(cohort.actions, "action")
    for column in cohort.actions.select("^label_.*$").columns:
        drug = column.removeprefix("label_")
        for label in cohort.actions[column].unique(maintain_order=True):
            patients = given.filter(pl.col(column) == label)["patient"]
            yield "dose", f"{drug}: {label}", "decisions", len(patients)
            yield "dose", f"{drug}: {label}", "patients", patients.n_unique()
