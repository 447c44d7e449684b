"""Every packaging of an extract gives the same tables, and every damage one clear message."""

import csv
import errno
import gzip
import io
import random
import re
import shutil
import subprocess
import sys
import tracemalloc
import zipfile

import polars as pl
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from polars.testing import assert_frame_equal

from sepsis_dice.amsterdam.records import SCHEMAS
from sepsis_dice.amsterdam.synthetic.files import write_extract
from sepsis_dice.amsterdam.synthetic.packing import DEFLATE64, pack_twice
from sepsis_dice.errors import InputError
from sepsis_dice.icu.patients.settings import SyntheticSettings
from sepsis_dice.icu.reading import csv_rows, zips
from sepsis_dice.pipeline.databases import identify
from tests.amsterdam.handmade import HEART_RATE, cohort_of, read


@pytest.fixture(scope="module")
def loose(tmp_path_factory):
    folder = tmp_path_factory.mktemp("loose")
    write_extract(SyntheticSettings(stays=50), 3, folder, packed=False)
    return folder


def tables_of(raw, scratch):
    records = read(raw, scratch)
    frames = [pl.concat(records.batches(table)) for table in SCHEMAS]
    return [frame.sort(frame.columns) for frame in frames]


def pack(archive, files, folder="", method=zipfile.ZIP_DEFLATED):
    archive.parent.mkdir(exist_ok=True)
    with zipfile.ZipFile(archive, "w", method, compresslevel=1) as packed:
        for path in files:
            with packed.open(folder + path.name, "w", force_zip64=True) as member:
                member.write(path.read_bytes())
    return archive


def gzipped(files, target):
    target.mkdir()
    for path in files:
        (target / f"{path.name}.gz").write_bytes(gzip.compress(path.read_bytes(), 1))
    return target


def numeric_apart(files, target):
    numeric = [path for path in files if path.stem == "numericitems"]
    return [path for path in files if path not in numeric], pack(
        target / "numericitems.zip", numeric
    )


def nested(files, target, method=zipfile.ZIP_DEFLATED):
    rest, second = numeric_apart(files, target.with_name("inner"))
    return pack(target / "download.zip", [*rest, second], method=method)


def as_archived(files, target, inner=zipfile.ZIP_DEFLATED):
    shutil.copytree(files[0].parent, target)
    pack_twice(target / "numericitems.csv", inner)
    return target


def whole_archive_zipped(files, target):
    return pack(target / "all.zip", sorted(as_archived(files, target.with_name("in")).iterdir()))


def zip_of_the_download(files, target):
    return pack(target / "all.zip", [pack(target.with_name("in") / "download.zip", files)])


def side_by_side(files, target):
    return pack(target / "download.zip", numeric_apart(files, target)[0])


def resaved(line_end, quoting):
    def write(files, target):
        target.mkdir()
        for path in files:
            with path.open(encoding="cp1252", newline="") as file:
                header, *rows = csv.reader(file)
            random.Random(0).shuffle(rows)
            with (target / path.name).open("w", encoding="cp1252", newline="") as file:
                writer = csv.writer(file, lineterminator=line_end, quoting=quoting)
                writer.writerows(row[::-1] for row in [header, *rows])
        return target

    return write


def saved_by_r(files, target):
    """`write.csv2`: semicolons, decimal commas, row names, NA and 1e+05; and a title."""

    def cell(text):
        if re.fullmatch(r"\d00000+", text):
            return f"{int(text):.0e}"
        return text.replace(".", ",") if re.fullmatch(r"-?\d+\.\d+", text) else text or "NA"

    target.mkdir()
    for path in files:
        with path.open(encoding="cp1252", newline="") as file:
            header, *rows = csv.reader(file)
        with (target / path.name).open("w", encoding="cp1252", newline="") as file:
            writer = csv.writer(file, delimiter=";")
            writer.writerows([["Septic stays, only"], [], ["", *header], ["", *[""] * len(header)]])
            writer.writerows([number, *map(cell, row)] for number, row in enumerate(rows))
    return target


