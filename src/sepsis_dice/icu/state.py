"""The state at any moment: the `x_*` columns, from nothing that became known later."""

from collections.abc import Collection, Iterator

import numpy as np
import polars as pl

from sepsis_dice.icu import sofa
from sepsis_dice.icu.chart import Chart
from sepsis_dice.icu.concepts import STEROID, Concept
from sepsis_dice.icu.events import DAY, HOUR, MINUTE
from sepsis_dice.icu.feature_sets import STATISTICS
from sepsis_dice.icu.regimens import doses_of, so_far
from sepsis_dice.icu.series import Observations
from sepsis_dice.icu.windows import Windows, moment, stay_of, time_of

Features = Iterator[tuple[str, np.ndarray]]
_FROM_ADMISSION = ("age", "female", "weight", "admission_count", "recent_era")
_SUFFIXES = (*STATISTICS, "sum", "count", "hours", "last", "change")
_RESULTS = ("laboratory", "arterial")
_TREND = 6 * HOUR
# Pulse and pressure are what clinicians follow from one hour to the next.
_SHORT_TRENDS = (1, 2, 3)


def states(
    chart: Chart,
    stay: np.ndarray,
    at: np.ndarray,
    step_hours: int,
    courses: Collection[str] = (),
) -> pl.DataFrame:
    """One row for each position in the chart's stays and time in ms after admission.

    Observations count if they were known by `at`, and drugs if they were begun before it.
    The drugs in `courses` are described by their regimen, as steroid always is.
    """
    moments = moment(stay, np.asarray(at, np.int64))
    order = np.argsort(moments, kind="stable")
    windows = Windows.before(moments[order], step_hours * HOUR, inclusive=True)
    # A window holds one bolus more or fewer when the next comes early, which tells the action.
    sums = {f"{name}_sum" for name in (STEROID, *courses)}
    values = {name: column for name, column in _summaries(chart, windows) if name not in sums}
    values |= _latest(chart, windows)
    values |= _courses(chart, windows.closes, courses)
    table = _table(chart, windows, values)
    return table if (np.diff(order) == 1).all() else table[np.argsort(order)]


def summarised_states(chart: Chart, moments: np.ndarray, step_hours: int) -> pl.DataFrame:
    """The thesis' state at sorted moments: the means, extremes and sums of the step before."""
    windows = Windows.before(moments, step_hours * HOUR)
    values = dict(_summaries(chart, windows))
    steroid = values.pop(f"{STEROID}_sum", np.zeros(len(moments)))
    return _table(
        chart, windows, {"previous_dose": np.round(steroid * 24 / step_hours, 2)} | values
    )


def features_of(concepts: Collection[str]) -> set[str]:
    """Every column that these concepts could have."""
    names = {f"{concept}_{suffix}" for concept in concepts for suffix in _SUFFIXES}
    if STEROID in concepts:
        names |= set(_course_features(STEROID))
    return {f"x_{name}" for name in (*names, *concepts)}


def days(moments: np.ndarray) -> np.ndarray:
    """In whole hours, since doses fall at certain minutes of the hour and reviews at any."""
    return time_of(moments) // HOUR / 24


def _table(chart: Chart, windows: Windows, values: dict[str, np.ndarray]) -> pl.DataFrame:
    values = {"day": days(windows.closes)} | values
    static = chart.stays.select(pl.col(_FROM_ADMISSION).cast(pl.Float32).name.prefix("x_"))
    dynamic = {
        f"x_{name}": column.astype(np.float32, copy=False) for name, column in values.items()
    }
    return static[stay_of(windows.closes)].hstack(pl.DataFrame(dynamic, nan_to_null=True))


def _summaries(chart: Chart, windows: Windows) -> Features:
    span = int(windows.closes[0] - windows.opens[0]) if len(windows) else DAY
    day = Windows.before(windows.closes, max(span, DAY), inclusive=windows.inclusive)
    yield from sofa.score_windows(chart, day).items()
    yield "pf_ratio_min", chart.oxygenation.all.lowest(windows)
    for name, concept in chart.concepts.items():
        if concept.kind in ("bedside", *_RESULTS):
            found = _statistics(chart, name, windows, span)
            yield from (
                (f"{name}_{kind}", row) for kind, row in zip(STATISTICS, found, strict=True)
            )
        elif concept.kind == "output" and name != "fluid_out":
            yield f"{name}_sum", _or_absent(chart.observed(name).total(windows), concept)
        elif name != "fluid_in":
            yield from _given(chart, name, windows, span)
    fluids = chart.given("fluid_in")
    fluid_in = fluids.integral(windows, fluids.flow)
    fluid_out = np.nan_to_num(chart.observed("fluid_out").total(windows))
    yield from (("fluid_in", fluid_in), ("fluid_out", fluid_out))
    yield "fluid_balance", fluid_in - fluid_out


