"""Small cells: what is shared must not show a count under 10, nor let one be worked out."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby
from typing import Any

import numpy as np
import polars as pl

SMALLEST_CELL = 10
HIDDEN = f"<{SMALLEST_CELL}"
WITHHELD = "withheld"  # not small itself, but it would reveal a cell that is


def is_small(patients: int) -> bool:
    return 0 < patients < SMALLEST_CELL


def count(patients: int) -> str:
    return HIDDEN if is_small(patients) else f"{patients:,}"


def hidden_count(patients: int) -> str:
    return HIDDEN if is_small(patients) else WITHHELD


def cells_to_hide(patients: Sequence[int] | np.ndarray) -> np.ndarray:
    """Among cells whose total is known: the small ones, and the next smallest until the hidden
    ones together are no longer small."""
    counts = np.asarray(patients)
    hidden = (counts > 0) & (counts < SMALLEST_CELL)
    for cell in np.argsort(counts, kind="stable"):
        if counts[cell] and hidden.any() and (hidden.sum() < 2 or is_small(counts[hidden].sum())):
            hidden[cell] = True
    return hidden


def shown_bins(bins: Sequence[Mapping[str, Any]]) -> Iterator[tuple[Mapping[str, Any], str]]:
    """Each bin of a histogram, with what may be said of its `decisions`."""
    sizes = [each["decisions"] for each in bins]
    for each, size, hide in zip(bins, sizes, cells_to_hide(sizes), strict=True):
        yield each, hidden_count(size) if hide else count(size)


def pooled_calibration(bins: Sequence[Mapping[str, Any]]) -> list[dict[str, float]]:
    """Neighbouring bins are pooled until neither the treated nor the untreated are a small cell."""

    def tells(pool: np.ndarray) -> bool:
        size, _, treated = np.rint(pool)
        return size < SMALLEST_CELL or is_small(treated) or is_small(size - treated)

    pools: list[np.ndarray] = []
    for each in bins:
        sums = each["decisions"] * np.array([1, each["predicted"], each["observed"]])
        pools.append(pools.pop() + sums if pools and tells(pools[-1]) else sums)
    while pools[1:] and tells(pools[-1]):
        pools.append(pools.pop() + pools.pop())
    return [
        {"predicted": pool[1] / pool[0], "observed": pool[2] / pool[0], "decisions": pool[0]}
        for pool in pools
        if not tells(pool)
    ]


def printable_flow(flow: pl.DataFrame) -> pl.DataFrame:
    """A small loss is pooled with the one before, or the first with the next, so that every count
    is exact and none can be subtracted back."""
    (start, total, _), *losses = flow.select("reason", "stays", "remaining").rows()
    pools: list[list[tuple[str, int]]] = []
    for reason, lost, _ in losses:
        if lost and pools and (is_small(lost) or is_small(_lost(pools[-1]))):
            pools[-1].append((reason, lost))
        elif lost:
            pools.append([(reason, lost)])
    telling = bool(pools) and is_small(_lost(pools[0]))
    first = hidden_count(total) if telling else count(total)
    rows = [(start, first, first)]
    for pool in pools:
        total -= _lost(pool)
        reasons = " / ".join(reason for reason, _ in pool)
        rows.append((reasons, count(_lost(pool)), count(total)))
    return pl.DataFrame(rows, ["reason", "stays", "remaining"], orient="row")


def _lost(pool: Sequence[tuple[str, int]]) -> int:
    return sum(lost for _, lost in pool)


def printable_notes(
    notes: Sequence[tuple[str, float]], flow: pl.DataFrame
) -> Iterator[tuple[str, str]]:
    """Notes that open alike, as in "Septic stays: ...", divide one group of stays. They are
    withheld if its size and a count of the printable flow differ by a small cell."""
    shown = flow["remaining"].str.replace_all(",", "").cast(pl.Int64, strict=False).drop_nulls()
    for _, rows in groupby(notes, lambda note: note[0].partition(":")[0]):
        names, sizes = zip(*((name, round(size)) for name, size in rows), strict=True)
        telling = any(is_small(abs(sum(sizes) - remaining)) for remaining in shown)
        for name, size, hide in zip(names, sizes, cells_to_hide(sizes), strict=True):
            yield name, hidden_count(size) if hide or telling else count(size)
