"""Whole stays' events, sorted by concept and time."""

from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from typing import Self

import numpy as np
import polars as pl

from sepsis_dice.icu.concepts import Concept
from sepsis_dice.icu.events import Conventions, Source
from sepsis_dice.icu.oxygenation import Oxygenation, oxygenation
from sepsis_dice.icu.placing import Placing
from sepsis_dice.icu.series import NEVER, Administrations, Observations


class Chart:
    """Stays are known by their position in `stays`, and times count from their admission."""

    def __init__(
        self,
        stays: pl.DataFrame,
        observations: pl.DataFrame | None,
        administrations: pl.DataFrame | None,
        concepts: Mapping[str, Concept],
        conventions: Conventions = Conventions(),  # noqa: B008
    ) -> None:
        self.stays, self.concepts, self.conventions = stays, concepts, conventions
        self.placing = placing = Placing(stays, concepts, conventions)
        self.ids, self.admitted, self.length = placing.ids, placing.admitted, placing.length
        self.fill(
            [] if observations is None else [placing.observations(observations)],
            [] if administrations is None else [placing.administrations(administrations)],
        )

    @classmethod
    def blank(cls, source: Source, stays: pl.DataFrame) -> Self:
        return cls(stays, None, None, source.concepts, source.conventions)

    def fill(self, observed: Iterable[pl.DataFrame], given: Iterable[pl.DataFrame]) -> Self:
        """Take batches of placed rows as all the events, before any is asked for."""
        self._observed = {name: _observed(rows) for name, rows in self._by_concept(observed)}
        self._given = {name: _given(rows) for name, rows in self._by_concept(given)}
        return self

    def _by_concept(self, batches: Iterable[pl.DataFrame]) -> Iterator[tuple[str, pl.DataFrame]]:
        if batches := [rows for rows in batches if len(rows)]:
            rows = pl.concat(batches, how="diagonal")
            for name, own in zip(self.concepts, split_by(rows, rows["concept"].to_numpy())):  # noqa: B905
                if len(own):
                    yield name, own

    def observed(self, concept: str) -> Observations:
        empty = np.empty(0, np.int64)
        return self._observed.get(concept) or Observations(empty, empty, np.empty(0, np.float32))

    def given(self, concept: str) -> Administrations:
        empty = np.empty(0, np.int64)
        return self._given.get(concept) or Administrations(empty, empty, np.empty(0), empty, empty)

    @cached_property
    def oxygenation(self) -> Oxygenation:
        return oxygenation(self.observed, self.given("ventilation"), self.conventions)

    @cached_property
    def mean_pressure(self) -> Observations:
        """By arterial line or by cuff."""
        line, cuff = self.observed("abp_mean"), self.observed("nibp_mean")
        return Observations.ordered(
            *(np.append(getattr(line, f), getattr(cuff, f)) for f in ("known", "sampled", "value"))
        )


def split_by(rows: pl.DataFrame, code: np.ndarray) -> Iterator[pl.DataFrame]:
    """The rows with each small number, from 0 to the highest."""
    if (code[1:] < code[:-1]).any():
        rows = rows.rechunk()[np.argsort(code, kind="stable").astype(np.uint32)]
    counts = np.bincount(code)
    return map(rows.slice, (np.cumsum(counts) - counts).tolist(), counts.tolist(), strict=False)


def _observed(rows: pl.DataFrame) -> Observations:
    sampled = rows["moment"].to_numpy()
    known, replaced = sampled, None
    if "known" in rows.columns and rows["known"].count():
        known = sampled + rows["known"].fill_null(0).to_numpy()
    if "replaced" in rows.columns and rows["replaced"].count():
        replaced = (rows["moment"] + rows["replaced"]).fill_null(NEVER).to_numpy()
    return Observations.ordered(known, sampled, rows["value"].to_numpy(), replaced)


def _given(rows: pl.DataFrame) -> Administrations:
    columns = rows["moment", "duration", "value", "drug", "every"]
    start, duration, value, drug, every = (column.to_numpy() for column in columns)
    order = np.lexsort((value, duration, start))
    return Administrations(*(a[order] for a in (start, start + duration, value, drug, every)))


def whole_chart(source: Source) -> Chart:
    """All of a source that fits in memory, with its stays in their own order."""
    chart = Chart.blank(source, source.stays)
    observed = map(chart.placing.observations, source.observations())
    return chart.fill(observed, map(chart.placing.administrations, source.administrations()))
