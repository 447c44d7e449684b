"""Each format of table, and the library call that reads it."""

import os
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import polars as pl
lazy import fastexcel
lazy import pyreadstat
lazy from pyarrow import feather

from sepsis_dice.errors import InputError
from sepsis_dice.files.delimited import STRAY_QUOTE, read_delimited
from sepsis_dice.files.limits import check_size
from sepsis_dice.files.names import TOP_ROWS, distinct_names, header_likeness

PARQUET = (".parquet", ".pq")
FEATHER = (".feather", ".arrow", ".ipc")
WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
STATISTICAL = {
    ".dta": "dta",
    ".sav": "sav",
    ".zsav": "sav",
    ".sas7bdat": "sas7bdat",
    ".xpt": "xport",
}
_PLAIN_CAUSES = {
    "more fields": "a row has more cells than the header. Quote text that holds the separator",
    "n_extra": "a row has more cells than the header. Quote text that holds the separator",
    "CSV malformed": f"a quote is never closed, or stands within a cell. {STRAY_QUOTE}",
    "as dtype `str`": f"a quote is never closed, or stands within a cell. {STRAY_QUOTE}",
}


def read_file(
    path: Path, expected: Collection[str], ids: Collection[str], rows: int | None = None
) -> pl.DataFrame:
    """A file's cells, under the header that has the most `expected` names."""
    try:
        return _read(path, expected, ids, rows)
    except InputError, MemoryError, ImportError:
        raise
    except (Exception, pl.exceptions.PanicException) as error:
        # Each library has exceptions of its own for a damaged file, and lets others through.
        raise InputError(f"Cannot read {path}: {_cause(error)}.") from None


def _cause(error: BaseException) -> str:
    if isinstance(error, OSError) and error.errno:
        return os.strerror(error.errno)
    detail = str(error).strip().partition("\n")[0]
    plain = (cause for key, cause in _PLAIN_CAUSES.items() if key in str(error))
    return next(plain, f"it is damaged, cut short, or not what its name says ({detail})")


def _read(
    path: Path, expected: Collection[str], ids: Collection[str], rows: int | None
) -> pl.DataFrame:
    if path.exists() and not path.is_file() and not path.is_dir():
        raise InputError(f"Cannot read {path}: it is a pipe or a device. Save it to a file first.")
    with path.open("rb") as file:
        signature = file.read(4)
    suffix = path.suffix.lower()
    if signature == b"PAR1":
        return _read_parquet(path, rows)
    if suffix in PARQUET:
        raise ValueError("it does not start as Parquet does")
    if suffix in FEATHER:
        return _read_feather(path)
    if suffix in WORKBOOKS:
        return _read_workbook(path, expected, rows)
    if suffix in STATISTICAL:
        return _read_statistical(path, STATISTICAL[suffix], rows)
    return read_delimited(path, expected, ids, rows)


def _read_parquet(path: Path, rows: int | None) -> pl.DataFrame:
    scan = pl.scan_parquet(path, glob=False, n_rows=rows)
    with _without_rust_backtraces():
        check_size(scan.select(pl.len()).collect().item(), len(scan.collect_schema()))
        return scan.collect()


@contextmanager
def _without_rust_backtraces() -> Iterator[None]:
    """Some damage makes Polars print one itself, before it raises."""
    with Path(os.devnull).open("wb") as nowhere:
        standard_error = os.dup(2)
        os.dup2(nowhere.fileno(), 2)
        try:
            yield
        finally:
            os.dup2(standard_error, 2)
            os.close(standard_error)


def _read_feather(path: Path) -> pl.DataFrame:
    table = feather.read_table(path)
    table.validate(full=True)  # Polars takes a table's offsets on trust
    return pl.DataFrame(table)


def _read_workbook(path: Path, expected: Collection[str], rows: int | None) -> pl.DataFrame:
    book = fastexcel.read_excel(path)
    headers = []
    for sheet in book.sheet_names:
        top = book.load_sheet(sheet, header_row=None, skip_rows=0, n_rows=TOP_ROWS, dtypes="string")
        for number, cells in enumerate(top.to_polars().fill_null("").rows()):
            headers.append((header_likeness(cells, expected), sheet, number, cells))
    if not headers:
        raise InputError("The table has no rows.")
    best, sheet, number, cells = max(headers, key=lambda header: header[0])
    rivals = dict.fromkeys(name for likeness, name, *_ in headers if likeness[0] == best[0] > 0)
    if len(rivals) > 1:
        raise InputError(f"Sheets {', '.join(map(repr, rivals))} each hold a table. Keep one.")
    below = book.load_sheet(
        sheet, header_row=None, skip_rows=number + 1, n_rows=rows, schema_sample_rows=None
    )
    table = below.to_polars()
    return table.rename(dict(zip(table.columns, distinct_names(cells), strict=True)))


def _read_statistical(path: Path, kind: str, rows: int | None) -> pl.DataFrame:
    """Values as they are stored, not their labels. Every kind of missing value is empty."""
    if kind == "xport" and path.stat().st_size % 80:  # the format states no number of rows
        raise EOFError("its last record is not whole")
    read: Any = getattr(pyreadstat, f"read_{kind}")
    _, header = read(path, metadataonly=True, output_format="dict")
    check_size(header.number_rows or 1, header.number_columns)
    return read(path, row_limit=rows or 0, output_format="polars")[0]
