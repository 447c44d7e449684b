"""Bayesian regression on a few of many correlated columns, by collapsed Gibbs sampling.

The coefficients are a sum of single effects (Wang et al., J. R. Stat. Soc. B 2020), each of which
may be absent. Draws spread an effect over the columns that could stand for it, and are all zero
where nothing stands out among so many.
"""

import numpy as np

_EFFECTS = 12
_SLABS = np.array([8.0, 25.0, 100.0])  # prior variances, in squared standard errors
_RATE = (1, 4)  # the beta prior of the chance that an effect is present
_WARM_UP = 15


def posterior_draws(
    gram: np.ndarray,
    cross: np.ndarray,
    priors: np.ndarray,
    weights: np.ndarray,
    draws: int,
    rng: np.random.Generator,
) -> np.ndarray:
    """(draws, columns), from X'X and X'y at a noise variance of 1.

    `priors` is (hypotheses, columns): each column's chance of carrying an effect that is present,
    with the share of columns that were screened out lacking from 1. `weights` are the hypotheses'.
    """
    size = np.sqrt(gram.diagonal())
    log_priors = np.log(np.maximum(priors * (size > 0), 1e-300) / len(_SLABS))
    size = np.where(size > 0, size, np.inf)
    gram, cross = gram / np.outer(size, size), cross / size
    column, slab = np.full(_EFFECTS, -1), np.zeros(_EFFECTS, int)
    sampled = np.zeros((draws, len(cross)))

    def pick(log_odds: np.ndarray) -> int:
        total = np.exp(log_odds - log_odds.max()).cumsum()
        return int(total.searchsorted(rng.random() * total[-1]))

    def given(present: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        held = column[present]
        precision = gram[np.ix_(held, held)] + np.diag(1 / _SLABS[slab[present]])
        return held, np.linalg.inv(np.linalg.cholesky(precision))

    for sweep in range(-_WARM_UP, draws):
        # A rate that is itself unknown: one clear effect makes further ones credible.
        count = (column >= 0).sum()
        rate = rng.beta(_RATE[0] + count, _RATE[1] + _EFFECTS - count)
        log_prior = log_priors[
            pick(np.log(weights) + log_priors[:, column[column >= 0]].sum(axis=1))
        ]
        for effect in range(_EFFECTS):
            column[effect] = -1
            held, root = given(column >= 0)
            explained = root @ gram[held]
            left, news = 1 - (explained**2).sum(axis=0), cross - root @ cross[held] @ explained
            growth = 1 + np.outer(_SLABS, left)
            log_odds = 0.5 * (_SLABS[:, None] * news**2 / growth - np.log(growth)) + log_prior
            if (chosen := pick(np.append(log_odds, np.log(1 / rate - 1)))) < log_odds.size:
                slab[effect], column[effect] = divmod(chosen, len(cross))
        if sweep >= 0:
            held, root = given(column >= 0)
            noise = rng.standard_normal(len(held))
            np.add.at(sampled[sweep], held, root.T @ (root @ cross[held] + noise))
    return sampled / size
