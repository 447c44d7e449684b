"""Boluses read as regimens: 50 mg six-hourly is 200 mg a day from its first dose."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from sepsis_dice.icu.events import DAY, HOUR, LONGEST_STAY, MINUTE
from sepsis_dice.icu.series import Administrations
from sepsis_dice.icu.windows import expand, in_force, moment, stay_of

INTERVALS = np.array([4, 6, 8, 12, 24]) * HOUR
# A dose is the next of its course until this many intervals have passed. A first gap can be an
# interval and a half, since later doses follow the ward's rounds; a missed dose makes it two.
OVERDUE = 1.75
_SAME_DOSE = 30 * MINUTE  # two ampoules, charted apart
_SAME_AMOUNT = 0.05
_COMMON = 0.1
_LONGEST_GAP = OVERDUE * DAY


@dataclass(frozen=True)
class Doses:
    """Sorted by drug and time. An infusion is a dose every hour."""

    time: np.ndarray
    amount: np.ndarray
    drug: np.ndarray
    every: np.ndarray
    gap: np.ndarray  # to the same drug's next dose in the stay; infinite after the last

    @property
    def opens_course(self) -> np.ndarray:
        return np.roll(self.gap, 1) > _LONGEST_GAP

    @property
    def opens_order(self) -> np.ndarray:
        """A course's first dose, or one of another amount."""
        changed = ~np.isclose(self.amount, np.roll(self.amount, 1), rtol=_SAME_AMOUNT)
        return self.opens_course | changed

    @property
    def preparation(self) -> np.ndarray:
        """One number for each drug and amount."""
        return self.drug * 4096 + np.round(np.log(self.amount) / _SAME_AMOUNT).astype(np.int64)