PACKAGINGS = {
    "a zip in a Deflate64 zip": as_archived,
    "Deflate64 twice": lambda files, target: as_archived(files, target, DEFLATE64),
    "three zips deep": whole_archive_zipped,
    "a zip of the download": zip_of_the_download,
    "gzip": gzipped,
    "zip64": lambda files, target: pack(target / "download.zip", files, "AmsterdamUMCdb/"),
    "zip in a folder": lambda files, target: pack(target / "download.zip", files).parent,
    "zip in a zip": nested,
    "zip stored in a zip": lambda files, target: nested(files, target, zipfile.ZIP_STORED),
    "two zips": side_by_side,
    "shuffled, CRLF, all quoted": resaved("\r\n", csv.QUOTE_ALL),
    "saved by R": saved_by_r,
}


@pytest.mark.parametrize("packaging", PACKAGINGS)
def test_every_packaging_gives_the_same_tables(packaging, loose, tmp_path):
    raw = PACKAGINGS[packaging](sorted(loose.glob("*.csv")), tmp_path / "raw")
    assert identify(raw).name == "AmsterdamUMCdb"
    for found, expected in zip(tables_of(raw, tmp_path), tables_of(loose, tmp_path), strict=True):
        assert_frame_equal(found, expected)


def test_the_generated_files_give_the_generated_cohort(legacy_files, world, tmp_path):
    with zipfile.ZipFile(legacy_files / "numericitems.zip") as archive:
        assert [(m.filename, m.compress_type) for m in archive.infolist()] == [
            ("numericitems.zip", 9)
        ]
    assert identify(legacy_files).synthetic
    assert_frame_equal(cohort_of(legacy_files, tmp_path).stays, world.stays, rel_tol=1e-6)


def test_deflate64_keeps_nothing_of_what_it_has_read(tmp_path):
    (tmp_path / "table.csv").write_bytes(random.Random(0).randbytes(8_000_000))
    pack_twice(tmp_path / "table.csv")
    tracemalloc.start()
    with (tmp_path / "table.zip").open("rb") as archive:
        _, member = zips.first_member(archive, bool)
        while member.read(100_000):
            pass
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2_000_000


class Unseekable(io.BytesIO):
    """Makes `zipfile` put each member's sizes after its data, as streaming packers do."""

    def seek(self, *_):
        raise OSError


@settings(max_examples=60, derandomize=True, deadline=None)
@given(
    sizes=st.lists(st.sampled_from([0, 1, 500, 65_480, 65_500, 140_000]), min_size=1, max_size=3),
    streamed=st.booleans(),
    zip64=st.booleans(),
)
def test_a_member_is_found_behind_others_without_seeking(sizes, streamed, zip64):
    contents = [random.Random(i).randbytes(size) for i, size in enumerate(sizes)]
    packed = Unseekable() if streamed else io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for number, content in enumerate(contents):
            with archive.open(str(number), "w", force_zip64=zip64) as member:
                member.write(content)
    for number, content in enumerate(contents):
        _, member = zips.first_member(Unseekable(packed.getvalue()), str(number).__eq__)
        assert member.read() == content
    assert zips.first_member(Unseekable(packed.getvalue()), "absent".__eq__) is None


def test_reading_depends_on_no_concept_rule_or_setting():
    """The workflow reruns a rule when a module that it imports changes."""
    code = "import sys, sepsis_dice.amsterdam.reading.ingest; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    ours = {name.split(".")[2] for name in loaded if name.startswith("sepsis_dice.amsterdam.")}
    assert ours == {"reading", "records"}


def test_the_raw_files_are_only_read(icu):
    folder = icu.septic().write()
    before = {path: path.stat().st_mtime_ns for path in (folder, *folder.iterdir())}
    read(folder, folder.parent)
    assert {path: path.stat().st_mtime_ns for path in (folder, *folder.iterdir())} == before


def test_windows_1252_is_read_intact(icu, tmp_path):
    icu.septic().choice(6735, 1, 8, value="Geïntubeerd – “€”").drug(7219, 1, 500, "µg")
    records = read(icu.write(), tmp_path)
    assert pl.concat(records.batches("choices"))["text"].to_list() == ["Geïntubeerd – “€”"]
    assert pl.concat(records.batches("drugs"))["amount_unit"].to_list() == ["mg", "µg"]


def test_the_first_releases_column_names_and_a_pandas_round_trip(icu):
    expected = cohort_of(icu.septic(dateofdeath=5).write(), icu.folder.parent).stays
    path = icu.folder / "admissions.csv"
    text = path.read_text().replace("height", "length").replace(",5,", ",5.0,")
    path.write_text(text, encoding="utf-8-sig")
    assert_frame_equal(cohort_of(icu.folder, icu.folder.parent).stays, expected)


