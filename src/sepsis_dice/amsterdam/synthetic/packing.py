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


def zip_file(source: Path, archive: Path, method: int) -> None:
    """`zipfile` has no public way to choose a compressor. ISA-L is five times as fast as zlib."""
    compressor = _Deflate64() if method == DEFLATE64 else isal_zlib.compressobj(1, wbits=-15)
    with writing(archive), zipfile.ZipFile(archive, "w") as packed, source.open("rb") as file:
        info = zipfile.ZipInfo(source.name)
        with packed.open(info, "w", force_zip64=True) as member:
            info.compress_type, member._compressor = method, compressor  # type: ignore[attr-defined]
            shutil.copyfileobj(file, member, 1 << 20)


def pack_twice(table: Path, inner_method: int = zipfile.ZIP_DEFLATED) -> None:
    """Replace `name.csv` by `name.zip`, which holds a second `name.zip`, which holds the CSV."""
    archive, outer = table.with_suffix(".zip"), table.with_suffix(".partial")
    zip_file(table, archive, inner_method)
    table.unlink()
    zip_file(archive, outer, DEFLATE64)
    outer.replace(archive)
