"""The tabular estimators over a grid of discounts, beside the exact answer and Monte Carlo."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from sepsis_dice.environments.rollouts import simulate
from sepsis_dice.evaluation.mdp import FiniteMDP
from sepsis_dice.evaluation.settings import AVERAGE_REWARD, TABULAR, Settings
from sepsis_dice.evaluation.states.model import fit_model
from sepsis_dice.evaluation.states.tabular import solve
from sepsis_dice.evaluation.transitions import Transitions
from sepsis_dice.validation import references

LAMBDA = 1e-6  # the thesis' choice for tabular GradientDICE


def tabular_estimates(
    data: Transitions,
    mdp: FiniteMDP,
    policy: np.ndarray,
    gammas: Sequence[float],
    estimators: Sequence[str] = TABULAR,
    projected: bool = False,
) -> pl.DataFrame:
    """ρ by estimator and γ, weighted (`value`) and `simple`, in a task that never ends.

    `weight_mse` is meaningful for data that are uniform over the pairs.
    """
    model = fit_model(data, n_states=mdp.n_states)
    with_endings = np.vstack([policy, model.policy[mdp.n_states :]])
    shares = model.counts[: mdp.n_states] / len(data)
    rows = []
    for gamma in gammas:
        average, scale = gamma == 1, references.per_step(gamma)
        settings = Settings(gamma, average_reward=average, lam=LAMBDA, projected=projected)
        correction = references.exact_correction(mdp, policy, gamma)
        for name in estimators:
            if average and name not in AVERAGE_REWARD:
                continue
            solution, weight_mse = solve(name, model, with_endings, settings), None
            if solution.weights is not None:
                weights = references.as_correction(solution.weights[: mdp.n_states], data, gamma)
                weight_mse = float((shares * (weights - correction) ** 2).sum())
            rows.append(
                {
                    "estimator": name,
                    "projected": projected,
                    "gamma": float(gamma),
                    "value": scale * solution.weighted,
                    "simple": scale * solution.simple,
                    "weight_mse": weight_mse,
                    "exact": float((correction * mdp.reward).mean()),
                }
            )
    return pl.DataFrame(rows, schema_overrides={"weight_mse": pl.Float64})


def monte_carlo_estimates(
    mdp: FiniteMDP,
    policy: np.ndarray,
    gammas: Sequence[float],
    episodes: int,
    horizon: int,
    seed: int,
) -> pl.DataFrame:
    rewards = references.reward_matrix(simulate(mdp, policy, episodes, seed, horizon))
    exact = [references.exact_value(mdp, policy, gamma) for gamma in gammas]
    return references.on_policy_values(rewards, gammas).with_columns(
        exact=pl.Series(exact), projected=False
    )
