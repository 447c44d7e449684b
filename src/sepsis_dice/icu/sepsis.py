"""When organ failure was first known to go with a suspected infection (Sepsis-3)."""

import numpy as np
import polars as pl

from sepsis_dice.icu import sofa
from sepsis_dice.icu.chart import Chart
from sepsis_dice.icu.events import DAY, HOUR
from sepsis_dice.icu.windows import expand, positions

SOFA_RISE = 2


def with_organ_failure(chart: Chart, infections: pl.DataFrame) -> np.ndarray:
    """Per stay of the chart, the ms after admission at which sepsis was first known, or NaN.

    Each row of `infections` (stay, known, opens, closes, on the stay's own clock) counts if the
    rolling SOFA is 2 or more at some hour from `opens` to `closes`, and not before it is `known`.
    """
    stay = positions(infections["stay"], chart.ids)
    rows, stay = infections.filter(stay >= 0), stay[stay >= 0]
    known, opens, closes = (
        rows[column].to_numpy() - chart.admitted[stay] for column in ("known", "opens", "closes")
    )
    return first_reached(chart, stay, known, opens, closes, np.full(len(stay), SOFA_RISE))


def first_reached(
    chart: Chart,
    stay: np.ndarray,
    known: np.ndarray,
    opens: np.ndarray,
    closes: np.ndarray,
    needed: np.ndarray,
    *,
    by_day: bool = False,
) -> np.ndarray:
    """Per stay, the first time at which one of its rows was known and had its `needed` SOFA.

    SOFA is looked at hourly, over the last 24 hours or, `by_day`, over the stay's day so far.
    """
    opens, closes = np.maximum(opens, 0), np.minimum(closes, chart.length[stay])
    hours = np.where(closes >= opens, -((opens - closes) // HOUR) + 1, 0)
    first, done = np.full(len(chart.ids), np.inf), 0
    # Most stays are settled by their first hour, so the hours are taken in growing rounds.
    while True:
        could_lead = np.maximum(known, opens + (done - 1) * HOUR) < first[stay]
        row, hour = expand(np.clip(hours - done, 0, 2 * done + 1) * could_lead)
        if not len(row):
            return np.where(np.isinf(first), np.nan, first)
        at = np.minimum(opens[row] + (done + hour) * HOUR, closes[row])
        since = (at - 1) // DAY * DAY if by_day else None
        met = sofa.score(chart, stay[row], at, since)["sofa"] >= needed[row]
        np.minimum.at(first, stay[row[met]], np.maximum(at, known[row])[met].astype(float))
        done += 2 * done + 1
