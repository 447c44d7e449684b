"""CartPole's two PPO policies, the behaviour's episodes and both Monte Carlo references."""

import math
from collections.abc import Sequence
from functools import partial

import polars as pl
from stable_baselines3.common.env_util import make_vec_env

from sepsis_dice.environments import cartpole
from sepsis_dice.environments.rollouts import with_probabilities
from sepsis_dice.policies.ppo import action_probabilities, new_agent, train_until
from sepsis_dice.policies.settings import PPO
from sepsis_dice.validation.references import on_policy_values
from sepsis_dice.validation.settings import CartPoleData

NEGLIGIBLE = 1e-4  # rollouts run until γᵗ is below this
TRAINING = PPO(
    environments=16, rollout_steps=128, batch_size=256, epochs=10, learning_rate=1e-3, gamma=0.99
)


def collect(
    settings: CartPoleData, gammas: Sequence[float], seed: int
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The evaluation table, and ρ by `policy` and γ with the share of logged steps `upright`."""
    policies = {
        "behaviour": _trained(settings.behavior_steps, seed),
        "evaluation": _trained(settings.evaluation_steps, seed),
    }
    logged = cartpole.logged_episodes(
        policies["behaviour"], settings.episodes, settings.horizon, seed
    )
    chances = policies["evaluation"](logged.select(cartpole.FEATURES).to_numpy())

    gammas = sorted({*gammas, settings.long_gamma})
    steps = max(settings.horizon, math.ceil(math.log(NEGLIGIBLE, gammas[-1])))
    references = []
    for name, policy in policies.items():
        rewards = cartpole.rewards(policy, settings.episodes, steps, seed + 1)
        upright = (rewards[:, : settings.horizon] > 0).mean()
        values = on_policy_values(rewards, gammas)
        references.append(values.with_columns(policy=pl.lit(name), upright=upright))
    return with_probabilities(logged, chances), pl.concat(references)


def _trained(steps: int, seed: int) -> cartpole.Policy:
    """As in the thesis, PPO sees the plain task, in which a fall ends the episode."""
    env = make_vec_env("CartPole-v1", TRAINING.environments, seed)
    return partial(action_probabilities, train_until(new_agent(env, seed, TRAINING), steps))
