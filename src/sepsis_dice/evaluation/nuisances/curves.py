"""Readings that move the dose along a curve, as vital signs do when both ends are abnormal."""

from collections.abc import Iterator

import numpy as np
from scipy.special import chdtrc
from sklearn.linear_model import ridge_regression
from sklearn.preprocessing import SplineTransformer

from sepsis_dice.evaluation.history import Rows

_KNOTS = np.linspace(-2, 2, 11)  # in normal scores
_BY_CHANCE = 0.05  # how many curves may be expected to enter by chance
_MOST_CURVES = 16


def telling_curves(
    levels: np.ndarray, doses: np.ndarray, rows: Rows
) -> Iterator[tuple[int, np.ndarray]]:
    """Each such level's number, with its spline's fit to the (rows, axes) residual `doses`.

    One column is enough: of all that the level does to the outcome, only the part that has the
    shape of its pull on the dose can confound.
    """
    sample = rows.sample
    surprise = doses[sample].astype(float)
    chances = np.ones((levels.shape[1], doses.shape[1]))
    for place, level in enumerate(np.ascontiguousarray(levels[sample].T)):
        band = np.rint(2 * level.clip(-2, 2) + 4).astype(int)
        for axis, dose in enumerate(surprise.T):
            sums, squares = np.bincount(band, dose), np.bincount(band, dose**2)
            chances[place, axis] = chdtrc(
                max(np.count_nonzero(squares) - 2, 1), (sums**2 / (squares + 1e-9)).sum()
            )
    least = chances.min(axis=1)
    for place in np.argsort(least)[
        : min(_MOST_CURVES, (least * len(least) < _BY_CHANCE).sum())
    ].tolist():
        level = levels[:, [place]]
        spline = SplineTransformer(degree=1, knots=_KNOTS[:, None]).fit_transform(level)
        yield (
            place,
            spline @ ridge_regression(spline[sample], surprise[:, chances[place].argmin()], 1.0),
        )
