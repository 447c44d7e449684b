"""Which database a download is, known by the names of its files."""

from dataclasses import dataclass
from pathlib import Path

from sepsis_dice.amsterdam.reading import sources as amsterdam
from sepsis_dice.errors import InputError
from sepsis_dice.icu.reading.download import files_on_disk, look_into, table_of
from sepsis_dice.mimic import files as mimic

AMSTERDAM, MIMIC = "AmsterdamUMCdb", "MIMIC-IV"
# The files of a generated extract, by `synthetic.release`.
GENERATED = amsterdam.FILES | {"mimic-iv": list(mimic.PATHS.values())}
_RELEASES = amsterdam.READ | mimic.READ
_TABLES = {table for tables in _RELEASES.values() for table in tables}


@dataclass(frozen=True)
class Database:
    name: str
    synthetic: bool  # generated here, in that database's format
    paths: list[Path]  # the files on disk that hold its tables


def identify(raw: Path) -> Database:
    """Lists files and reads none. A missing table or a truncated zip is an `InputError`."""
    download = look_into(raw, _RELEASES, quick=True)
    # Both have a table `admissions`, which therefore says nothing.
    *of_amsterdam, as_mimic = (
        download.share_of(set(tables) - {"admissions"})
        for tables in (*amsterdam.REQUIRED.values(), mimic.REQUIRED)
    )
    if as_mimic == max(of_amsterdam) == 1:
        raise InputError(f"{raw} holds both {AMSTERDAM} and {MIMIC}. Name the folder of one.")
    if download.complete and as_mimic == max(of_amsterdam) == 0:
        raise InputError(
            f"{raw} lacks the tables of {AMSTERDAM} or {MIMIC}, such as numericitems.csv or "
            "icu/chartevents.csv.gz."
        )
    is_mimic = as_mimic > max(of_amsterdam)
    (mimic.find_files if is_mimic else amsterdam.find_extract)(download)
    paths = [
        path
        for path in files_on_disk(raw, _TABLES)
        if table_of(path.name) in _TABLES or path.suffix.lower() == ".zip"
    ]
    return Database(MIMIC if is_mimic else AMSTERDAM, download.synthetic, paths)
