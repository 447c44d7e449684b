import numpy as np
import polars as pl
import pytest
import torch
from gymnasium.utils.env_checker import check_env
from hypothesis import given, settings
from hypothesis import strategies as st

from sepsis_dice.environments.rollouts import RowSampler, monte_carlo, simulate
from sepsis_dice.environments.simulator import Simulator, VectorSimulator, action_masks
from sepsis_dice.evaluation.mdp import FiniteMDP
from sepsis_dice.policies.ppo import new_agent, tabular_policy, train_on_mdp
from sepsis_dice.policies.settings import PPO
from sepsis_dice.policies.tables import by_name
from sepsis_dice.study.references import deferred_policies, reference_table, resample
from sepsis_dice.study.simulators import count_model, simulator_from_table, simulator_table


def logged(*episodes):
    """Each episode is a list of (state, action, reward); a reward of None marks a cut-off."""
    rows = [
        (number, step, *row, step == len(episode) - 1 and row[2] is not None)
        for number, episode in enumerate(episodes)
        for step, row in enumerate(episode)
    ]
    names = ["episode", "step", "state", "action", "reward", "terminal"]
    return pl.DataFrame(rows, names, orient="row")


def random_mdp(seed, n_states=6, n_actions=3):
    """The last two states end the episode, and the very last pays 1. Action 2 is often masked."""
    rng = np.random.default_rng(seed)
    weight = rng.dirichlet(np.ones(n_states), (n_states - 2, n_actions))
    weight[rng.random(n_states - 2) < 0.5, 2] = 0
    state, action, successor = np.nonzero(weight)
    terminal = np.arange(n_states) >= n_states - 2
    moves = state, action, successor, weight[weight > 0], 1.0 * (successor == n_states - 1)
    return FiniteMDP.from_moves(
        *moves, start=1.0 * ~terminal, terminal=terminal, n_actions=n_actions
    )


def uniform(mdp):
    masks = action_masks(mdp)
    return masks / masks.sum(axis=1, keepdims=True)


def test_draws_follow_the_row_and_never_hit_an_empty_cell():
    rows = np.array([[0.2, 0, 0.8], [0, 1, 0]])
    drawn = RowSampler(rows).columns(np.repeat([0, 1], 20_000), np.random.default_rng(0))
    shares = [np.bincount(half, minlength=3) / 20_000 for half in np.split(drawn, 2)]
    np.testing.assert_allclose(shares, rows, rtol=0.05)


@given(st.integers(0, 1000), st.sampled_from([0.5, 0.9, 1.0]))
@settings(max_examples=15, derandomize=True, deadline=None)
def test_monte_carlo_meets_the_exact_value_even_if_episodes_are_cut_off(seed, gamma):
    mdp = random_mdp(seed)
    table = simulate(mdp, uniform(mdp), 4000, seed, max_steps=2)
    value, error = monte_carlo(table, gamma, mdp.state_values(uniform(mdp), gamma))
    assert table["action"].has_nulls()
    assert abs(value - mdp.value(uniform(mdp), gamma)) < 4 * error < 0.04


def test_the_simulator_passes_gymnasiums_checker():
    check_env(Simulator(random_mdp(0), max_steps=50), skip_render_check=True)


def test_single_and_vector_simulators_pay_the_exact_value():
    mdp, rng = random_mdp(1), np.random.default_rng(0)
    always_first = np.eye(3)[np.zeros(6, int)]
    single, returns = Simulator(mdp), []
    single.reset(seed=0)
    while len(returns) < 2000:
        _, reward, ended, _, _ = single.step(0)
        if ended:
            returns.append(reward)
            single.reset()
    assert np.mean(returns) == pytest.approx(mdp.value(always_first, 1), abs=0.04)

    vector, returns = VectorSimulator(mdp, 100), []
    states = vector.reset()
    for _ in range(300):
        states, rewards, done, _ = vector.step(RowSampler(uniform(mdp)).columns(states, rng))
        assert np.array_equal(vector.action_masks(), mdp.available[states])
        returns += rewards[done].tolist()
    assert np.mean(returns) == pytest.approx(mdp.value(uniform(mdp), 1), abs=0.02)


