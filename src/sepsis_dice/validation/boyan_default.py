"""The default neural solver on Boyan chains with one-hot states."""

from itertools import product

import numpy as np
import polars as pl

from sepsis_dice.environments.boyan import boyan_chain, boyan_policy
from sepsis_dice.environments.draws import uniform_draws
from sepsis_dice.environments.rollouts import simulate, with_policy
from sepsis_dice.evaluation.episodes import to_transitions
from sepsis_dice.evaluation.mdp import FiniteMDP
from sepsis_dice.evaluation.settings import Settings
from sepsis_dice.evaluation.states.model import fit_model
from sepsis_dice.evaluation.states.tabular import solve
from sepsis_dice.validation import references
from sepsis_dice.validation.boyan_curves import thesis_problem
from sepsis_dice.validation.default_solver import default_estimates
from sepsis_dice.validation.settings import BoyanChains, BoyanContinuous


def thesis_chain(settings: BoyanContinuous, seed: int) -> pl.DataFrame:
    """On the data of the learning curves."""
    frames = []
    for continuing in (False, True):
        data, values, corrections = thesis_problem(settings, continuing, seed)
        estimates = default_estimates(data, list(values), seed, corrections)
        frames.append(estimates.with_columns(exact=pl.col("gamma").replace_strict(values)))
    return pl.concat(frames)


def other_chains(settings: BoyanChains, seed: int) -> pl.DataFrame:
    """The default solver beside `fitted`, the exact ρ of the model counted from the same data."""
    frames, gamma = [], settings.gamma
    for length, long_step in product(settings.lengths, settings.long_steps):
        chain, ending = boyan_chain(length), boyan_chain(length, "terminal")
        draws = uniform_draws(chain, boyan_policy(chain, long_step), settings.draws, seed, True)
        episodes = one_hot_episodes(ending, long_step, settings.episodes, seed)
        forms = {
            "draws": (draws, draws),
            "episodes": (to_transitions(episodes.drop("state")), to_transitions(episodes)),
        }
        for form, (data, with_states) in forms.items():
            model = fit_model(with_states)
            fitted = solve("tabular-vafe", model, model.policy, Settings(gamma)).value
            frames.append(
                default_estimates(data, [gamma], seed).with_columns(
                    length=length,
                    long_step=long_step,
                    form=pl.lit(form),
                    fitted=references.per_step(gamma) * fitted,
                )
            )
    return pl.concat(frames)


def one_hot_episodes(chain: FiniteMDP, long_step: float, episodes: int, seed: int) -> pl.DataFrame:
    """An evaluation table logged by the uniform policy, whose probabilities are not given."""
    logged = simulate(chain, boyan_policy(chain, 0.5), episodes, seed).drop("behavior_prob")
    return with_policy(logged, boyan_policy(chain, long_step)).with_columns(
        (pl.col("state") == state).cast(pl.Float32).alias(f"x_{state}")
        for state in np.flatnonzero(~chain.terminal)
    )
