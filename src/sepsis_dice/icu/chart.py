"""Whole stays' events, sorted by concept and time. A large source comes as several charts."""

import tempfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path

import numpy as np
import polars as pl
from pyarrow import feather

from sepsis_dice.icu.concepts import Concept
from sepsis_dice.icu.events import (
    ADMINISTRATIONS,
    MINUTE,
    OBSERVATIONS,
    Conventions,
    Schema,
    Source,
)
from sepsis_dice.icu.oxygenation import Oxygenation, oxygenation
from sepsis_dice.icu.series import NEVER, Administrations, Observations
from sepsis_dice.icu.windows import moment, positions

ROWS_IN_MEMORY = 8_000_000
_GROUPS = 128


class Chart:
    """Stays are known by their position in `stays`, and times count from their admission."""

    def __init__(
        self,
        stays: pl.DataFrame,
        observations: pl.DataFrame,
        administrations: pl.DataFrame,
        concepts: Mapping[str, Concept],
        conventions: Conventions = Conventions(),  # noqa: B008
    ) -> None:
        self.stays, self.concepts, self.conventions = stays, concepts, conventions
        self.ids, self.admitted = stays["stay"].to_numpy(), stays["admitted"].to_numpy()
        self.length = stays["discharged"].to_numpy() - self.admitted
        self._observed = self._observations(_coded(observations, OBSERVATIONS, concepts))
        self._given = self._administrations(_coded(administrations, ADMINISTRATIONS, concepts))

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

    def _by_concept(self, rows: pl.DataFrame, kept: np.ndarray) -> Iterator[tuple[str, np.ndarray]]:
        code = np.where(kept, rows["concept"].to_numpy(), len(self.concepts)).astype(np.uint16)
        order = np.argsort(code, kind="stable")
        ends = np.cumsum(np.bincount(code, minlength=len(self.concepts) + 1))
        for name, own in zip(self.concepts, np.split(order, ends[:-1]), strict=False):
            if len(own):
                yield name, own

    def _observations(self, rows: pl.DataFrame) -> dict[str, Observations]:
        stay = positions(rows["stay"], self.ids)
        origin = (moment(np.arange(len(self.ids)), 0) - self.admitted)[stay]
        clock = rows["time"].to_numpy()
        time, value = clock - self.admitted[stay], rows["value"].to_numpy()
        inside = (time >= -self.conventions.before_admission) & (time < self.length[stay])
        known = rows.select(pl.max_horizontal("time", "known")).to_series().to_numpy()
        corrected = rows["replaced"].is_not_null().to_numpy()
        series = {}
        for name, own in self._by_concept(rows, (stay >= 0) & inside & ~np.isnan(value)):
            offset, replaced = origin[own], None
            if corrected[own].any():
                until = rows["replaced"].gather(own) + pl.Series(offset)
                replaced = until.fill_null(NEVER).to_numpy()
            series[name] = Observations.ordered(
                known[own] + offset, clock[own] + offset, value[own], replaced
            )
        return series

    def _administrations(self, rows: pl.DataFrame) -> dict[str, Administrations]:
        stay = positions(rows["stay"], self.ids)
        start = rows["start"].to_numpy() - self.admitted[stay]
        duration = (rows["stop"] - rows["start"]).fill_null(0).to_numpy()
        stop = start + np.where(duration > MINUTE, duration, 1)
        # Only what falls within the stay counts, at the rate of the whole row.
        first, last = np.maximum(start, 0), np.minimum(stop, self.length[stay])
        share = (last - first) / (stop - start)
        value = rows["value"].fill_null(1).to_numpy()
        drug, every = (rows[column].fill_null(0).to_numpy() for column in ("drug", "every"))
        first, last = moment(stay, first), moment(stay, last)
        series = {}
        for name, rows_of in self._by_concept(rows, (stay >= 0) & (last > first)):
            own = rows_of[np.lexsort((value[rows_of], last[rows_of], first[rows_of]))]
            amount = value[own] * (1 if self.concepts[name].kind == "rate" else share[own])
            series[name] = Administrations(first[own], last[own], amount, drug[own], every[own])
        return series


def _coded(rows: pl.DataFrame, schema: Schema, concepts: Mapping[str, Concept]) -> pl.DataFrame:
    """The schema's columns, with each concept as its position in `concepts`."""
    codes = rows["concept"] if len(rows) else pl.Series("concept", [], pl.UInt16)
    if not codes.dtype.is_integer():
        codes = codes.cast(pl.Enum(list(concepts))).to_physical()
    typed = [
        rows[name].cast(dtype)
        if name in rows.columns
        else pl.repeat(None, len(rows), dtype=dtype, eager=True).alias(name)
        for name, dtype in schema.items()
        if name != "concept"
    ]
    return pl.DataFrame([codes.cast(pl.UInt16), *typed])


