"""The numeric, list and free-text rows of synthetic patient-hours, with the real ones' faults."""

import numpy as np
import polars as pl

from sepsis_dice.amsterdam.concepts import load_concepts
from sepsis_dice.amsterdam.synthetic.rows import Rows
from sepsis_dice.amsterdam.synthetic.signals import SIGNALS, Signal
from sepsis_dice.icu.patients.settings import SyntheticSettings
from sepsis_dice.icu.patients.state import COMFORT_CARE, NEVER, ORGANS, Patients, failure

FIRST_OTHER_CHANNEL = 30_001  # invented ids, above the real ones
_CHANNELS_PER_LIST = 20
_NURSE, _PHYSICIAN, _CONSULTANT = "ICV_IC-Verpleegkundig", "ICV_Medisch", "ICV_Medisch Staflid"
# For eyes, motor and verbal response: the item, choices passed per unit of failure, the worst.
_GCS_PARTS = ((6732, 1.2, 4), (6734, 1.5, 6), (6735, 1.5, 5))
_INTUBATED = 8
_BLOOD_DRAWN, _LIMIT_SET = 2, 3  # minutes past the hour: after the vitals, before any order

# Entries of the log, and the minute within each.
_Moments = tuple[np.ndarray, np.ndarray | int]


def chart_measurements(
    hours: Patients, settings: SyntheticSettings, rng: np.random.Generator
) -> dict[str, pl.DataFrame]:
    chart = _Chart(hours, settings, rng)
    chart.vitals()
    for name, signal in SIGNALS.items():
        chart.signal(name, signal)
    hour, minute = chart.schedules["monitor"]
    for channel in range(FIRST_OTHER_CHANNEL, FIRST_OTHER_CHANNEL + settings.other_channels):
        value = np.round(rng.normal(50, 10, len(hour)), 1)
        chart.numbers.add(hour, minute, item=channel, value=value, unit=0)
        if channel % _CHANNELS_PER_LIST == 0:
            chart.choices.add(hour, minute, item=channel, choice=1, text="Aan")
    chart.breathing()
    chart.fluid_losses()
    chart.consciousness()
    chart.plans()
    chart.faults()
    return {"numbers": chart.numbers.frame(), "choices": chart.choices.frame()}


