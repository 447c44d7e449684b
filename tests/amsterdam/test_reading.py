"""Every packaging of an extract gives the same cohort, and every damage one clear message."""

import csv
import errno
import gzip
import io
import random
import re
import shutil
import subprocess
import sys
import zipfile

import polars as pl
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from polars.testing import assert_frame_equal

from sepsis_dice.amsterdam import measurements
from sepsis_dice.amsterdam.reading import csv_blocks
from sepsis_dice.amsterdam.reading.sources import check_files
from sepsis_dice.errors import InputError
from tests.amsterdam.handmade import HEART_RATE, cohort_of, read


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
    "loose": lambda files, target: files[0].parent,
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
def test_every_packaging_gives_the_same_cohort(
    packaging, legacy_files, world, tmp_path, monkeypatch
):
    monkeypatch.setattr(csv_blocks, "BLOCK_BYTES", 1 << 21)
    monkeypatch.setattr(measurements, "_ROWS_PER_SORT", 500)
    raw = PACKAGINGS[packaging](sorted(legacy_files.glob("*.csv")), tmp_path / "raw")
    assert_frame_equal(cohort_of(raw, tmp_path).stays, world.stays, rel_tol=1e-6)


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


@settings(max_examples=150, derandomize=True, deadline=None)
@given(
    texts=st.lists(st.text('ab,"\r\n €µï', min_size=1, max_size=90), max_size=12),
    line_end=st.sampled_from(["\n", "\r\n", "\r", "\r\n\r\n"]),
    size=st.integers(1, 200),
    closed=st.booleans(),
)
def test_blocks_give_the_rows_back_wherever_they_are_cut(texts, line_end, size, closed):
    rows = [f'{i},"{text.replace(chr(34), 2 * chr(34))}",x' for i, text in enumerate(texts)]
    data = (line_end.join(["id,text,other", *rows]) + closed * line_end).encode("cp1252")
    layout = csv_blocks.Layout({"id": pl.Int64, "text": pl.String}, ("id",), encoding="cp1252")
    header, rest = csv_blocks.read_header(io.BytesIO(data), "file", layout)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(csv_blocks, "BLOCK_BYTES", size)
        blocks = list(csv_blocks.split_blocks(io.BytesIO(rest), "file", header, b""))
    found = [
        row for block in blocks for row in csv_blocks.parse_block(block, header, layout).rows()
    ]
    assert found == list(enumerate(texts))


def test_windows_1252_is_read_intact(icu, tmp_path):
    icu.septic().choice(6735, 1, 8, value="Geïntubeerd – “€”").drug(7219, 1, 500, "µg")
    records = read(icu.write(), tmp_path)
    assert pl.concat(records.batches("choices"))["text"].to_list() == ["Geïntubeerd – “€”"]
    assert pl.concat(records.batches("drugs"))["amount_unit"].to_list() == ["mg", "µg"]


def test_the_first_releases_column_names_and_a_pandas_round_trip(icu):
    expected = icu.septic(dateofdeath=5).stays()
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
        ([GOOD.replace("Hart", '"Hart'), GOOD], "quote is left open"),
        ([GOOD.replace("Hart", 'Ha"rt')] * 2, "quote"),
    ],
)
def test_a_malformed_row_is_named_but_never_quoted(icu, tmp_path, monkeypatch, rows, cause):
    monkeypatch.setattr(csv_blocks, "BLOCK_BYTES", 5000)
    icu.septic()
    for _ in range(2997):
        icu.number(HEART_RATE, 1, 80)
    with (icu.write() / "numericitems.csv").open("a") as file:
        file.write("\n".join(rows))
    with pytest.raises(InputError, match=f"numericitems.csv, row 3,001 .*{cause}") as caught:
        read(icu.folder, tmp_path)
    assert SECRET not in str(caught.value)


def test_damaged_archives_are_named(legacy_files, tmp_path):
    files = sorted(legacy_files.glob("*.csv"))
    archive = pack(tmp_path / "zip" / "download.zip", files)
    whole = bytearray(archive.read_bytes())
    archive.write_bytes(whole[:-500])
    with pytest.raises(InputError, match="download.zip is truncated or damaged"):
        check_files(archive)
    whole[len(whole) // 2] ^= 1
    archive.write_bytes(whole)
    with pytest.raises(InputError, match="download.zip/numericitems.csv"):
        read(archive, tmp_path)
    cut = gzipped(files, tmp_path / "gz") / "numericitems.csv.gz"
    cut.write_bytes(cut.read_bytes()[:-9000])
    with pytest.raises(InputError, match="numericitems.csv.gz is truncated"):
        read(cut.parent, tmp_path)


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
        check_files(tmp_path)
    (icu.folder / "drugitems.csv").unlink()
    with pytest.raises(InputError, match="lacks drugitems.csv"):
        check_files(icu.folder)


def test_a_full_disk_is_named(icu, tmp_path, monkeypatch):
    write = pq.ParquetWriter.write_table

    def full(writer, table):
        if "fluid_out" in table.column_names:
            raise OSError(errno.ENOSPC, "Error writing bytes to file")
        write(writer, table)

    monkeypatch.setattr(pq.ParquetWriter, "write_table", full)
    with pytest.raises(InputError, match="numericitems-0.parquet cannot be written: No space left"):
        read(icu.septic().write(), tmp_path)
