"""Regions in which the dose jumps, as where a protocol says "over 65 and lactate above 2".

Boosted trees blur such an edge, and what they leave of it confounds. As a column of its own, a
region is adjusted for in full by the propensities, the values and the weights alike. The leaves of
trees are the candidates, as in RuleFit (Friedman and Popescu, 2008).
"""

import numpy as np
from scipy.special import pdtr
from sklearn.linear_model import ridge_regression
from sklearn.preprocessing import PolynomialFeatures

from sepsis_dice.evaluation.history import Rows
from sepsis_dice.evaluation.nuisances.boosting import leaves

_SEARCHED = 5.5  # standard errors: more than a search over all thresholds finds in noise
_MOST_REGIONS = 4
_SHORTFALL_CHANCE = 3e-3


def telling_regions(levels: np.ndarray, doses: np.ndarray, rows: Rows) -> np.ndarray:
    """(rows, regions) flags. `doses` are (rows, axes) residuals; outcomes play no part."""
    sample = rows.sample
    if not levels.shape[1]:
        return levels
    grown = np.hstack([leaves(levels, dose, sample).astype(np.int8) for dose in doses.T])
    candidates = np.hstack([grown == leaf for leaf in range(grown.max() + 1)])
    # Forward selection, by what each adds to a smooth fit and to those chosen before it.
    own = levels[sample]
    smooth = np.hstack(
        [PolynomialFeatures(2).fit_transform(own[:, :6]), own, own**2, own**3], dtype=float
    )
    both = np.hstack([candidates[sample], doses[sample]], dtype=float)
    both -= smooth @ ridge_regression(smooth, both, 1e-3).T
    novel, left = np.split(both, [candidates.shape[1]], axis=1)
    chosen: list[int] = []
    while len(chosen) < _MOST_REGIONS:
        size = np.abs(novel.T @ left) / np.sqrt((novel**2).T @ left**2 + 1)
        if size.max() < _SEARCHED:
            break
        chosen.append(int(size.max(axis=1).argmax()))
        taken = novel[:, chosen[-1]] / np.linalg.norm(novel[:, chosen[-1]])
        both -= np.outer(taken, taken @ both)
    return candidates[:, chosen].astype(np.float32)


def as_rare_as_logged(behaviour: np.ndarray, regions: np.ndarray, rows: Rows) -> np.ndarray:
    """A penalty leaves some chance to an action that a region all but lacks, and it would then
    pass for covered. Where the count is beyond chance, the propensities are scaled down to it."""
    scaled = behaviour
    for inside in regions.T > 0:
        expected = behaviour[inside & rows.decided].sum(axis=0)
        logged = np.bincount(rows.action[inside & rows.decided], minlength=rows.n_actions)
        rarer = pdtr(logged, expected) < _SHORTFALL_CHANCE
        if rarer.any():
            scale = np.where(inside[:, None] & rarer, (logged + 0.5) / expected.clip(min=1), 1)
            scaled = np.minimum(scaled, behaviour * scale)
    return behaviour if scaled is behaviour else scaled / scaled.sum(axis=1, keepdims=True)
