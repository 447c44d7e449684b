"""Streams a download's files, each once: one thread unpacks, one splits rows, one uses them."""

from collections import Counter, deque
from collections.abc import Callable, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing
from typing import Self

import polars as pl
import pyarrow as pa
from tqdm import tqdm

from sepsis_dice.icu.reading.csv_rows import Layout, RowFault, read_header, split_rows, typed
from sepsis_dice.icu.reading.download import File

_WAITING_BATCHES = 3


class Reader:
    """Reads the files of one download, counts their rows, and shows its progress."""

    def __init__(self, files: Mapping[str, File], layouts: Mapping[str, Layout]) -> None:
        self.files, self._layouts = files, layouts
        self.rows: dict[str, int] = {}
        self.kept: Counter[str] = Counter()  # of those, the rows that were wanted
        # A missing column must not surface after minutes spent on other files.
        self._headers = {name: read_header(file, layouts[name]) for name, file in files.items()}
        total = sum(file.size for file in files.values())
        self._bar = tqdm(total=total, unit="B", unit_scale=True, delay=1, mininterval=1)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._bar.close()

    def load(
        self,
        name: str,
        keep: Callable[[pl.DataFrame], pl.DataFrame] = lambda rows: rows,
        only: Mapping[str, pl.Series] | None = None,
    ) -> pl.DataFrame:
        """What `keep` makes of a file's batches, in memory. An absent file has no rows."""
        return pl.concat([keep(self._layouts[name].empty()), *self.stream(name, keep, only)])

    def stream[Result](
        self,
        name: str,
        use: Callable[[pl.DataFrame], Result],
        only: Mapping[str, pl.Series] | None = None,
    ) -> list[Result]:
        """Call `use` on each batch of a file, in order, and return the results.

        `only` gives, for some columns, the values whose rows are wanted.
        """
        if name not in self.files:
            return []
        file, header, layout = self.files[name], self._headers[name], self._layouts[name]

        def work(batch: pa.Table, rows_before: int) -> Result:
            try:
                rows = typed(batch, layout, only or {})
            except RowFault as fault:
                raise fault.message(file.name, rows_before) from None
            self.kept[name] += len(rows)
            return use(rows)

        self._bar.set_description(name, refresh=False)
        self.rows[name], bytes_before = 0, self._bar.n
        results: list[Result] = []
        pending: deque[Future[Result]] = deque()
        with (
            file.open() as (stream, position),
            closing(split_rows(stream, file.name, header, layout)) as batches,
            ThreadPoolExecutor(1) as worker,
        ):
            for batch in batches:
                pending.append(worker.submit(work, batch, self.rows[name]))
                self.rows[name] += len(batch)
                self._bar.update(bytes_before + position() - self._bar.n)
                if len(pending) > _WAITING_BATCHES:
                    results.append(pending.popleft().result())
            return results + [future.result() for future in pending]
