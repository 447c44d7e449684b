"""Packs the largest table as the archive does: a zip inside a Deflate64 zip."""

import shutil
import zipfile
from pathlib import Path

import inflate64
from isal import isal_zlib

from sepsis_dice.icu.reading.parquet import writing

DEFLATE64 = 9


class _Deflate64:
    def __init__(self) -> None:
        deflater = inflate64.Deflater()
        self.compress, self.flush = deflater.deflate, deflater.flush


def _zip(source: Path, archive: Path, method: int, compressor: object) -> None:
    """`zipfile` has no public way to choose a compressor."""
    with writing(archive), zipfile.ZipFile(archive, "w") as packed, source.open("rb") as file:
        info = zipfile.ZipInfo(source.name)
        with packed.open(info, "w", force_zip64=True) as member:
            info.compress_type, member._compressor = method, compressor  # type: ignore[attr-defined]
            shutil.copyfileobj(file, member, 1 << 20)


def pack_twice(table: Path, inner_method: int = zipfile.ZIP_DEFLATED) -> None:
    """Replace `name.csv` by `name.zip`, which holds a second `name.zip`, which holds the CSV.

    ISA-L packs the inner one under either method: inflate64 only halves a table, and the two
    formats are the same wherever no 258 bytes repeat.
    """
    archive, outer = table.with_suffix(".zip"), table.with_suffix(".partial")
    _zip(table, archive, inner_method, isal_zlib.compressobj(2, wbits=-15))
    table.unlink()
    _zip(archive, outer, DEFLATE64, _Deflate64())
    outer.replace(archive)
