"""Every format gives back the values that were written; a damaged copy never gives a traceback."""

import gzip

import numpy as np
import polars as pl
import pyreadstat
import pytest
import xlsxwriter
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from polars.testing import assert_frame_equal

from sepsis_dice.errors import InputError
from sepsis_dice.files.tables import read_header, read_table


def text(encoding="utf-8", **options):
    return lambda table, path: path.write_bytes(table.write_csv(**options).encode(encoding))


def workbook(table, path, title=()):
    with xlsxwriter.Workbook(path) as book:
        book.add_worksheet("About").write(0, 0, "Exported for the steroid study")
        sheet = book.add_worksheet("Days")
        for number, row in enumerate([*title, table.columns, *table.rows()]):
            sheet.write_row(number, len(title), row)


WRITERS = {
    "plain.csv": text(),
    "excel.csv": text("cp1252", separator=";", decimal_comma=True, line_terminator="\r\n"),
    "unicode.txt": text("utf-16", separator="\t", line_terminator="\r\n"),
    "sas.csv": text(null_value="."),
    "days.csv.gz": lambda table, path: path.write_bytes(gzip.compress(table.write_csv().encode())),
    "days.parquet": lambda table, path: table.write_parquet(path),
    "days.feather": lambda table, path: table.write_ipc(path),
    "days.xlsx": workbook,
    "titled.xlsx": lambda table, path: workbook(table, path, title=[[], ["Ward 2", 2024], []]),
    "days.dta": lambda table, path: pyreadstat.write_dta(table.to_pandas(), path),
    "days.sav": lambda table, path: pyreadstat.write_sav(table.to_pandas(), path),
    "days.xpt": lambda table, path: pyreadstat.write_xport(table.to_pandas(), path),
}
LABELS = ["Geïntubeerd", "µg", "a, b", 'so "to" speak', "x;y", "Müller’s", "€", "plain"]
ROWS = st.tuples(
    st.from_regex(r"0[0-9]{2}|[A-Z][0-9]", fullmatch=True),
    st.integers(-(10**9), 10**9),
    st.none() | st.floats(-1e6, 1e6).map(lambda number: round(number, 11)),
    st.none() | st.sampled_from(LABELS),
)
SCHEMA = {"id": pl.String, "count": pl.Int64, "lactate": pl.Float64, "label": pl.String}
FIRST = ("007", 1, 0.5, "plain")
seeded = settings(derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))


@pytest.mark.parametrize("name", WRITERS)
@settings(seeded, max_examples=12)
@given(rows=st.lists(ROWS, max_size=12))
def test_random_tables_come_back_the_same(name, rows, tmp_path):
    table = pl.DataFrame([FIRST, *rows], SCHEMA, orient="row")
    WRITERS[name](table, tmp_path / name)
    assert_frame_equal(read_table(tmp_path / name, ["id"]), table, rel_tol=1e-14, abs_tol=0)
    assert read_header(tmp_path / name, ["id"]) == table.columns


@pytest.mark.parametrize("name", WRITERS)
def test_a_damaged_copy_is_read_or_explained(name, tmp_path, capfd):
    path, random = tmp_path / name, np.random.default_rng(0)
    rows = [(f"P{n}", n, n / 8, LABELS[n % 8]) for n in range(40)]
    WRITERS[name](pl.DataFrame(rows, SCHEMA, orient="row"), path)
    whole = np.frombuffer(path.read_bytes(), np.uint8)
    refused = 0
    for attempt in range(30):
        damaged = whole[: random.integers(len(whole)) if attempt % 2 else None].copy()
        if not attempt % 2:
            damaged[random.integers(len(whole), size=3)] = random.integers(256, size=3)
        path.write_bytes(damaged.tobytes() if attempt else b"\0" * 64)
        try:
            read_table(path, ["id"])
        except InputError as error:
            refused += 1
            assert "\n" not in str(error)
    assert refused and not capfd.readouterr().err


@pytest.mark.parametrize(
    "name",
    [
        "days.csv.gz",
        "days.parquet",
        "days.feather",
        "days.xlsx",
        "days.dta",
        "days.sav",
        "days.xpt",
    ],
)
def test_a_binary_file_that_was_cut_short_loses_no_row_silently(name, tmp_path):
    path = tmp_path / name
    WRITERS[name](pl.DataFrame([FIRST] * 500, SCHEMA, orient="row"), path)
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 3 // 4 + 7])
    with pytest.raises(InputError, match=f"Cannot read .*{name}"):
        read_table(path, ["id"])


def test_two_sheets_of_rows_are_not_guessed_between(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "days.xlsx") as book:
        for name in ("2023", "2024"):
            book.add_worksheet(name).write_column(0, 0, ["id", name])
    with pytest.raises(InputError, match="'2023', '2024' each hold a table"):
        read_table(tmp_path / "days.xlsx", ["id"])


def test_labelled_and_user_missing_values_are_read_as_codes_and_gaps(tmp_path):
    table = pl.DataFrame({"died": [0, 1, 0], "age": [70.5, 999, 61]}).to_pandas()
    labels = {"died": {0: "Alive", 1: "Dead"}}
    pyreadstat.write_sav(
        table, tmp_path / "a.sav", variable_value_labels=labels, missing_ranges={"age": [999]}
    )
    assert read_table(tmp_path / "a.sav").rows() == [(0, 70.5), (1, None), (0, 61)]
