"""The MDP that counts give, and the rules for what they leave unseen."""

from dataclasses import dataclass

import numpy as np

from sepsis_dice.evaluation.linear import Resolvent, divide, reaches, scale_rows
from sepsis_dice.evaluation.mdp import FiniteMDP
from sepsis_dice.evaluation.transitions import Transitions


@dataclass(frozen=True)
class CountModel:
    """S logged states, then two endings: S (no positive reward, deceased) and S + 1 (recovered).

    A `pooled` state has nothing of its own to go by; its one available action takes the
    transitions of all states. `counts` holds the transitions that each pair was fitted on, so it
    is 0 there. `policy` is the evaluated policy, averaged over each state's rows.
    """

    mdp: FiniteMDP
    counts: np.ndarray
    behaviour: np.ndarray
    policy: np.ndarray
    pooled: np.ndarray
    n_starts: float


@dataclass(frozen=True)
class Deferral:
    policy: np.ndarray
    unsupported: float
    """The chance that an episode meets a state or action for which the policy was replaced."""
    trapped: np.ndarray
    """The states in which the policy defers wholly."""


def fit_model(
    transitions: Transitions,
    min_count: int = 1,
    *,
    n_states: int | None = None,
    must_end: bool = True,
    unit_weight: np.ndarray | None = None,
) -> CountModel:
    """Count transitions, each unit `unit_weight` times.

    With `must_end`, in a log that has endings, states from which it never ends are pooled.
    """
    data, state = transitions, transitions.state
    assert state is not None
    size, n_actions = (n_states or int(state.max()) + 1) + 2, data.n_actions
    weight, start_weight = np.ones(len(data)), np.ones(data.n_starts)
    if unit_weight is not None:
        weight, start_weight = (unit_weight[codes].astype(float) for codes in data.units)
    origin = state[data.row].astype(np.int64)
    successor = np.where(data.terminal, size - 2 + (data.reward > 0), state[data.next_row])
    pair = origin * n_actions + data.action
    start = np.bincount(state[data.start_row], start_weight, size)
    terminal = np.arange(size) >= size - 2

    counts = np.bincount(pair, weight, size * n_actions).reshape(size, n_actions)
    commonest = counts.sum(axis=0).argmax()
    if min_count > 1:
        counts *= (counts >= min_count) | (counts == counts.max(axis=1, keepdims=True))
    pool_weight = np.bincount(successor, weight, size)
    pool_reward = divide(np.bincount(successor, weight * data.reward, size), pool_weight)
    pool = np.flatnonzero(pool_weight)

    def build(pooled: np.ndarray) -> tuple[FiniteMDP, np.ndarray]:
        counts[pooled] = 0
        takers = np.flatnonzero(pooled)
        own = (origin, data.action, successor, weight * (counts.ravel()[pair] > 0), data.reward)
        shared = (
            np.repeat(takers, len(pool)),
            np.full(len(takers) * len(pool), commonest),
            *(np.tile(part, len(takers)) for part in (pool, pool_weight[pool], pool_reward[pool])),
        )
        moves = [np.concatenate(parts) for parts in zip(own, shared, strict=True)]
        behaviour = divide(counts, counts.sum(axis=1, keepdims=True))
        behaviour[pooled | terminal, commonest] = 1
        mdp = FiniteMDP.from_moves(*moves, start=start, terminal=terminal, n_actions=n_actions)
        return mdp, behaviour

    pooled = ~counts.any(axis=1) & ~terminal
    mdp, behaviour = build(pooled)
    if must_end and pool_weight[terminal].any():
        endless = ~reaches(mdp.chain(behaviour), terminal)
        if endless.any():
            pooled |= endless
            mdp, behaviour = build(pooled)

    policy = np.column_stack([np.bincount(state, column, size) for column in data.policy.T])
    total = policy.sum(axis=1, keepdims=True)
    policy = np.where(total > 0, divide(policy, total), behaviour)
    return CountModel(mdp, counts, behaviour, policy, pooled, float(start.sum()))


def hand_over(policy: np.ndarray, kept: np.ndarray, behaviour: np.ndarray) -> np.ndarray:
    """Keep the share `kept` of each action's probability and give the rest to `behaviour`."""
    return policy * kept + (policy * (1.0 - kept)).sum(axis=1, keepdims=True) * behaviour


def supported_policy(
    model: CountModel, policy: np.ndarray, gamma: float
) -> tuple[np.ndarray, np.ndarray]:
    """The policy after deferral, and the states in which it could never have reached an ending."""
    mdp = model.mdp
    deferred = hand_over(policy, model.counts > 0, model.behaviour)
    trapped = np.zeros(mdp.n_states, bool)
    if gamma == 1 and (mdp.transition @ mdp.terminal).any():
        trapped = ~reaches(mdp.chain(deferred), mdp.terminal)
        deferred[trapped] = model.behaviour[trapped]
    return deferred, trapped


def defer(model: CountModel, policy: np.ndarray, gamma: float) -> Deferral:
    """Hand what the log cannot evaluate to the logged behaviour, and say how often that is."""
    mdp = model.mdp
    deferred, trapped = supported_policy(model, policy, gamma)
    seen = (model.counts > 0) & ~trapped[:, None]
    meets = (policy * ~seen).sum(axis=1) * ~mdp.terminal
    if not meets.any():
        return Deferral(deferred, 0.0, trapped)
    chain = mdp.chain(policy * seen)
    # An episode that never ends meets everything at last, so there the discount is the horizon.
    discount = 1.0 if (mdp.transition @ mdp.terminal).any() else gamma
    chance = Resolvent(scale_rows(chain, reaches(chain, meets > 0)), discount).values(meets)
    return Deferral(deferred, float(np.clip(mdp.start @ chance, 0, 1)), trapped)
