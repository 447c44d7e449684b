"""A synthetic extract as typed tables: who was admitted, and what was charted."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import polars as pl

from sepsis_dice.amsterdam.reading.vocabulary import CARDIAC_SURGERY
from sepsis_dice.amsterdam.records import DAY, HOUR, MINUTE, Records, conform
from sepsis_dice.amsterdam.synthetic import patients as model
from sepsis_dice.amsterdam.synthetic.measurement_rows import chart_measurements
from sepsis_dice.amsterdam.synthetic.patients import Patients
from sepsis_dice.amsterdam.synthetic.treatment_rows import STEROID_GIVEN_BY, chart_treatments
from sepsis_dice.icu.patients.settings import SyntheticSettings

Tables = dict[str, pl.DataFrame]
_ROWS_PER_CHUNK = 600_000


def chart(days: Patients, settings: SyntheticSettings, rng: np.random.Generator) -> Tables:
    """All rows of these patient-days."""
    measured = chart_measurements(days, settings, rng)
    return measured | chart_treatments(days, settings.other_channels, rng)


@dataclass(frozen=True)
class SyntheticExtract:
    settings: SyntheticSettings
    seed: int
    admissions: pl.DataFrame
    days: Patients  # the truth behind the chart: every day of every stay, in order

    def chunks(self) -> Iterator[Tables]:
        """The chart, a bounded number of rows at a time."""
        rng = np.random.default_rng([self.seed, 1])
        channels = 20 + self.settings.other_channels
        size = _ROWS_PER_CHUNK // (60 + channels * 1440 // self.settings.device_minutes)
        everyone = np.arange(len(self.days["stay"]))
        for which in np.array_split(everyone, len(everyone) // size + 1):
            yield chart(model.take(self.days, which), self.settings, rng)

    def records(self) -> Records:
        """What reading the written files gives, without the files."""
        chunks = list(self.chunks())
        joined = {
            table: pl.concat(chunk[table] for chunk in chunks)
            for table in ("drugs", "choices", "processes")
        }
        return Records(
            self.admissions,
            lambda table: [joined[table]] if table in joined else [c[table] for c in chunks],
        )


def simulate(settings: SyntheticSettings, seed: int) -> SyntheticExtract:
    rng = np.random.default_rng([seed, 0])
    days = model.live(settings.stays, settings.scenario, rng)
    admissions = _admissions(model.take(days, days["last"]), rng)
    clock = {name: admissions[name].to_numpy()[days["stay"]] for name in ("admitted", "discharged")}
    return SyntheticExtract(settings, seed, admissions, days | clock)


def _admissions(last: Patients, rng: np.random.Generator) -> pl.DataFrame:
    stay, person, died, count = last["stay"], last["person"], last["dies"], len(last["stay"])
    planned = last["onset"] == model.NEVER
    minutes = rng.integers(STEROID_GIVEN_BY + 60, 1440, count)
    minutes[planned & (last["day"] == 0) & (rng.random(count) < 0.03)] = 45
    length = last["day"] * DAY + minutes * MINUTE
    # The clock starts at a patient's first admission. The dead are not readmitted.
    readmitted = (person != stay) & ~died[person]
    admitted = readmitted * (length[person] + rng.integers(2 * 24, 200 * 24, count) * HOUR)
    discharged = admitted + length
    patient = np.where(readmitted, person, stay)
    # The date of death covers later deaths too, lacks a time of day, and is sometimes negative.
    later = np.where(rng.random(count) < 0.25, discharged + 400 * DAY, np.nan)
    death = np.where(died, discharged, later) // DAY * DAY
    death[died & (rng.random(count) < 0.1)] = -HOUR
    death[person[readmitted]] = death[readmitted]
    frame = pl.DataFrame(
        {
            "stay": stay,
            "patient": patient,
            "admission_count": 1 + readmitted,
            "admitted": admitted,
            "discharged": discharged,
            "died": np.where(rng.random(count) < 0.01, np.nan, died),
            "death_time": death,
            "urgent": ~planned,
            "location": rng.choice(["IC", "MC", "IC&MC"], count, p=[0.85, 0.07, 0.08]),
            "specialty": np.where(planned, CARDIAC_SURGERY, "Inwendig"),
            **{name: last[name] for name in ("recent_era", "female", "age", "weight")},
        },
        nan_to_null=True,
    )
    return conform("admissions", frame)