def _statistics(chart: Chart, name: str, windows: Windows, span: int) -> np.ndarray:
    concept, series = chart.concepts[name], chart.observed(name)
    opens, closes = windows.observed
    if concept.kind in _RESULTS and len(series):
        # Results stand until the next: the window steps back to the last one that holds any.
        row = np.searchsorted(series.known, closes) - 1
        earlier = (row >= 0) & (stay_of(series.known[row]) == stay_of(closes))
        back = np.where(earlier, (closes - 1 - series.known[row]) // span * span, 0)
        opens, closes = opens - back, closes - back
    found = series.statistics(opens, closes)
    if concept.fallback:
        found = np.where(
            np.isnan(found), chart.observed(concept.fallback).statistics(opens, closes), found
        )
    if concept.absent is not None:
        found = np.where(np.isnan(found), np.array([[concept.absent]] * 3 + [[0]]), found)
    return found


def _or_absent(values: np.ndarray, concept: Concept) -> np.ndarray:
    return values if concept.absent is None else np.nan_to_num(values, nan=concept.absent)


def _given(chart: Chart, name: str, windows: Windows, span: int) -> Features:
    rows = chart.given(name)
    match chart.concepts[name].kind:
        case "mass" | "units" | "volume":
            yield f"{name}_sum", rows.integral(windows, rows.flow)
        case "rate":
            yield f"{name}_sum", rows.integral(windows, rows.value) / MINUTE
            yield f"{name}_max", rows.peak(windows)
        case "count":
            yield f"{name}_count", rows.drugs(windows)
        case "process":
            yield (
                f"{name}_hours",
                np.minimum(rows.integral(windows, np.ones(len(rows))), span) / HOUR,
            )


def _latest(chart: Chart, windows: Windows) -> Features:
    closes = windows.observed[1]
    tests = np.zeros(len(windows))
    for name, concept in chart.concepts.items():
        series = chart.observed(name)
        if concept.kind == "bedside":
            last, change = _sign(series, closes, _TREND)
            if concept.fallback:
                other = _sign(chart.observed(concept.fallback), closes, _TREND)
                last, change = np.where(np.isnan(last), other, (last, change))
            yield from ((f"{name}_last", _or_absent(last, concept)), (f"{name}_change", change))
        elif concept.kind in _RESULTS:
            last, change = _result(series, closes)
            yield from ((f"{name}_last", _or_absent(last, concept)), (f"{name}_change", change))
            tests += series.count(windows)
        elif concept.kind == "status":
            yield name, _or_absent(series.at(series.newest(closes)), concept)
        elif concept.kind in ("rate", "volume", "mass", "units", "process") and name != STEROID:
            rows = chart.given(name)
            level = rows.value if concept.kind == "rate" else rows.flow * HOUR
            level = np.ones(len(rows)) if concept.kind == "process" else level
            yield f"{name}_last", rows.running(windows.closes - 1, level)
    yield "tests", tests
    yield "pf_ratio_last", _result(chart.oxygenation.all, closes)[0]
    urine = chart.observed("urine")
    yield "urine_last", urine.at(urine.newest(closes), closes - DAY)
    yield from zip(
        ("map_last", "map_change"), _sign(chart.mean_pressure, closes, _TREND), strict=True
    )
    for name, series in (
        ("map", chart.mean_pressure),
        ("heart_rate", chart.observed("heart_rate")),
    ):
        for hours in _SHORT_TRENDS:
            yield f"{name}_change_{hours}h", _sign(series, closes, hours * HOUR)[1]


def _sign(series: Observations, closes: np.ndarray, lag: int) -> tuple[np.ndarray, np.ndarray]:
    """The latest value, if under a day old, and its change from the one `lag` before it."""
    row = series.newest(closes)
    last = series.at(row, closes - DAY)
    if not len(series):
        return last, last
    # Counted from the value's own time, so that the minutes since then leave no trace.
    then = series.known[row] - lag + 10 * MINUTE
    return last, last - series.at(series.newest(np.where(row < 0, closes, then)), then - DAY)


def _result(series: Observations, closes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The latest result, and its change from the one before."""
    row = series.newest(closes)
    last = series.at(row)
    if not len(series):
        return last, last
    return last, last - series.at(series.newest(np.where(row < 0, closes, series.known[row])))


def _course_features(concept: str) -> tuple[str, ...]:
    if concept == STEROID:
        return ("previous_dose", "course_days", "steroid_total")
    return tuple(f"{concept}_{part}" for part in ("previous_dose", "course_days", "total"))


def _courses(chart: Chart, moments: np.ndarray, courses: Collection[str]) -> Features:
    for name in dict.fromkeys((STEROID, *courses)):
        figures = so_far(doses_of(chart.given(name)), moments)
        yield from zip(_course_features(name), figures, strict=True)
