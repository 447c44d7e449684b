"""The doubly robust estimate: weights and Q, each fitted without the patients it is used on."""

from dataclasses import replace

import numpy as np

from sepsis_dice.evaluation.estimate import Critic, Estimate, lagrangian, return_range
from sepsis_dice.evaluation.neural.basis import solve
from sepsis_dice.evaluation.neural.representation import Representation, array
from sepsis_dice.evaluation.neural.weights import Weights

# Ridges on Q's common part and on each action's own, from which held-out variance chooses.
_RIDGES = ((0.3, 0.3), (3.0, 30.0), (20.0, 100.0), (20.0, 1000.0), (100.0, 300.0), (100.0, 2000.0))
_EVEN_SHARE = 0.1  # of the emphasis that is spread evenly, so that Q is defined everywhere

Ridge = tuple[float, float]


def doubly_robust(
    shared: Representation,
    weights: Weights,
    ridges: tuple[Ridge, ...] | None = None,
    unit_weight: np.ndarray | None = None,
) -> tuple[Estimate, Ridge]:
    """With the ridge on Q that leaves the least variance.

    Q is fitted where the weights say that the policy goes: fitted on the log as it is, its
    fixed point can lie anywhere.
    """
    data, settings, ridges = shared.data, shared.settings, ridges or _RIDGES
    limits = return_range(data, settings.gamma, average_reward=False)
    critics = [Critic(np.zeros(data.n_starts), np.zeros(len(data))) for _ in ridges]
    for fold, basis in enumerate(shared.bases):
        own, design = shared.training(fold)[0], shared.fold_design(fold)
        emphasis = weights.by_fold[fold, own] / weights.by_fold[fold, own].mean()
        emphasis = ((1 - _EVEN_SHARE) * emphasis + _EVEN_SHARE) * shared.mass(own, unit_weight)
        system = design.instrument.cross(design.flow, shared.tensor(emphasis)).T
        target = design.instrument.total(shared.tensor(data.reward[own] * emphasis))
        mine, starts = np.flatnonzero(shared.fold == fold), shared.start_fold == fold
        discount = data.continuation(settings.gamma)[mine]
        for ridge, critic in zip(ridges, critics, strict=True):
            q = array(basis.table(solve(system + basis.ridge(*ridge), target)))
            if not settings.average_reward:
                q = q.clip(*limits)
            value = np.einsum("ra,ra->r", q, shared.policy)
            ahead = data.reward[mine] + discount * value[data.next_row[mine]]
            critic.residual[mine] = ahead - q[data.row[mine], data.action[mine]]
            critic.start[starts] = value[data.start_row[starts]]
    held_out = weights.held_out(shared.fold)
    # Q takes over what this cuts, at less cost than a few heavy rows. Support is judged uncut.
    capped = held_out.clip(max=max(15, np.sqrt(len(data)) / 6) * held_out.mean())
    estimates = [lagrangian(data, critic, capped, settings.average_reward) for critic in critics]
    best = int(np.argmin([estimate.standard_error for estimate in estimates]))
    return replace(estimates[best], weights=held_out), ridges[best]
