"""A policy at the bedside: each run is charted, and read by the cohort's own feature code."""

from collections.abc import Callable

import numpy as np
import polars as pl

from sepsis_dice.amsterdam.records import Records
from sepsis_dice.amsterdam.source import source_of
from sepsis_dice.amsterdam.synthetic.extract import for_charting
from sepsis_dice.amsterdam.synthetic.measurement_rows import chart_measurements
from sepsis_dice.amsterdam.synthetic.treatment_rows import ORDERED, chart_treatments
from sepsis_dice.amsterdam.synthetic.world import World
from sepsis_dice.icu.chart import Chart
from sepsis_dice.icu.events import DAY, HOUR, MINUTE
from sepsis_dice.icu.patients.body import LAST_HOUR
from sepsis_dice.icu.patients.state import Patients, take
from sepsis_dice.icu.patients.stays import LOGGED, sorted_log
from sepsis_dice.icu.state import features_of, states

# From whole stays so far to each row's probabilities of the actions; NaN leaves it to clinicians.
Policy = Callable[[pl.DataFrame], np.ndarray]
_USUAL_DELAY = 15  # minutes from an order of steroid to its dose


class Bedside:
    """`starts` holds each run's first decision, as the cohort has it. A run is its own episode."""

    def __init__(self, policy: Policy, world: World, starts: pl.DataFrame, seed: int) -> None:
        self.policy, self.world = policy, world
        self.charting, self.choosing = (np.random.default_rng([seed, use]) for use in (3, 4))
        episode, run = starts["episode"].to_numpy(), np.arange(len(starts))
        self.stays = take(world.extract.stays, episode)
        self.stays["discharged"] = self.stays["hour_zero"] + (LAST_HOUR + 1) * HOUR
        self.admissions = world.extract.admissions[episode].with_columns(
            stay=run, discharged=self.stays["discharged"]
        )
        runs = pl.DataFrame({"stay": episode, "run": run})
        early = world.early_observations.join(runs, "stay", maintain_order="left")
        self.observed = early.with_columns(stay="run").drop("run")
        self.charted_until = world.hour_of(starts)
        self.first = starts.select("patient", "step", "time", "^x_.*$", episode=run)
        self.rows = self.first.clear().with_columns(action=pl.lit(None, pl.Int64))
        self.log: list[Patients] = []
        self.step = 0

    def decide(self, patients: Patients, closed: Patients, proposed: np.ndarray) -> np.ndarray:
        """The action of each patient, who are sorted and all at their next decision."""
        run = patients["stay"]
        present = np.zeros(len(self.first), bool)
        present[run] = True
        log = sorted_log([*self.log, closed])
        self.log = [take(log, present[log["stay"]])]
        newest = self._state(patients, present) if self.step else self.first
        earlier = self.rows.filter(present[self.rows["episode"].to_numpy()])
        rows = pl.concat([earlier, newest], how="diagonal_relaxed")
        chances = self._asked(rows)[len(earlier) :]
        luck = self.choosing.random(len(self.first))[run, None]
        drawn = (np.cumsum(chances, axis=1)[:, :-1] <= luck).sum(axis=1)
        action = np.where(np.isnan(chances[:, 0]), proposed, drawn)
        taken = newest.with_columns(action=action)
        self.rows = pl.concat([earlier, taken], how="diagonal_relaxed", rechunk=True)
        self.step += 1
        return action

    def _state(self, patients: Patients, present: np.ndarray) -> pl.DataFrame:
        world, run, treatment = self.world, patients["stay"], self.world.treatment
        minute = ORDERED + _USUAL_DELAY * (treatment.dosing == "courses")
        time = self.stays["hour_zero"][run] + patients["hour"].astype(int) * HOUR + minute * MINUTE
        chart = self._chart(patients, present, time)
        at = time - self.stays["admitted"][run]
        state = states(chart, np.arange(len(run)), at, treatment.step_hours, treatment.courses)
        keys = self.first[run].select("episode", "patient", step=self.step, time=time)
        return keys.hstack(state.drop(features_of(world.unmatched), strict=False))

    def _chart(self, patients: Patients, present: np.ndarray, now: np.ndarray) -> Chart:
        """Measurements are charted once and kept. Drugs are few, and are charted anew."""
        world, run, settings = self.world, patients["stay"], self.world.extract.settings
        undosed = {name: patients[name] for name in LOGGED} | {"bolus": 0 * patients["bolus"]}
        hours = for_charting(sorted_log([*self.log, undosed]), self.stays)
        new = take(hours, hours["hour"] > self.charted_until[hours["stay"]])
        self.charted_until[run] = patients["hour"]
        tables = chart_measurements(new, settings, self.charting)
        tables |= chart_treatments(hours, settings.other_channels, self.charting)
        source = source_of(Records.in_memory(self.admissions[run], **tables), world.concepts)

        # No feature looks further back at a bedside sign.
        since = np.zeros(len(present), np.int64)
        since[run] = now - world.treatment.step_hours * HOUR - 2 * DAY
        stay = self.observed["stay"].to_numpy()
        signs = [name for name, concept in source.concepts.items() if concept.kind == "bedside"]
        stale = self.observed["concept"].is_in(signs).to_numpy()
        stale = stale & (self.observed["time"].to_numpy() < since[stay])
        kept = self.observed.filter(present[stay] & ~stale)
        self.observed = pl.concat([kept, *source.observations()], how="diagonal_relaxed")
        given = pl.concat(source.administrations(), how="diagonal_relaxed")
        return Chart(source.stays, self.observed, given, source.concepts, source.conventions)

    def _asked(self, rows: pl.DataFrame) -> np.ndarray:
        chances = np.asarray(self.policy(rows), float)
        expected = (len(rows), self.world.treatment.n_actions)
        if chances.shape != expected:
            raise ValueError(f"The policy returned shape {chances.shape}, not {expected}.")
        decided = chances[~np.isnan(chances).all(axis=1)]
        if not ((decided >= 0).all() and np.allclose(decided.sum(axis=1), 1, atol=1e-4)):
            raise ValueError("The policy returned rows that are no probabilities.")
        return chances
