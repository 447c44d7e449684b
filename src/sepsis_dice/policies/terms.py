"""The terms that the learner's models are sums of: a curve in one input, times a dose response."""

from itertools import combinations

import numpy as np
import polars as pl

_MOST_CELLS = 40_000_000
# Each curve, and its share of the prior belief.
CURVES = (
    (lambda z: z, 0.6),
    (lambda z: np.tanh(3 * z + 2.4), 0.1),
    (lambda z: np.tanh(3 * z), 0.1),
    (lambda z: np.tanh(3 * z - 2.4), 0.1),
    (lambda z: 2 * np.exp(-(z**2)) - 1, 0.1),
)


def curves(inputs: np.ndarray, which: np.ndarray | None = None) -> np.ndarray:
    """(rows, curves). Curve 0 is the constant, and then each curve runs over all the inputs."""
    width = inputs.shape[1]
    which = np.arange(1 + len(CURVES) * width) if which is None else which
    kind, column = np.divmod(which - 1, width)
    values = np.ones((len(inputs), len(which)), np.float32, order="F")
    for index, (curve, _) in enumerate(CURVES):
        values[:, kind == index] = curve(inputs[:, column[kind == index]])
    return values


def thinning(inputs: np.ndarray) -> int:
    """Every how manyth row to take, so that all its curves fit in memory."""
    return -(-inputs.size * len(CURVES) // _MOST_CELLS)


def curve_prior(input_prior: np.ndarray, continuous: np.ndarray) -> np.ndarray:
    """How likely each curve is to matter. A flag has one shape only."""
    shares = np.array([share for _, share in CURVES])[:, None]
    prior = np.where(continuous, shares, np.arange(len(CURVES))[:, None] == 0) * input_prior
    return np.concatenate([[0.3], 0.7 * prior.ravel() / prior.sum()])


def action_levels(actions: pl.DataFrame) -> np.ndarray:
    """(actions, drugs), from the study's table of actions."""
    levels = actions.select(pl.selectors.starts_with("level_"))
    return (levels if levels.width else actions.select("action")).to_numpy()


def dose_responses(levels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """(actions, responses), and how likely each is. Smooth ones let doses share their evidence."""
    doses = levels / np.maximum(levels.max(axis=0), 1)
    responses = [(first * second, 0.05) for first, second in combinations(doses.T, 2)]
    for dose in doses.T:
        responses += [(dose, 0.3), (-np.expm1(-3 * dose), 0.3), (dose > 0, 0.15), (dose**2, 0.15)]
        given = np.unique(dose)[1:]
        responses += [(dose == each, 0.1 / len(given)) for each in given]
    shapes = np.array([shape / max(shape.max(), 1e-9) for shape, _ in responses], dtype=float)
    distinct, same = np.unique(shapes.round(9), axis=0, return_inverse=True)
    prior = np.bincount(same, [share for _, share in responses])
    return distinct.T, prior / prior.sum()


def forward_selection(
    basis: np.ndarray, targets: np.ndarray, most: int, least_share: float = 0.0
) -> np.ndarray:
    """Column 0, the constant, and then in turn the column that explains most of what is left,
    while that is over `least_share` of the targets' variation."""
    size, least = np.einsum("ij,ij->j", basis, basis), least_share * targets.var(axis=0).sum()
    cross, left, chosen = basis.T @ targets, size, [0]
    explained = np.zeros((0, basis.shape[1]), np.float32)
    for _ in range(most):
        last = chosen[-1]
        shared = basis.T @ basis[:, last] - explained.T @ explained[:, last]
        cross = cross - np.outer(shared, cross[last]) / left[last]
        explained = np.vstack([explained, shared / np.sqrt(left[last])])
        left = left - explained[-1] ** 2
        new = left > 1e-3 * size + 1e-3
        gain = new * (cross**2).sum(axis=1) / np.where(new, left, 1)
        if gain.max() <= least * len(basis):
            break
        chosen.append(int(gain.argmax()))
    return np.array(chosen)
