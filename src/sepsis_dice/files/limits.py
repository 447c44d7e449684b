"""How large a table may be."""

from sepsis_dice.errors import InputError

MAX_ROWS = 50_000_000
MAX_COLUMNS = 10_000
MAX_CELLS = 500_000_000
MAX_TEXT_BYTES = 8_000_000_000


def check_size(rows: int, columns: int) -> None:
    sizes = {"rows": rows, "columns": columns, "cells": rows * columns}
    for (unit, size), limit in zip(sizes.items(), (MAX_ROWS, MAX_COLUMNS, MAX_CELLS), strict=True):
        check_limit("The table", size, unit, limit)


def check_limit(subject: str, size: int, unit: str, limit: int) -> None:
    if size > limit:
        raise InputError(f"{subject} has {size:,} {unit}; the limit is {limit:,}.")
