"""From an extract's typed tables to one row per decision, with every exclusion counted."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from sepsis_dice.actions import bin_doses
from sepsis_dice.amsterdam import sofa
from sepsis_dice.amsterdam.concepts import Concepts
from sepsis_dice.amsterdam.features import daily_dose, features
from sepsis_dice.amsterdam.grid import Grid
from sepsis_dice.amsterdam.reading.vocabulary import MEDIUM_CARE
from sepsis_dice.amsterdam.records import DAY, HOUR, Records
from sepsis_dice.amsterdam.sepsis import Sepsis, find_sepsis
from sepsis_dice.amsterdam.summary import Summary, summarise
from sepsis_dice.errors import InputError
from sepsis_dice.icu.settings import CohortSettings

_LONGEST_STAY_DAYS = 1000
_FEWEST_SOFA_COMPONENTS = 3


@dataclass(frozen=True)
class Cohort:
    stays: pl.DataFrame  # episode, patient, step, time, x_*, action, reward, terminal
    flow: pl.DataFrame  # reason, stays (lost to it; in the first row, all), remaining
    unmatched: list[str]  # concepts without a row
    daily: Summary  # of every stay with usable times, in the cohort or not
    sepsis: Sepsis
    assessable: np.ndarray  # per stay of `daily`: long enough, with enough of a SOFA score


class _Flow:
    def __init__(self, admissions: int) -> None:
        self.rows = [("Stays in the extract", admissions, admissions)]

    def keep(self, kept: np.ndarray, reason: str) -> np.ndarray:
        remaining = int(kept.sum())
        self.rows.append((reason, self.rows[-1][2] - remaining, remaining))
        if not remaining:
            lost = "; ".join(f"{why}: {count:,}" for why, count, _ in self.rows[1:] if count)
            raise InputError(f"None of the {self.rows[0][2]:,} stays enters the cohort. {lost}.")
        return kept


def build_cohort(records: Records, concepts: Concepts, settings: CohortSettings) -> Cohort:
    admissions = records.admissions.sort("stay")
    flow = _Flow(len(admissions))
    length = (admissions["discharged"] - admissions["admitted"]).fill_null(-1).to_numpy()
    timed = (length >= 0) & (length <= _LONGEST_STAY_DAYS * DAY)
    admissions = admissions.filter(flow.keep(timed, "Admission or discharge time unusable"))

    daily = summarise(records, concepts, Grid(admissions, DAY))
    sepsis, grid = find_sepsis(daily), daily.grid
    kept = flow.keep(grid.length >= HOUR, "Stay under 1 hour")
    scored = sum(~np.isnan(daily.values[f"sofa_{name}"][grid.first]) for name in sofa.COMPONENTS)
    kept = assessable = flow.keep(
        kept & (scored >= _FEWEST_SOFA_COMPONENTS), "Fewer than 3 SOFA components on day 0"
    )
    if not settings.medium_care:
        intensive = admissions["location"].ne_missing(MEDIUM_CARE).to_numpy()
        kept = flow.keep(kept & intensive, "Medium care only")
    kept = flow.keep(kept & ~np.isnan(sepsis.known_after), "No Sepsis-3")
    width = settings.step_hours * HOUR
    first = np.ceil(sepsis.known_after * DAY / width)
    kept = flow.keep(kept & (first * width < grid.length), "Left before the first decision")

    summary = daily
    if width != DAY:
        summary = summarise(records, concepts, Grid(admissions.filter(kept), width))
    unmatched = daily.tally.unmatched([name for name, _ in concepts.all()])
    first = np.where(kept, first, np.inf) if summary is daily else first[kept]
    stays = _decisions(summary, first, concepts, unmatched, settings)
    table = pl.DataFrame(flow.rows, ["reason", "stays", "remaining"], orient="row")
    return Cohort(stays, table, unmatched, daily, sepsis, assessable)


def _decisions(
    summary: Summary,
    first: np.ndarray,
    concepts: Concepts,
    unmatched: list[str],
    settings: CohortSettings,
) -> pl.DataFrame:
    """A decision opens each window from a stay's `first` on. Its state is the window before."""
    grid = summary.grid
    step, limit = grid.index - first[grid.stay], settings.max_steps or np.inf
    opened = np.flatnonzero((step >= 0) & (step <= limit))
    stay, step = grid.stay[opened], step[opened]
    died = _died(grid.admissions, settings.outcome_hours).gather(stay)
    last = pl.Series(grid.index[opened] == grid.counts[stay] - 1)
    cut_off = pl.Series(step == limit) | (last & died.is_null())
    keys = grid.admissions[stay].select(
        episode="stay",
        patient="patient",
        step=step.astype(np.int64),
        time=pl.col("admitted") + grid.index[opened] * grid.width,
    )
    action = pl.Series(bin_doses(daily_dose(summary)[opened], settings.dose_edges))
    results = pl.select(
        action=pl.when(~cut_off).then(action),
        reward=pl.when(~cut_off).then(last & ~died).cast(pl.Float64),
        terminal=last & ~cut_off,
    )
    return keys.hstack(features(summary, concepts, opened - 1, unmatched)).hstack(results)


def _died(admissions: pl.DataFrame, outcome_hours: float) -> pl.Series:
    """The destination decides. The date of death is unreliable, and only extends the window."""
    if not outcome_hours:
        return admissions["died"]
    limit = admissions["discharged"] + int(outcome_hours * HOUR)
    soon = admissions["death_time"].is_between(admissions["admitted"], limit)
    return admissions["died"] | soon.fill_null(False)
