"""Doses as numbered actions, and the names of those actions."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import polars as pl


def bin_doses(doses: np.ndarray, edges: Sequence[float]) -> np.ndarray:
    """Each edge belongs to the bin below it, so with an edge at 0, action 0 is no dose at all."""
    return np.searchsorted(edges, doses, side="left")


def dose_labels(edges: Sequence[float], unit: str = "") -> list[str]:
    first = "0" if edges[0] == 0 else f"≤ {edges[0]:g}"
    middle = (f"> {low:g} to {high:g}" for low, high in pairwise(edges))
    return [f"{label} {unit}".strip() for label in (first, *middle, f"> {edges[-1]:g}")]


def action_table(labels: Sequence[str]) -> pl.DataFrame:
    return pl.DataFrame({"action": range(len(labels)), "label": labels})
