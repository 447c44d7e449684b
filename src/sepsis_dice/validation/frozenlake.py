"""The tabular estimators on looping FrozenLake (thesis, figures 6.3a, 6.3b, 8.7, 8.8, 8.18)."""

import polars as pl

from sepsis_dice.environments.draws import uniform_draws
from sepsis_dice.environments.frozenlake import TIME_LIMIT, frozenlake
from sepsis_dice.policies.ppo import train_on_mdp
from sepsis_dice.policies.settings import PPO
from sepsis_dice.validation.auxiliary import auxiliary_estimates
from sepsis_dice.validation.settings import Discounts, FrozenLake
from sepsis_dice.validation.tabular import monte_carlo_estimates, tabular_estimates

LAKES = {"deterministic": False, "slippery": True}
TRAINING = PPO(
    environments=64, rollout_steps=32, batch_size=512, epochs=6, learning_rate=3e-3, gamma=0.99
)


def experiment(
    settings: FrozenLake, discounts: Discounts, seed: int
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The estimates, and the auxiliary estimates."""
    frames, data_sets, gammas = [], {}, discounts.every
    for lake, slippery in LAKES.items():
        episodic, looped = frozenlake(slippery, looping=False), frozenlake(slippery, looping=True)
        [policy] = train_on_mdp(episodic, [settings.ppo_steps], seed, TRAINING, TIME_LIMIT)
        data = data_sets[lake.capitalize()] = uniform_draws(looped, policy, settings.draws, seed)
        rollouts = settings.rollouts, settings.horizon, seed
        both = [
            tabular_estimates(data, looped, policy, gammas),
            monte_carlo_estimates(looped, policy, gammas, *rollouts),
        ]
        frames.append(
            pl.concat(both, how="diagonal").with_columns(
                lake=pl.lit(lake), success=episodic.value(policy, 1)
            )
        )
    return pl.concat(frames), auxiliary_estimates(data_sets)
