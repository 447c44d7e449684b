"""Every recorded feature as columns of numbers, with the penalties that suit them.

This is the one step that is not repeated in each fold. It decides which derived columns enter,
and how hard each group of columns is shrunk. No column's shape is fitted to an outcome.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from sepsis_dice.evaluation.crossfit import Fold, for_each
from sepsis_dice.evaluation.history import Rows
from sepsis_dice.evaluation.nuisances import derived
from sepsis_dice.evaluation.nuisances.curves import telling_curves
from sepsis_dice.evaluation.nuisances.regions import telling_regions
from sepsis_dice.evaluation.nuisances.ridge import FREE, Moments, choose_penalty, pooled
from sepsis_dice.evaluation.nuisances.scaling import in_one_unit, normal_scores, standardised

LEVEL, LABEL, DERIVED, TREND, TREATMENT = range(5)
OUTCOMES, DOSES = slice(0, 2), slice(2, None)  # among the targets
_MOST_AXES = 3
_MOST_COMPONENTS = 16
_MOST_PROMINENT = 8
_MOST_PAIRED, _MOST_CUT = 64, 16  # the levels most tied to a target, for products and for regions
_MOST_SPLITTABLE = 100
_SAMPLE_ROWS = 30_000
_FOLLOWS_TREATMENT = 0.35  # a correlation that no patient's body reaches, but bookkeeping does


@dataclass(frozen=True)
class Columns:
    values: np.ndarray
    """(rows, columns). The first is constant."""
    group: np.ndarray
    """LEVEL, LABEL, DERIVED, TREND or TREATMENT: a record of earlier doses."""
    feature: np.ndarray
    """The feature behind each column, or -1."""
    prominent: np.ndarray
    """The few columns that matter too much by themselves to be shrunk with the rest."""
    splittable: np.ndarray
    """The columns that trees may split: in a wide table, those most tied to a target."""
    components: np.ndarray
    """(rows, components): the leading principal components of the levels."""
    regions: np.ndarray
    """(rows, regions): flags of where the dose jumps."""
    axes: np.ndarray
    """(actions, axes): the action's number, then other ways in which the choice varies."""
    targets: np.ndarray
    """(rows, 2 + axes): the return, the ending, and the action on each axis."""
    penalties: list[np.ndarray]
    """For the OUTCOMES and for the DOSES."""
    pilot_moments: list[Moments]


