"""Our counts beside the release's own, those of Williams et al. 2024, and the thesis' cohort."""

from collections.abc import Iterator, Mapping

import polars as pl

from sepsis_dice.amsterdam.sepsis import episodes
from sepsis_dice.icu import sofa
from sepsis_dice.icu.chart import Chart
from sepsis_dice.icu.events import HOUR

FEWEST_SOFA_COMPONENTS = 3
RELEASE_ROWS = {
    "admissions": 23_106,
    "visit_occurrence": 23_106,
    "numericitems": 977_625_612,
    "listitems": 30_744_065,
    "drugitems": 4_907_269,
    "freetextitems": 651_248,
    "processitems": 256_715,
}
_LAST_PUBLISHED_DAY = 14


class Published:
    """Counts nothing unless some file has the real release's number of rows."""

    def __init__(self, file_rows: Mapping[str, int]) -> None:
        self.file_rows = file_rows
        self.applies = any(RELEASE_ROWS.get(name) == count for name, count in file_rows.items())
        self.stays: list[pl.DataFrame] = []
        self.episodes: list[pl.DataFrame] = []

    def count(self, chart: Chart, escalated: pl.DataFrame) -> None:
        if not self.applies:
            return
        counted = (chart.length >= HOUR) & (sofa.components(chart) >= FEWEST_SOFA_COMPONENTS)
        counted &= ~chart.stays["medium_care"].to_numpy()
        self.stays.append(chart.stays.select("patient", "died", counted=counted))
        found = episodes(chart, escalated)
        early = pl.col("day") <= _LAST_PUBLISHED_DAY
        self.episodes.append(found.filter(counted[found["stay"].to_numpy()], early))

    def rows(self, flow: pl.DataFrame) -> Iterator[tuple[str, str, str, float]]:
        if not self.applies:
            return
        stays, found = pl.concat(self.stays), pl.concat(self.episodes)
        shock = 100 * found["shock"].sum() / max(len(found), 1)
        figures = {
            **{
                f"Rows of {name}": (count, RELEASE_ROWS[name])
                for name, count in self.file_rows.items()
                if name in RELEASE_ROWS
            },
            "ICU deaths": (stays["died"].sum(), 2_288),
            "ICU admissions": (stays["counted"].sum(), 18_221),
            "ICU patients": (stays.filter("counted")["patient"].n_unique(), 16_408),
            "Sepsis episodes": (len(found), 6_312),
            "Sepsis at admission": ((found["day"] == 0).sum(), 4_911),
            "Episodes with shock, %": (round(float(shock), 1), 30.2),
            "Cohort (thesis: another rule)": (flow["remaining"][-1], 3_051),
        }
        for name, (ours, published) in figures.items():
            yield "published", name, "ours", float(ours)
            yield "published", name, "published", published
