"""Monte Carlo values on the test simulator, each checked against the exact one."""

from collections.abc import Mapping, Sequence

import numpy as np
import polars as pl

from sepsis_dice.environments.rollouts import monte_carlo, simulate
from sepsis_dice.evaluation.mdp import FiniteMDP
from sepsis_dice.evaluation.states.model import CountModel, defer
from sepsis_dice.policies.tables import state_table

# A nearly deterministic policy can circle in a counted simulator for millions of days.
_MOST_DAYS = 365


def deferred_policies(model: CountModel, policies: Mapping[str, np.ndarray]) -> pl.DataFrame:
    """The clinicians and each policy as the simulator runs them, at every γ alike."""
    deferrals = {name: defer(model, policy, gamma=1) for name, policy in policies.items()}
    run = {"clinicians": model.behaviour} | {name: each.policy for name, each in deferrals.items()}
    shares = {name: each.unsupported for name, each in deferrals.items()}
    return state_table(run).with_columns(
        unsupported=pl.col("policy").replace_strict(shares, default=0.0)
    )


def resample(
    mdp: FiniteMDP, policies: Mapping[str, np.ndarray], episodes: int, seed: int
) -> pl.DataFrame:
    """A data set from each policy, which the column `data` names."""
    seeds = np.random.SeedSequence(seed).generate_state(len(policies))
    return pl.concat(
        simulate(mdp, policy, episodes, own_seed, _MOST_DAYS).with_columns(data=pl.lit(name))
        for (name, policy), own_seed in zip(policies.items(), seeds, strict=True)
    )


def reference_table(
    mdp: FiniteMDP,
    policies: Mapping[str, np.ndarray],
    resampled: pl.DataFrame,
    gammas: Sequence[float],
) -> pl.DataFrame:
    rows = []
    for name, policy in policies.items():
        data = resampled.filter(pl.col("data") == name)
        episodes = data["episode"].n_unique()
        for gamma in gammas:
            values = mdp.state_values(policy, gamma)
            exact, (value, error) = float(mdp.start @ values), monte_carlo(data, gamma, values)
            # Bernstein's bound for returns within 0 to 1: chance alone all but never exceeds it.
            if abs(value - exact) > 6.5 * error + 50 / episodes:
                raise ArithmeticError(
                    f"Monte Carlo gives {value:.4f} ± {error:.4f} for {name} at γ = {gamma}, "
                    f"but the simulator's exact value is {exact:.4f}"
                )
            rows.append((name, gamma, value, error, exact))
    names = ["policy", "gamma", "monte_carlo", "standard_error", "exact"]
    return pl.DataFrame(rows, names, orient="row")
