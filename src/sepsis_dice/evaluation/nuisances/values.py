"""State values, by instrumented temporal differences (Bradtke and Barto, 1996)."""

import numpy as np
from scipy import linalg

from sepsis_dice.evaluation.crossfit import Fold
from sepsis_dice.evaluation.nuisances.behaviour import logistic_regression
from sepsis_dice.evaluation.nuisances.columns import Columns
from sepsis_dice.evaluation.nuisances.ridge import Moments
from sepsis_dice.evaluation.nuisances.scaling import standardised

_PROGNOSIS_PENALTY = 10.0  # in patients
_ADDED_VARIANCE = 0.08  # the most that undersmoothing may add to the residuals'


def with_prognosis(inputs: np.ndarray, fold: Fold, present: np.ndarray) -> np.ndarray:
    """The inputs, with the return's score bent into the chance of the better of two outcomes."""
    rows = fold.rows
    training = fold.training_sample()
    training = training[~np.isnan(rows.observed_return[training])]
    final = np.unique(rows.reward[rows.ends])
    if len(final) != 2 or rows.reward[~rows.ends].any() or not len(training):
        return inputs
    good = (rows.to_come(rows.ends & (rows.reward == final[1])) > 0).astype(int)
    penalty = _PROGNOSIS_PENALTY * len(rows) / (rows.unit.max() + 1)
    chance = logistic_regression(inputs[:, present], good, training, 2, penalty)[:, 1:]
    return np.hstack([standardised(chance), inputs[:, 1:]])


def instrumented_ridge(
    instruments: np.ndarray, regressors: np.ndarray, target: np.ndarray, prior: np.ndarray
) -> np.ndarray:
    """Two-stage least squares, with normal priors of these standard deviations on the slopes.

    Unlike the plain fixed point of temporal differences, it cannot diverge.
    """
    metric = (instruments.T @ instruments).astype(float)
    metric[np.diag_indices_from(metric)] += 1 + 1e-4 * metric.diagonal()
    root = linalg.cholesky(metric * (target.var() + 1e-12), lower=True)
    moved = linalg.solve_triangular(root, instruments.T @ regressors, lower=True) * prior
    wanted = linalg.solve_triangular(root, instruments.T @ target.astype(np.float32), lower=True)
    system = moved.T @ moved + np.eye(len(prior))
    return (prior * linalg.cho_solve(linalg.cho_factor(system), moved.T @ wanted)).astype(
        np.float32
    )


def undersmoothed(columns: Columns, training: Moments, error: np.ndarray, fold: Fold) -> np.ndarray:
    """What all columns foretell of the `error`, shrunk less than would predict best.

    With many weak confounders, the best predictions of dose and of outcome both fall short, in the
    same direction, and the product of their shortfalls is a bias. One of them must not fall short.
    """
    excess = np.sqrt(len(training.gram) / (_ADDED_VARIANCE * len(fold.training))) - 1
    penalty = max(excess, 0) * training.gram.diagonal() + columns.penalties[1] / 20
    cross = (error * fold.trains).astype(np.float32) @ columns.values
    slopes = Moments(training.gram, cross[:, None]).solve(penalty)
    return columns.values @ slopes[:, 0]
