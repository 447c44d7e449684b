from dataclasses import replace
from importlib.util import find_spec

import gymnasium as gym
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sepsis_dice.environments import cartpole
from sepsis_dice.environments.boyan import boyan_chain, boyan_policy
from sepsis_dice.environments.frozenlake import frozenlake
from sepsis_dice.environments.icu_sepsis import icu_sepsis
from sepsis_dice.environments.taxi import DROP_OFF, PICK_UP, taxi
from sepsis_dice.environments.wrappers import Absorbing, Looping
from sepsis_dice.validation.q_learning import softmax_q_learning

DOWN, RIGHT = 1, 2
TO_THE_GOAL = [DOWN, DOWN, RIGHT, DOWN, RIGHT, RIGHT]
needs_icu_sepsis = pytest.mark.skipif(
    not find_spec("icu_sepsis"), reason="icu-sepsis is not installed"
)


@pytest.mark.parametrize("ending", ["absorbing", "terminal"])
@pytest.mark.parametrize(
    ("gamma", "expected"),
    [(0.1, -2.643589823), (0.5, -2.260553927), (0.9, -0.816264968), (0.99, -0.095166804)],
)
def test_boyan_values(ending, gamma, expected):
    chain = boyan_chain(12, ending)
    assert (1 - gamma) * chain.value(boyan_policy(chain), gamma) == pytest.approx(
        expected, abs=1e-9
    )


def test_continuing_boyan_value():
    chain = boyan_chain(12, "looping")
    assert chain.average_reward(boyan_policy(chain)) == pytest.approx(-2.486304925, abs=1e-9)


@settings(derandomize=True, deadline=None, max_examples=20)
@given(length=st.integers(2, 40), long_step=st.floats(0, 1), gamma=st.floats(0.01, 0.999))
def test_boyan_follows_its_recursion(length, long_step, gamma):
    values = [0.0, -2.0]
    for _ in range(length - 1):
        values.append(-3 + gamma * ((1 - long_step) * values[-1] + long_step * values[-2]))
    chain = boyan_chain(length)
    assert chain.value(boyan_policy(chain, long_step), gamma) == pytest.approx(np.mean(values))


@needs_icu_sepsis
def test_icu_sepsis_has_its_published_values():
    mdp, clinicians, _ = icu_sepsis()
    policies = clinicians, np.full_like(clinicians, 1 / 25), mdp.optimal_policy(1)
    for gamma, expected in [(1, [0.7818, 0.7801, 0.8751]), (0.9, [0.4420, 0.4368, 0.4520])]:
        assert [mdp.value(p, gamma) for p in policies] == pytest.approx(expected, abs=5e-5)
    assert mdp.value(mdp.optimal_policy(0.9), 1) == pytest.approx(0.8288, abs=5e-5)


@needs_icu_sepsis
def test_rounding_does_not_choose_between_equal_actions():
    mdp, _, _ = icu_sepsis()
    noise = np.random.default_rng(0).normal(0, 1e-15, len(mdp.move_reward))
    shaken = replace(mdp, move_reward=mdp.move_reward + noise)
    assert (shaken.optimal_policy(1) == mdp.optimal_policy(1)).all()


def test_absorbing_ignores_actions_and_pays_its_reward():
    env = Absorbing(gym.make("FrozenLake-v1", is_slippery=False), reward=-1)
    env.reset(seed=0)
    steps = [env.step(action)[:4] for action in [*TO_THE_GOAL, 0, 3]]
    assert steps[-3:] == [(15, 1, False, False), (15, -1, False, False), (15, -1, False, False)]
    assert env.reset()[0] == 0 and env.step(DOWN)[:2] == (4, 0)


def test_looping_keeps_the_reward_and_lands_on_the_start():
    env = Looping(gym.make("FrozenLake-v1", is_slippery=False))
    env.reset(seed=0)
    steps = [env.step(action)[:3] for action in TO_THE_GOAL * 2]
    assert steps[5] == steps[11] == (0, 1, False)


def test_the_looped_lake_is_the_wrapped_gymnasium_lake():
    policy = frozenlake(slippery=True, looping=False).optimal_policy(0.9)
    env = Looping(gym.make("FrozenLake-v1", is_slippery=True))
    state, total, steps = env.reset(seed=0)[0], 0, 30_000
    for _ in range(steps):
        state, reward, *_ = env.step(int(policy[state].argmax()))
        total += reward
    exact = frozenlake(slippery=True, looping=True).average_reward(policy)
    assert total / steps == pytest.approx(exact, rel=0.1)


def test_the_shortest_loop_of_the_plain_lake_earns_one_in_six_steps():
    policy = frozenlake(slippery=False, looping=False).optimal_policy(0.9)
    assert frozenlake(slippery=False, looping=True).average_reward(policy) == pytest.approx(1 / 6)


def taxi_state(x, y, waiting, goal):
    return goal + 5 * (waiting + 16 * (5 * x + y))


def test_taxi_rules():
    mdp = taxi()
    assert (mdp.n_states, (mdp.start > 0).sum()) == (2000, 400)

    def chance(state, action, successor):
        return mdp.transition[taxi_state(*state) * 6 + action, taxi_state(*successor)]

    nobody_comes = 0.7 * 0.95 * 0.9 * 0.8
    assert chance((4, 2, 0, 4), 0, (4, 2, 0, 4)) == pytest.approx(nobody_comes)
    assert chance((2, 2, 15, 1), 3, (2, 1, 0, 1)) == pytest.approx(0.05 * 0.1 * 0.1 * 0.05)
    assert chance((0, 4, 2, 0), PICK_UP, (0, 4, 0, 3)) == pytest.approx(nobody_comes / 3)
    assert chance((0, 4, 2, 0), PICK_UP, (0, 4, 0, 1)) == 0
    assert chance((0, 4, 0, 0), PICK_UP, (0, 4, 0, 0)) == pytest.approx(nobody_comes)
    assert chance((1, 1, 0, 2), DROP_OFF, (1, 1, 0, 4)) == pytest.approx(nobody_comes)
    assert mdp.reward[taxi_state(4, 0, 5, 2), DROP_OFF] == pytest.approx(20)
    assert (mdp.reward > 0).sum() == 4 * 16


def test_q_learning_rebuilds_the_published_taxi_policies():
    mdp = taxi()
    policies = softmax_q_learning(mdp, [4_750_000, 5_000_000], seed=0)
    values = [[0.1 * mdp.value(p, 0.9), 0.01 * mdp.value(p, 0.99)] for p in policies]
    np.testing.assert_allclose(values, [[-0.695, -0.314], [-0.633, -0.196]], atol=0.06)


def test_cartpole_episodes_are_those_of_the_wrapped_gymnasium_environment():
    table = cartpole.logged_episodes(lambda seen: np.tile([0.3, 0.7], (len(seen), 1)), 3, 60, 0)
    assert set(table.select("action", "behavior_prob").rows()) == {(0, 0.3), (1, 0.7)}
    for _, episode in table.group_by("episode"):
        seen = episode.select(cartpole.FEATURES).to_numpy()
        env = Absorbing(gym.make("CartPole-v1"), reward=-1)
        env.reset(seed=0)
        env.unwrapped.state = seen[0].astype(float)
        steps = [env.step(action) for action in episode["action"]]
        np.testing.assert_allclose([step[0] for step in steps[:-1]], seen[1:], atol=1e-4)
        assert [step[1] for step in steps] == episode["reward"].to_list()
        assert (episode["reward"][0], episode["reward"][-1]) == (1, -1)
