"""The thesis' Bellman-residual error bounds (3.2.9 and 3.5.5), estimated on cells of rows."""

import numpy as np

from sepsis_dice.evaluation.inference import Critic
from sepsis_dice.evaluation.linear import divide
from sepsis_dice.evaluation.transitions import Transitions


def residual_bounds(
    data: Transitions, cells: np.ndarray, critic: Critic, weights: np.ndarray, gamma: float
) -> dict[str, float | str | None]:
    """Residuals of Q and of the weights, and for γ < 1 the error in the value that each allows."""
    pair = cells[data.row].astype(np.int64) * data.n_actions + data.action
    bellman = np.abs(divide(np.bincount(pair, critic.residual), np.bincount(pair))).max()
    size = int(cells.max()) + 1
    imbalance = (
        np.bincount(cells[data.start_row], minlength=size)
        + np.bincount(cells[data.next_row], weights * data.continuation(gamma), size)
        - np.bincount(cells[data.row], weights, size)
    )
    flow = np.abs(imbalance).sum() / data.n_starts
    horizon = 1 / (1 - gamma) if gamma < 1 else None
    return {
        "bellman_residual": float(bellman),
        "flow_residual": float(flow),
        "bellman_bound": horizon and float(bellman * horizon),
        "flow_bound": horizon and float(flow * np.abs(data.reward).max() * horizon),
    }
