"""Rewrites of how episodes end that leave the value as it is."""

from dataclasses import replace

import numpy as np

from sepsis_dice.evaluation.transitions import Transitions

_MIN_REPEATS = 4


def looped(data: Transitions) -> Transitions:
    """For average reward: each ending leads to the next start."""
    following = data.start_row[np.cumsum(data.terminal) % data.n_starts]
    next_row = np.where(data.terminal, following, data.next_row)
    return replace(data, next_row=next_row, terminal=np.zeros(len(data), bool))


def without_padding(data: Transitions, pattern: np.ndarray, gamma: float) -> Transitions:
    """Turn absorbing rows into endings that pay what the rows would have paid for ever.

    `pattern` codes each row's features. One is absorbing if it is only ever followed by itself,
    at one reward. Near γ = 1 such rows hold almost all the weight, and no fit can balance it.
    """
    origin, successor, size = pattern[data.row], pattern[data.next_row], pattern.max() + 1
    reward = np.zeros(size)
    reward[origin] = data.reward
    differs = data.terminal | (successor != origin) | (data.reward != reward[origin])
    absorbing = np.bincount(origin, minlength=size) >= _MIN_REPEATS
    absorbing[origin[differs]] = absorbing[pattern[data.start_row]] = False
    if not absorbing.any():
        return data
    enters = absorbing[successor] & ~data.terminal
    data = replace(
        data,
        reward=data.reward + enters * reward[successor] * gamma / (1 - gamma),
        terminal=data.terminal | enters,
    )
    return data.keep_rows(~absorbing[pattern])