def choose_columns(features: np.ndarray, labelled: np.ndarray, pilot: list[Fold]) -> Columns:
    rows, blocks = pilot[0].rows, _Blocks()
    gaps = np.isnan(features)
    varies = np.fmin.reduce(features) < np.fmax.reduce(features)
    varies |= gaps.any(axis=0) & ~gaps.all(axis=0)
    levels, numeric = _levels(features, np.flatnonzero(varies & ~labelled))
    blocks.add(np.ones((len(rows), 1), np.float32), FREE, -1)
    blocks.add(np.where(np.isnan(levels), 0, levels), LEVEL, numeric)
    for index in np.flatnonzero(varies & labelled):
        codes = np.unique(features[:, index], return_inverse=True)[1]
        blocks.add(derived.indicators(codes).toarray(), LABEL, index)

    values, group, _ = blocks.joined()
    grids: tuple[dict[int, int], ...] = ({}, {})
    axes, targets, residuals = _first_fit(values, group, pilot, grids)
    unexplained = derived.Unexplained.of(residuals, rows)
    follows = _follows_treatment(values, residuals[:, DOSES], rows)
    own = slice(1, 1 + len(numeric))
    components, independent = _components(values[:, own], ~follows[own])
    ties = np.abs(targets.T @ values[:, own]).max(axis=0) * ~follows[own]
    bodily = np.argsort(-ties)[: np.count_nonzero(ties)]
    leading = values[:, 1 + bodily[:_MOST_PAIRED]]
    products = standardised(derived.telling_products(leading, unexplained, rows))
    regions = telling_regions(
        np.hstack([leading[:, :_MOST_CUT], products]), residuals[:, DOSES], rows
    )
    blocks.add(np.hstack([standardised(regions), products]), DERIVED, -1)
    for place, curve in telling_curves(values[:, own], residuals[:, DOSES], rows):
        kinds = TREATMENT if follows[1 + place] else DERIVED
        blocks.add(standardised(curve[:, None]), kinds, numeric[place])
    del values

    for index in np.unique(numeric):
        flags = derived.telling_codes(features[:, index].astype(float), rows, unexplained)
        if flags is not None:
            blocks.add(
                flags, TREATMENT if follows[1 + numeric.searchsorted(index)] else LABEL, index
            )
    wide = components[:, : 0 if len(numeric) <= _MOST_COMPONENTS else None]
    for _, _, column in derived.telling_history(wide, rows, unexplained, 1.0):
        blocks.add(standardised(column[:, None]), TREND, -1)
    for place, kind, column in derived.telling_history(levels, rows, unexplained, independent):
        kinds = TREATMENT if follows[1 + place] else DERIVED if kind in derived.PRESENT else TREND
        blocks.add(standardised(column[:, None]), kinds, numeric[place])
    earlier = rows.lagged(np.column_stack([targets[:, DOSES], rows.action > 0]).astype(np.float32))
    if np.abs(unexplained.z_scores(earlier)[DOSES]).max() > derived.STRONG:
        blocks.add(standardised(earlier), TREATMENT, -1)

    values, group, feature = blocks.joined()
    group[np.flatnonzero(follows)] = TREATMENT
    prominent = _prominent(np.abs(unexplained.z_scores(values)).max(axis=0), group, feature)
    shrunk = np.where(np.isin(np.arange(len(group)), prominent), FREE, group)
    moments = _moments(values, targets, pilot)
    penalties = _penalties(moments, shrunk, grids)
    splittable = _splittable(pooled(moments), prominent)
    return Columns(
        values,
        group,
        feature,
        prominent,
        splittable,
        components,
        regions,
        axes,
        targets,
        penalties,
        moments,
    )


