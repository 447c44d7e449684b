"""The drug and process rows of synthetic patient-hours, with the real ones' faults."""

from typing import Any

import numpy as np
import polars as pl

from sepsis_dice.amsterdam.concepts import load_concepts
from sepsis_dice.amsterdam.reading.vocabulary import USUAL_WEIGHT
from sepsis_dice.amsterdam.synthetic.rows import Rows
from sepsis_dice.icu.patients.clinicians import BOLUS_MINUTES
from sepsis_dice.icu.patients.state import COMFORT_CARE, NEVER, Patients, failure
from sepsis_dice.icu.patients.steroid import REGIMENS

# Minutes past the hour at which orders are carried out. Steroid takes up to half an hour more.
ORDERED = 10
_PUMP, _ANTIMICROBIAL, _HORMONE, _ORAL, _INFUSION = 65, 15, 67, 71, 55
_FIRST_OTHER_DRUG = 31_001  # invented ids, above the real ones
_SALINE, _RINGERS = 7293, 7316
# A regimen's drug as charted: item, category, unit, that unit's worth in mg of hydrocortisone,
# and the styles of patient, from 0 to 999, that get it so.
_STEROIDS = (
    ("hydrocortisone", 7106, _HORMONE, "mg", 1, range(940)),
    ("hydrocortisone", 7106, _HORMONE, "g", 1000, range(940, 1000)),
    ("prednisolone", 6922, _HORMONE, "mg", 4, range(600)),
    ("prednisolone", 6922, _ORAL, "mg", 4, range(600, 850)),
    ("prednisolone", 8132, _HORMONE, "mg", 5, range(850, 1000)),
    ("dexamethasone", 6995, _HORMONE, "mg", 20 / 0.75, range(1000)),
)
_FIRST_ANTIBIOTICS = np.array([9133, 9029, 6948, 9128, 7227])
# Concept, category, doses a day, the amount and its unit.
_OTHER_DRUGS = (
    ("phenylephrine", _PUMP, 0.01, 10, "mg"),
    ("terlipressin", 24, 0.01, 1, "mg"),
    ("enoximone", _PUMP, 0.04, 190, "mg"),
    ("isoprenaline", _PUMP, 0.01, 2, "mg"),
    ("propofol", _PUMP, 0.35, 2400, "mg"),
    ("midazolam", _PUMP, 0.25, 120, "mg"),
    ("fentanyl", _PUMP, 0.3, 1500, "µg"),
    ("morphine", 23, 0.15, 5, "mg"),
    ("clonidine", _PUMP, 0.1, 900, "µg"),
    ("furosemide", 24, 0.25, 40, "mg"),
    ("amiodarone", _PUMP, 0.08, 900, "mg"),
    ("insulin", _PUMP, 0.5, 50, "IE"),
    ("heparin", _PUMP, 0.15, 20000, "IE"),
    ("colloid", 17, 0.15, 500, "ml"),
    ("red_cells", 61, 0.1, 280, "ml"),
    ("plasma", 61, 0.03, 300, "ml"),
    ("platelet_transfusion", 61, 0.02, 300, "ml"),
    ("antiviral", _ANTIMICROBIAL, 0.04, 750, "mg"),
)


def chart_treatments(
    hours: Patients, other_drugs: int, rng: np.random.Generator
) -> dict[str, pl.DataFrame]:
    orders = _Orders(hours, rng)
    orders.steroids()
    orders.vasoactives()
    orders.fluids()
    orders.antibiotics()
    orders.others(other_drugs)
    processes, ventilated = Rows("processes", hours, rng), hours["ventilated"]
    for item, running in (
        (9328, ventilated),
        (12634, ventilated),
        (10740, ~ventilated & (hours["style"] % 10 == 0)),
        (12465, failure(hours, "kidney") > 1.7),
    ):
        hour, minutes = processes.stretches(running)
        minutes = np.minimum(minutes, processes.minutes_left(hour, 0))
        processes.add(hour, 0, item=item, minutes=minutes)
    return {"drugs": orders.rows.frame(), "processes": processes.frame()}


