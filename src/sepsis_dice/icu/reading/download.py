"""Finding a download's CSV files in folders and archives, and opening them for reading only."""

import zipfile
import zlib
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO, Any

from isal import igzip, isal_zlib

from sepsis_dice.errors import InputError
from sepsis_dice.icu.reading import zips

SYNTHETIC_MARKER = "SYNTHETIC.txt"
# PhysioNet's own wget command leaves the tables in physionet.org/files/mimiciv/3.1/hosp/.
_FOLDER_DEPTH = 6
_DAMAGE: tuple[Any, ...] = (
    zipfile.BadZipFile,
    igzip.BadGzipFile,
    EOFError,
    zlib.error,
    isal_zlib.error,
)
# Listing a zip inside a zip means reading through it, which a quick look cannot afford.
_QUICK_BYTES = 50_000_000


@dataclass(frozen=True)
class File:
    """A file on disk or in an archive."""

    name: str
    size: int  # as it lies on disk, or packed in its archive
    # Its bytes, and a function that tells how much of `size` has been read.
    open_stored: Callable[[ExitStack], tuple[IO[bytes], Callable[[], int]]]
    open_seekable: Callable[[ExitStack], IO[bytes]]

    @contextmanager
    def open(self) -> Iterator[tuple[IO[bytes], Callable[[], int]]]:
        """The CSV inside any zips and gzip around it, and how much of `size` has been read."""
        with ExitStack() as stack:
            with reading(self.name):
                name, (stream, position) = self.name, self.open_stored(stack)
                table = table_of(name)
                while _is_zip(name):
                    member = zips.first_member(stream, lambda name: table_of(name) == table)
                    if member is None:
                        raise InputError(f"{self.name} holds no {table}.csv.")
                    name, stream = member
            if name.lower().endswith(".gz"):
                stream = stack.enter_context(igzip.open(stream))
            yield stream, position


@dataclass(frozen=True)
class Download:
    """What `raw` holds, without reading any table."""

    raw: Path
    files: list[File]  # CSV files, gzipped or not, and zips that are named after a table
    synthetic: bool
    complete: bool  # False if a quick look left a large zip inside a zip unlisted

    def tables(self, names: Collection[str]) -> dict[str, File]:
        """The file of each table that is there. The copy nearest the top wins; a tie is refused."""
        found: dict[str, File] = {}
        for file in sorted(self.files, key=lambda file: (*_rank(file), file.name)):
            if (table := table_of(file.name)) in names:
                first = found.setdefault(table, file)
                if _rank(first) == _rank(file) and not file.name.startswith(first.name):
                    raise InputError(
                        f"{table}.csv is there twice: {first.name} and {file.name}. Keep one."
                    )
        return {name: found[name] for name in names if name in found}

    def share_of(self, names: Collection[str]) -> float:
        return len({table_of(file.name) for file in self.files} & set(names)) / len(names)

    def require(self, names: Collection[str], expected: str) -> None:
        found = self.tables(names)
        if self.complete and (missing := [f"{name}.csv" for name in names if name not in found]):
            raise InputError(
                f"{self.raw} lacks {', '.join(missing)}. Expected {expected}, as .csv or .csv.gz, "
                "loose or in a zip."
            )


@contextmanager
def reading(name: str) -> Iterator[None]:
    """Report a failure to read or unpack `name` as a fault of that file."""
    try:
        yield
    except _DAMAGE:
        # The libraries' own messages may quote the file's bytes.
        raise InputError(
            f"{name} is truncated or damaged, or not the archive that its name says. "
            "Download it again."
        ) from None
    except NotImplementedError as error:
        raise InputError(f"{name} cannot be unpacked: {error}. Unpack it first.") from None
    except OSError as error:
        raise InputError(f"{name} cannot be read: {error.strerror or error}.") from None


def mark_synthetic(folder: Path, origin: str) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    note = f"Synthetic data: no row describes a real patient. {origin}\n"
    (folder / SYNTHETIC_MARKER).write_text(note, encoding="utf-8")


def table_of(name: str) -> str:
    """`chartevents` for `icu/CHARTEVENTS.csv.gz` or `chartevents.zip`; empty for other files."""
    base = PurePosixPath(name).name.lower()
    table = base.removesuffix(".zip").removesuffix(".gz").removesuffix(".csv")
    return table if base.endswith((".csv", ".csv.gz", ".zip")) else ""