@pytest.mark.parametrize("action", [-1, 3])
def test_an_action_out_of_range_is_refused(action):
    env = Simulator(random_mdp(0))
    env.reset(seed=0)
    with pytest.raises(ValueError, match="0 to 2"):
        env.step(action)


def test_a_pruned_action_cannot_look_best_and_no_mask_is_empty():
    steps = logged(*[[(0, 0, 1)]] * 6, *[[(0, 0, -1)]] * 14, *[[(0, 1, -1)]] * 2, [(1, 1, 1)])
    mdp = count_model(steps, n_states=3, n_actions=2, min_count=5).mdp
    assert action_masks(mdp)[0].tolist() == [True, False]
    assert action_masks(mdp).any(axis=1).all()
    assert mdp.state_values(mdp.optimal_policy(0.9), 0.9)[0] == pytest.approx(-0.4)
    (learned,) = train_on_mdp(mdp, [2048], 0, PPO())
    assert learned[0].tolist() == [1, 0]


def test_a_mask_holds_in_the_exported_policy_and_its_rollouts():
    mdp = count_model(logged([(0, 0, 1)], [(0, 1, 0)]), n_states=1, n_actions=3).mdp
    agent = new_agent(VectorSimulator(mdp, 128), 0, PPO())
    agent.policy.action_net.weight.data.zero_()
    agent.policy.action_net.bias.data = torch.tensor([0.0, 0.0, 5.0])
    policy = tabular_policy(agent, mdp)
    assert policy[0].tolist() == [0.5, 0.5, 0]
    assert set(simulate(mdp, policy, 1000, 0)["action"]) == {0, 1}


def test_ppo_nears_the_optimum_and_one_seed_gives_one_policy():
    mdp = random_mdp(2)
    early, late = train_on_mdp(mdp, [2048, 30_000], 5, PPO())
    worst, best = mdp.value(uniform(mdp), 0.99), mdp.value(mdp.optimal_policy(0.99), 0.99)
    assert mdp.value(late, 0.99) > best - 0.15 * (best - worst)
    assert np.array_equal(early, train_on_mdp(mdp, [2048], 5, PPO())[0])
    assert not np.array_equal(early, train_on_mdp(mdp, [2048], 6, PPO())[0])


def test_a_counted_simulator_keeps_cluster_numbers_and_survives_parquet(tmp_path):
    steps = logged([(3, 0, 0), (1, 1, 1)], [(3, 0, 0)], [(3, 1, 0), (1, None, None)])
    simulator_table(count_model(steps, 5, 2)).write_parquet(tmp_path / "simulator.parquet")
    model = simulator_from_table(pl.read_parquet(tmp_path / "simulator.parquet"))
    assert model.mdp.start.tolist() == [0, 0, 0, 1, 0, 0, 0]
    assert model.counts[[1, 3]].tolist() == [[0, 1], [2, 1]]
    # Two of three stays reach state 1, from which all recover; the cut-off one is no death.
    assert model.mdp.value(model.behaviour, 1) == pytest.approx(2 / 3)


def test_references_run_the_deferred_policy_and_notice_other_data():
    steps = logged([(0, 0, 0), (0, 1, 1)], [(0, 1, 0)], [(1, 0, 1)])
    model = count_model(steps, 2, 2)
    # Action 0 never leaves state 0, and action 1 was never logged in state 1.
    deferred = deferred_policies(model, {"stuck": np.eye(2)[[0, 1, 0, 0]]})
    assert deferred.filter(policy="stuck")["unsupported"][0] == pytest.approx(1)
    policies = by_name(deferred)
    data = resample(model.mdp, policies, 2000, seed=0)
    references = reference_table(model.mdp, policies, data, [1.0])
    assert references["exact"].to_list() == pytest.approx([2 / 3, 2 / 3])
    with pytest.raises(ArithmeticError, match="exact value"):
        reference_table(model.mdp, policies, data.with_columns(reward=0.0), [1.0])
