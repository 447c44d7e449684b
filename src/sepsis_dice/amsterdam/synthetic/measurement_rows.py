"""The numeric, list and free-text rows of synthetic patient-days, with the real ones' faults."""

import numpy as np
import polars as pl

from sepsis_dice.amsterdam.concepts import load_concepts
from sepsis_dice.amsterdam.synthetic import patients as model
from sepsis_dice.amsterdam.synthetic.patients import Patients
from sepsis_dice.amsterdam.synthetic.rows import Rows
from sepsis_dice.amsterdam.synthetic.signals import SIGNALS, Signal
from sepsis_dice.icu.patients.settings import SyntheticSettings

FIRST_OTHER_CHANNEL = 30_001  # invented ids, above the real ones
_CHANNELS_PER_LIST = 20
_MINUTES_A_DAY = 1440
_NURSE, _PHYSICIAN = "ICV_IC-Verpleegkundig", "ICV_Medisch"
# For eyes, motor and verbal response: choices passed per unit of failure, and the worst choice.
_GCS_STEPS = ((1.2, 4), (1.5, 6), (1.5, 5))


def chart_measurements(
    days: Patients, settings: SyntheticSettings, rng: np.random.Generator
) -> dict[str, pl.DataFrame]:
    chart = _Chart(days, settings.device_minutes, rng)
    for name, signal in SIGNALS.items():
        chart.signal(name, signal)
    day, minute = chart.schedules["monitor"]
    for channel in range(settings.other_channels):
        value = np.round(rng.normal(50, 10, len(day)), 1)
        chart.numbers.add(day, minute, item=FIRST_OTHER_CHANNEL + channel, value=value, unit=0)
        if channel % _CHANNELS_PER_LIST == _CHANNELS_PER_LIST - 1:
            chart.choices.add(day, minute, item=FIRST_OTHER_CHANNEL + channel, choice=1, text="Aan")
    chart.breathing()
    chart.fluid_losses()
    chart.consciousness()
    chart.faults()
    return {"numbers": chart.numbers.frame(), "choices": chart.choices.frame()}


