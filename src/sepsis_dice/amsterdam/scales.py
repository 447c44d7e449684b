"""List and free-text rows: scored scales, the Glasgow coma score and the cohort's markers."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from sepsis_dice.amsterdam.concepts import Concepts
from sepsis_dice.amsterdam.grid import Grid, positions
from sepsis_dice.amsterdam.items import Items
from sepsis_dice.amsterdam.records import DAY, Records, name_code
from sepsis_dice.amsterdam.statistics import Statistics
from sepsis_dice.icu import tally as fates
from sepsis_dice.icu.feature_sets import STATISTICS
from sepsis_dice.icu.tally import Tally

_AUTHORS = {"ICV_Medisch Staflid": 2, "ICV_Medisch": 1}
_GCS_PARTS = ("gcs_eyes", "gcs_motor", "gcs_verbal")
_FORM = {
    "series": pl.Int64,
    "moment": pl.Int64,
    "in_time": pl.Boolean,
    "author": pl.Int64,
    "updated": pl.Int64,
    "value": pl.Float64,
}


@dataclass(frozen=True)
class Scales:
    values: dict[str, np.ndarray]  # per window
    o2_devices: pl.DataFrame  # moment, value
    venous: np.ndarray  # the moments of blood samples that were not arterial
    surgical: np.ndarray  # per stay: a surgical diagnosis was on record by the end of day 0


def summarise_scales(records: Records, concepts: Concepts, grid: Grid, tally: Tally) -> Scales:
    names = list(concepts.scales)
    scales, markers = Items(concepts.scales), Items(concepts.markers)
    series = np.array([names.index(name) for name in scales.concepts])
    is_form = scales.each(lambda concept, _: concept.form, bool)
    statistics = Statistics(len(names) + 1, grid.size)
    forms, venous = [pl.DataFrame(schema=_FORM)], [np.empty(0, np.int64)]
    surgical = np.zeros(len(grid.ids), bool)
    for batch in records.batches("choices"):
        item, marker = scales.find(batch["item"]), markers.find(batch["item"])
        tally.rows[fates.NO_CONCEPT, "list and text rows"] += int(((item < 0) & (marker < 0)).sum())
        marked = batch.filter(marker >= 0)
        venous.append(_read_markers(marked, marker[marker >= 0], markers, grid, tally, surgical))
        rows, item = batch.filter(item >= 0), item[item >= 0]
        stay, time, timed = grid.locate(rows, "time")
        score = _scores(scales, item, rows["choice"])
        checks = {
            fates.NO_STAY: stay >= 0,
            fates.NO_TIME: timed,
            fates.OUTSIDE: grid.holds(stay, time),
            fates.NO_VALUE: ~np.isnan(score),
        }
        used = tally.sift(scales.concepts, item, checks)
        plain, form = used & ~is_form[item], used & is_form[item]
        statistics.add(series[item[plain]], grid.window(stay[plain], time[plain]), score[plain])
        closes = grid.origin[stay] + (time // grid.width + 1) * grid.width
        versions = rows.select(
            series=series[item],
            moment=grid.moment(stay, time),
            in_time=pl.col("updated").fill_null(pl.col("time")) < closes,
            author=pl.col("author").replace_strict(_AUTHORS, default=0, return_dtype=pl.Int64),
            updated=pl.col("updated").fill_null(pl.col("time")),
            value=score,
        )
        forms.append(versions.filter(form))

    final = _final_versions(pl.concat(forms), names, tally)
    parts = final.filter(pl.col("series").is_in([names.index(part) for part in _GCS_PARTS]))
    gcs = parts.group_by("moment").agg(pl.col("value").sum(), pl.len()).filter(len=3)
    for codes, table in ((final["series"].to_numpy(), final), (len(names), gcs)):
        statistics.add(codes, grid.window_at(table["moment"].to_numpy()), table["value"].to_numpy())
    values = {
        f"{name}_{statistic}": row
        for index, name in enumerate([*names, "gcs"])
        for statistic, row in zip(STATISTICS, statistics.of(index), strict=True)
    }
    devices = final.filter(series=names.index("o2_device")).select("moment", "value")
    return Scales(values, devices, np.concatenate(venous), surgical)


def _scores(scales: Items, item: np.ndarray, choices: pl.Series) -> np.ndarray:
    scores = np.full(len(item), np.nan)
    for position in np.flatnonzero(np.bincount(item)):
        entry, here = scales.entries[position][1], item == position
        listed = entry.choices.values()
        codes = [*entry.choices, *(name_code(text) for text, _ in listed)]
        known = np.array([score for _, score in listed] * 2 + [entry.any_choice], float)
        scores[here] = known[positions(choices.filter(here), codes)]
    return scores


def _final_versions(forms: pl.DataFrame, names: list[str], tally: Tally) -> pl.DataFrame:
    """One version of each form: saved before the decision, by the most senior author, last."""
    final = forms.sort(forms.columns).unique(["series", "moment"], keep="last", maintain_order=True)
    saved, kept = (
        np.bincount(f["series"].to_numpy(), minlength=len(names)) for f in (forms, final)
    )
    for name, count in zip(names, saved - kept, strict=True):
        tally.set_aside(name, int(count))
    return final


def _read_markers(
    rows: pl.DataFrame,
    item: np.ndarray,
    markers: Items,
    grid: Grid,
    tally: Tally,
    surgical: np.ndarray,
) -> np.ndarray:
    """Note surgical diagnoses in `surgical`, and return the moments of non-arterial samples."""
    stay, time, timed = grid.locate(rows, "time")
    is_diagnosis = markers.of("surgical_diagnosis")[item]
    low, high = markers.each(lambda _, item: item.choice_ids or (-np.inf, np.inf))[item].T
    choice = rows["choice"].fill_null(0).to_numpy()
    checks = {
        fates.NO_STAY: stay >= 0,
        fates.NO_TIME: timed,
        fates.OUTSIDE: is_diagnosis | grid.holds(stay, time),
        # A diagnosis entered later was not known when the first decision could fall.
        fates.SET_ASIDE: ~is_diagnosis | ((time < DAY) & (low <= choice) & (choice <= high)),
    }
    used = tally.sift(markers.concepts, item, checks)
    surgical[stay[used & is_diagnosis]] = True
    arterial = rows["text"].str.contains(r"(?i)art|^\s*$").fill_null(True).to_numpy()
    return grid.moment(stay, time)[used & markers.of("specimen_source")[item] & ~arterial]
