"""The thesis' route in the calibration: its PPO policy, and the estimators beside the default."""

from typing import Any

import numpy as np
import polars as pl

from sepsis_dice.cohort.clusters import fit_clusters
from sepsis_dice.cohort.settings import Clusters
from sepsis_dice.evaluation.evaluate import Evaluation
from sepsis_dice.evaluation.settings import DEFAULT_ESTIMATOR, Settings
from sepsis_dice.policies.ppo import train_on_mdp
from sepsis_dice.policies.settings import StudyPPO
from sepsis_dice.study.estimates import estimators_of
from sepsis_dice.study.settings import Simulator
from sepsis_dice.study.simulators import count_model
from sepsis_dice.study.tabular import EVALUATED, survival


class ThesisRoute:
    def __init__(
        self,
        train: pl.DataFrame,
        n_actions: int,
        clusters: Clusters,
        simulator: Simulator,
        ppo: StudyPPO,
        seed: int,
    ) -> None:
        self.clustering, self.min_count = fit_clusters(train, clusters, seed), simulator.min_count
        model = count_model(self.clustering.apply(train), clusters.count, n_actions, self.min_count)
        (self.table,) = train_on_mdp(model.mdp, [ppo.evaluation_steps], seed, ppo)
        value, clinicians = (model.mdp.value(each, 1) for each in (self.table, model.behaviour))
        self.in_own_simulator: dict[str, Any] = {
            "policy": EVALUATED,
            "estimator": "training-simulator",
            "route": "clusters",
            "gamma": 1.0,
            "value": value,
            "difference": value - clinicians,
        }

    def ppo(self, rows: pl.DataFrame) -> np.ndarray:
        return self.table[self.clustering.states(rows)]

    def ppo_result(self, rows: pl.DataFrame, seed: int) -> dict[str, Any]:
        return survival(self.clustering.apply(rows), self.table, self._settings(seed))

    def other_estimates(
        self, evaluation: Evaluation, rows: pl.DataFrame, policy: np.ndarray, seed: int
    ) -> list[dict[str, Any]]:
        on_features = [name for name in estimators_of("features") if name != DEFAULT_ESTIMATOR]
        clustered = Evaluation(self.clustering.apply(rows), policy.shape[1], self._settings(seed))
        return [
            *evaluation.compare(policy, estimators=on_features)["estimates"],
            *clustered.compare(policy, estimators=estimators_of("clusters"))["estimates"],
        ]

    def _settings(self, seed: int) -> Settings:
        return Settings(seed=seed, min_count=self.min_count)
