"""When decisions fall, and the doses that were set at them.

A matched moment can be recognised when it comes: none is picked for what happened after it.
Given the state, the action is then as free of the future as the clinicians' own choice was.
"""

from dataclasses import dataclass

import numpy as np

from sepsis_dice.icu.chart import Chart
from sepsis_dice.icu.events import DAY, HOUR, MINUTE
from sepsis_dice.icu.regimens import Habits, doses_of, regimen_of, so_far
from sepsis_dice.icu.treatment import Treatment, significant
from sepsis_dice.icu.windows import Windows, covering, expand, in_force, moment, stay_of, time_of

WINDOW = HOUR  # in which a change of a titrated drug counts as the step's decision
SETTLE = 10 * MINUTE  # to change a syringe, or to set the second pump
_PULSE_EVERY = HOUR  # at the least, while a patient is monitored
_LATEST_DISCHARGE = 12 * HOUR  # after the last pulse; a longer silence is a gap in the chart


@dataclass(frozen=True)
class Decisions:
    moments: np.ndarray  # sorted
    doses: list[np.ndarray]  # one for each factor
    undosed_until: np.ndarray  # what was measured by this moment came before the dose
    dated: np.ndarray  # the moment that `x_day` gives


def _uniform(*keys: np.ndarray) -> np.ndarray:
    """A number in [0, 1) that looks random, and that these keys alone fix (SplitMix64)."""
    state = np.zeros(np.broadcast(*keys).shape, np.uint64)
    for key in keys:
        state = state + np.asarray(key).astype(np.uint64) + np.uint64(0x9E3779B97F4A7C15)
        for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB), (31, 1)):
            state = (state ^ (state >> np.uint64(shift))) * np.uint64(factor)
    return (state >> np.uint64(11)) / 2.0**53


def reviews(stay_ids: np.ndarray, number: np.ndarray | int, step: int) -> np.ndarray:
    """The ms after onset of a stay's review: the first within a third of a step, then one a step.

    On a fixed clock, any decision at another time would be known to be a change of dose.
    """
    share = _uniform(stay_ids, np.asarray(number))
    return (step * np.where(np.equal(number, 0), share / 3, number - 2 / 3 + share)).astype(
        np.int64
    )


def _steps(chart: Chart, first: np.ndarray, treatment: Treatment) -> tuple[np.ndarray, np.ndarray]:
    """The stay and the number of each step that opens before the stay or the policy ends."""
    hours = np.minimum((chart.length - first) / HOUR, treatment.hours or np.inf)
    return expand(np.nan_to_num(np.ceil(hours / treatment.step_hours)).clip(0).astype(int))


def _present_until(chart: Chart) -> np.ndarray:
    """A discharge may be entered hours after a death. Drugs that end then were not stopped."""
    pulses = chart.observed("heart_rate").sampled
    last = np.full(len(chart.ids), -_LATEST_DISCHARGE)
    np.maximum.at(last, stay_of(pulses), time_of(pulses))
    monitored = chart.length - last < _LATEST_DISCHARGE
    return np.where(monitored, np.minimum(chart.length, last + _PULSE_EVERY), chart.length)


def in_courses(
    chart: Chart, onset: np.ndarray, treatment: Treatment, habits: dict[str, Habits]
) -> Decisions:
    """Every start, change and stop of a course, and the reviews.

    A review in a running course waits until the next dose is due, which is when a stop shows.
    """
    step = treatment.step_hours * HOUR
    stay, number = _steps(chart, onset - 2 / 3 * step, treatment)
    asked = moment(stay, onset[stay].astype(np.int64) + reviews(chart.ids[stay], number, step))
    doses = [doses_of(chart.given(name)) for name in treatment.courses]
    regimens = [
        regimen_of(d, habits[name], _uniform(chart.ids[stay_of(d.time)], time_of(d.time)))
        for name, d in zip(treatment.courses, doses, strict=True)
    ]
    never = np.iinfo(np.int64).max
    due, lapsing = np.full(len(asked), never), np.zeros(len(asked), bool)
    for given, regimen in zip(doses, regimens, strict=True):
        stretch, review = covering(regimen.start, regimen.stop, asked)
        np.minimum.at(due, review, regimen.stop[stretch])
        lapsing |= so_far(given, asked).daily_dose > 0
    # Just after a stop, the chart does not show yet that the course is over.
    held = np.where(due < never, due, asked)[(due < never) | ~lapsing]
    moments = np.unique(np.concatenate([held, *(regimen.changes for regimen in regimens)]))

    # Only a patient who stays can be seen to miss a dose. Asking that of those who got the dose
    # too keeps the action free of how the stay ended.
    settled = moments.copy()
    for regimen in regimens:
        stretch, decision = covering(regimen.start + 1, regimen.stop + 1, moments)
        np.maximum.at(settled, decision, regimen.settled[stretch])
    stay = stay_of(moments)
    moments = moments[
        (time_of(moments) >= onset[stay]) & (time_of(settled) < _present_until(chart)[stay])
    ]
    levels = [np.round(in_force(r.start, r.stop, r.daily_dose, moments), 2) for r in regimens]
    return Decisions(moments, levels, moments, moments)


