"""The loop over folds: every prediction for a patient comes from fits that never saw them.

Chernozhukov et al. (2018). The split is repeated and the predictions averaged, so that the seed
hardly matters.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np
from threadpoolctl import ThreadpoolController

from sepsis_dice.evaluation.history import Rows
from sepsis_dice.evaluation.settings import Settings
from sepsis_dice.evaluation.transitions import FEWEST_UNITS_TO_SPLIT
from sepsis_dice.evaluation.verdict import MIN_PATIENTS

_MOST_REPEATS = 32
_REPEATED_ROWS = 80_000  # Rows over all repeats: fits on many vary little with the split.
_REPEATED_WORK = 3.2e10  # rows × (columns² + actions²) over all repeats
_LARGE_ROWS = 100_000


@dataclass(frozen=True)
class Fold:
    """`block` deals the rows' patients into blocks, of which this fold holds one out."""

    rows: Rows
    block: np.ndarray
    held: int
    repeat: int

    @cached_property
    def held_out(self) -> np.ndarray:
        return np.flatnonzero(self.block == self.held)

    @cached_property
    def trains(self) -> np.ndarray:
        """A mask of the rows to learn from: all of them, if there is only one block."""
        return (self.block != self.held) | ~self.block.any()

    @cached_property
    def training(self) -> np.ndarray:
        """The decisions among them."""
        return np.flatnonzero(self.trains & self.rows.decided)

    @cached_property
    def validation(self) -> np.ndarray:
        return self.held_out[self.rows.decided[self.held_out]]

    def training_sample(self) -> np.ndarray:
        """For iterative fits, which gain little from more rows."""
        return self.training[:: len(self.training) // _LARGE_ROWS + 1]


def make_folds(rows: Rows, settings: Settings, columns: int) -> list[Fold]:
    """The more columns there are to a row, the more the split matters."""
    wanted = 4 + 400 * columns / len(rows) if rows.unit.max() + 1 >= MIN_PATIENTS else 1
    work = len(rows) * (columns**2 + 1600 * rows.n_actions**2) + 10 * columns**3
    affordable = min(_REPEATED_ROWS / len(rows), _REPEATED_WORK / work)
    repeats = min(wanted, affordable / (4 if settings.brief else 1))
    blocks = 5 if len(rows) < _LARGE_ROWS else 3
    return _deal(rows, settings.seed, blocks, int(np.clip(round(repeats), 1, _MOST_REPEATS)))


def pilot_folds(rows: Rows) -> list[Fold]:
    """For choosing penalties and numbers of trees, once for all folds and whatever the seed."""
    return _deal(rows, 2**31, blocks=3, repeats=1)


def _deal(rows: Rows, seed: int, blocks: int, repeats: int) -> list[Fold]:
    units, rng = int(rows.unit.max()) + 1, np.random.default_rng(seed)
    if len(np.unique(rows.unit[rows.decided])) < FEWEST_UNITS_TO_SPLIT:
        blocks = repeats = 1
    dealt = [(rng.permutation(units) % blocks).astype(np.int8)[rows.unit] for _ in range(repeats)]
    return [
        Fold(rows, block, held, repeat)
        for repeat, block in enumerate(dealt)
        for held in range(blocks)
    ]


_thread_pools = cache(ThreadpoolController)


def for_each[Item, Fitted](
    fit: Callable[[Item], Fitted], items: Sequence[Item]
) -> Iterator[Fitted]:
    """Side by side, on one thread each, so that results do not depend on the number of cores."""
    pools = _thread_pools()
    threads = max((pool["num_threads"] for pool in pools.select(user_api="blas").info()), default=1)
    with pools.limit(limits=1), ThreadPoolExecutor(min(threads, 8)) as workers:
        yield from workers.map(fit, items)


def cross_fit(
    predict: Callable[[int], Mapping[str, np.ndarray]], folds: Sequence[Fold]
) -> dict[str, np.ndarray]:
    """`predict` takes a fold's number and gives named arrays for its held-out rows."""
    repeats = folds[-1].repeat + 1
    means: dict[str, np.ndarray] = {}
    for fold, predictions in zip(folds, list(for_each(predict, range(len(folds)))), strict=True):
        for name, values in predictions.items():
            if name not in means:
                means[name] = np.zeros((len(fold.rows), *values.shape[1:]))
            means[name][fold.held_out] += values / repeats
    return means
