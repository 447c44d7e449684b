"""A synthetic extract as typed tables: who was admitted, and what was charted."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import polars as pl

from sepsis_dice.amsterdam.reading.vocabulary import CARDIAC_SURGERY, WEIGHTS
from sepsis_dice.amsterdam.records import DAY, HOUR, MINUTE, Records, conform
from sepsis_dice.amsterdam.synthetic.measurement_rows import chart_measurements
from sepsis_dice.amsterdam.synthetic.treatment_rows import chart_treatments
from sepsis_dice.icu.patients.settings import SyntheticSettings
from sepsis_dice.icu.patients.state import NEVER, Patients, clock, take
from sepsis_dice.icu.patients.stays import admit, live

Tables = dict[str, pl.DataFrame]
_ROWS_PER_CHUNK = 600_000
# The database's admissions by weight group, and without one.
_WEIGHT_COUNTS = np.array([1845, 3683, 6035, 5563, 2948, 1168, 918, 946])
_CHARTED_OF_STAY = ("arrival", "onset", "style", "fungal", "recent_era", "weight", "discharged")
_DAYS_ON_THE_WARD, DAYS_FOLLOWED = 14, 90


def for_charting(hours: Patients, stays: Patients) -> Patients:
    """A sorted log, with what the chart needs of each hour's stay. `stay` indexes `stays`."""
    stay = hours["stay"]
    hours = hours | {name: stays[name][stay] for name in _CHARTED_OF_STAY}
    hours["opens"] = stays["hour_zero"][stay] + hours["hour"].astype(np.int64) * HOUR
    return hours | {"clock": clock(hours)}


@dataclass(frozen=True)
class SyntheticExtract:
    settings: SyntheticSettings
    seed: int
    admissions: pl.DataFrame
    # The truth behind the chart: each patient on admission, and every hour of every stay.
    stays: Patients
    hours: Patients

    def chunks(self) -> Iterator[Tables]:
        """The chart of a few whole stays at a time."""
        rng = np.random.default_rng([self.seed, 1])
        channels = 20 + self.settings.other_channels
        size = _ROWS_PER_CHUNK // (5 + channels * 60 // self.settings.device_minutes)
        stay = self.hours["stay"]
        starts = np.unique(np.searchsorted(stay, stay[::size]))
        for which in np.split(np.arange(len(stay)), starts[1:]):
            hours = for_charting(take(self.hours, which), self.stays)
            measured = chart_measurements(hours, self.settings, rng)
            yield measured | chart_treatments(hours, self.settings.other_channels, rng)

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
    stays = admit(settings, rng)
    hours, last = live(stays, settings)
    stays |= _register(stays["person"], rng)
    stays |= _times(last, settings, rng)
    return SyntheticExtract(settings, seed, _admissions(stays, last, rng), stays, hours)


def _register(person: np.ndarray, rng: np.random.Generator) -> Patients:
    count, weights = len(person), [*WEIGHTS.values(), np.nan]
    people = {
        "weight": rng.choice(weights, count, p=_WEIGHT_COUNTS / _WEIGHT_COUNTS.sum()),
        "female": rng.choice([0.0, 1.0, np.nan], count, p=[0.64, 0.34, 0.02]),
        "recent_era": rng.random(count) < 0.57,
    }
    return take(people, person)


def _times(last: Patients, settings: SyntheticSettings, rng: np.random.Generator) -> Patients:
    """Each stay's times in ms. Its hour 0 opens on the first full hour of the ward's clock."""
    stay, person, count = last["stay"], last["person"], len(last["stay"])
    wait = rng.integers(60, size=count)
    minute = rng.integers(1, 60, count) if "leaving_any_hour" in settings.habits else 59
    minutes = wait + 60 * last["hour"].astype(np.int64) + minute
    minutes[(last["onset"] == NEVER) & (rng.random(count) < 0.02)] = 45
    # The clock starts at a patient's first admission. The dead are not readmitted.
    days_left = rng.standard_exponential(count) / last["later_hazard"]
    days_left[days_left > DAYS_FOLLOWED] = np.inf
    readmitted = (person != stay) & ~last["dies"][person] & np.isinf(days_left[person])
    gap = minutes[person] + 60 * rng.integers(24 * DAYS_FOLLOWED, 24 * 400, count)
    admitted = readmitted * gap * MINUTE
    return {
        "readmitted": readmitted,
        "admitted": admitted,
        "hour_zero": admitted + wait * MINUTE,
        "discharged": admitted + minutes * MINUTE,
        "days_left": np.where(last["dies"], 0, days_left),
    }


def _admissions(stays: Patients, last: Patients, rng: np.random.Generator) -> pl.DataFrame:
    stay, person, readmitted = stays["stay"], stays["person"], stays["readmitted"]
    planned, died, count = stays["onset"] == NEVER, last["dies"], len(stay)
    # The date of death covers later deaths too, may lack a time of day, and is sometimes negative.
    years_later = np.where(rng.random(count) < 0.25, 400, np.nan)
    days_left = np.where(np.isinf(stays["days_left"]), years_later, stays["days_left"])
    death = np.round(stays["discharged"] + days_left * DAY, -3)
    death = np.where(days_left > _DAYS_ON_THE_WARD, np.floor(death / DAY) * DAY, death)
    death[died & (rng.random(count) < 0.1)] = -HOUR
    death[person[readmitted]] = death[readmitted]
    frame = pl.DataFrame(
        {
            "stay": stay,
            "patient": np.where(readmitted, person, stay),
            "admission_count": 1 + readmitted,
            "died": np.where(rng.random(count) < 0.01, np.nan, died),
            "death_time": death,
            "urgent": ~planned,
            "location": rng.choice(["IC", "MC", "IC&MC"], count, p=[0.85, 0.07, 0.08]),
            "specialty": np.where(planned, CARDIAC_SURGERY, "Inwendig"),
            **{name: stays[name] for name in ("admitted", "discharged", "age", "weight")},
            **{name: stays[name] for name in ("recent_era", "female")},
        },
        nan_to_null=True,
    )
    return conform("admissions", frame)
