"""The study on fresh synthetic cohorts, beside the truth that only the patient model knows."""

from dataclasses import dataclass
from itertools import count
from typing import Any

import numpy as np
import polars as pl

from sepsis_dice.amsterdam.synthetic.truth import Policy, World, build_world, true_survival
from sepsis_dice.cohort.clusters import Clustering, fit_clusters
from sepsis_dice.cohort.encoding import fit_encoding
from sepsis_dice.cohort.settings import Clusters, Split
from sepsis_dice.cohort.split import part, split_by_patient
from sepsis_dice.evaluation.settings import Settings
from sepsis_dice.icu.patients.settings import Scenario, SyntheticSettings
from sepsis_dice.icu.settings import CohortSettings
from sepsis_dice.policies.actor_critic import train_actor_critic
from sepsis_dice.policies.ppo import train_on_mdp
from sepsis_dice.policies.settings import ActorCritic, StudyPPO
from sepsis_dice.policies.tables import decision_table
from sepsis_dice.section import Section
from sepsis_dice.study.comparison import compare_by_all
from sepsis_dice.study.estimates import estimate_table, result_rows
from sepsis_dice.study.features import evaluation_table
from sepsis_dice.study.settings import Simulator
from sepsis_dice.study.simulators import count_model
from sepsis_dice.study.tabular import EVALUATED, survival

_MORE_COLUMNS = {
    "scenario": pl.String,
    "repeat": pl.Int64,
    "refused": pl.Boolean,
    "true_difference": pl.Float64,
    "true_clinicians": pl.Float64,
}


class Design(Section):
    """The study's own settings, as far as a repeat depends on them."""

    seed: int
    synthetic: SyntheticSettings
    cohort: CohortSettings
    split: Split
    clusters: Clusters
    simulator: Simulator
    ppo: StudyPPO
    actor_critic: ActorCritic


@dataclass(frozen=True)
class _Trained:
    encoding: pl.DataFrame
    actor_critic: Policy
    clustering: Clustering
    ppo: np.ndarray
    in_own_simulator: dict[str, Any]

    def policies(self) -> dict[str, Policy]:
        return {
            "actor-critic": self.actor_critic,
            EVALUATED: lambda steps: self.ppo[self.clustering.states(steps)],
        }


def calibration_batch(
    design: Design, scenario: Scenario, training: int, repeats: int, truth_stays: int
) -> pl.DataFrame:
    """Train both policies on one fresh cohort, and evaluate them on `repeats` further ones."""
    # No cohort is used twice, nor is any the demo's own.
    entropy = [design.seed, training, *scenario.encode()]
    seeds = (int(np.random.default_rng([*entropy, n]).integers(2**31)) for n in count())

    def fresh(stays: float) -> World:
        size = {"scenario": scenario, "stays": max(round(stays), 20)}
        return build_world(design.synthetic.model_copy(update=size), design.cohort, next(seeds))

    stays = design.synthetic.stays
    trained = _train(fresh(stays).stays, design, next(seeds))
    gains = dict.fromkeys(trained.policies(), 0.0)
    if scenario == "effect":  # in the others, no dose changes any outcome
        gains = _true_gains(trained, fresh(truth_stays), next(seeds))

    rows = []
    for repeat in range(repeats):
        world, seed = fresh(stays * design.split.test), next(seeds)
        shared: dict[str, Any] = {
            "experiment": "calibration",
            "scenario": scenario,
            "seed": training,
        }
        shared |= {"repeat": repeat, "true_clinicians": true_survival(None, world, seed=seed).value}
        own = [trained.in_own_simulator] if repeat == 0 else []
        settings = Settings(seed=seed, min_count=design.simulator.min_count)
        for row in (*_estimates(trained, world.stays, settings), *own):
            rows.append(row | shared | {"true_difference": gains[row["policy"]]})
    return estimate_table(rows, _MORE_COLUMNS)


def _train(stays: pl.DataFrame, design: Design, seed: int) -> _Trained:
    steps, n_actions = split_by_patient(stays, design.split, seed), design.cohort.n_actions
    train, validation = part(steps, "train"), part(steps, "validation")
    actor_critic = train_actor_critic(train, validation, n_actions, design.actor_critic, seed)
    clustering = fit_clusters(train, design.clusters, seed)
    model = count_model(
        clustering.apply(train), design.clusters.count, n_actions, design.simulator.min_count
    )
    (ppo,) = train_on_mdp(model.mdp, [design.ppo.evaluation_steps], seed, design.ppo)
    value, clinicians = (model.mdp.value(policy, 1) for policy in (ppo, model.behaviour))
    claim = {"value": value, "difference": value - clinicians, "route": "clusters", "gamma": 1.0}
    claim |= {"policy": EVALUATED, "estimator": "training-simulator"}
    return _Trained(fit_encoding(train), actor_critic, clustering, ppo, claim)


def _true_gains(trained: _Trained, world: World, seed: int) -> dict[str, float]:
    """With one seed all policies meet the same luck, so most of it cancels."""
    clinicians = true_survival(None, world, seed=seed).value
    return {
        name: true_survival(policy, world, seed=seed).value - clinicians
        for name, policy in trained.policies().items()
    }


def _estimates(trained: _Trained, test: pl.DataFrame, settings: Settings) -> list[dict[str, Any]]:
    clustered = trained.clustering.apply(test)
    table = evaluation_table(test, trained.encoding)
    decisions = decision_table(test, "actor-critic", None, trained.actor_critic(test))
    results = {
        "actor-critic": compare_by_all(table, clustered, decisions, settings),
        EVALUATED: survival(clustered, trained.ppo, settings),
    }
    return [
        row
        for name, result in results.items()
        for row in result_rows(result, policy=name, refused=result["verdict"] == "not evaluable")
    ]