class _Shelf:
    """Rows by group of stays: in memory while they are few, and then in files."""

    def __init__(self, folder: Path, stays: pl.DataFrame, group: np.ndarray) -> None:
        self.folder, self.ids, self.group = folder, stays["stay"].to_numpy(), group
        self.held: list[pl.DataFrame] = []
        self.files: list[list[Path]] = [[] for _ in range(_GROUPS)]
        self.counts = np.zeros(_GROUPS, int)

    def add(self, rows: pl.DataFrame) -> None:
        self.held.append(rows)
        if sum(map(len, self.held)) > ROWS_IN_MEMORY:
            self.write()

    def write(self) -> None:
        rows, self.held = pl.concat(self.held), [self.held[0].clear()]
        stay = positions(rows["stay"], self.ids)
        rows = rows.with_columns(group=self.group[stay]).filter(stay >= 0)
        for (group,), part in rows.partition_by("group", as_dict=True, include_key=False).items():
            path = self.folder / f"{id(self)}-{group}-{len(self.files[group])}.arrow"
            feather.write_feather(part.to_arrow(), path, compression="lz4")
            self.files[group].append(path)
            self.counts[group] += len(part)

    def read(self, groups: Iterable[int]) -> pl.DataFrame:
        paths = [path for group in groups for path in self.files[group]]
        return pl.concat(self.held + [pl.DataFrame(feather.read_table(path)) for path in paths])


class Charts:
    """A source's events, read once and handed out as charts of a size that fits in memory."""

    def __init__(self, source: Source, stays: pl.DataFrame, folder: Path) -> None:
        self.source, self.stays = source, stays
        length = (stays["discharged"] - stays["admitted"]).to_numpy() + 1.0
        self.group = ((np.cumsum(length) - length) / length.sum() * _GROUPS).astype(np.uint8)
        self.observations = self._shelved(source.observations(), OBSERVATIONS, folder)
        self.administrations = self._shelved(source.administrations(), ADMINISTRATIONS, folder)
        shelves = (self.observations, self.administrations)
        if any(shelf.counts.any() for shelf in shelves):
            for shelf in shelves:
                shelf.write()
        counts = sum(shelf.counts for shelf in shelves)
        self.part = (np.cumsum(counts) - counts) // (ROWS_IN_MEMORY // 2)

    def _shelved(self, batches: Iterable[pl.DataFrame], schema: Schema, folder: Path) -> _Shelf:
        shelf = _Shelf(folder, self.stays, self.group)
        shelf.add(_coded(pl.DataFrame(), schema, self.source.concepts))
        for batch in batches:
            shelf.add(_coded(batch, schema, self.source.concepts))
        return shelf

    def __iter__(self) -> Iterator[Chart]:
        for part in np.unique(self.part[self.group]):
            groups = np.flatnonzero(self.part == part)
            yield self._chart(
                self.stays.filter(self.part[self.group] == part),
                self.observations.read(groups),
                self.administrations.read(groups),
            )

    def of_drugs(self, concepts: Iterable[str]) -> Chart:
        """All stays, with nothing but the rows of these drugs."""
        codes = [list(self.source.concepts).index(concept) for concept in concepts]
        parts = (np.flatnonzero(self.part == part) for part in np.unique(self.part))
        rows = (self.administrations.read(p).filter(pl.col("concept").is_in(codes)) for p in parts)
        return self._chart(self.stays, pl.DataFrame(), pl.concat(rows))

    def _chart(self, stays: pl.DataFrame, observed: pl.DataFrame, given: pl.DataFrame) -> Chart:
        return Chart(stays, observed, given, self.source.concepts, self.source.conventions)


@contextmanager
def read_charts(source: Source, stays: pl.DataFrame, scratch: Path | None) -> Iterator[Charts]:
    """What does not fit in memory waits in a folder under `scratch`."""
    with tempfile.TemporaryDirectory(prefix=".events-", dir=scratch) as folder:
        yield Charts(source, stays, Path(folder))


def whole_chart(source: Source) -> Chart:
    """All of a source that fits in memory, with its stays in their own order."""
    observed, given = (
        pl.concat(_coded(rows, schema, source.concepts) for rows in (pl.DataFrame(), *read()))
        for schema, read in (
            (OBSERVATIONS, source.observations),
            (ADMINISTRATIONS, source.administrations),
        )
    )
    return Chart(source.stays, observed, given, source.concepts, source.conventions)
