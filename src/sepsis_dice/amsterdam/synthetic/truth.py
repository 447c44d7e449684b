"""The true survival of any policy on a synthetic cohort, from the patient model."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import polars as pl

from sepsis_dice.amsterdam.concepts import load_concepts
from sepsis_dice.amsterdam.source import source_of
from sepsis_dice.amsterdam.synthetic.bedside import Bedside, Policy
from sepsis_dice.amsterdam.synthetic.extract import DAYS_FOLLOWED, simulate
from sepsis_dice.amsterdam.synthetic.treatment_rows import ORDERED
from sepsis_dice.amsterdam.synthetic.world import World
from sepsis_dice.errors import InputError
from sepsis_dice.icu.cohort import build_cohort
from sepsis_dice.icu.events import HOUR, MINUTE
from sepsis_dice.icu.moments import reviews
from sepsis_dice.icu.patients.body import LAST_HOUR
from sepsis_dice.icu.patients.interventions import Courses, Intervention, Rates
from sepsis_dice.icu.patients.rollout import Rollout
from sepsis_dice.icu.patients.settings import SyntheticSettings
from sepsis_dice.icu.patients.state import take
from sepsis_dice.icu.settings import CohortSettings
from sepsis_dice.icu.treatment import TREATMENTS, treatment_of


class Survival(NamedTuple):
    value: float
    standard_error: float


def build_world(
    synthetic: SyntheticSettings, cohort: CohortSettings, seed: int, treatment: str = "steroid"
) -> World:
    """The cohort that the workflow builds from these settings, without writing any file."""
    extract, concepts = simulate(synthetic, seed), load_concepts(cohort.concepts)
    studied = treatment_of(treatment, cohort)
    built = build_cohort(source_of(extract.records(), concepts), cohort, studied)
    return World(
        built.stays,
        built.actions,
        built.onsets,
        extract,
        cohort,
        studied,
        concepts,
        built.unmatched,
    )


def true_survival(
    policy: Policy | None,
    world: World,
    *,
    episodes: Iterable[int] | None = None,
    repeats: int = 1,
    seed: int = 0,
) -> Survival:
    """The chance of the cohort's outcome if `policy` takes over at each stay's first decision.

    None, or a row of NaN, stands for the clinicians. Each of the `episodes` (by default, all) is
    run `repeats` times. The standard error treats the stays as a sample of the model's patients.
    """
    survival = survival_by_stay(policy, world, episodes=episodes, repeats=repeats, seed=seed)
    return Survival(float(survival.mean()), float(survival.std(ddof=1) / np.sqrt(len(survival))))


def survival_by_stay(
    policy: Policy | None,
    world: World,
    *,
    episodes: Iterable[int] | None = None,
    repeats: int = 1,
    seed: int = 0,
) -> np.ndarray:
    """Each stay's chance, in the cohort's order. One seed gives every policy the same luck."""
    if world.treatment.cut != "matched":
        raise InputError("The thesis' cut is no intervention, so it has no true survival.")
    starts = world.stays.filter(step=0)
    if episodes is not None:
        starts = starts.filter(pl.col("episode").is_in(list(episodes)))
    if len(starts) < 2:
        raise InputError("True survival needs at least two of the cohort's episodes.")
    starts = starts[np.repeat(np.arange(len(starts)), repeats)]
    admitted = take(world.extract.stays, starts["episode"].to_numpy())
    admitted["stay"] = np.arange(len(starts))
    first, outcome = world.hour_of(starts), world.settings.outcome
    last = first + (24 * outcome - 1 if isinstance(outcome, int) else LAST_HOUR)

    rollout = Rollout(admitted, first, world.extract.settings, seed)
    if policy is None:
        ends = rollout.follow_clinicians(last)
    else:
        decide = Bedside(policy, world, starts, seed).decide
        ends = rollout.follow(decide, *_intervention(world, starts), last)
    hours_after = last - ends["hour"] if isinstance(outcome, int) else world.settings.outcome_hours
    later = ends["later_hazard"] * np.minimum(hours_after / 24, DAYS_FOLLOWED)
    return np.exp(-ends["hazard"] - later, dtype=float).reshape(-1, repeats).mean(axis=1)


def _intervention(world: World, starts: pl.DataFrame) -> tuple[Intervention, np.ndarray]:
    """What the cohort's decisions mean to the patient model, and each run's hours of review."""
    treatment, stays, episode = world.treatment, world.extract.stays, starts["episode"].to_numpy()
    if treatment.name not in TREATMENTS:
        raise InputError(f"The patient model knows no truth for {treatment.noun}.")
    onset = starts.select("episode").join(world.onsets, "episode", maintain_order="left")["onset"]
    onset = (onset.to_numpy() + (stays["admitted"] - stays["hour_zero"])[episode])[:, None]
    step, edges = treatment.step_hours * HOUR, world.edges()
    number = np.arange(-(-(treatment.hours or LAST_HOUR) // treatment.step_hours))
    if treatment.dosing == "courses":
        return Courses(*edges), (onset + reviews(episode[:, None], number, step)) // HOUR
    # The first time that the pumps are set in each step.
    hours = -((ORDERED * MINUTE - onset - number * step) // HOUR)
    return Rates(edges[0], edges[1], treatment.step_hours, world.extract.settings), hours