class _Orders:
    def __init__(self, hours: Patients, rng: np.random.Generator) -> None:
        self.hours, self.rng, self.rows = hours, rng, Rows("drugs", hours, rng)

    def bolus(
        self, hour: np.ndarray, minute: Any, item: Any, category: int, amount: Any, unit: str = "mg"
    ) -> None:
        # A dose is prescribed in mg, and may be recorded as given in g.
        dose, dose_unit = (amount * 1000, "mg") if unit == "g" else (amount, unit)
        millilitres = amount if unit == "ml" else 20 * (category in (_ANTIMICROBIAL, _HORMONE))
        given = {"amount": amount, "amount_unit": unit, "dose": dose, "dose_unit": dose_unit}
        self.rows.add(
            hour, minute, item=item, category=category, minutes=1, fluid_in=millilitres, **given
        )

    def pump(
        self, hour: np.ndarray, minutes: Any, item: int, rate: np.ndarray, speed: float = 4.0
    ) -> None:
        """Run a drug at `rate` µg/kg/min; some patients' rows are per kg."""
        minutes = np.minimum(minutes, self.rows.minutes_left(hour, ORDERED))
        hourly = rate * np.nan_to_num(self.hours["weight"][hour], nan=USUAL_WEIGHT) * 0.06
        per_kg = self.hours["style"][hour] % 50 == 7
        for own, dose, unit, time in ((~per_kg, hourly, "mg", "uur"), (per_kg, rate, "µg", "min")):
            self.rows.add(
                hour[own],
                ORDERED,
                item=item,
                category=_PUMP,
                minutes=minutes[own],
                amount=np.round(hourly * minutes / 60, 4)[own],
                amount_unit="mg",
                dose=np.round(dose[own], 6),
                dose_unit=unit,
                dose_time_unit=time,
                dose_per_kg=per_kg[own],
                pump_rate=speed,
                fluid_in=np.round(speed * minutes[own] / 60, 2),
            )

    def infusion(self, hour: np.ndarray, minutes: Any, item: int, per_hour: np.ndarray) -> None:
        minutes = np.minimum(minutes, self.rows.minutes_left(hour, ORDERED))
        volume = np.round(per_hour.astype(float) * minutes / 60, 1)
        given = {"amount": volume, "amount_unit": "ml", "pump_rate": per_hour, "fluid_in": volume}
        self.rows.add(hour, ORDERED, item=item, category=_INFUSION, minutes=minutes, **given)

    def steroids(self) -> None:
        dosed = np.flatnonzero(self.hours["bolus"])
        drugs = np.array([regimen.drug for regimen in REGIMENS])[self.hours["regimen"][dosed]]
        style = self.hours["style"][dosed]
        for drug, item, category, unit, worth, styles in _STEROIDS:
            hour = dosed[(drugs == drug) & (style >= styles.start) & (style < styles.stop)]
            amount = np.round(self.hours["bolus"][hour].astype(float) / worth, 6)
            minute = ORDERED + self.rng.integers(1, 30, len(hour))
            self.bolus(hour, minute, item, category, amount, unit)
        self.bolus(self.rows.some(0.02), 40, 10582, 69, 5)  # prednisolone eye drops
        self.bolus(self.rows.some(0.01), 40, 10628, _ORAL, 0.1)  # fludrocortisone

    def vasoactives(self) -> None:
        rate = self.hours["noradrenaline"]
        hour, minutes = self.rows.stretches(rate)
        self.pump(hour, minutes, 7229, np.round(rate[hour].astype(float), 3))
        idle = self.rows.some(0.05, rate == 0)
        self.pump(idle, 60, 7229, np.full(len(idle), 0.004), speed=0.1)
        for item, chance, usual in ((6818, 0.03, 0.05), (7179, 0.1, 5.0), (7178, 0.06, 5.0)):
            hour = self.rows.some(chance, rate > 0)
            self.pump(hour, 360, item, usual * self.rng.choice([0.5, 1, 2], len(hour)))

    def fluids(self) -> None:
        drip, bolus = self.hours["drip"], self.hours["fluid"] - self.hours["drip"]
        hour, minutes = self.rows.stretches(drip)
        self.infusion(hour, minutes, _SALINE, drip[hour])
        hour = np.flatnonzero(bolus)
        self.infusion(hour, BOLUS_MINUTES, _RINGERS, bolus[hour] * 60 / BOLUS_MINUTES)

    def antibiotics(self) -> None:
        hour, style = self.hours["hour"], self.hours["style"]
        since = hour - self.hours["onset"]
        cared_for = self.hours["limit"] < COMFORT_CARE
        due = (since >= 0) & (since % 12 == 0) & (since < 24 * (7 + style % 8)) & cared_for
        treated = np.flatnonzero(due)
        broadened = (since[treated] >= 72) & (style[treated] % 6 == 0)
        drug = np.where(broadened, 8127, _FIRST_ANTIBIOTICS[style[treated] % 5])
        self.bolus(treated, 6, drug, _ANTIMICROBIAL, 2, "g")
        self.bolus(treated[style[treated] % 7 < 2], 7, 7187, _ANTIMICROBIAL, 500)
        antifungal = next(iter(load_concepts().drugs["antifungal"].items))
        self.bolus(treated[self.hours["fungal"][treated]], 5, antifungal, _ANTIMICROBIAL, 400)
        # None of the following is a sign of infection.
        routine = np.flatnonzero((hour < 4 * 24) & (hour % 24 == 15) & (style % 2 == 0))
        self.bolus(routine, 15, 6919, _ANTIMICROBIAL, 1, "g")
        self.bolus(self.rows.some(0.3), 15, 8268, 21, 10, "ml")  # gut decontamination
        self.bolus(self.rows.some(0.05), 20, 7208, _ANTIMICROBIAL, 250)  # for gut motility
        planned = self.hours["onset"] == NEVER
        operated = np.flatnonzero(planned & (hour == 0))
        self.bolus(operated, 25, 9133, _ANTIMICROBIAL, 2, "g")
        self.bolus(operated, 26, 9152, _ANTIMICROBIAL, 1, "g")
        self.bolus(self.rows.some(0.3, planned), 40, 7064, _ANTIMICROBIAL, 1, "g")

    def others(self, invented: int) -> None:
        drugs = load_concepts().drugs
        for name, category, per_day, usual, unit in _OTHER_DRUGS:
            hour = self.rows.some(per_day)
            amount = usual * self.rng.choice([0.5, 1, 1.5], len(hour))
            self.bolus(hour, 45, next(iter(drugs[name].items)), category, amount, unit)
        daily = np.flatnonzero(self.hours["clock"] == 10)
        for drug in range(invented):
            self.bolus(daily, 50, _FIRST_OTHER_DRUG + drug, 27, 10)
