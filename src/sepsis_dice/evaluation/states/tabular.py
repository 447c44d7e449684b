"""The thesis' four tabular estimators, each solving its own system over states.

With A = I - γPᵀ and D the logged visits per episode, the flow equation is A D w = d₀. The normal
equations of DualDICE and GradientDICE square A's condition number, so they are never formed.
"""

from dataclasses import dataclass

import numpy as np
from scipy import linalg
from scipy.sparse import linalg as sparse_linalg

from sepsis_dice.evaluation.inference import FitError
from sepsis_dice.evaluation.linear import (
    VANISHING_DISCOUNT,
    Resolvent,
    divide,
    long_run,
    scale_rows,
)
from sepsis_dice.evaluation.settings import Settings
from sepsis_dice.evaluation.states.model import CountModel, supported_policy

_DENSE_STATES = 1_100


@dataclass(frozen=True)
class Solution:
    value: float
    simple: float
    weighted: float
    weights: np.ndarray | None
    """Per pair, 0 where unseen; None for VAFE."""


@dataclass(frozen=True)
class _Flow:
    resolvent: Resolvent
    start: np.ndarray
    logged: np.ndarray
    """D; a state without transitions of its own counts as one visit."""
    exits: np.ndarray
    """What a visit to each state adds to the weights' normalisation."""


def solve(name: str, model: CountModel, policy: np.ndarray, settings: Settings) -> Solution:
    """Evaluate `policy` with the named estimator, after deferral or projection."""
    mdp, average = model.mdp, settings.average_reward
    policy = applied_policy(model, policy, settings)
    reward = (policy * mdp.reward).sum(axis=1)
    acting = policy.sum(axis=1) * ~mdp.terminal
    if average:
        resolvent = Resolvent(mdp.looped_chain(policy), VANISHING_DISCOUNT)
        start, exits, scale = mdp.start * (1 - VANISHING_DISCOUNT), acting, model.counts.sum()
    else:
        resolvent = mdp.resolvent(policy, settings.gamma)
        ending = (policy * (mdp.transition @ mdp.terminal).reshape(policy.shape)).sum(axis=1)
        exits = (1 - settings.gamma) * acting + settings.gamma * ending
        start, scale = mdp.start, model.n_starts
    if name == "tabular-vafe":
        value = float(start @ resolvent.values(reward))
        return Solution(value, value, value, None)

    visited = model.counts.sum(axis=1)
    flow = _Flow(resolvent, start, np.where(visited > 0, visited, 1) / scale, exits)
    if name == "tabular-dual-dice":
        visits = flow.logged * _dual_dice(flow)
    elif name == "tabular-gradient-dice":
        visits = flow.logged * _gradient_dice(flow, settings.lam)
    elif average:
        visits = long_run(mdp.looped_chain(policy), mdp.start)
        visits /= visits @ exits
    elif settings.modified:
        visits = flow.logged * _correction(flow)
    else:
        visits = resolvent.visits(start)
    simple = float(visits @ reward)
    weighted = float(divide(np.asarray(simple), visits @ exits))
    weights = divide(visits[:, None] * policy, model.counts / scale)
    return Solution(weighted if settings.weighted else simple, simple, weighted, weights)


def applied_policy(model: CountModel, policy: np.ndarray, settings: Settings) -> np.ndarray:
    if settings.projected:
        return policy * (model.counts > 0)
    # A continuing task need not end, so nothing is trapped in it.
    return supported_policy(model, policy, 0 if settings.average_reward else settings.gamma)[0]


def _correction(flow: _Flow) -> np.ndarray:
    """The modified backward Bellman equation (3.17), A D w = d₀."""
    return flow.resolvent.visits(flow.start) / flow.logged


def _dual_dice(flow: _Flow) -> np.ndarray:
    """The minimum of (4.3) with φ = x²/2, which is ½·‖M v‖² − d₀ᵀv for M = √D·Aᵀ.

    There √D·w = M v, the shortest y with Mᵀy = d₀. M = QR gives it as Q R⁻ᵀ d₀.
    """
    root = np.sqrt(flow.logged)
    bellman = scale_rows(flow.resolvent.matrix, root)
    if len(root) <= _DENSE_STATES:
        q, r = linalg.qr(bellman.toarray(), overwrite_a=True, check_finite=False)
        return q @ linalg.solve_triangular(r, flow.start, trans="T") / root
    scaled, start = scale_rows(bellman.T.tocsr(), 1 / root), flow.start / root
    shortest = sparse_linalg.lsqr(scaled, start, atol=0, btol=1e-11, conlim=0, iter_lim=20_000)[0]
    if np.linalg.norm(scaled @ shortest - start) > 1e-6 * np.linalg.norm(start):
        raise FitError("the least-squares solver did not converge")
    return shortest / root


def _gradient_dice(flow: _Flow, lam: float) -> np.ndarray:
    """The minimum of (4.5): (D Aᵀ D⁻¹ A D + λ g gᵀ) w = D Aᵀ D⁻¹ d₀ + λ g, with g = D·exits.

    The λ term has rank one, so Sherman-Morrison adds it to the solution without it.
    """
    unpenalised = _correction(flow)
    g = flow.logged * flow.exits
    direction = flow.resolvent.visits(flow.logged * flow.resolvent.values(flow.exits)) / flow.logged
    return unpenalised + lam * direction * (1 - g @ unpenalised) / (1 + lam * g @ direction)
