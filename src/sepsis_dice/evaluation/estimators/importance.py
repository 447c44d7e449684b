"""Estimators that average whole episodes: the logged mean, and importance sampling (3.4)."""

from dataclasses import replace

import numpy as np

from sepsis_dice.evaluation.inference import Estimate, FitError
from sepsis_dice.evaluation.transitions import Transitions

# Past these, the few heavy episodes that carry the variance are usually not in the sample.
_MIN_EFFECTIVE_EPISODES = 100
_MIN_EFFECTIVE_SHARE = 0.03
_MAX_LOG_WEIGHT = 300


def episode_returns(data: Transitions, gamma: float, value: np.ndarray | None = None) -> np.ndarray:
    """A cut-off episode is completed with the `value` of its last row."""
    assert data.episode is not None
    returns = np.bincount(data.episode, data.reward * gamma**data.step, data.n_starts)
    if value is not None:
        length = np.bincount(data.episode, minlength=data.n_starts)
        is_cut = np.bincount(data.episode, data.terminal, data.n_starts) == 0
        returns += is_cut * gamma**length * value[data.start_row + length * is_cut]
    return returns


def mean_reward(data: Transitions) -> Estimate:
    value = float(data.reward.mean())
    influence = data.sum_by_unit(data.reward - value, np.zeros(data.n_starts)) / len(data)
    return Estimate(value, influence)


def weighted_mean(
    data: Transitions, returns: np.ndarray, weight: np.ndarray, normalise: bool = True
) -> Estimate:
    size = weight if normalise else np.ones(data.n_starts)
    value = float(weight @ returns / size.sum())
    influence = np.bincount(data.units[1], weight * returns - value * size, data.n_units)
    return Estimate(value, influence / size.sum(), returns * weight / size.mean())


def importance_sampling(
    data: Transitions, returns: np.ndarray, ratio: np.ndarray, normalise: bool
) -> Estimate:
    assert data.episode is not None
    with np.errstate(divide="ignore"):
        log_weight = np.bincount(data.episode, np.log(ratio), data.n_starts)
    if log_weight.max() == -np.inf:
        raise FitError("no logged episode follows the policy from start to end")
    if normalise:
        log_weight -= log_weight.max()
    elif log_weight.max() > _MAX_LOG_WEIGHT:
        raise FitError("an episode's importance weight overflows")
    weight, relative = np.exp(log_weight), np.exp(log_weight - log_weight.max())
    effective = float(relative.sum() ** 2 / (relative**2).sum())
    diagnostics: dict[str, float | str | None] = {
        "behavior": "estimated" if data.behavior_prob is None else "given",
        "effective_episodes": effective,
    }
    estimate = weighted_mean(data, returns, weight, normalise)
    estimate = replace(estimate, weights=weight[data.episode], diagnostics=diagnostics)
    needed = max(_MIN_EFFECTIVE_EPISODES, _MIN_EFFECTIVE_SHARE * len(weight))
    if effective < min(needed, len(weight) / 2):
        diagnostics["no_interval"] = "too few effective episodes for an interval that covers"
        return replace(estimate, influence=None)
    return estimate
