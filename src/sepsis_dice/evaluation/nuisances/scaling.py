"""Measurements on any scale, with gaps and sentinels, as normal scores."""

import numpy as np
from scipy.special import ndtri

_SAMPLE_ROWS = 5_000
_KNOTS = 64
_MOST_SENTINELS = 3  # at each end, such as -999, -888 and -777
_UNITS_APART = 5.0  # standard deviations of the logarithm; one even spread can be cut at 3.5
_FEWEST_OF_A_UNIT = 5  # distinct values


def normal_scores(column: np.ndarray) -> np.ndarray:
    """Mean 0 and variance 1, by rank, so that no unit, skew or outlier matters. NaN is missing."""
    known = column[np.isfinite(column)]
    if not len(known):
        return np.full(len(column), np.nan, np.float32)
    sample = np.sort(
        np.append(known[:: len(known) // _SAMPLE_ROWS + 1], [known.min(), known.max()])
    )
    low, high = _plausible_range(sample)
    sample = sample[(low <= sample) & (sample <= high)]
    places = np.linspace(0, 1, _KNOTS)
    # Knots crowd towards both ends, where normal scores bend most.
    knots = np.unique(
        sample[np.rint((len(sample) - 1) * np.sin(places * np.pi / 2) ** 2).astype(int)]
    )
    ranks = np.searchsorted(sample, knots, "left") + np.searchsorted(sample, knots, "right")
    heights = ndtri(ranks / (2 * len(sample)))
    seen = np.interp(sample, knots, heights)
    heights = (heights - seen.mean()) / (seen.std() if len(knots) > 1 else 1)
    return np.interp(column, knots, heights, left=np.nan, right=np.nan).astype(np.float32)


def in_one_unit(column: np.ndarray) -> np.ndarray | None:
    """Normal scores within each of two far-apart ranges, such as percentages and fractions, or
    Fahrenheit and Celsius. None if the values form no such two."""
    known = column[column > 0]
    logs = np.log(np.sort(known[:: len(known) // _SAMPLE_ROWS + 1]))
    if len(logs) < 2 * _FEWEST_OF_A_UNIT:
        return None
    # Otsu's threshold: the cut that leaves the least variance within the two parts.
    below = np.arange(1, len(logs))
    pairs = below * below[::-1]
    apart = -np.cumsum(logs - logs.mean())[:-1] * len(logs) / pairs
    between = apart**2 * pairs / len(logs) ** 2
    cut = int(between.argmax())
    if apart[cut] ** 2 <= _UNITS_APART**2 * (logs.var() - between[cut]):
        return None
    if min(len(np.unique(part)) for part in np.split(logs, [cut + 1])) < _FEWEST_OF_A_UNIT:
        return None
    larger = column > np.exp(logs[cut : cut + 2].mean())
    scores = np.empty(len(column), np.float32)
    scores[larger], scores[~larger] = normal_scores(column[larger]), normal_scores(column[~larger])
    return scores


def _plausible_range(ordered: np.ndarray) -> tuple[float, float]:
    """Without sentinels: repeated extreme values, further from the rest than the rest is wide."""
    values, counts = np.unique(ordered, return_counts=True)
    if len(values) < 2 * _MOST_SENTINELS + 2:
        return values[0], values[-1]
    width = values[-1 - _MOST_SENTINELS] - values[_MOST_SENTINELS]

    def sentinels(values: np.ndarray, counts: np.ndarray) -> int:
        gaps = np.abs(np.diff(values[: _MOST_SENTINELS + 1]))
        apart = (gaps > width) & (counts[:_MOST_SENTINELS] > 2)
        return int(np.flatnonzero(apart).max(initial=-1)) + 1

    return values[sentinels(values, counts)], values[-1 - sentinels(values[::-1], counts[::-1])]


def standardised(values: np.ndarray) -> np.ndarray:
    """(rows, columns) with mean 0 and variance 1. A constant column becomes 0."""
    centred = values - values.mean(axis=0, dtype=float).astype(values.dtype)
    spread = np.sqrt(np.einsum("ij,ij->j", centred, centred) / len(values))
    centred /= np.where(spread > 1e-6, spread, np.inf)
    return centred.astype(np.float32, copy=False)
