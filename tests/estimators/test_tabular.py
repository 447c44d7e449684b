"""The estimators on states, against dense solves over pairs written out here."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse

from sepsis_dice.evaluation.estimators.coin import tilt
from sepsis_dice.evaluation.evaluate import evaluate_transitions
from sepsis_dice.evaluation.linear import Resolvent, long_run
from sepsis_dice.evaluation.settings import TABULAR, Settings
from sepsis_dice.evaluation.states.model import fit_model
from sepsis_dice.evaluation.states.tabular import solve
from sepsis_dice.evaluation.transitions import Transitions

quick = settings(max_examples=25, derandomize=True, deadline=None)


def draws(seed, states=6, actions=3, count=900, ending=0.15):
    rng = np.random.default_rng(seed)
    pair = np.concatenate([np.arange(states * actions), rng.integers(states * actions, size=count)])
    return Transitions(
        policy=rng.dirichlet(np.ones(actions), states),
        row=pair // actions,
        action=pair % actions,
        reward=rng.normal(pair % 4, 1),
        terminal=rng.random(len(pair)) < ending,
        next_row=(pair + rng.integers(3, size=len(pair))) % states,
        start_row=rng.integers(states, size=40),
        state=np.arange(states),
    )


def test_the_long_run_of_a_large_chain_keeps_each_closed_class_apart():
    # Both halves are doubly stochastic, so each spreads its own starts evenly.
    rng, size = np.random.default_rng(0), 1000
    shuffles = (sparse.eye_array(size, format="csr")[rng.permutation(size)] for _ in range(4))
    half = sum(shuffles) / 4
    start = np.zeros(2 * size)
    start[[0, size]] = 0.3, 0.7
    found = long_run(sparse.block_diag([half, half.T], format="csr"), start)
    np.testing.assert_allclose(found, np.repeat([0.3, 0.7], size) / size, rtol=1e-8)


def pair_model(data):
    """Start, transition matrix, reward and count over pairs."""
    size, pair = data.policy.size, data.row * data.n_actions + data.action
    count, moves = np.bincount(pair, minlength=size), np.zeros((size, len(data.policy)))
    np.add.at(moves, (pair, data.next_row), ~data.terminal)
    chain = (moves[:, :, None] * data.policy).reshape(size, size) / count[:, None]
    first = np.bincount(data.start_row, minlength=len(data.policy)) / data.n_starts
    return (
        (first[:, None] * data.policy).ravel(),
        chain,
        np.bincount(pair, data.reward) / count,
        count,
    )


@quick
@given(st.integers(0, 999), st.sampled_from([0, 0.5, 0.99, 0.99999, 1]), st.booleans())
def test_all_four_equal_a_dense_solve(seed, gamma, modified):
    data = draws(seed)
    start, chain, reward, count = pair_model(data)
    visits = np.linalg.solve(np.eye(len(start)) - gamma * chain.T, start)
    model = fit_model(data)
    for name in TABULAR:
        found = solve(name, model, model.policy, Settings(gamma=gamma, modified=modified))
        assert (found.simple, found.weighted) == pytest.approx((visits @ reward,) * 2, abs=1e-9)
        if found.weights is not None:
            assert found.weights[:-2].ravel() == pytest.approx(visits * 40 / count, abs=1e-9)


@quick
@given(st.integers(0, 999))
def test_average_reward_is_that_of_the_eigenvector(seed):
    data = draws(seed, ending=0)
    _, chain, reward, _ = pair_model(data)
    roots, vectors = np.linalg.eig(chain.T)
    share = vectors[:, roots.real.argmax()].real
    names = ["tabular-dice", "tabular-gradient-dice"]
    for entry in evaluate_transitions(data, names, Settings(average_reward=True))["estimates"]:
        assert entry["value"] == pytest.approx(share @ reward / share.sum(), abs=1e-7)


def test_gradient_dice_minimises_its_own_objective_when_flow_is_lost():
    data = draws(0)
    data = data.select((data.row != 2) | (data.action != 0))
    model, gamma, lam = fit_model(data), 0.9, 2.0
    options = Settings(gamma=gamma, lam=lam, projected=True)
    policy, mdp = model.policy * (model.counts > 0), model.mdp
    logged = model.counts.sum(axis=1)[:-2] / data.n_starts
    chain = mdp.chain(policy).toarray()[:-2]
    flow = (np.eye(6) - gamma * chain[:, :-2].T) * logged / np.sqrt(logged)[:, None]
    mass = logged * (policy.sum(axis=1)[:-2] - gamma * chain[:, :-2].sum(axis=1))
    wanted = [*(mdp.start[:-2] / np.sqrt(logged)), np.sqrt(lam)]
    ratio = np.linalg.lstsq(np.vstack([flow, np.sqrt(lam) * mass]), wanted)[0]
    expected = (ratio * logged) @ (policy * mdp.reward).sum(axis=1)[:-2]
    assert solve(TABULAR[3], model, model.policy, options).simple == pytest.approx(expected)
    assert solve(TABULAR[1], model, model.policy, options).simple != pytest.approx(expected)


def test_a_rare_action_is_masked_and_no_mask_is_empty():
    reward = np.array([1.0] * 6 + [-1.0] * 17)
    row, action = np.array([0] * 22 + [1]), np.array([0] * 20 + [1] * 3)
    ended = np.ones(23, bool)
    data = Transitions(np.eye(2), row, action, reward, ended, row, row[:1], state=np.arange(2))
    mdp = fit_model(data, min_count=5).mdp
    assert mdp.available[:2].tolist() == [[True, False], [False, True]]
    assert mdp.value(mdp.optimal_policy(1), 1) == pytest.approx(-0.4)


@pytest.mark.parametrize("mixed", [True, False])
def test_large_chains_are_solved_whether_or_not_they_mix(mixed):
    size, rng = 3000, np.random.default_rng(0)
    origin = np.repeat(np.arange(1, size), 4)
    successor = rng.integers(size, size=len(origin)) if mixed else origin - 1
    chain = sparse.csr_array((np.full(len(origin), 0.25), (origin, successor)), (size, size))
    truth = rng.random(size)
    resolvent = Resolvent(chain, 1.0)
    assert resolvent.values(truth - chain @ truth) == pytest.approx(truth, abs=1e-7)
    assert resolvent.visits(truth - chain.T @ truth) == pytest.approx(truth, abs=1e-7)


def test_the_standard_error_matches_the_jackknife_over_patients():
    data, units = draws(1, count=3000), 200
    patients = np.random.default_rng(0).integers(units, size=len(data))
    starts = np.arange(units)
    data = replace(data, unit=patients, start_row=starts % 6, start_unit=starts)
    left_out = []
    for unit in range(units):
        model = fit_model(data, unit_weight=starts != unit)
        left_out.append(model.mdp.value(model.policy, 1))
    half_width = 1.972 * np.sqrt(units - 1) * np.std(left_out)
    names = ["tabular-dice", "tabular-coin-dice", "doubly-robust"]
    for entry in evaluate_transitions(data, names, Settings())["estimates"]:
        assert (entry["upper"] - entry["lower"]) / 2 == pytest.approx(half_width, rel=0.1)


@quick
@given(st.integers(0, 999))
def test_coin_dice_reweighting_lies_on_the_ball_and_gives_the_normal_bound(seed):
    score = np.random.default_rng(seed).normal(size=2000)
    weights = tilt(score, 3.84)
    assert weights.mean() == pytest.approx(1)
    assert 2 * weights @ np.log(weights) == pytest.approx(3.84)
    gain = (weights - 1) @ score / len(score)
    assert gain == pytest.approx(1.96 * score.std() / np.sqrt(len(score)), rel=0.02)