class _Chart:
    def __init__(
        self, hours: Patients, settings: SyntheticSettings, rng: np.random.Generator
    ) -> None:
        self.hours, self.rng, self.concepts = hours, rng, load_concepts()
        self.numbers, self.choices = Rows("numbers", hours, rng), Rows("choices", hours, rng)
        self.drivers = {organ: failure(hours, organ) for organ in ORGANS} | {
            "severity": hours["severity"],
            "inflammation": hours["inflammation"],
            "pressure": (hours["pressure"] - 78) / 10,
            "steroid": 1.5 * hours["exposure"] - 0.3,
        }
        self.admitted = np.flatnonzero(hours["hour"] == 0)
        # Monitors were logged hourly in the early years, and every minute later.
        often = settings.device_minutes
        self.interval = np.where(hours["recent_era"], often, max(60, often * 4 // 3))
        self.gas = np.flatnonzero(hours["gas"])
        hour, minute = self._every(self.interval)
        ventilated = hours["ventilated"][hour]
        self.schedules: dict[str, _Moments] = {
            "monitor": (hour, minute),
            "ventilator": (hour[ventilated], minute[ventilated]),
            "gas": (self.gas, _BLOOD_DRAWN),
        }
        # Blood goes to the laboratory on admission and each morning, and again in a crisis.
        routine = (hours["hour"][self.gas] == 0) | (hours["clock"][self.gas] == 6)
        on_worry = "tests_on_worry" in settings.habits
        worry = hours["worry"][self.gas] * on_worry
        tested = routine | (rng.random(len(worry)) < 0.12 * worry)
        self.tests, self.thoroughness = self.gas[tested], np.exp(0.3 * worry[tested])
        self.late = "late_results" in settings.habits
        self.delay = np.zeros(len(hours["stay"]), np.float32)
        self.delay[self.tests] = rng.integers(40, 180, len(self.tests)) * self.late
        # Item ids changed over the years: some early stays use a concept's other items.
        style = hours["style"]
        self.variant = np.where(hours["recent_era"] | (style % 3 > 0), 0, style // 3)

    def _every(self, interval: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        first = -60 * self.hours["hour"].astype(int) % interval
        counts = -((first - 60) // interval)
        hour = np.repeat(np.arange(len(counts)), counts)
        index = np.arange(len(hour)) - (np.cumsum(counts) - counts)[hour]
        return hour, first[hour] + index * interval[hour]

    def vitals(self) -> None:
        """What the clinicians read on the hour. The monitor's rows in between scatter about it."""
        hours, interval = self.hours, np.where(60 % self.interval, 60, self.interval)
        by_the_minute = np.where(hours["recent_era"] & (hours["style"] < 2), 1, interval)
        for name, read, every in (
            ("heart_rate", "pulse", by_the_minute),
            ("abp_mean", "pressure", interval),
        ):
            hour, minute = self._every(every)
            value, between = hours[read][hour], np.flatnonzero(minute)
            value[between] += np.round(self.rng.normal(0, 3, len(between)))
            self._record(name, hour, minute, value)
        self._record("lactate", self.gas, _BLOOD_DRAWN, hours["gas"][self.gas], 20 * self.late)

    def signal(self, name: str, signal: Signal) -> None:
        if isinstance(signal.schedule, str):
            hour, minute = self.schedules[signal.schedule]
        else:
            hour = self.numbers.thinned(self.tests, signal.schedule ** (1 / self.thoroughness))
            minute = _BLOOD_DRAWN
        if name == "fio2":  # also noted with each gas
            noted = self.gas[self.hours["ventilated"][self.gas]]
            hour, minute = np.append(hour, noted), np.append(minute, np.ones_like(noted))
        level = signal.slope * self.drivers[signal.driver][hour]
        level = level + 0.8 * self.rng.standard_normal(len(hour), np.float32)
        if signal.skewed:
            value = signal.typical * np.exp(np.log(signal.spread) * level)
        else:
            value = signal.typical + signal.spread * level
        value = np.round(value, 0 if signal.typical >= 20 and name != "temperature" else 2)
        delay: np.ndarray | int = 20 * self.late * (signal.schedule == "gas")
        if signal.schedule != "gas" and self.concepts.measurements[name].kind == "laboratory":
            delay = self.delay[hour]
        self._record(name, hour, minute, value, delay)
        if name == "pao2":
            twice = np.flatnonzero(
                (self.variant[hour] == 0) & (self.hours["style"][hour] % 40 == 1)
            )
            kilopascal = {"item": 21214, "value": np.round(value[twice] / 7.50062, 1), "unit": 152}
            self.numbers.add(hour[twice], minute, reported_after=delay, **kilopascal)

    def _record(
        self,
        name: str,
        hour: np.ndarray,
        minute: np.ndarray | int,
        value: np.ndarray,
        delay: np.ndarray | int = 0,
    ) -> None:
        concept = self.concepts.measurements[name]
        items = [(item, entry.unit, entry.factor) for item, entry in concept.items.items()]
        ids, units, factors = np.array(items, np.float32).T
        which = self.variant[hour] % len(ids)
        value = np.round(np.clip(value, *concept.range) / factors[which], 3)
        columns = {"item": ids[which], "value": value, "unit": units[which]}
        self.numbers.add(hour, minute, reported_after=delay, **columns)

    def breathing(self) -> None:
        self.choices.add(self.gas, _BLOOD_DRAWN, item=11646, text="ART.")
        hour = self.gas[~self.hours["ventilated"][self.gas]]
        litres = np.clip(np.round(4 + 1.5 * self.drivers["lung"][hour]), 1, 10)
        self.numbers.add(hour, 0, item=8845, value=litres, unit=26)
        self.choices.add(hour, 0, item=8189, choice=np.where(litres > 2, 7, 2), author=_NURSE)
        hour, minute = self.schedules["ventilator"]
        mode = np.where(self.drivers["lung"][hour] > 0.8, 2, 8)
        self.choices.add(hour, minute, item=12290, choice=mode)

    def fluid_losses(self) -> None:
        hour = np.flatnonzero(self.hours["clock"] % 4 == 0)
        failing = np.maximum(self.drivers["kidney"][hour], 0) ** 2
        since = np.minimum(self.hours["hour"][hour] + 1, 4)
        urine = np.round(
            np.minimum(70 * since * np.exp(self.rng.normal(-0.3 * failing, 0.3)), 2000)
        )
        urine[(self.rng.random(len(hour)) < 0.002) & (urine > 250)] *= 10  # a slip of the finger
        self.numbers.add(hour, 0, item=8794, value=urine, unit=6, fluid_out=urine)
        hour = self.numbers.some(0.4)
        drained = self.rng.integers(20, 600, len(hour))
        self.numbers.add(hour, 40, item=8699, value=drained, unit=6, fluid_out=drained)
        self.numbers.add(hour, 40, item=8671, value=drained + 900, unit=6)  # the container's level

    def consciousness(self) -> None:
        """Nurses score what they see, sedated or not. Physicians score the patient's best."""
        hours, choices = self.hours, self.choices
        daily = np.flatnonzero((hours["hour"] == 0) | (hours["clock"] == 8))
        sedation = hours["ventilated"] * (hours["style"] % 3 == 0) * np.float32(3)
        self._coma_score(daily, 20, _NURSE, self.drivers["brain"] + sedation)
        choices.add(
            choices.thinned(daily, 0.03), 20, item=6732, choice=4, author=_NURSE, saved_after=2
        )
        on_round = np.flatnonzero(hours["clock"] == 10)
        self._coma_score(choices.thinned(on_round, 0.3), 30, _PHYSICIAN, self.drivers["brain"])
        self._coma_score(choices.thinned(on_round, 0.05), 45, _CONSULTANT, self.drivers["brain"])
        hour = choices.some(0.5)
        calm = np.clip(5 + np.round(2 * self.drivers["brain"][hour] + sedation[hour]), 5, 10)
        choices.add(hour, 25, item=14444, choice=calm)

    def _coma_score(self, hour: np.ndarray, minute: int, author: str, brain: np.ndarray) -> None:
        dulled = np.maximum(brain[hour] + self.rng.normal(0, 0.3, len(hour)), 0)
        for item, steps, worst in _GCS_PARTS:
            choice = np.minimum(1 + np.floor(dulled * steps), worst)
            if item == 6735:
                choice[self.hours["ventilated"][hour] & (dulled > 0.3)] = _INTUBATED
            self.choices.add(hour, minute, item=item, choice=choice, author=author, saved_after=10)

    def plans(self) -> None:
        """Limits on treatment, and the admission diagnosis, which is often entered on leaving."""
        hours, choices = self.hours, self.choices
        for limit in range(1, COMFORT_CARE + 1):
            noted = (hours["limit_set"] | (hours["hour"] == 0)) & (hours["limit"] == limit)
            policy = {"item": 10673, "choice": limit, "text": "I" * limit, "author": _PHYSICIAN}
            choices.add(np.flatnonzero(noted), _LIMIT_SET, **policy)
        entered = np.where(hours["style"] % 2, hours["hour"] == 0, hours["leaves"])
        planned = np.flatnonzero(entered & (hours["onset"] == NEVER))
        choices.add(planned, 0, item=13116, choice=1, text="CABG", author=_PHYSICIAN)

    def faults(self) -> None:
        """Rows that would change the cohort if they were taken at face value."""
        numbers, choices = self.numbers, self.choices
        venous = numbers.some(0.04)
        numbers.add(venous, 53, item=9996, value=52, unit=173)
        by_site = self.hours["style"][venous] % 10 == 0
        choices.add(venous[~by_site], 53, item=11646, text="VEN.")
        choices.add(venous[by_site], 53, item=7432, choice=2, text="Centrale lijn")
        for standby_or_mistyped in (0, 5):
            hour = numbers.thinned(self.gas, 0.01)
            numbers.add(hour, _BLOOD_DRAWN, item=12279, value=standby_or_mistyped, unit=191)
        numbers.add(numbers.some(0.02), 33, item=6642, value=-12, unit=173)  # a flushed line
        numbers.add(numbers.some(0.005), 34, item=6640, unit=15)  # no value
        numbers.add(numbers.some(0.002), 35, item=9947, value=45, unit=63)  # glucose in mg/l
        numbers.add(numbers.thinned(self.admitted, 0.3), -3000, item=9941, value=700, unit=99)
        undated = choices.thinned(self.admitted, 0.05)
        for item, _, worst in _GCS_PARTS:
            choices.add(undated, np.nan, item=item, choice=worst, author=_PHYSICIAN)
        choices.add(undated, np.nan, item=11646, text="VEN.")
