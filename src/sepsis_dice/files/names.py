"""The names of a table's columns: how they are compared, and where they stand in a sheet."""

import unicodedata
from collections import Counter
from collections.abc import Collection, Iterable, Sequence

from sepsis_dice.errors import InputError

TOP_ROWS = 100  # where the header is looked for


def column_name(name: str) -> str:
    return unicodedata.normalize("NFKC", name).strip().lower()


def header_likeness(cells: Iterable[str], expected: Collection[str]) -> tuple[int, int]:
    """Greatest for the header, wherever titles put it: the expected names, then any words."""
    names = set(map(column_name, cells))
    return len(names.intersection(expected)), sum(name[:1].isalpha() for name in names)


def distinct_names(header: Sequence[str]) -> list[str]:
    """Refuse a repeated name. An index or a trailing separator has none, and gets a blank one."""
    for name, count in Counter(map(column_name, header)).items():
        if name and count > 1:
            raise InputError(f"Column {name!r} appears {count} times; letter case is ignored.")
    return [name.strip() or " " * (place + 1) for place, name in enumerate(header)]


def require_columns(present: Sequence[str], needed: Iterable[str], remedy: str = "") -> None:
    missing = [repr(name) for name in dict.fromkeys(needed) if name not in present]
    if missing:
        subject = f"Columns {', '.join(missing)} are" if missing[1:] else f"Column {missing[0]} is"
        found = listed(map(repr, present), most=30)
        raise InputError(f"{subject} missing. The table has: {found}. {remedy}".strip())


def listed(names: Iterable[str], most: int = 100) -> str:
    names = list(names)
    rest = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(names[:most]) + rest
