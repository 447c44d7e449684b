"""A source of any size, read once and handed out as charts that fit in memory."""

import tempfile
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import polars as pl
from pyarrow import feather

from sepsis_dice.icu.chart import Chart, split_by
from sepsis_dice.icu.events import Source
from sepsis_dice.icu.placing import Placing
from sepsis_dice.icu.windows import moment, stay_of

ROWS_IN_MEMORY = 6_000_000
_GROUPS = 128


def _ahead[Item](items: Iterable[Item]) -> Iterator[Item]:
    """The same items. A second thread makes each while the one before it is in use."""
    iterator = iter(items)
    with ThreadPoolExecutor(1) as worker:
        coming = worker.submit(next, iterator, None)
        while (item := coming.result()) is not None:
            coming = worker.submit(next, iterator, None)
            yield item


class _Shelf:
    """Placed rows by group of stays: in memory while they are few, and then in files."""

    def __init__(self, folder: Path, group: np.ndarray, batches: Iterable[pl.DataFrame]) -> None:
        self.folder, self.group = folder, group
        self.held: list[pl.DataFrame] = []
        self.files: list[list[Path]] = [[] for _ in range(_GROUPS)]
        self.counts = np.zeros(_GROUPS, int)
        folder.mkdir()
        for rows in batches:
            self.held.append(rows)
            if sum(map(len, self.held)) > ROWS_IN_MEMORY:
                self.write()

    def write(self) -> None:
        if not self.held:
            return
        rows, self.held = pl.concat(self.held, how="diagonal"), []
        for group, part in enumerate(
            split_by(rows, self.group[stay_of(rows["moment"].to_numpy())])
        ):
            if len(part):
                path = self.folder / f"{group}-{len(self.files[group])}.arrow"
                feather.write_feather(part.rechunk().to_arrow(), path, compression="lz4")
                self.files[group].append(path)
                self.counts[group] += len(part)

    def read(self, groups: Iterable[int]) -> Iterator[pl.DataFrame]:
        yield from self.held
        for group in groups:
            yield from (pl.DataFrame(feather.read_table(path)) for path in self.files[group])


class Charts:
    def __init__(self, source: Source, stays: pl.DataFrame, folder: Path) -> None:
        self.source, self.stays = source, stays
        placing = Placing(stays, source.concepts, source.conventions)
        length = placing.length + 1.0
        self.group = ((np.cumsum(length) - length) / length.sum() * _GROUPS).astype(np.uint8)
        observed = map(placing.observations, _ahead(source.observations()))
        self.observations = _Shelf(folder / "observations", self.group, observed)
        given = map(placing.administrations, _ahead(source.administrations()))
        self.administrations = _Shelf(folder / "administrations", self.group, given)
        if self.observations.counts.any() or self.administrations.counts.any():
            self.observations.write()
            self.administrations.write()
        counts = self.observations.counts + self.administrations.counts
        self.part = (np.cumsum(counts) - counts) // (ROWS_IN_MEMORY // 2)

    def __iter__(self) -> Iterator[Chart]:
        return _ahead(map(self._chart, np.unique(self.part[self.group])))

    def _chart(self, part: int) -> Chart:
        members = np.flatnonzero(self.part[self.group] == part)
        from_first = pl.col("moment") - moment(members[:1], 0)[0]
        observed, given = (
            (
                rows.with_columns(from_first)
                for rows in shelf.read(np.flatnonzero(self.part == part))
            )
            for shelf in (self.observations, self.administrations)
        )
        return Chart.blank(self.source, self.stays[members]).fill(observed, given)

    def of_drugs(self, concepts: Iterable[str]) -> Chart:
        """All stays, with nothing but the rows of these drugs."""
        wanted = pl.col("concept").is_in([list(self.source.concepts).index(c) for c in concepts])
        given = (rows.filter(wanted) for rows in self.administrations.read(range(_GROUPS)))
        return Chart.blank(self.source, self.stays).fill((), given)


@contextmanager
def read_charts(source: Source, stays: pl.DataFrame, scratch: Path | None) -> Iterator[Charts]:
    """What does not fit in memory waits in a folder under `scratch`."""
    with tempfile.TemporaryDirectory(prefix=".events-", dir=scratch) as folder:
        yield Charts(source, stays, Path(folder))
