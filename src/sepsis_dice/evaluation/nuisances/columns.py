"""Every recorded feature as columns of numbers, with the penalties that suit them.

This is the one step that is not repeated in each fold. It fits no prediction: it decides which
derived columns enter, and how hard each group of columns is shrunk.
"""

from dataclasses import dataclass

import numpy as np

from sepsis_dice.evaluation.crossfit import Fold
from sepsis_dice.evaluation.history import Rows
from sepsis_dice.evaluation.nuisances import derived
from sepsis_dice.evaluation.nuisances.ridge import FREE, Moments, choose_penalty, pooled
from sepsis_dice.evaluation.nuisances.scaling import normal_scores, standardised

LEVEL, LABEL, HISTORY, TREATMENT = range(4)
OUTCOMES, DOSES = slice(0, 2), slice(2, None)  # among the targets
_MOST_AXES = 3
_MOST_COMPONENTS = 16
_MOST_PROMINENT = 8
_SAMPLE_ROWS = 30_000
_FOLLOWS_TREATMENT = 0.35  # a correlation that no patient's body reaches, but bookkeeping does


@dataclass(frozen=True)
class Columns:
    values: np.ndarray
    """(rows, columns). The first is constant."""
    group: np.ndarray
    """LEVEL, LABEL, HISTORY or TREATMENT: a record of earlier doses."""
    feature: np.ndarray
    """The feature behind each column, or -1."""
    prominent: np.ndarray
    """The few columns that matter too much by themselves to be shrunk with the rest."""
    components: np.ndarray
    """(rows, components): the leading principal components of the levels."""
    axes: np.ndarray
    """(actions, axes): the action's number, then other ways in which the choice varies."""
    targets: np.ndarray
    """(rows, 2 + axes): the return, the ending, and the action on each axis."""
    penalties: tuple[np.ndarray, np.ndarray]
    """For the OUTCOMES and for the DOSES."""


def choose_columns(features: np.ndarray, labelled: np.ndarray, pilot: list[Fold]) -> Columns:
    rows, numeric = pilot[0].rows, np.flatnonzero(~labelled)
    levels = np.empty((len(rows), len(numeric)), np.float32, order="F")
    for place, index in enumerate(numeric):
        levels[:, place] = normal_scores(features[:, index])
    blocks = _Blocks()
    blocks.add(np.ones((len(rows), 1), np.float32), FREE, -1)
    blocks.add(np.nan_to_num(levels), LEVEL, numeric)
    for index in np.flatnonzero(labelled):
        codes = np.unique(features[:, index], return_inverse=True)[1]
        blocks.add(derived.indicators(codes).toarray(), LABEL, index)

    values, group, _ = blocks.joined()
    axes = _action_axes(values, group, pilot)
    targets = _targets(rows, axes)
    residuals = _residuals(values, group, targets, pilot)
    unexplained = derived.Unexplained.of(residuals, rows)
    follows = _follows_treatment(values, residuals[:, DOSES], rows) & (group != FREE)
    components, independent = _components(
        values[:, 1 : 1 + len(numeric)], ~follows[1 : 1 + len(numeric)]
    )
    del values

    for index in numeric:
        if (flags := derived.telling_codes(features[:, index], rows, unexplained)) is not None:
            blocks.add(flags, LABEL, index)
    if len(numeric) > _MOST_COMPONENTS:
        for _, column in derived.telling_history(components, rows, unexplained, 1.0):
            blocks.add(standardised(column[:, None]), HISTORY, -1)
    for place, column in derived.telling_history(levels, rows, unexplained, independent):
        kind = TREATMENT if follows[1 + place] else HISTORY
        blocks.add(standardised(column[:, None]), kind, numeric[place])
    earlier = rows.lagged(np.column_stack([targets[:, DOSES], rows.action > 0]).astype(np.float32))
    if np.abs(unexplained.z_scores(earlier)[DOSES]).max() > derived.STRONG:
        blocks.add(standardised(earlier), TREATMENT, -1)

    values, group, feature = blocks.joined()
    group[np.flatnonzero(follows)] = TREATMENT
    prominent = _prominent(np.abs(unexplained.z_scores(values)).max(axis=0), group)
    shrunk = np.where(np.isin(np.arange(len(group)), prominent), FREE, group)
    penalties = _penalties(_moments(values, targets, pilot), shrunk)
    return Columns(values, group, feature, prominent, components, axes, targets, penalties)


