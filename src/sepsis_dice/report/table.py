"""A table of the report: the same cells on the page and in its CSV."""

import csv
import io
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

_NUMBER = re.compile(r"[+-]?\d[\d,]*(\.\d+)?%?")
_SEPARATOR = re.compile(r"([;\t\r\n]\s*)(?=[=+@-])")


class Interval(NamedTuple):
    """One cell on the page, and two in the CSV."""

    lower: str = ""
    upper: str = ""

    def __str__(self) -> str:
        return f"{self.lower} to {self.upper}" if self.lower else ""


class Mark(NamedTuple):
    """A row's place in the forest plot beside it."""

    value: float
    lower: float
    upper: float


class Row(NamedTuple):
    cells: Sequence[str | Interval]
    mark: Mark | None = None
    primary: bool = False
    remark: str = ""


@dataclass(frozen=True)
class Table:
    name: str
    title: str
    columns: Sequence[str]
    rows: Sequence[Row]
    numeric: Sequence[int] = ()
    note: str = ""
    most_shown: int | None = None
    """Rows on the page; the CSV has them all."""

    @property
    def has_forest(self) -> bool:
        return any(row.mark for row in self.rows)

    def position(self, number: float) -> str:
        """Where a number lies on the forest plot's axis, which always holds zero."""
        ends = [0.0, *(end for row in self.rows for end in row.mark or ())]
        return f"{4 + 92 * (number - min(ends)) / (max(ends) - min(ends) or 1):.1f}%"

    def csv(self, source: str) -> bytes:
        """With a byte order mark, without which Excel misreads ≥ and µ."""
        split = [
            any(isinstance(row.cells[at], Interval) for row in self.rows)
            for at in range(len(self.columns))
        ]
        header = [
            Interval(f"{name}, lower", f"{name}, upper") if two else name
            for name, two in zip(self.columns, split, strict=True)
        ]
        remarks = any(row.remark for row in self.rows)
        lines = [[*_flat(header), *["Remark"] * remarks, "Data"]]
        lines += [[*_flat(row.cells), *[row.remark] * remarks, source] for row in self.rows]
        file = io.StringIO()
        csv.writer(file).writerows(map(_for_spreadsheet, line) for line in lines)
        return file.getvalue().encode("utf-8-sig")


def _flat(cells: Sequence[str | Interval]) -> list[str]:
    return [part for cell in cells for part in (cell if isinstance(cell, Interval) else [cell])]


def _for_spreadsheet(cell: str) -> str:
    """A leading apostrophe keeps text from being run as a formula, wherever a cell could begin:
    in many countries a spreadsheet splits at semicolons."""
    if _NUMBER.fullmatch(cell):
        return cell.replace(",", "").removeprefix("+")
    if cell == "-":
        return ""
    cell = _SEPARATOR.sub(r"\1'", cell)
    return f"'{cell}" if cell.lstrip().startswith(("=", "+", "-", "@")) else cell