def doses_of(rows: Administrations) -> Doses:
    duration = rows.stop - rows.start
    # A pump's last row can be short because the patient left.
    runs_on = np.isin(rows.start, rows.stop[~rows.is_bolus]) & ~rows.is_bolus
    infused = (duration > HOUR) | runs_on
    row, hour = expand(np.where(infused, -(-duration // HOUR), 1) * (rows.value > 0))
    time, stream = rows.start[row] + hour * HOUR, 2 * rows.drug[row] + infused[row]
    order = np.lexsort((time, stream))
    row, time, stream = row[order], time[order], stream[order]
    amount = np.where(infused, rows.flow * HOUR, rows.value)[row]
    same = np.diff(stream, prepend=stream[:1] - 1) == 0
    joins = same & ~infused[row] & (np.diff(time, prepend=0) <= _SAME_DOSE)
    amount, kept = np.bincount(np.cumsum(~joins) - 1, amount), ~joins
    row, time, same = row[kept], time[kept], same[kept]
    follows = np.roll(same, -1) & (stay_of(np.roll(time, -1)) == stay_of(time))
    gap = np.where(follows, np.roll(time, -1) - time, np.inf)
    return Doses(time, amount, rows.drug[row], np.where(infused, HOUR, rows.every)[row], gap)


def _nearest(gap: np.ndarray) -> np.ndarray:
    return np.searchsorted(np.sqrt(INTERVALS[:-1] * INTERVALS[1:].astype(float)), gap)


def _since(opens: np.ndarray) -> np.ndarray:
    """The row that opened each row's run."""
    return np.maximum.accumulate(np.where(opens, np.arange(len(opens)), 0))


class SoFar(NamedTuple):
    daily_dose: np.ndarray
    course_days: np.ndarray  # from the course's first dose to its latest
    total: np.ndarray


def so_far(doses: Doses, moments: np.ndarray) -> SoFar:
    """The regimen that the doses before each of the sorted moments show.

    None of it moves between doses: whether the next one comes early would give the action away.
    """
    first = _since(doses.opens_course)
    earlier = np.arange(len(first)) - first
    gaps = [np.roll(doses.gap, back) for back in (1, 2, 3)]
    gap = np.select([earlier >= 3, earlier >= 1], [np.median(gaps, axis=0), gaps[0]], DAY)
    interval = np.where(doses.every > 0, doses.every, INTERVALS[_nearest(gap)])
    # A course's first gap may be half an interval, and its first dose tells nothing of it.
    lasts = np.select([doses.every > 0, earlier == 0, earlier == 1], [OVERDUE, 1, 2.25], OVERDUE)
    longest = np.where((earlier > 0) & (doses.every == 0), INTERVALS[_nearest(gaps[0])], 0)
    start = doses.time + 1
    stop = start + np.minimum(doses.gap, lasts * np.maximum(interval, longest)).astype(np.int64)
    stay_ends = moment(stay_of(doses.time), LONGEST_STAY + 1)
    return SoFar(
        np.round(in_force(start, stop, doses.amount * DAY / interval, moments), 2),
        in_force(start, stop, (doses.time - doses.time[first]) / DAY, moments),
        np.round(in_force(start, stay_ends, doses.amount, moments), 2),
    )


@dataclass(frozen=True)
class Habits:
    """How often an extract's clinicians give each amount of each drug at each interval."""

    preparations: np.ndarray
    counts: np.ndarray  # (preparations, intervals)

    def chances(self, doses: Doses) -> np.ndarray:
        counts = self.counts[np.searchsorted(self.preparations, doses.preparation)]
        # An amount that nobody was given twice is taken to be daily.
        counts = counts + np.where(INTERVALS == DAY, 0.02, 0.001)
        return counts / counts.sum(axis=1, keepdims=True)


def habits_of(doses: Doses) -> Habits:
    """Each order counts once, by the median of its gaps."""
    preparations, preparation = np.unique(doses.preparation, return_inverse=True)
    counts = np.zeros((len(preparations), len(INTERVALS)))
    within = np.flatnonzero(~np.roll(doses.opens_order, -1))
    order = _since(doses.opens_order)[within]
    opened, first, size = np.unique(order, return_index=True, return_counts=True)
    gaps = doses.gap[within][np.lexsort((doses.gap[within], order))]
    # An order's first gap alone is poor evidence.
    weight = np.where(size > 1, 1, 0.1)
    np.add.at(counts, (preparation[opened], _nearest(gaps[first + size // 2])), weight)
    return Habits(preparations, counts)


@dataclass(frozen=True)
class Regimen:
    """One stretch for each dose, from when it was due until the next one is."""

    start: np.ndarray
    stop: np.ndarray
    daily_dose: np.ndarray
    settled: np.ndarray  # by when it is clear whether a next dose came
    changes: np.ndarray  # the moments at which the regimen starts, changes or stops


def regimen_of(doses: Doses, habits: Habits, luck: np.ndarray) -> Regimen:
    """`luck` is uniform, one for each dose."""
    ahead = np.where(doses.every > 0, doses.every, _likeliest_intervals(doses, habits, luck))
    # A new schedule for the same amount shows only when the old one's next dose is due.
    interval = np.where(doses.opens_order | (doses.every > 0), ahead, np.roll(ahead, 1))
    goes_on = doses.gap <= OVERDUE * np.maximum(ahead, interval)
    stop = doses.time + np.minimum(doses.gap, interval).astype(np.int64)
    continues = np.roll(goes_on, 1)
    start = np.where(continues, np.roll(stop, 1), doses.time)
    daily = doses.amount * DAY / interval
    same = continues & np.isclose(daily, np.roll(daily, 1), rtol=_SAME_AMOUNT)
    # After one dose, a wait for the next could belong to any schedule that is common for it.
    common = (INTERVALS * (habits.chances(doses) > _COMMON)).max(axis=1)
    wait = np.where(doses.opens_order & (doses.every == 0), np.maximum(interval, common), interval)
    settled = doses.time + (OVERDUE * wait).astype(np.int64)
    return Regimen(start, stop, daily, settled, np.append(start[~same], stop[~goes_on]))


def _likeliest_intervals(doses: Doses, habits: Habits, luck: np.ndarray) -> np.ndarray:
    """The interval from each dose to the next, by the Viterbi algorithm over each order.

    An order that ends after one dose gets an interval drawn from the habits. A fixed guess would
    make the action depend on whether the patient stayed for a second dose.
    """
    opens, count = doses.opens_order, len(doses.time)
    position = np.arange(count) - _since(opens)
    timed = doses.gap <= _LONGEST_GAP
    error = np.log(np.where(timed, doses.gap, HOUR).clip(1)[:, None] / INTERVALS)
    spread = np.where(opens, 0.5, 0.15)[:, None]
    # A gap that fits no interval is a pause or a charting fault.
    fit = np.log(np.exp(-0.5 * (error / spread) ** 2) + 0.02)
    # The gap before another amount says little: a new order need not wait for the old one.
    last = np.roll(opens, -1)
    score = np.where((timed & ~last)[:, None], fit, 0)
    chances = habits.chances(doses)
    score[opens] += np.log(chances[opens])
    switch = np.log(0.002) * (1 - np.eye(len(INTERVALS)))
    came_from = np.zeros(score.shape, int)
    by_position = np.split(np.argsort(position, kind="stable"), np.cumsum(np.bincount(position)))
    for rows in by_position[1:]:
        paths = score[rows - 1, :, None] + switch
        came_from[rows] = paths.argmax(axis=1)
        score[rows] += paths.max(axis=1)
    best = score.argmax(axis=1)
    for rows in reversed(by_position[1:]):
        best[rows - 1] = came_from[rows, best[rows]]
    drawn = (np.cumsum(chances, axis=1)[:, :-1] < luck[:, None]).sum(axis=1)
    return INTERVALS[np.where(opens & last, drawn, best)]
