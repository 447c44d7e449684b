"""The data-quality table: one figure a row, by `section`, `name` and `measure`."""

import logging
from collections.abc import Iterator, Mapping

import polars as pl

from sepsis_dice.actions import dose_labels
from sepsis_dice.amsterdam.concepts import Concepts
from sepsis_dice.amsterdam.reading.vocabulary import MEDIUM_CARE
from sepsis_dice.amsterdam.sepsis import episodes
from sepsis_dice.amsterdam.steps import Cohort
from sepsis_dice.icu import tally as fates
from sepsis_dice.icu.settings import CohortSettings

logger = logging.getLogger(__name__)

Row = tuple[str, str, str, float | None]
_SCHEMA = {"section": pl.String, "name": pl.String, "measure": pl.String, "value": pl.Float64}
_RELEASE_ROWS = {
    "admissions": 23_106,
    "visit_occurrence": 23_106,
    "numericitems": 977_625_612,
    "listitems": 30_744_065,
    "drugitems": 4_907_269,
    "freetextitems": 651_248,
    "processitems": 256_715,
}
_LAST_PUBLISHED_DAY = 14


def quality_table(
    cohort: Cohort, concepts: Concepts, settings: CohortSettings, file_rows: Mapping[str, int]
) -> pl.DataFrame:
    rows: list[Row] = [("file", name, "rows", count) for name, count in file_rows.items()]
    rows += _concepts(cohort, concepts)
    units = sorted(cohort.daily.tally.units.items())
    rows += [("unknown unit", name, unit, count) for (name, unit), count in units]
    rows += [
        ("missing", name, "share of decisions", count / len(cohort.stays))
        for name, count in cohort.stays.select("^x_.*$").null_count().row(0, named=True).items()
    ]
    for reason, stays, remaining in cohort.flow.iter_rows():
        rows += [("flow", reason, "stays", stays), ("flow", reason, "remaining", remaining)]
    for action, label in enumerate(dose_labels(settings.dose_edges)):
        given = cohort.stays["patient"].filter(cohort.stays["action"] == action)
        rows += [
            ("dose", label, "decisions", len(given)),
            ("dose", label, "patients", given.n_unique()),
        ]
    if any(_RELEASE_ROWS.get(name) == count for name, count in file_rows.items()):
        rows += _beside_published(cohort, file_rows)
    return pl.DataFrame(rows, _SCHEMA, orient="row")


def warn_about_gaps(cohort: Cohort) -> None:
    """Name the concepts that were lost in whole or to an unknown unit."""
    rows = cohort.daily.tally.rows
    if cohort.unmatched:
        logger.warning(
            "No row matches these concepts, so their features are empty: %s.",
            ", ".join(cohort.unmatched),
        )
    if "corticosteroid" in cohort.unmatched:
        logger.warning("Without corticosteroid rows every action is the lowest dose bin.")
    names = sorted({name for name, _ in rows} - {*cohort.unmatched, fates.NO_CONCEPT})
    if unusable := [name for name in names if not rows[name, fates.USED]]:
        logger.warning("Every row of these concepts was dropped: %s.", ", ".join(unusable))
    lost = [name for name in names if rows[name, fates.UNKNOWN_UNIT] > rows[name, fates.USED] / 100]
    if lost:
        logger.warning(
            "Over 1%% of these concepts' rows have an unknown unit: %s.", ", ".join(lost)
        )


def _concepts(cohort: Cohort, concepts: Concepts) -> Iterator[Row]:
    counts = cohort.daily.tally.rows
    for name, _ in concepts.all():
        yield "concept", name, "read", sum(counts[name, fate] for fate in fates.FATES)
        yield from (("concept", name, fate, counts[name, fate]) for fate in fates.FATES)
    for (name, table), count in sorted(counts.items()):
        if name == fates.NO_CONCEPT:
            yield "no concept", table, "read", count


def _beside_published(cohort: Cohort, file_rows: Mapping[str, int]) -> Iterator[Row]:
    """The release's own counts, those of Williams et al. 2024, and the thesis' cohort."""
    grid = cohort.daily.grid
    counted = cohort.assessable & grid.admissions["location"].ne_missing(MEDIUM_CARE).to_numpy()
    days = episodes(cohort.daily, cohort.sepsis)
    days = days[counted[grid.stay[days]] & (grid.index[days] <= _LAST_PUBLISHED_DAY)]
    shock = 100 * cohort.daily.values["shock"][days].sum() / max(len(days), 1)
    figures = {
        **{
            f"Rows of {name}": (count, _RELEASE_ROWS[name])
            for name, count in file_rows.items()
            if name in _RELEASE_ROWS
        },
        "ICU deaths": (grid.admissions["died"].sum(), 2_288),
        "ICU admissions": (counted.sum(), 18_221),
        "ICU patients": (grid.admissions["patient"].filter(counted).n_unique(), 16_408),
        "Sepsis episodes": (len(days), 6_312),
        "Sepsis at admission": ((grid.index[days] == 0).sum(), 4_911),
        "Episodes with shock, %": (round(shock, 1), 30.2),
        "Cohort (thesis: another rule)": (cohort.flow["remaining"][-1], 3_051),
    }
    for name, (ours, published) in figures.items():
        yield "published", name, "ours", float(ours)
        yield "published", name, "published", published