def titrated(chart: Chart, onset: np.ndarray, treatment: Treatment) -> Decisions:
    """In the first hour of each step, the first change of a rate; without one, that hour's end."""
    stay, number = _steps(chart, onset, treatment)
    opens = moment(stay, onset[stay].astype(np.int64) + number * treatment.step_hours * HOUR)
    changes = np.concatenate([_changes(chart, f.concept, opens) for f in treatment.factors])
    changes = np.append(np.sort(changes), np.iinfo(np.int64).max)
    moments = np.minimum(changes[np.searchsorted(changes, opens)], opens + WINDOW)
    changed = moments < opens + WINDOW
    # A pump that stops because the patient leaves is no decision.
    stayed = time_of(moments) + SETTLE + _PULSE_EVERY < _present_until(chart)[stay]
    moments, changed = moments[stayed], changed[stayed]
    set_in = Windows(moments, moments + np.where(changed, SETTLE + 1, 0))
    doses = [_set(chart, factor.concept, set_in, treatment) for factor in treatment.factors]
    # Dated by the window, or a day an hour later than usual would say that nothing changed.
    return Decisions(moments, doses, moments, opens[stayed])


def _rates(chart: Chart, concept: str) -> np.ndarray:
    rows = chart.given(concept)
    return rows.value if chart.concepts[concept].kind == "rate" else rows.flow


def _changes(chart: Chart, concept: str, opens: np.ndarray) -> np.ndarray:
    """The boluses, and the moments in the windows at which the rate becomes another."""
    rows, rates = chart.given(concept), _rates(chart, concept)
    edges = np.unique(np.append(rows.start, rows.stop[~rows.is_bolus]))
    edges = edges[covering(opens, opens + WINDOW, edges)[1]]
    before, after = rows.running(edges - 1, rates), rows.running(edges + SETTLE, rates)
    return np.append(edges[~np.isclose(before, after, 0.01, 0)], rows.start[rows.is_bolus])


def _set(chart: Chart, concept: str, set_in: Windows, treatment: Treatment) -> np.ndarray:
    """The rate at the end of each window; for an amount, a step's worth of it and any bolus."""
    rows = chart.given(concept)
    dose = rows.running(set_in.closes - 1, _rates(chart, concept))
    if chart.concepts[concept].kind != "rate":
        dose = dose * treatment.step_hours * HOUR + rows.integral(
            set_in, rows.value * rows.is_bolus
        )
    return significant(dose)


def on_a_grid(chart: Chart, onset: np.ndarray, treatment: Treatment) -> Decisions:
    """The thesis' cut: fixed steps from the end of the day of onset, and all that each held."""
    step = treatment.step_hours * HOUR
    first = np.ceil(np.ceil(onset.clip(1) / DAY) * DAY / step) * step
    stay, number = _steps(chart, first, treatment)
    moments = moment(stay, first[stay].astype(np.int64) + number * step)
    steps, doses = Windows(moments, moments + step), []
    first_dose = np.full(len(moments), step)
    for factor in treatment.factors:
        rows = chart.given(factor.concept)
        if chart.concepts[factor.concept].kind == "rate":
            doses.append(significant(rows.peak(steps)))
        else:
            scale = DAY / step if treatment.dosing == "courses" else 1
            # Rounded, or 7.5 mg dexamethasone would come out a hair above the edge at 200.
            doses.append(np.round(rows.integral(steps, rows.flow) * scale, 2))
        following = np.append(rows.start, np.iinfo(np.int64).max)
        first_dose = np.minimum(
            first_dose, following[np.searchsorted(following, moments)] - moments
        )
    # A step without a dose borrows the time from one with, so that both look equally far ahead.
    seen = first_dose[first_dose < step]
    if len(seen):
        drawn = np.quantile(seen, _uniform(chart.ids[stay], number)).astype(np.int64)
        first_dose = np.where(first_dose < step, first_dose, drawn)
    return Decisions(moments, doses, moments + first_dose, moments)
