"""A group of concepts as arrays over its items, to label millions of rows at once."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import polars as pl

from sepsis_dice.amsterdam.records import name_code
from sepsis_dice.icu.windows import positions


class Items:
    """Items in the concepts file's order, each known by its id and by its name."""

    def __init__(self, group: Mapping[str, Any]) -> None:
        listed = [(name, c, i, item) for name, c in group.items() for i, item in c.items.items()]
        self.concepts = [name for name, *_ in listed]
        self.entries = [(concept, item) for _, concept, _, item in listed]
        self._codes = np.array(
            [item_id for _, _, item_id, _ in listed] + [name_code(e[-1].name) for e in listed]
        )

    def find(self, codes: pl.Series) -> np.ndarray:
        """Each row's position among the items, or -1."""
        found = positions(codes, self._codes)
        return np.where(found >= len(self.entries), found - len(self.entries), found)

    def each(self, read: Callable[[Any, Any], Any], dtype: type = float) -> np.ndarray:
        """`read(concept, item)` for every item."""
        return np.array([read(concept, item) for concept, item in self.entries], dtype)

    def of(self, *concepts: str) -> np.ndarray:
        """Which items belong to these concepts."""
        return np.isin(self.concepts, concepts)