class _Chart:
    def __init__(self, days: Patients, device_minutes: int, rng: np.random.Generator) -> None:
        self.days, self.rng, self.concepts = days, rng, load_concepts()
        self.numbers, self.choices = Rows("numbers", days, rng), Rows("choices", days, rng)
        self.ventilated = model.ventilated(days)
        self.drivers = {organ: model.failure(days, organ) for organ in model.ORGANS} | {
            "severity": days["severity"],
            "inflammation": days["inflammation"],
            "arousal": 0.7 * (days["severity"] + days["inflammation"]),
            "steroid": days["dose"] / 150 - 0.5,
        }
        # Monitors were logged hourly in the early years, and every minute later.
        interval = np.where(days["recent_era"], device_minutes, max(60, device_minutes * 4 // 3))
        monitor = self._every(interval)
        # A gas is drawn ten minutes after a ventilator row, morning and afternoon.
        day = np.repeat(self.numbers.everyone, 2)
        step = interval[day]
        self.gas = day, np.tile([300, 900], len(interval)) // step * step + step // 2 + 10
        self.schedules = {
            "monitor": monitor,
            "ventilator": tuple(column[self.ventilated[monitor[0]]] for column in monitor),
            "gas": self.gas,
            "pulse": self._every(np.where(days["recent_era"] & (days["habit"] < 3), 1, interval)),
        }
        # Item ids changed over the years: some early stays use a concept's other items.
        self.variant = np.where(days["recent_era"] | (days["habit"] % 3 > 0), 0, days["habit"] // 3)

    def _every(self, interval: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        counts = _MINUTES_A_DAY // interval
        day = np.repeat(self.numbers.everyone, counts)
        index = np.arange(len(day)) - (np.cumsum(counts) - counts)[day]
        return day, index * interval[day] + interval[day] // 2

    def signal(self, name: str, signal: Signal) -> None:
        if isinstance(signal.schedule, str):
            day, minute = self.schedules["pulse" if name == "heart_rate" else signal.schedule]
        else:
            day = self.numbers.some(signal.schedule)
            minute = np.full(len(day), 200)
        level = signal.slope * self.drivers[signal.driver][day]
        level = level + 0.8 * self.rng.standard_normal(len(day), np.float32)
        if signal.skewed:
            value = signal.typical * np.exp(np.log(signal.spread) * level)
        else:
            value = signal.typical + signal.spread * level
        concept = self.concepts.measurements[name]
        ids, units, factors = np.array([(i, e.unit, e.factor) for i, e in concept.items.items()]).T
        which = self.variant[day] % len(ids)
        digits = 0 if signal.typical >= 20 and name != "temperature" else 2
        value = np.round(np.round(np.clip(value, *concept.range), digits) / factors[which], 3)
        self.numbers.add(day, minute, item=ids[which], value=value, unit=units[which])
        if name == "pao2":
            twice = np.flatnonzero((which == 0) & (self.days["habit"][day] % 40 == 1))
            kilopascal = np.round(value[twice] / 7.50062, 1)
            self.numbers.add(day[twice], minute[twice], item=21214, value=kilopascal, unit=152)

    def breathing(self) -> None:
        day, minute = self.gas
        self.choices.add(day, minute, item=11646, text="Arterieel")
        unaided = ~self.ventilated[day]
        day, minute = day[unaided], minute[unaided] - 10
        litres = np.clip(np.round(4 + 1.5 * self.drivers["lung"][day]), 1, 10)
        self.numbers.add(day, minute, item=8845, value=litres, unit=26)
        self.choices.add(day, minute, item=8189, choice=np.where(litres > 2, 7, 2), author=_NURSE)
        day, minute = self.schedules["ventilator"]
        self.choices.add(day, minute, item=12290, choice=np.where(day % 3, 8, 2))

    def fluid_losses(self) -> None:
        day = np.repeat(self.numbers.everyone, 4)
        minute = np.tile([180, 540, 900, 1260], len(self.numbers.everyone))
        failing = np.maximum(self.drivers["kidney"][day], 0) ** 2
        urine = np.round(np.minimum(480 * np.exp(self.rng.normal(-0.3 * failing, 0.3)), 2000))
        urine[(self.rng.random(len(day)) < 0.002) & (urine > 250)] *= 10  # a slip of the finger
        self.numbers.add(day, minute, item=8794, value=urine, unit=6, fluid_out=urine)
        day = self.numbers.some(0.4)
        drained = self.rng.integers(20, 600, len(day))
        self.numbers.add(day, 700, item=8699, value=drained, unit=6, fluid_out=drained)
        self.numbers.add(day, 700, item=8671, value=drained + 900, unit=6)  # the container's level

    def consciousness(self) -> None:
        day, choices = self.choices.everyone, self.choices
        dulled = np.maximum(self.drivers["brain"] + self.rng.normal(0, 0.3, len(day)), 0)
        eyes, motor, verbal = (np.minimum(1 + np.floor(dulled * k), top) for k, top in _GCS_STEPS)
        verbal = np.where(self.ventilated & (dulled > 0.3), 8, verbal)
        for item, choice in ((6732, eyes), (6734, motor), (6735, verbal)):
            choices.add(day, 120, item=item, choice=choice, author=_NURSE, saved_after=10)
        draft = choices.some(0.03)
        choices.add(draft, 120, item=6732, choice=4, author=_NURSE, saved_after=2)
        seen = choices.some(0.03)
        choices.add(seen, 120, item=6734, choice=motor[seen], author=_PHYSICIAN, saved_after=5)
        day = choices.some(0.5)
        choices.add(day, 600, item=14444, choice=np.minimum(5 + np.round(2 * dulled[day]), 10))
        planned = np.flatnonzero((self.days["day"] == 0) & (self.days["onset"] == model.NEVER))
        choices.add(planned, 15, item=13116, choice=1, text="CABG", author=_PHYSICIAN)

    def faults(self) -> None:
        """Rows that would change the cohort if they were taken at face value."""
        numbers, choices = self.numbers, self.choices
        venous = numbers.some(0.04)
        numbers.add(venous, 1433, item=9996, value=52, unit=173)
        choices.add(venous, 1433, item=11646, text="Veneus")
        for standby_or_mistyped in (0, 5):
            day = numbers.some(0.02)
            numbers.add(day, self.gas[1][2 * day], item=12279, value=standby_or_mistyped, unit=191)
        numbers.add(numbers.some(0.02), 333, item=6642, value=-12, unit=173)  # a flushed line
        numbers.add(numbers.some(0.005), 334, item=6640, unit=15)  # no value
        numbers.add(numbers.some(0.002), 335, item=9947, value=45, unit=63)  # glucose in mg/l
        admitted = self.days["day"] == 0
        numbers.add(numbers.some(0.3, admitted), -3000, item=9941, value=700, unit=99)
        undated = choices.some(0.05, admitted)
        for item, worst in ((6732, 4), (6734, 6), (6735, 5)):
            choices.add(undated, np.nan, item=item, choice=worst, author=_PHYSICIAN)
        choices.add(undated, np.nan, item=11646, text="Veneus")
