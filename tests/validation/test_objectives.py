import numpy as np
import pytest
import torch

from sepsis_dice.environments.boyan import boyan_chain, boyan_policy
from sepsis_dice.evaluation.thesis import objectives
from sepsis_dice.evaluation.thesis.objectives import Batch


def tensor(values):
    return torch.tensor(values, dtype=torch.float64)


def test_worked_example():
    # Residuals are 0.5·4 − 1 = 1 and −2, so L = 3 + 2·mean(2, −8) = −3. The mass is 2·mean(1, 4).
    batch = Batch(*map(tensor, ([2, 4], [1, 2], [4, 9], [0.5, 0], [2, 4])), per_episode=2.0)
    normalisation = 3 * (2 * (5 - 1) - 2**2 / 2)
    assert objectives.dual_dice(batch, p=2) == -3 + (2 + 8)
    assert objectives.gen_dice(batch, tensor(2), lam=3) == -3 - (2 + 16) / 4 + normalisation
    assert objectives.gradient_dice(batch, tensor(2), lam=3) == -3 - (1 + 4) / 2 + normalisation


def slopes(name, chain, gamma, weights, values):
    """The objective's gradients in w, v and u, on data that hold every move in its exact share."""
    policy = tensor(boyan_policy(chain))
    live = np.flatnonzero(chain.available)
    w, v = tensor(weights).requires_grad_(), tensor(values).requires_grad_()
    u = tensor(0).requires_grad_()
    on_policy = (v * policy).sum(1)
    moves = tensor(chain.transition.toarray()[live])
    if gamma is None:
        discount, starts, per_episode = tensor(1), None, 1.0
    else:
        discount = gamma * (1 - moves @ tensor(chain.terminal))
        starts, per_episode = on_policy[chain.start > 0], 2.0
    batch = Batch(
        w.flatten()[live], v.flatten()[live], moves @ on_policy, discount, starts, per_episode
    )
    loss = (
        objectives.dual_dice(batch, 1.5)
        if name == "dual_dice"
        else getattr(objectives, name)(batch, u, 1)
    )
    return torch.cat(
        [g.flatten() for g in torch.autograd.grad(loss, [w, v, u], materialize_grads=True)]
    )


@pytest.mark.parametrize("name", ["dual_dice", "gen_dice", "gradient_dice"])
@pytest.mark.parametrize(
    ("ending", "gamma"), [("absorbing", 0.9), ("terminal", 0.9), ("terminal", 1)]
)
def test_the_exact_weights_are_the_saddle_point(name, ending, gamma):
    chain = boyan_chain(6, ending)
    policy = boyan_policy(chain)
    weights = chain.occupancy(policy, gamma) * chain.available.sum() / 2
    values = np.zeros_like(weights)
    if name == "dual_dice":  # v is the value function of the reward φ'(w)
        slope = np.sqrt(weights)
        ahead = chain.resolvent(policy, gamma).values((policy * slope).sum(axis=1))
        values = slope + gamma * (chain.transition @ ahead).reshape(slope.shape)
    assert slopes(name, chain, gamma, weights, values).abs().max() < 1e-10
    assert slopes(name, chain, gamma, 1.1 * weights, values).abs().max() > 1e-3


@pytest.mark.parametrize("name", ["gen_dice", "gradient_dice"])
def test_the_stationary_correction_is_the_average_reward_saddle_point(name):
    chain = boyan_chain(6, "looping")
    weights = chain.stationary(boyan_policy(chain)) * chain.available.sum()
    assert slopes(name, chain, None, weights, 0 * weights).abs().max() < 1e-8
    assert slopes(name, chain, None, 1.1 * weights, 0 * weights).abs().max() > 1e-3
