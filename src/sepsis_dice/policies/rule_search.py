"""A beam search for the readable rule that keeps most of what a policy expects to gain."""

import re
from collections.abc import Iterator, Sequence

import numpy as np
import polars as pl

from sepsis_dice.cohort.encoding import holds_numbers, is_missing, labels
from sepsis_dice.policies.readable import Line, ReadableRule

_FEATURES = 24
_CUTS = np.linspace(0.1, 0.9, 9)
_BEAM = 4
_WORTH_A_CONDITION = 0.015  # of the policy's whole gain
_CAUTION = 0.005
_FEWEST_PATIENTS = 10  # with a label that a rule may show

Lines = tuple[tuple[int, ...], ...]  # for each line, the numbers of its conditions
Move = tuple[int, tuple[int, ...], bool]  # a line's place, what it keeps, whether it replaces one


def find_rule(
    rows: pl.DataFrame, features: Sequence[str], worth: np.ndarray, conditions: int
) -> ReadableRule:
    """`worth` is each action's gain over the clinicians at each row: (rows, actions)."""
    n_actions = worth.shape[1]
    options = np.flatnonzero((worth > 0).any(axis=0))
    if not len(options):
        return ReadableRule([], None, n_actions)
    gains = np.column_stack([np.zeros(len(rows)), worth[:, options]])
    gains = (gains / gains.max(axis=1).sum()).astype(np.float32)
    texts, masks = _conditions(rows, features, gains)
    # A row that meets no condition, as with an empty cell or a new label, had best get little.
    masks = np.pad(masks, ((0, 0), (0, 1)))
    gains = np.vstack([gains, -_CAUTION * np.append(0, options + 1).astype(np.float32) / n_actions])
    lines = _search(masks, gains, conditions) if texts else ()
    best = [int(gains[part].sum(axis=0).argmax()) for part in _parts(lines, masks)]
    *actions, otherwise = (int(options[each - 1]) if each else None for each in best)
    worded = [[texts[number] for number in line] for line in lines]
    return ReadableRule(list(map(Line, worded, actions, strict=False)), otherwise, n_actions)


def _search(masks: np.ndarray, gains: np.ndarray, conditions: int) -> Lines:
    weights = masks.astype(np.float32)
    by_size: list[dict[Lines, float]] = [{} for _ in range(conditions + 1)]
    by_size[0][()] = gains.sum(axis=0).max()

    def offer(before: Lines, place: int, shared: tuple[int, ...], replaces: bool) -> None:
        """Put a line of `shared` and one more condition at `place`, and try every condition."""
        others = before[:place] + before[place + replaces :]
        if (size := sum(map(len, others)) + len(shared) + 1) > conditions:
            return
        parts = _parts(others, masks)
        reach = masks[list(shared)].all(axis=0)
        taken = [weights @ (gains * (part & reach)[:, None]) for part in parts[place:]]
        totals = [gains[part].sum(axis=0) for part in parts]
        value = sum(total.max() for total in totals[:place]) + np.sum(taken, axis=0).max(axis=1)
        for total, lost in zip(totals[place:], taken, strict=True):
            value = value + (total - lost).max(axis=1)
        lines = (*others[:place], (*shared, int(value.argmax())), *others[place:])
        by_size[size][lines] = value.max()

    for found in by_size:
        for moves, width in ((_exchanges, 1), (_additions, _BEAM)):
            for lines in sorted(found, key=found.__getitem__)[-width:]:
                for move in moves(lines):
                    offer(lines, *move)
    scored = (
        (value - _WORTH_A_CONDITION * size, lines)
        for size, found in enumerate(by_size)
        for lines, value in found.items()
    )
    return max(scored)[1]


def _exchanges(lines: Lines) -> Iterator[Move]:
    """Choose each condition anew."""
    for place, line in enumerate(lines):
        for dropped in range(len(line)):
            yield place, line[:dropped] + line[dropped + 1 :], True


