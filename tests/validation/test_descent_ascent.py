from dataclasses import replace

import numpy as np
import polars as pl
import pytest
import torch

from sepsis_dice.environments.boyan import boyan_chain, boyan_policy
from sepsis_dice.environments.draws import uniform_draws
from sepsis_dice.errors import InputError
from sepsis_dice.evaluation.settings import DUAL, GEN, GRADIENT
from sepsis_dice.evaluation.thesis.descent_ascent import Run, Schedule, train
from sepsis_dice.evaluation.thesis.stacked_network import StackedNetwork

ADAM = Schedule(steps=2500, batch_size=256, optimizer="adam", decay=0.05, log_every=50)
BRIEF = Schedule(steps=60, batch_size=32, log_every=20)


def problem(ending, length=4):
    chain = boyan_chain(length, ending)
    policy = boyan_policy(chain)
    return chain, policy, uniform_draws(chain, policy, 20_000, seed=0, one_hot=True)


@pytest.mark.parametrize("estimator", [DUAL, GEN, GRADIENT])
def test_episodes_that_end_are_solved_at_any_discount(estimator):
    chain, policy, data = problem("terminal")
    runs = [Run(gamma, 5e-3) for gamma in (0.5, 1.0)]
    fit = train(data, estimator, runs, ADAM)
    for run, weights in zip(runs, fit.weights, strict=True):
        mass = weights @ (1 - data.continuation(run.gamma)) / data.n_starts
        value = weights @ data.reward / data.n_starts / mass
        assert mass == pytest.approx(1, abs=0.1)
        assert value == pytest.approx(chain.value(policy, run.gamma), rel=0.05)


@pytest.mark.parametrize("ending", ["looping", "terminal"])
def test_average_reward_restarts_after_an_ending(ending):
    chain, policy, data = problem(ending)
    fit = train(data, GRADIENT, [Run(1, 5e-3)], replace(ADAM, average_reward=True))
    assert fit.weights.mean() == pytest.approx(1, abs=0.03)
    value = np.average(data.reward, weights=fit.weights[0])
    assert value == pytest.approx(chain.average_reward(policy), rel=0.03)


def test_plain_sgd_learns_the_thesis_correction():
    chain, policy, data = problem("absorbing")
    exact = {0.5: 0.5 * chain.occupancy(policy, 0.5) * 10}
    fit = train(data, GRADIENT, [Run(0.5, 2e-2)], Schedule(1500, 64), exact)
    last = fit.curves.row(-1, named=True)
    assert last["weight_mse"] < 0.05 < 0.5 < fit.curves["weight_mse"][0]
    assert last["weighted"] == pytest.approx(chain.value(policy, 0.5), rel=0.05)
    assert 0 < last["angle"] < np.pi / 2


def test_a_run_ignores_its_neighbours_even_if_they_diverge():
    *_, data = problem("absorbing")
    calm = Run(0.9, 1e-2, seed=3)
    alone = train(data, GRADIENT, [calm], BRIEF)
    batch = train(data, GRADIENT, [Run(0.5, 1e3), calm, Run(0.1, 1e-3, 0.5, 1)], BRIEF)
    np.testing.assert_allclose(batch.weights[1], alone.weights[0], rtol=1e-3, atol=1e-5)
    assert batch.failures == ("descent-ascent diverged by step 20", None, None)
    assert np.isnan(batch.weights[0]).all()
    diverged = batch.curves.filter("failed").select("run", "step", "simple", "weighted")
    assert diverged.rows() == [(0, 20, None, None)]
    assert batch.curves.filter(pl.col("run") == 1)["step"].to_list() == [20, 40, 60]


def test_a_batch_in_which_all_diverge_gives_no_number():
    *_, data = problem("absorbing")
    fit = train(data, GEN, [Run(0.5, 1e3)], BRIEF)
    assert fit.failures[0] and np.isnan(fit.weights).all()


def test_looking_rows_up_equals_evaluating_the_batch():
    *_, data = problem("terminal")
    # Repeating the rows changes nothing but which way the solver takes.
    many = replace(
        data, policy=np.tile(data.policy, (9, 1)), features=np.tile(data.features, (9, 1))
    )
    few, batched = (train(each, GEN, [Run(1, 1e-2)], BRIEF).curves for each in (data, many))
    for measure in ("simple", "loss", "angle"):
        np.testing.assert_allclose(few[measure], batched[measure], rtol=2e-3)


@pytest.mark.parametrize("way", ["at", "every_action", "mean"])
def test_the_stack_agrees_with_a_plain_network_on_state_and_one_hot_action(way):
    flat = torch.randn(2, (3 + 4) * 5 + 5 + 1, generator=torch.Generator().manual_seed(0))
    inputs, slope = torch.arange(36.0).view(2, 6, 3).sin(), torch.arange(12.0).view(2, 6).cos()
    policy, network = (
        torch.arange(48.0).view(2, 6, 4).cos().softmax(2),
        StackedNetwork(flat, 3, 4, 5),
    )
    output = {
        "at": lambda: sum(
            policy[..., a] * network.at(inputs, torch.eye(4)[a].expand(2, 6, 4)) for a in range(4)
        ),
        "every_action": lambda: (network.every_action(inputs) * policy).sum(2),
        "mean": lambda: network.mean(inputs, policy),
    }[way]()
    gradient = torch.autograd.grad(output, network.leaves, slope)

    second, expected = flat[1].clone().requires_grad_(), 0
    for action, chance in zip(torch.eye(4), policy[1].T, strict=True):
        layer = torch.cat([inputs[1], action.expand(6, 4)], 1) @ second[:35].view(7, 5)
        expected = expected + chance * (layer.relu() @ second[35:40] + second[40])
    expected.backward(slope[1])
    torch.testing.assert_close(output[1], expected)
    torch.testing.assert_close(torch.cat([part[1].flatten() for part in gradient]), second.grad)


def test_problems_without_an_answer_are_refused():
    *_, data = problem("looping")
    with pytest.raises(InputError, match="--average-reward"):
        train(data, GRADIENT, [Run(1)], BRIEF)
    with pytest.raises(InputError, match="no average-reward form"):
        train(data, DUAL, [Run(1)], replace(BRIEF, average_reward=True))
    with pytest.raises(InputError, match="needs features"):
        train(replace(data, features=None), GEN, [Run(0.9)], BRIEF)
