"""The true survival of any policy on a synthetic cohort, from the patient model."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import polars as pl

from sepsis_dice.amsterdam.concepts import Concepts, load_concepts
from sepsis_dice.amsterdam.records import DAY, Records
from sepsis_dice.amsterdam.source import source_of
from sepsis_dice.icu.cohort import build_cohort
from sepsis_dice.amsterdam.synthetic.extract import SyntheticExtract, chart, simulate
from sepsis_dice.icu.patients.state import Patients
from sepsis_dice.errors import InputError
from sepsis_dice.icu.patients.settings import SyntheticSettings
from sepsis_dice.icu.settings import CohortSettings

# From rows of `x_*` features to each row's probabilities of the actions.
Policy = Callable[[pl.DataFrame], np.ndarray]
_MODELLED = ("step_hours", "dose_edges", "outcome_hours")


class Survival(NamedTuple):
    value: float
    standard_error: float


@dataclass(frozen=True)
class World:
    """A synthetic cohort, together with the truth behind it."""

    stays: pl.DataFrame
    extract: SyntheticExtract
    settings: CohortSettings
    concepts: Concepts
    unmatched: list[str]


def build_world(synthetic: SyntheticSettings, cohort: CohortSettings, seed: int) -> World:
    """The cohort that the workflow builds from these settings, without writing any file."""
    extract, concepts = simulate(synthetic, seed), load_concepts(cohort.concepts)
    built = build_cohort(source_of(extract.records(), concepts), cohort)
    return World(built.stays, extract, cohort, concepts, built.unmatched)


def true_survival(
    policy: Policy | None,
    world: World,
    *,
    episodes: Iterable[int] | None = None,
    repeats: int = 1,
    seed: int = 0,
) -> Survival:
    """The chance of leaving the ICU alive if `policy` takes over at each stay's first decision.

    None stands for the clinicians. Each of the `episodes` (by default, all) is run `repeats`
    times. One seed gives every policy the same luck, so differences are more precise than values.
    The standard error treats the stays as a sample of the patient model's population.
    """
    for name in _MODELLED:
        if getattr(world.settings, name) != getattr(CohortSettings(), name):
            raise InputError(f"The patient model's true survival needs the default cohort.{name}.")
    starts = world.stays.filter(step=0)
    if episodes is not None:
        starts = starts.filter(pl.col("episode").is_in(list(episodes)))
    if len(starts) < 2:
        raise InputError("True survival needs at least two of the cohort's episodes.")
    starts = starts[np.repeat(np.arange(len(starts)), repeats)]
    by_stay = _roll_out(policy, world, starts, seed).reshape(-1, repeats).mean(axis=1)
    return Survival(float(by_stay.mean()), float(by_stay.std(ddof=1) / np.sqrt(len(by_stay))))


def _roll_out(policy: Policy | None, world: World, starts: pl.DataFrame, seed: int) -> np.ndarray:
    """Each run's chance of survival. Death is not drawn but multiplied in, for less variance."""
    extract, count = world.extract, len(starts)
    stay, scenario = starts["episode"].to_numpy(), extract.settings.scenario
    day = starts["x_day"].to_numpy().astype(int) - 1
    patients = model.take(extract.days, np.searchsorted(extract.days["stay"], stay) + day)
    patients["stay"] = np.arange(count)
    admissions = extract.admissions[stay].with_columns(stay=patients["stay"])
    state = starts.select("^x_.*$")
    fate, charting = np.random.default_rng([seed, 2]), np.random.default_rng([seed, 3])
    alive = np.ones(count)
    while True:
        luck = model.take(model.draw_luck(count, fate), patients["stay"])
        chances = model.clinicians_chances(patients) if policy is None else _asked(policy, state)
        patients = model.advance(patients, model.prescribe(chances, luck), scenario, luck)
        alive[patients["stay"]] *= 1 - model.chance_of_death(patients)
        staying = luck["discharge"] >= model.chance_of_discharge(patients)
        if not staying.any():
            return alive
        patients = model.take(patients, staying)
        if policy is not None:
            present = admissions[patients["stay"]]
            state = observe(patients, present, state.filter(staying), world, charting)


def observe(
    patients: Patients,
    admissions: pl.DataFrame,
    earlier: pl.DataFrame,
    world: World,
    rng: np.random.Generator,
) -> pl.DataFrame:
    """Chart one whole day of each patient, and return the features at its end."""
    patients = patients | {"discharged": patients["admitted"] + (patients["day"] + 1) * DAY}
    records = Records.in_memory(admissions, **chart(patients, world.extract.settings, rng))
    grid = Grid(admissions, DAY, only=patients["day"])
    summary = summarise(records, world.concepts, grid)
    return features(summary, world.concepts, np.arange(grid.size), world.unmatched, earlier)


def _asked(policy: Policy, state: pl.DataFrame) -> np.ndarray:
    chances = np.asarray(policy(state), float)
    expected = (len(state), len(model.DOSES))
    if chances.shape != expected:
        raise ValueError(f"The policy returned shape {chances.shape}, not {expected}.")
    if not ((chances >= 0).all() and np.allclose(chances.sum(axis=1), 1, atol=1e-4)):
        raise ValueError("The policy returned rows that are no probabilities.")
    return chances