def look_into(raw: Path, releases: Mapping[str, Collection[str]], *, quick: bool) -> Download:
    """List `raw` until it has shown every table of one of the `releases`, or has no more."""
    known = {table for tables in releases.values() for table in tables}
    files: list[File] = []
    with reading(str(raw)):
        level = [_on_disk(path) for path in files_on_disk(raw, known)]
    for depth in range(3):
        files += level
        seen = {table_of(file.name) for file in files}
        archives = [f for f in level if _is_zip(f.name) and table_of(f.name) not in known]
        if depth == 2 or any(seen >= set(tables) for tables in releases.values()):
            break
        if quick and depth and any(archive.size > _QUICK_BYTES for archive in archives):
            return _download(raw, files, complete=False)
        level = [member for archive in archives for member in _members(archive)]
    return _download(raw, files, complete=True)


def files_on_disk(raw: Path, tables: Collection[str]) -> list[Path]:
    """What may hold tables: the files under a folder, or a zip and tables zipped beside it."""
    if raw.is_dir():
        found = (p for depth in range(_FOLDER_DEPTH) for p in sorted(raw.glob("*/" * depth + "*")))
        return [
            path
            for path in found
            if (table_of(path.name) or path.name == SYNTHETIC_MARKER)
            and not any(part.startswith(".") for part in path.relative_to(raw).parts)
            and path.is_file()
        ]
    if not raw.exists():
        raise InputError(f"{raw} does not exist.")
    if table_of(raw.name) in tables:
        raise InputError(f"{raw} is one table of an extract. Name its folder instead.")
    if not _is_zip(raw.name):
        raise InputError(f"{raw} is neither a folder nor a zip.")
    return [raw, *(p for p in sorted(raw.parent.glob("*.zip")) if table_of(p.name) in tables)]


def _download(raw: Path, files: list[File], *, complete: bool) -> Download:
    """A marker speaks for the tables in and below its own folder, and not for its neighbours."""
    marked = tuple(
        file.name.removesuffix(SYNTHETIC_MARKER)
        for file in files
        if PurePosixPath(file.name).name == SYNTHETIC_MARKER
    )
    tables = [file for file in files if table_of(file.name)]
    loose = [file for file in tables if not _is_zip(file.name)]
    top = min((file.name.count("/") for file in loose), default=0)
    nearest = [file.name for file in loose if file.name.count("/") == top]
    synthetic = bool(marked) and all(name.startswith(marked) for name in nearest)
    # Made-up tables never fill the gaps of a real download.
    alike = [file for file in tables if file.name.startswith(marked) == synthetic]
    return Download(raw, alike, synthetic, complete)


def _rank(file: File) -> tuple[int, bool]:
    return file.name.count("/"), _is_zip(file.name)


def _is_zip(name: str) -> bool:
    # macOS stores a file's attributes in a twin whose name starts with "._".
    return name.lower().endswith(".zip") and not PurePosixPath(name).name.startswith(".")


def _on_disk(path: Path) -> File:
    def seekable(stack: ExitStack) -> IO[bytes]:
        return stack.enter_context(path.open("rb"))

    def stored(stack: ExitStack) -> tuple[IO[bytes], Callable[[], int]]:
        file = seekable(stack)
        return file, file.tell

    return File(str(path), path.stat().st_size, stored, seekable)


def _members(archive: File) -> list[File]:
    def stored(info: zipfile.ZipInfo, stack: ExitStack) -> tuple[IO[bytes], Callable[[], int]]:
        file = archive.open_seekable(stack)
        return zips.listed_member(file, info), lambda: file.tell() - info.header_offset

    def seekable(info: zipfile.ZipInfo, stack: ExitStack) -> IO[bytes]:
        return stack.enter_context(zipfile.ZipFile(archive.open_seekable(stack)).open(info))

    with reading(archive.name), ExitStack() as stack:
        listed = zipfile.ZipFile(archive.open_seekable(stack)).infolist()
    return [
        File(
            f"{archive.name}/{info.filename}",
            info.compress_size,
            partial(stored, info),
            partial(seekable, info),
        )
        for info in listed
    ]