def _levels(features: np.ndarray, numeric: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """(rows, levels), and the feature behind each. One that may mix two units gives two."""

    def scores(index: int) -> list[np.ndarray]:
        column = features[:, index].astype(float)
        level = normal_scores(column)
        mended = in_one_unit(np.where(np.isnan(level), np.nan, column))
        return [level] if mended is None else [level, mended]

    found = list(for_each(scores, numeric.tolist()))
    levels = np.array([level for each in found for level in each], np.float32)
    return levels.reshape(-1, len(features)).T, numeric.repeat([len(each) for each in found])


class _Blocks:
    def __init__(self) -> None:
        self._values: list[np.ndarray] = []
        self._labels: list[np.ndarray] = []

    def add(self, values: np.ndarray, group: int, feature: ArrayLike) -> None:
        self._values.append(values)
        self._labels.append(np.column_stack(np.broadcast_arrays(group, feature, values[0])[:2]))

    def joined(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        group, feature = np.vstack(self._labels).T
        self._values = [np.ascontiguousarray(np.hstack(self._values))]
        return self._values[0], group, feature


def _moments(values: np.ndarray, targets: np.ndarray, pilot: list[Fold]) -> list[Moments]:
    return list(for_each(lambda fold: Moments.of(values, targets, fold.validation), pilot))


def _penalties(
    blocks: list[Moments], group: np.ndarray, grids: tuple[dict[int, int], ...]
) -> list[np.ndarray]:
    families = list(zip((OUTCOMES, DOSES), grids, strict=True))
    return list(for_each(lambda family: choose_penalty(blocks, group, *family), families))


def _first_fit(
    values: np.ndarray, group: np.ndarray, pilot: list[Fold], grids: tuple[dict[int, int], ...]
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The actions' axes, the targets, and what the levels and labels leave of them."""
    rows = pilot[0].rows
    share = np.bincount(rows.action[rows.decided], minlength=rows.n_actions) / rows.decided.sum()
    contrasts = (np.eye(rows.n_actions) - share).astype(np.float32)
    outcomes = _outcomes(rows)
    blocks = _moments(values, np.hstack([outcomes, contrasts[rows.action]]), pilot)
    axes = _action_axes(pooled(blocks), share)
    blocks = [
        Moments(b.gram, np.hstack([b.cross[:, OUTCOMES], b.cross[:, DOSES] @ axes])) for b in blocks
    ]
    targets = np.hstack([outcomes, axes[rows.action]]) * rows.decided[:, None]
    families = zip(_penalties(blocks, group, grids), (OUTCOMES, DOSES), strict=True)
    slopes = np.hstack([pooled(blocks).solve(penalty, family) for penalty, family in families])
    return axes, targets, (targets - values @ slopes) * rows.decided[:, None]


def _action_axes(moments: Moments, share: np.ndarray) -> np.ndarray:
    """Reduced-rank regression finds the order among actions, such as the two of a grid of doses."""
    number = np.arange(len(share)) - share @ np.arange(len(share))
    number /= np.sqrt(share @ number**2) or 1
    others = np.eye(len(share)) - share - np.outer(number, number * share)
    slopes = moments.solve(np.full(len(moments.gram), 100, np.float32), DOSES)
    explained = others.T @ moments.cross[:, DOSES].T @ slopes @ others
    count = max(min(_MOST_AXES, int(np.count_nonzero(share)) - 1) - 1, 0)
    axes = others @ np.linalg.eigh(explained)[1][:, : -count - 1 : -1]
    return np.column_stack([number, axes / np.sqrt(share @ axes**2 + 1e-6)]).astype(np.float32)


def _outcomes(rows: Rows) -> np.ndarray:
    observed = rows.observed_return
    known = ~np.isnan(observed)
    filled = np.where(known, observed, observed[known].mean() if known.any() else 0)
    return standardised(np.column_stack([filled / (np.abs(filled).max() or 1), rows.ends]))


def _follows_treatment(values: np.ndarray, surprise: np.ndarray, rows: Rows) -> np.ndarray:
    """Which columns change with the unexpected part of the previous dose."""
    later = np.flatnonzero(rows.step > 0)
    later = later[:: len(later) // _SAMPLE_ROWS + 1]
    if len(later) < 100:
        return np.zeros(values.shape[1], bool)
    change = standardised(values[later] - values[later - 1])
    correlation = change.T @ standardised(surprise[later - 1]) / len(later)
    return np.abs(correlation).max(axis=1) > _FOLLOWS_TREATMENT


def _components(levels: np.ndarray, used: np.ndarray) -> tuple[np.ndarray, float]:
    """All of them in a narrow table; in a wide one, those that stand out of the noise.

    With them comes the share of the levels that they are worth as independent columns.
    """
    sample = levels[:: len(levels) // _SAMPLE_ROWS + 1] * used
    variance, axes = (x[..., ::-1] for x in np.linalg.eigh(sample.T @ sample / len(sample)))
    noise = (1 + np.sqrt(used.sum() / len(sample))) ** 2 if used.sum() > _MOST_COMPONENTS else 1e-4
    count = min(int((variance > noise).sum()), _MOST_COMPONENTS)
    loadings = axes[:, :count] * used[:, None] / np.sqrt(variance[:count].clip(min=1))
    independent = variance.sum() ** 2 / (variance @ variance * used.sum() + 1e-9)
    return (levels @ loadings).astype(np.float32), float(independent)


def _prominent(strength: np.ndarray, group: np.ndarray, feature: np.ndarray) -> np.ndarray:
    """Each record of earlier doses, so that weights can follow it, and the strongest columns."""
    ranked = np.argsort(-strength)
    strong = ranked[(strength[ranked] > derived.STRONG) & (group[ranked] != FREE)]
    is_record = np.flatnonzero(group == TREATMENT)
    records = is_record[np.unique(feature[is_record], return_index=True)[1]]
    records = records[np.argsort(-strength[records])]
    chosen = dict.fromkeys([*records[:_MOST_PROMINENT], *strong[:_MOST_PROMINENT]])
    return np.array(list(chosen), int)


def _splittable(moments: Moments, prominent: np.ndarray) -> np.ndarray:
    strength = np.abs(moments.cross).max(axis=1) / np.sqrt(moments.gram.diagonal() + 1)
    strength[prominent], strength[0] = np.inf, -1
    return np.sort(np.argsort(-strength)[:_MOST_SPLITTABLE])