class _Blocks:
    def __init__(self) -> None:
        self._values: list[np.ndarray] = []
        self._labels: list[np.ndarray] = []

    def add(self, values: np.ndarray, group: int, feature: int | np.ndarray) -> None:
        self._values.append(values)
        self._labels.append(np.column_stack(np.broadcast_arrays(group, feature, values[0])[:2]))

    def joined(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        group, feature = np.vstack(self._labels).T
        self._values = [np.ascontiguousarray(np.hstack(self._values))]
        return self._values[0], group, feature


def _moments(values: np.ndarray, targets: np.ndarray, pilot: list[Fold]) -> list[Moments]:
    return [Moments.of(values, targets, fold.validation) for fold in pilot]


def _penalties(blocks: list[Moments], group: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return choose_penalty(blocks, group, OUTCOMES), choose_penalty(blocks, group, DOSES)


def _action_axes(values: np.ndarray, group: np.ndarray, pilot: list[Fold]) -> np.ndarray:
    """Reduced-rank regression finds the order among actions, such as the two of a grid of doses."""
    rows = pilot[0].rows
    share = np.bincount(rows.action[rows.decided], minlength=rows.n_actions) / rows.decided.sum()
    number = np.arange(rows.n_actions) - share @ np.arange(rows.n_actions)
    number /= np.sqrt(share @ number**2) or 1
    if rows.n_actions <= 2:
        return number[:, None]
    others = np.eye(rows.n_actions) - share - np.outer(number, number * share)
    moments = pooled(_moments(values, others.astype(np.float32)[rows.action], pilot))
    explained = moments.cross.T @ moments.solve(np.where(group == FREE, 1.0, 100.0))
    count = min(_MOST_AXES, rows.n_actions - 1) - 1
    axes = others @ np.linalg.eigh(explained)[1][:, : -count - 1 : -1]
    return np.column_stack([number, axes / np.sqrt(share @ axes**2 + 1e-6)])


def _targets(rows: Rows, axes: np.ndarray) -> np.ndarray:
    observed = rows.observed_return
    known = ~np.isnan(observed)
    filled = np.where(known, observed, observed[known].mean() if known.any() else 0)
    outcomes = standardised(np.column_stack([filled / (np.abs(filled).max() or 1), rows.ends]))
    return (np.hstack([outcomes, axes[rows.action]]) * rows.decided[:, None]).astype(np.float32)


def _residuals(
    values: np.ndarray, group: np.ndarray, targets: np.ndarray, pilot: list[Fold]
) -> np.ndarray:
    blocks = _moments(values, targets, pilot)
    families = zip(_penalties(blocks, group), (OUTCOMES, DOSES), strict=True)
    slopes = np.hstack([pooled(blocks).solve(penalty, family) for penalty, family in families])
    return ((targets - values @ slopes) * pilot[0].rows.decided[:, None]).astype(np.float32)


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


def _prominent(strength: np.ndarray, group: np.ndarray) -> np.ndarray:
    ranked = np.argsort(-strength)
    strong = ranked[(strength[ranked] > derived.STRONG) & ~np.isin(group[ranked], (FREE, LABEL))]
    records = ranked[group[ranked] == TREATMENT]
    return np.array(
        list(dict.fromkeys([*records[:_MOST_PROMINENT], *strong[:_MOST_PROMINENT]])), int
    )