def _additions(lines: Lines) -> Iterator[Move]:
    """Add a line, narrow one, or split one in two."""
    for place, line in enumerate(lines):
        yield from ((place, (), False), (place, line, True), (place, line, False))
    yield len(lines), (), False


def _parts(lines: Lines, masks: np.ndarray) -> list[np.ndarray]:
    """The rows that each line decides, and last those that none does."""
    parts, left = [], np.ones(masks.shape[1], bool)
    for line in lines:
        parts.append(left & masks[list(line)].all(axis=0))
        left = left & ~parts[-1]
    return [*parts, left]


def _conditions(
    rows: pl.DataFrame, features: Sequence[str], gains: np.ndarray
) -> tuple[list[str], np.ndarray]:
    """Conditions on the features that best tell the gains apart, and the rows that meet each."""
    centred = gains - gains.mean(axis=0)
    left, sizes, _ = np.linalg.svd(centred, full_matrices=False)
    contrasts = left[:, :3] * sizes[:3]
    found = [list(_on_feature(rows, name, contrasts[:, 0])) for name in features]
    found = [each for each in found if each]
    # Each contrast gets its own features, or look-alikes of the first would fill the list.
    telling = np.array([_told(np.array([mask for _, mask in each]), contrasts) for each in found])
    ranks = (-telling).argsort(axis=0).argsort(axis=0).min(axis=1) if found else np.zeros(0)
    masks = dict(each for index in ranks.argsort()[:_FEATURES] for each in found[index])
    return list(masks), np.array(list(masks.values()), bool).reshape(len(masks), len(rows))


def _told(masks: np.ndarray, contrasts: np.ndarray) -> np.ndarray:
    share = masks.mean(axis=1, keepdims=True)
    return ((masks @ contrasts) ** 2 / (share * (1 - share) + 1e-3)).max(axis=0)


def _on_feature(
    rows: pl.DataFrame, name: str, contrast: np.ndarray
) -> Iterator[tuple[str, np.ndarray]]:
    column = name if re.fullmatch(r"[a-z0-9_]+", name) else '"{}"'.format(name.replace('"', '""'))
    if not holds_numbers(rows[name]):
        words = labels(rows[name])
        groups = pl.DataFrame({"label": words, "patient": rows["patient"], "contrast": contrast})
        shown = (
            groups.drop_nulls().group_by("label").agg(pl.mean("contrast"), pl.n_unique("patient"))
        )
        order = shown.filter(pl.col("patient") >= _FEWEST_PATIENTS).sort("contrast", "label")
        for count in range(1, min(len(order), 6)):
            for some in map(sorted, (order["label"][:count], order["label"][-count:])):
                listed = ", ".join("'{}'".format(label.replace("'", "''")) for label in some)
                yield f"{column} IN ({listed})", words.is_in(some).fill_null(False).to_numpy()
        return
    values, empty = rows[name].cast(pl.Float64).to_numpy(), is_missing(rows[name]).to_numpy()
    if 0.05 < empty.mean() < 0.95:
        yield f"{column} IS NULL", empty
        yield f"{column} IS NOT NULL", ~empty
    given = values[~empty]
    if len(distinct := np.unique(given)) == 2 and not (distinct % 1).any():
        yield from ((f"{column} = {each:.9g}", values == each) for each in distinct)
    elif len(distinct) > 1:
        # Round to what matters beside the spread: 7.35 for a pH, 150 for platelets.
        quantiles = np.quantile(given, _CUTS)
        spread = np.ptp(quantiles) or np.ptp(given)
        cuts = np.append(quantiles, distinct[1]).round(1 - int(np.floor(np.log10(spread))))
        for cut in np.unique(cuts[(cuts > distinct[0]) & (cuts <= distinct[-1])]) + 0.0:  # not -0
            yield f"{column} >= {cut:.9g}", values >= cut
            yield f"{column} < {cut:.9g}", values < cut
