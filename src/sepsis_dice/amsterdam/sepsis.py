"""Sepsis-3 by the rule of Williams et al. 2024 (doi:10.1371/journal.pone.0304133).

The rule goes by the days of a stay. It is met as soon as a day's doses and scores so far meet it.
"""

import numpy as np
import polars as pl

from sepsis_dice.amsterdam.reading.vocabulary import CARDIAC_SURGERY
from sepsis_dice.icu import sofa
from sepsis_dice.icu.chart import Chart
from sepsis_dice.icu.events import DAY, HOUR
from sepsis_dice.icu.sepsis import SOFA_RISE, first_reached
from sepsis_dice.icu.windows import expand, positions

_COVER_AFTER_STOP = 12 * HOUR
_DECONTAMINATION_DAYS = 4
_MOTILITY_DOSE_MG = 250
_DAYS_BETWEEN_EPISODES = 3
_SURGICAL = r"(?i)chirurg|heelkunde|traumatolog|orthop|gynaecolog|^urolog|^keel"


def therapeutic(
    doses: pl.DataFrame, admissions: pl.DataFrame, diagnosed: np.ndarray
) -> pl.DataFrame:
    """The ranked antibiotics that were not given as prophylaxis."""
    stay, specialty = (
        positions(doses["stay"], admissions["stay"].to_numpy()),
        admissions["specialty"],
    )
    cardiac = (specialty == CARDIAC_SURGERY).fill_null(False).gather(stay)
    # The diagnosis is often entered when the stay is over. The specialty is known on arrival.
    surgical = pl.Series(diagnosed) | specialty.str.contains(_SURGICAL).fill_null(False)
    # Most operations are planned, so an unknown urgency counts as planned.
    elective = (~admissions["urgent"].fill_null(False) & surgical).gather(stay)
    rule, start, routine = pl.col("prophylaxis"), pl.col("start"), _DECONTAMINATION_DAYS * DAY
    prophylaxis = pl.any_horizontal(
        (rule == "first_four_days") & (pl.col("stop") <= routine),
        (rule == "cardiac_surgery") & cardiac,
        (rule == "low_dose") & (pl.col("mg") <= _MOTILITY_DOSE_MG),
        (start < DAY) & elective,
    )
    return doses.filter(~prophylaxis.fill_null(False)).with_columns(
        start=pl.when(rule == "first_four_days").then(start.clip(routine)).otherwise(start)
    )


def escalations(chart: Chart, doses: pl.DataFrame) -> pl.DataFrame:
    """The days with broader antibiotics than the day before: stay (position), day, known."""
    stay = positions(doses["stay"], chart.ids)
    doses, stay = doses.filter(stay >= 0), stay[stay >= 0]
    start = doses["start"].to_numpy().clip(0)
    stop = np.minimum(doses["stop"].to_numpy() + _COVER_AFTER_STOP, chart.length[stay])
    row, later = expand(np.where(stop > start, (stop - 1) // DAY - start // DAY + 1, 0))
    day, keys = start[row] // DAY + later, ("stay", "day")
    covered = doses.select("item", "rank", "intravenous")[row].with_columns(
        stay=stay[row], day=day, known=np.maximum(start[row], day * DAY) + 1
    )
    drugs = covered.group_by(*keys, "rank", "item").agg(pl.col("known").min())
    ranks = drugs.group_by(*keys, "rank").len("before")
    tops = ranks.sort("rank").unique(keys, keep="last")
    rank, top = pl.col("rank"), pl.col("top").fill_null(0)
    nth = pl.col("known").rank("ordinal").over(*keys, "rank")
    broader = (
        drugs.join(tops.with_columns(pl.col("day") + 1).rename({"rank": "top"}), keys, "left")
        .filter((rank > top) | ((rank == top) & (nth > pl.col("before"))))
        .group_by(keys)
        .agg(pl.col("known").min())
    )
    by_vein = covered.filter("intravenous").group_by(keys).agg(vein=pl.col("known").min())
    both = broader.join(by_vein, keys).sort(keys)
    return both.select(*keys, known=pl.max_horizontal("known", "vein"))


def _daily(chart: Chart, stay: np.ndarray, day: np.ndarray) -> dict[str, np.ndarray]:
    """SOFA before admission is 0."""
    return sofa.score(chart, stay, (day + 1) * DAY)


def known_after(chart: Chart, escalated: pl.DataFrame) -> np.ndarray:
    """Per stay, the ms after admission at which SOFA had risen around an escalation, or NaN."""
    stay, day, known = (column.to_numpy() for column in escalated)
    before, today = (_daily(chart, stay, day + shift)["sofa"] for shift in (-1, 0))
    ends = (day + 1) * DAY
    return first_reached(
        chart,
        np.tile(stay, 2),
        np.tile(known, 2),
        np.append(known, np.minimum(ends + HOUR, np.maximum(chart.length[stay], ends + 1))),
        np.append(ends, ends + DAY),
        np.append(before, np.minimum(before, today)) + SOFA_RISE,
        by_day=True,
    )


def episodes(chart: Chart, escalated: pl.DataFrame) -> pl.DataFrame:
    """Stay, day and shock of the published rule's episodes, which lie three days apart or more."""
    stay, day, _ = (column.to_numpy() for column in escalated)
    before, today, after = (_daily(chart, stay, day + shift) for shift in (-1, 0, 1))
    lowest = np.minimum(before["sofa"], today["sofa"])
    rise = np.maximum(today["sofa"] - before["sofa"], after["sofa"] - lowest)
    begun: list[int] = []
    for row in np.flatnonzero(rise >= SOFA_RISE).tolist():
        same_stay = begun and stay[row] == stay[begun[-1]]
        if not same_stay or day[row] - day[begun[-1]] >= _DAYS_BETWEEN_EPISODES:
            begun.append(row)
    return pl.DataFrame({"stay": stay, "day": day, "shock": today["shock"]})[begun]
