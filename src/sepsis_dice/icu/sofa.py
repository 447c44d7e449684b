"""The SOFA score (Vincent et al. 1996). A component is NaN where nothing was measured."""

from collections.abc import Sequence

import numpy as np

from sepsis_dice.icu.chart import Chart
from sepsis_dice.icu.events import DAY, Conventions
from sepsis_dice.icu.windows import Windows, moment, stay_of, time_of

COMPONENTS = ("respiration", "coagulation", "liver", "circulation", "brain", "renal")
_USUAL = Conventions()
# A value that was charted on a limit must still reach it after conversion and rounding.
_SLACK = 1 - 1e-5


def _points(value: np.ndarray, met: Sequence[np.ndarray]) -> np.ndarray:
    """The highest grade, from 1, whose condition is met."""
    grades = np.max([grade * condition for grade, condition in enumerate(met, 1)], axis=0)
    return np.where(np.isnan(value), np.nan, grades)


def respiration(ratio: np.ndarray, supported_ratio: np.ndarray) -> np.ndarray:
    return _points(ratio, [ratio < 400, ratio < 300, supported_ratio < 200, supported_ratio < 100])


def coagulation(platelets: np.ndarray) -> np.ndarray:
    return _points(platelets, [platelets < limit for limit in (150, 100, 50, 20)])


def liver(bilirubin: np.ndarray, limits: Sequence[float] = _USUAL.bilirubin) -> np.ndarray:
    return _points(bilirubin, [bilirubin >= limit * _SLACK for limit in limits])


def brain(gcs: np.ndarray) -> np.ndarray:
    return _points(gcs, [gcs < limit for limit in (15, 13, 10, 6)])


def circulation(
    pressure: np.ndarray, dopamine: np.ndarray, dobutamine: np.ndarray, catecholamine: np.ndarray
) -> np.ndarray:
    """`catecholamine` is the higher rate of adrenaline and noradrenaline; no drug is 0."""
    grades = [
        pressure < 70,
        (dopamine > 0) | (dobutamine > 0),
        (dopamine > 5) | (catecholamine > 0),
        (dopamine > 15) | (catecholamine > 0.1),
    ]
    return _points(np.where(grades[1] | grades[2], 0, pressure), grades)


def renal(
    creatinine: np.ndarray, daily_urine: np.ndarray, limits: Sequence[float] = _USUAL.creatinine
) -> np.ndarray:
    reached = [creatinine >= limit * _SLACK for limit in limits]
    grades = [*reached[:2], reached[2] | (daily_urine < 500), reached[3] | (daily_urine < 200)]
    return _points(np.fmax(creatinine, daily_urine), grades)


def score_windows(chart: Chart, windows: Windows) -> dict[str, np.ndarray]:
    """The total, shock and the components, from the worst values of each window."""
    observed, conventions = chart.observed, chart.conventions

    def rate(drug: str) -> np.ndarray:
        return chart.given(drug).peak(windows)

    # Over part of a day, any urine output would look low.
    span = windows.closes - windows.opens
    inside = time_of(windows.closes) <= chart.length[stay_of(windows.closes)]
    whole = inside & (time_of(windows.opens) >= 0) & (span >= DAY)
    urine = np.where(whole, observed("urine").total(windows) * DAY / np.maximum(span, 1), np.nan)
    if "urine_daily" in chart.concepts:
        urine = observed("urine_daily").lowest(windows)
    # Nurses score sedated patients as they find them, and physicians as if awake.
    by_physician = observed("gcs_physician").lowest(windows)
    gcs = np.where(np.isnan(by_physician), observed("gcs").lowest(windows), by_physician)
    parts = {
        "respiration": respiration(*(ratios.lowest(windows) for ratios in chart.oxygenation)),
        "coagulation": coagulation(observed("platelets").lowest(windows)),
        "liver": liver(observed("bilirubin").highest(windows), conventions.bilirubin),
        "circulation": circulation(
            chart.mean_pressure.lowest(windows),
            rate("dopamine"),
            rate("dobutamine"),
            np.maximum(rate("noradrenaline"), rate("adrenaline")),
        ),
        "brain": brain(gcs),
        "renal": renal(observed("creatinine").highest(windows), urine, conventions.creatinine),
    }
    return {
        "sofa": np.nansum(list(parts.values()), axis=0),
        "shock": (observed("lactate").highest(windows) > 2) & (parts["circulation"] >= 2),
        **{f"sofa_{name}": part for name, part in parts.items()},
    }


def score(
    chart: Chart, stay: np.ndarray, at: np.ndarray, since: np.ndarray | None = None
) -> dict[str, np.ndarray]:
    """SOFA from what became known from `since` (by default, a day earlier) to just before `at`.

    `stay` holds positions in the chart, and times are ms after admission.
    """
    opens, closes = moment(stay, at - DAY if since is None else since), moment(stay, at)
    order = np.lexsort((opens, closes))
    back = np.argsort(order)
    scores = score_windows(chart, Windows(opens[order], closes[order]))
    return {name: values[back] for name, values in scores.items()}


def components(chart: Chart) -> np.ndarray:
    """How many components each stay has on its first day."""
    stay = np.arange(len(chart.ids))
    scores = score(chart, stay, np.full(len(stay), DAY))
    return np.sum([~np.isnan(scores[f"sofa_{name}"]) for name in COMPONENTS], axis=0)