SECRET = "987654"
GOOD = f"1,6640,Hartfrequentie,NUL,{SECRET},15,/min,,60000,60000,,60000,,0,0"


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ([GOOD[:-2]], "14 fields where the header has 15"),
        ([GOOD + ",0", GOOD[:-2]], "16 fields where the header has 15"),
        ([GOOD.replace(SECRET, SECRET + "x")], "value is not a number"),
        ([GOOD.replace("60000", "1.5", 1)], "measuredat is not a whole number"),
        ([GOOD[1:]], "admissionid is empty"),
        ([GOOD.replace("Hart", '"Hart'), GOOD], "stray quote"),
    ],
)
def test_a_malformed_row_is_named_but_never_quoted(icu, tmp_path, monkeypatch, rows, cause):
    monkeypatch.setattr(csv_rows, "BLOCK_BYTES", 5000)
    monkeypatch.setattr(csv_rows, "BATCH_ROWS", 700)
    icu.septic()
    for _ in range(2997):
        icu.number(HEART_RATE, 1, 80)
    with (icu.write() / "numericitems.csv").open("a") as file:
        file.write("\n".join(rows))
    with pytest.raises(InputError, match=f"numericitems.csv, row 3,001 .*{cause}") as caught:
        read(icu.folder, tmp_path)
    assert SECRET not in str(caught.value)


def test_damaged_archives_are_named(loose, tmp_path):
    files = sorted(loose.glob("*.csv"))
    archive = pack(tmp_path / "zip" / "download.zip", files)
    whole = bytearray(archive.read_bytes())
    archive.write_bytes(whole[:-500])
    with pytest.raises(InputError, match="download.zip is truncated or damaged"):
        identify(archive)
    whole[len(whole) // 2] ^= 1
    archive.write_bytes(whole)
    with pytest.raises(InputError, match="download.zip/numericitems.csv"):
        read(archive, tmp_path)
    cut = gzipped(files, tmp_path / "gz") / "numericitems.csv.gz"
    cut.write_bytes(cut.read_bytes()[:-9000])
    with pytest.raises(InputError, match="numericitems.csv.gz is truncated"):
        read(cut.parent, tmp_path)
    nested = as_archived(files, tmp_path / "nested") / "numericitems.zip"
    whole = bytearray(nested.read_bytes())
    whole[len(whole) // 2] ^= 1
    nested.write_bytes(whole)
    # A flipped bit garbles rows long before the checksum is reached, or breaks the stream itself.
    with pytest.raises(InputError, match=r"numericitems.zip( is truncated or damaged|, row .* is)"):
        read(nested.parent, tmp_path)


@pytest.mark.parametrize(
    ("file", "change", "message"),
    [
        ("numericitems", lambda text: text.replace("fluidout", "x"), "lacks the column fluidout"),
        ("drugitems", lambda text: text.split("\n", 1)[1], "does not start with its header"),
        ("listitems", lambda text: "", "does not start with its header"),
        ("admissions", lambda text: text + text.split("\n")[1], "row 2 .* repeats"),
        ("admissions", lambda text: text.split("\n")[0], "has no rows"),
        ("admissions", lambda text: text.replace("70-79", "75"), "weightgroup is none of 59-"),
    ],
)
def test_a_faulty_file_is_named(icu, tmp_path, file, change, message):
    path = icu.septic().write() / f"{file}.csv"
    path.write_text(change(path.read_text()))
    with pytest.raises(InputError, match=f"{file}.csv.*{message}"):
        read(icu.folder, tmp_path)


def test_a_missing_or_ambiguous_file_is_named(icu, tmp_path):
    shutil.copytree(icu.septic().write(), tmp_path / "copy")
    with pytest.raises(InputError, match="is there twice"):
        identify(tmp_path)
    (icu.folder / "drugitems.csv").unlink()
    with pytest.raises(InputError, match="lacks drugitems.csv"):
        identify(icu.folder)


def test_a_full_disk_is_named(icu, tmp_path, monkeypatch):
    write = pq.ParquetWriter.write_table

    def full(writer, table):
        if "fluid_out" in table.column_names:
            raise OSError(errno.ENOSPC, "Error writing bytes to file")
        write(writer, table)

    monkeypatch.setattr(pq.ParquetWriter, "write_table", full)
    with pytest.raises(InputError, match="numericitems.parquet cannot be written: No space left"):
        read(icu.septic().write(), tmp_path)
