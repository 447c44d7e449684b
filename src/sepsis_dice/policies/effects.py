"""What each dose does to whom: a sparse Bayesian model of effects on the log-odds of survival.

It regresses what followed a decision on the unexpected part of its dose, as the R-learner does
(Nie and Wager, Biometrika 2021).
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from sepsis_dice.policies.evidence import Evidence
from sepsis_dice.policies.spike_slab import posterior_draws
from sepsis_dice.policies.terms import curves, dose_responses, thinning

# How an effect may divide among the course, the ending and the rest; and how likely each way is.
# The last is cosmetic: the chart looks better for a while, and the rest takes all of it back.
_ROUTES = np.array([[0.85, 0.15, 0], [0.45, 0.55, 0], [0, 1, 0], [0, 0.1, 0.9], [1, -0.2, -0.8]])
_ROUTE_PRIOR = np.array([0.38, 0.2, 0.25, 0.1, 0.07])
_COSMETIC_DRUG = 0.2  # the prior chance that a drug does next to nothing but that, to everyone
_NOISE_POWER = np.array([[1], [0.5], [0.5]])  # each part's SD goes as this power of the stake
_ROUNDS, _KEPT_EACH_ROUND = 8, 25
_DRAWS = 200


@dataclass(frozen=True)
class Effects:
    """A sum of terms, each a curve in one input times a response to the dose."""

    curve: np.ndarray  # (terms,)
    response: np.ndarray  # (actions, terms)
    draws: np.ndarray  # (draws, terms), from the posterior

    @classmethod
    def fit(cls, evidence: Evidence, levels: np.ndarray, prior: np.ndarray, seed: int) -> Self:
        """`prior` is each curve's chance of mattering."""
        responses, response_prior = dose_responses(levels)
        doses, targets = _whitened(evidence, responses)
        prior = np.outer(prior, response_prior)
        curve, shape = _screen(evidence.inputs, doses, targets, prior)
        basis, grams, crosses = curves(evidence.inputs, curve), [], []
        for dose, target in zip(doses, targets, strict=True):
            design = basis * dose[:, shape]
            grams.append((design.T @ design).astype(float))
            crosses.append((target @ design).astype(float))
        # Where every stay is one decision, the ending is all there is.
        passable = np.count_nonzero(_ROUTES[:, ~targets.any(axis=1)], axis=1) == 0
        routes = zip(_ROUTES.T, grams, strict=True)
        sampled = posterior_draws(
            np.sum([np.kron(np.outer(share, share), gram) for share, gram in routes], axis=0),
            (_ROUTES @ crosses).ravel(),
            _priors(prior[curve, shape], curve == 0, passable),
            np.array([1 - _COSMETIC_DRUG, _COSMETIC_DRUG]),
            _DRAWS,
            np.random.default_rng(seed),
        )
        draws = _ROUTES.sum(axis=1).round(9) @ sampled.reshape(_DRAWS, len(_ROUTES), -1)
        used = draws.any(axis=0)
        return cls(curve[used], responses[:, shape[used]], draws[:, used])

    def mean(self, inputs: np.ndarray, behaviour: np.ndarray) -> np.ndarray:
        """(rows, actions): each action's advantage over the clinicians' mix."""
        effect = curves(inputs, self.curve) @ (self.draws.mean(axis=0) * self.response).T
        return effect - (effect * behaviour).sum(axis=1, keepdims=True)

    def chance_of_benefit(
        self, inputs: np.ndarray, behaviour: np.ndarray, action: np.ndarray
    ) -> np.ndarray:
        contrast = self.response[action] - behaviour @ self.response
        return ((curves(inputs, self.curve) * contrast) @ self.draws.T > 0).mean(axis=1)


def _whitened(evidence: Evidence, responses: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Unexpected doses (parts, rows, responses) and targets (parts, rows), at a noise of 1."""
    unexpected = responses[evidence.action] - evidence.behaviour @ responses
    noise = evidence.stake**_NOISE_POWER
    # Noise is measured where the dose was a surprise, since those rows carry the evidence.
    surprise = (unexpected**2).sum(axis=1) * (evidence.stake / noise) ** 2 + 1e-12
    level = np.sqrt(np.average((evidence.parts / noise) ** 2, axis=1, weights=surprise))
    # An empty part says nothing.
    noise = noise * np.where(level > 1e-6, level, np.inf)[:, None]
    doses = unexpected * (evidence.stake / noise)[..., None]
    return doses.astype(np.float32), (evidence.parts / noise).astype(np.float32)


def _screen(
    inputs: np.ndarray, doses: np.ndarray, targets: np.ndarray, prior: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The curves and responses of the terms worth sampling. Each round removes the best term's
    effect, or its hundred look-alikes would crowd out the next."""
    every = thinning(inputs)
    basis, doses, targets = curves(inputs[::every]), doses[:, ::every], targets[:, ::every]
    size = np.tensordot(_ROUTES**2, (basis**2).T @ doses**2, 1)
    possible = (prior > 0) & (size.max(axis=0) > 1e-6 * size.max())
    log_prior = np.log(prior, where=possible, out=np.full(prior.shape, -np.inf))
    kept, best, residuals = np.zeros(prior.shape, bool), [], targets
    for _ in range(_ROUNDS):
        cross = np.tensordot(_ROUTES, basis.T @ (doses * residuals[..., None]), 1)
        score = (cross**2 / (2 * size + 1e-12)).max(axis=0) + log_prior
        kept.flat[np.argsort(np.where(kept, np.inf, -score), axis=None)[:_KEPT_EACH_ROUND]] = True
        curve, shape = np.unravel_index(score.argmax(), score.shape)
        best.append(basis[:, curve] * doses[..., shape])
        found = zip(np.stack(best, axis=2), targets, strict=True)
        residuals = np.array([y - x @ np.linalg.lstsq(x, y)[0] for x, y in found])
    kept[0] = True
    curve, shape = np.nonzero(kept & possible)
    return curve, shape


def _priors(prior: np.ndarray, for_everyone: np.ndarray, passable: np.ndarray) -> np.ndarray:
    """Each route's and term's chance, for an active drug and for a cosmetic one."""
    routes = _ROUTE_PRIOR * passable
    active = np.outer(routes / (routes.sum() or 1), prior)
    cosmetic = 0.1 * active
    cosmetic[-1, for_everyone] += 0.9 * prior[for_everyone] / prior[for_everyone].sum()
    return np.array([active.ravel(), cosmetic.ravel() if passable[-1] else active.ravel()])
