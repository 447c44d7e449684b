"""Boosted trees on what a smooth fit leaves over: thresholds, sentinels and interactions."""

import math
from dataclasses import dataclass
from typing import Any

import lightgbm
import numpy as np

from sepsis_dice.evaluation.crossfit import Fold

_PARAMETERS: dict[str, Any] = {
    "objective": "binary",
    "learning_rate": 0.25,
    "num_leaves": 5,
    "min_data_in_leaf": 20,
    "lambda_l2": 1.0,
    "max_delta_step": 4.0,
    "max_bin": 63,
    "bin_construct_sample_cnt": 20_000,
    "boost_from_average": False,
    "feature_pre_filter": False,
    "force_col_wise": True,
    "deterministic": True,
    "num_threads": 1,
    "verbosity": -1,
}
_MOST_ROUNDS, _PATIENCE = 60, 4
_MORE_ROUNDS = 1.5
_LEAF_ROUNDS = 16
_MOST_COLUMNS = 16
_LEAST_GAIN = 3.0  # of held-out log-likelihood; less is within what early stopping finds in noise


@dataclass(frozen=True)
class Trees:
    """How many trees to grow on which columns, to shift the log odds of a yes or no."""

    rounds: int
    columns: np.ndarray

    def fit_predict(
        self, values: np.ndarray, target: np.ndarray, offset: np.ndarray, fold: Fold
    ) -> np.ndarray:
        """What to add to `offset` at each held-out row. `target` and `offset` cover all rows."""
        own = fold.training_sample()
        data = lightgbm.Dataset(
            values[np.ix_(own, self.columns)], target[own], init_score=offset[own]
        )
        booster = lightgbm.train(_PARAMETERS, data, self.rounds)
        held = values[np.ix_(fold.held_out, self.columns)]
        return np.asarray(booster.predict(held, raw_score=True, num_threads=1))


def leaves(values: np.ndarray, target: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """(all rows, trees): the leaf in each of a few tiny trees, boosted on these `rows`."""
    parameters = _PARAMETERS | {"objective": "regression", "num_leaves": 3, "learning_rate": 0.5}
    booster = lightgbm.train(parameters, lightgbm.Dataset(values[rows], target[rows]), _LEAF_ROUNDS)
    return np.reshape(booster.predict(values, pred_leaf=True, num_threads=1), (len(values), -1))


class Pilot:
    """Tries trees on one split. Most tables need none, and are then spared them in every fold."""

    def __init__(self, values: np.ndarray, fold: Fold) -> None:
        self._rows = fold.training_sample(), fold.validation[:: len(fold.validation) // 50_000 + 1]
        training = lightgbm.Dataset(values[self._rows[0]], params=_PARAMETERS).construct()
        self._data = (
            training,
            training.create_valid(values[self._rows[1]], params=_PARAMETERS).construct(),
        )

    def tune(self, target: np.ndarray, offset: np.ndarray) -> Trees | None:
        for data, rows in zip(self._data, self._rows, strict=True):
            data.set_label(target[rows])
            data.set_init_score(offset[rows])
        booster = lightgbm.Booster(_PARAMETERS, self._data[0])
        booster.add_valid(self._data[1], "validation")
        losses = [booster.eval_valid()[0][2]]
        while len(losses) <= min(_MOST_ROUNDS, int(np.argmin(losses)) + _PATIENCE):
            booster.update()
            losses.append(booster.eval_valid()[0][2])
        rounds = int(np.argmin(losses))
        gain = (losses[0] - losses[rounds]) * len(self._rows[1])
        if gain < _LEAST_GAIN:
            return None
        importance = booster.feature_importance("gain", rounds)
        used = np.argsort(-importance)[: min(_MOST_COLUMNS, np.count_nonzero(importance))]
        # Folds have more rows than the pilot, and stopping short would leave a bias.
        return Trees(math.ceil(_MORE_ROUNDS * rounds), used)
