"""What rows tell beyond their own numbers: gaps, curves, trends, and numbers as codes.

There are several candidates for each feature, so they enter only if they foretell something that
the features' levels leave unexplained.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy import sparse, special

from sepsis_dice.evaluation.history import Rows
from sepsis_dice.evaluation.nuisances.scaling import normal_scores

STRONG = 3.5  # standard errors: about one in 2,000 useless columns gets there
_BLOCK_CHANCE = 1e-3
_MULTIPLIED = 6  # the levels most tied to a target, whose products are all candidates
_SEARCHED, _MOST_SEARCHED = 4.5, 6  # standard errors, and products, out of thousands
_CHUNK = 32
_FEW_OF_A_KIND, _MOST_OF_A_KIND = 24, 256
_MOST_CHANGING_CODES, _MOST_CODES = 12, 1000
PRESENT = ("is missing", "carried forward", "squared")
KINDS = (*PRESENT, "change", "against its mean so far")


@dataclass(frozen=True)
class Unexplained:
    """(rows, targets) residuals, against which candidates are tested with patients as units."""

    residuals: np.ndarray
    by_unit: list[sparse.csr_array]

    @classmethod
    def of(cls, residuals: np.ndarray, rows: Rows) -> Unexplained:
        places = (rows.unit, np.arange(len(rows)))
        return cls(residuals, [sparse.csr_array((residual, places)) for residual in residuals.T])

    def z_scores(self, candidates: np.ndarray | sparse.csr_array) -> np.ndarray:
        """(targets, candidates)"""
        sums = (each @ candidates for each in self.by_unit)
        return np.array([x.sum(axis=0) / np.sqrt((x * x).sum(axis=0) + 1e-12) for x in sums])


def derive(levels: np.ndarray, rows: Rows) -> Iterator[np.ndarray]:
    """Each of the `KINDS` for (rows, features) levels that have NaN where they are missing."""
    missing, earlier = np.isnan(levels), rows.last_known(levels)
    yield (missing - missing.mean(axis=0)).astype(np.float32)
    yield _or_zero(earlier) * missing
    yield _or_zero(levels**2 - 1)
    yield _or_zero(levels - earlier)
    filled = _or_zero(np.where(missing, earlier, levels))
    steps = rows.step[:, None].astype(np.float32)
    yield (steps * filled - rows.earlier_sum(filled)) / (steps + 1)


def _or_zero(values: np.ndarray) -> np.ndarray:
    return np.where(np.isnan(values), 0, values)


def telling_history(
    levels: np.ndarray, rows: Rows, unexplained: Unexplained, independent: float
) -> Iterator[tuple[int, str, np.ndarray]]:
    """The derived columns that enter, each with the number of its feature, and its kind.

    `independent` is the share of the features that they are worth as independent tests.
    """
    starts = range(0, levels.shape[1], _CHUNK)
    chunks = (np.ascontiguousarray(levels[:, first : first + _CHUNK]) for first in starts)
    scores = [[unexplained.z_scores(kind) for kind in derive(chunk, rows)] for chunk in chunks]
    if not scores:
        return
    admitted = np.array(
        [_admit(np.hstack(kind), independent) for kind in zip(*scores, strict=True)]
    )
    features = np.flatnonzero(admitted.any(axis=0))
    kinds = derive(np.ascontiguousarray(levels[:, features]), rows)
    for kind, columns, enter in zip(KINDS, kinds, admitted[:, features], strict=True):
        yield from ((int(features[i]), kind, columns[:, i]) for i in np.flatnonzero(enter))


def _admit(z_scores: np.ndarray, independent: float) -> np.ndarray:
    """The strong columns, and the weak ones too if they tell something together."""
    size = np.abs(z_scores).max(axis=0)
    weak = (size > 0) & (size <= STRONG)
    many = _together(z_scores[:, weak], independent)
    admitted = (size > STRONG) | (weak & many)
    admitted[
        np.argsort(-size)[max(_FEW_OF_A_KIND, int(_MOST_OF_A_KIND * independent * many)) :]
    ] = False
    return admitted


def _together(z_scores: np.ndarray, independent: float = 1.0) -> bool:
    """A χ² test, with Satterthwaite's allowance for correlated columns."""
    total = independent * (z_scores**2).sum(axis=1).max()
    freedom = independent * z_scores.shape[1]
    return freedom > 0 and special.chdtrc(freedom, total) < _BLOCK_CHANCE


def telling_products(levels: np.ndarray, unexplained: Unexplained, rows: Rows) -> np.ndarray:
    """Those products of two levels that enter. All among the first few levels are tried, and
    the most promising of the rest."""
    sample, count = levels[rows.sample], levels.shape[1]
    size = np.zeros((count, count))
    for residual in unexplained.residuals[rows.sample].T:
        weighted = sample * residual[:, None]
        size = np.maximum(size, (weighted.T @ sample) ** 2 / ((weighted**2).T @ sample**2 + 1e-9))
    size = np.triu(size, 1)
    size[:_MULTIPLIED, :_MULTIPLIED] = 0
    searched = np.unravel_index(np.argsort(-size, axis=None)[:_MOST_SEARCHED], size.shape)
    first, others = (
        levels[:, left] * levels[:, right]
        for left, right in (np.triu_indices(min(count, _MULTIPLIED), 1), searched)
    )
    stands_out = np.abs(unexplained.z_scores(others)).max(axis=0, initial=0) > _SEARCHED
    if first.size:
        first = first[:, _admit(unexplained.z_scores(first), 1.0)]
    return np.hstack([first, others[:, stands_out & (size[searched] > 0)]])


def telling_codes(column: np.ndarray, rows: Rows, unexplained: Unexplained) -> np.ndarray | None:
    """Indicators of whole numbers that act like labels, such as hospitals; otherwise None."""
    known = ~np.isnan(column)
    if (column[known][:1000] % 1).any():
        return None
    changes = (column != column[rows.previous])[known].mean() > 0.1
    values = np.unique(column)
    if not 2 < len(values) <= (_MOST_CHANGING_CODES if changes else _MOST_CODES):
        return None
    flags = indicators(np.searchsorted(values, column))
    if not _together(unexplained.z_scores(flags)):
        return None
    # What a smooth curve explains is a measurement's doing. Few values need all their indicators.
    curve = np.vander(
        _or_zero(normal_scores(column)), 4 if len(values) > _MOST_CHANGING_CODES else 1
    )
    rough = unexplained.residuals - curve @ np.linalg.lstsq(curve, unexplained.residuals)[0]
    return flags.toarray() if _together(Unexplained.of(rough, rows).z_scores(flags)) else None


def indicators(codes: np.ndarray) -> sparse.csr_array:
    ones = np.ones(len(codes), np.float32)
    return sparse.csr_array((ones, codes, np.arange(len(codes) + 1)))
