"""The propensities: each action's chance under the logged behaviour.

A multinomial logistic regression on the inputs, then trees that shift the odds of a few sets of
actions, such as no treatment or the same as before.
"""

import warnings
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import expit, logit
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression

from sepsis_dice.evaluation.crossfit import Fold
from sepsis_dice.evaluation.history import Rows
from sepsis_dice.evaluation.nuisances.boosting import Pilot, Trees
from sepsis_dice.evaluation.nuisances.inputs import Inputs

_PENALTIES = (100.0, 10.0, 1.0)
_SINGLED_OUT = 4  # the commonest actions, each of which is a set of its own
_SMALLEST = 1e-9


def logistic_regression(
    inputs: np.ndarray, classes: np.ndarray, training: np.ndarray, count: int, penalty: float
) -> np.ndarray:
    """(rows, count) probabilities, fitted on the rows `training`."""
    chances = np.zeros((len(inputs), count), np.float32)
    seen, frequency = np.unique(classes[training], return_counts=True)
    if len(seen) < 2:
        chances[:, seen] = 1
        return chances
    # Inputs overlap, and uncorrelated ones take a third of the iterations.
    variance, axes = np.linalg.eigh(inputs.T @ inputs / len(inputs))
    kept = variance >= min(1e-3, variance.max())
    whitened = inputs @ (axes[:, kept] / np.sqrt(variance[kept] + 0.3))
    model = LogisticRegression(alpha=penalty, tol=3e-4, max_iter=60, warm_start=True)
    # From the actions' shares, because the tolerance is too coarse to find a rare action's.
    start = np.log(frequency / frequency[0])[int(len(seen) == 2) :]
    model.intercept_, model.coef_ = start, np.zeros((len(start), whitened.shape[1]))
    warnings.filterwarnings("ignore", category=ConvergenceWarning, module="sklearn.linear_model")
    chances[:, seen] = model.fit(whitened[training], classes[training]).predict_proba(whitened)
    return chances


@dataclass(frozen=True)
class Behaviour:
    penalty: float
    shifts: tuple[tuple[np.ndarray, Trees], ...] = ()
    """Sets of actions as (rows, actions) masks, each with its trees."""

    @classmethod
    def tune(cls, inputs: Inputs, fold: Fold, pilot: Pilot) -> Behaviour:
        rows, best, least = fold.rows, cls(_PENALTIES[0]), np.inf
        for penalty in _PENALTIES:
            trial = cls(penalty)._smooth(inputs, fold)
            loss = -np.log(trial[fold.validation, rows.action[fold.validation]] + _SMALLEST).sum()
            if loss >= least:
                break
            best, least, chances = cls(penalty), loss, trial
        tuned = [
            (members, pilot.tune(*_set_odds(chances, members, rows))) for members in _sets(rows)
        ]
        return replace(best, shifts=tuple((members, trees) for members, trees in tuned if trees))

    def fit_predict(self, inputs: Inputs, values: np.ndarray, fold: Fold) -> np.ndarray:
        """(held-out rows, actions). `values` are the columns that trees may split."""
        smooth = self._smooth(inputs, fold)
        chances = smooth[fold.held_out] + _SMALLEST
        for members, trees in self.shifts:
            taken, odds = _set_odds(smooth, members, fold.rows)
            odds = odds[fold.held_out] + trees.fit_predict(values, taken, odds, fold)
            inside = members[fold.held_out]
            share = _share(chances, inside)
            factors = expit(odds) / share, expit(-odds) / (1 - share)
            chances = chances * np.where(inside, *(factor[:, None] for factor in factors))
        return chances / chances.sum(axis=1, keepdims=True)

    def _smooth(self, inputs: Inputs, fold: Fold) -> np.ndarray:
        # Errors that the propensities shared with the values would not cancel in their product.
        rows, own = fold.rows, inputs.values[:, ~inputs.sees_outcomes]
        scores = own[:, :1]
        terms = [own, 0.5 * (scores**2 - 1).clip(max=8)]
        if rows.step.any():
            # Starting a treatment and going on with it are different decisions.
            treated = rows.lagged(rows.action[:, None] > 0)
            terms.append((treated - treated.mean()) * scores)
        design = np.hstack(terms, dtype=np.float32)
        training = fold.training_sample()
        return logistic_regression(design, rows.action, training, rows.n_actions, self.penalty)


def _sets(rows: Rows) -> list[np.ndarray]:
    actions, taken = np.arange(rows.n_actions), rows.action[rows.decided]
    counts = np.bincount(taken, minlength=rows.n_actions)
    logged = np.count_nonzero(counts)
    commonest = np.argsort(-counts, kind="stable")[: min(_SINGLED_OUT, logged)]
    singles = dict.fromkeys([*commonest[::-1], np.flatnonzero(counts)[0]])
    sets = [actions == action for action in singles][-1 if logged == 2 else 0 :]
    if logged > _SINGLED_OUT:
        sets.insert(0, actions > np.median(taken))
    if logged > 2 and rows.step.any():
        sets.insert(0, (actions == rows.action[rows.previous, None]) & (rows.step > 0)[:, None])
    shape = (len(rows), rows.n_actions)
    return [np.broadcast_to(members, shape) for members in sets] if logged > 1 else []


def _share(chances: np.ndarray, members: np.ndarray) -> np.ndarray:
    return (chances * members).sum(axis=1, dtype=float).clip(1e-6, 1 - 1e-6)


def _set_odds(
    chances: np.ndarray, members: np.ndarray, rows: Rows
) -> tuple[np.ndarray, np.ndarray]:
    """Whether each row's action was in the set, and the log odds that it would be."""
    return members[np.arange(len(rows)), rows.action], logit(_share(chances, members))
