"""MIMIC-IV from its files to decisions, beside DuckDB merely loading them; the full size projected.

The input repeats the open demo under new ids, and is kept in `--folder` for the next run. Without
the demo, a generated extract is repeated instead. Reading is projected from two sizes. The cohort
is built at the full size, since its memory levels off only beyond those.
"""

import argparse
import os
import shutil
import tempfile
from pathlib import Path

import polars as pl
from isal import igzip

from benchmarks.timing import projected, run
from sepsis_dice.icu.cohort import build_cohort
from sepsis_dice.icu.patients.settings import SyntheticSettings
from sepsis_dice.icu.quality import quality_table
from sepsis_dice.icu.reading.parquet import Tables, write_frame
from sepsis_dice.icu.settings import CohortSettings
from sepsis_dice.icu.treatment import treatment_of
from sepsis_dice.mimic.files import MANIFEST, PATHS
from sepsis_dice.mimic.ingest import ingest
from sepsis_dice.mimic.items import load_items
from sepsis_dice.mimic.source import open_source
from sepsis_dice.mimic.synthetic import write_mimic

THREADS = 2
TREATMENTS = ("steroid", "fluids-vasopressors")
FULL_ROWS = 763_959_674  # of the files that are read, in version 3.1
IDS = ("subject_id", "hadm_id", "stay_id", "specimen_id", "pharmacy_id", "micro_specimen_id")


def repeat(original: Path, rows: int, folder: Path) -> None:
    """Each copy is a gzip member of its own. Its ids have eight digits, as the real ones do."""
    if folder.exists():
        return
    tables = {
        path: pl.read_csv(original / path, infer_schema=False, glob=False)
        for path in PATHS.values()
    }
    copies = -(-rows // sum(len(table) for path, table in tables.items() if "/d_" not in path))
    known = {
        name: pl.concat(t[name] for t in tables.values() if name in t.columns).unique().sort()
        for name in IDS
        if any(name in table.columns for table in tables.values())
    }
    partial = folder.with_suffix(".partial")
    shutil.rmtree(partial, ignore_errors=True)
    for path, table in tables.items():
        ids = {name: known[name].drop_nulls() for name in known if name in table.columns}
        table = table.with_columns(pl.col(n).cast(pl.Enum(v)).to_physical() for n, v in ids.items())
        (partial / path).parent.mkdir(parents=True, exist_ok=True)
        with (partial / path).open("wb") as file:
            for copy in range(copies if ids else 1):
                renumbered = table.with_columns(
                    pl.col(name).cast(int) + 10**7 + copy * len(values)
                    for name, values in ids.items()
                )
                if "emar_id" in table.columns:
                    renumbered = renumbered.with_columns(
                        emar_id=pl.format("{}-{}", copy, "emar_id")
                    )
                file.write(
                    igzip.compress(renumbered.write_csv(include_header=not copy).encode(), 2)
                )
    partial.rename(folder)


def read(raw: Path, records: Path) -> int:
    return sum(ingest(raw, records, load_items()).values())


def decide(records: Path, name: str) -> tuple[int, int]:
    settings, source = CohortSettings(), open_source(records)
    cohort = build_cohort(source, settings, treatment_of(name, settings), records)
    quality_table(cohort, source, {})
    write_frame(cohort.stays, records / f"{name}.parquet")
    return cohort.stays["episode"].n_unique(), len(cohort.stays)


def enlarge(records: Path, copies: int, folder: Path) -> None:
    """The events of `records` under new ids, as if a download of that many copies had been read."""
    folder.mkdir()
    shutil.copy(records / MANIFEST, folder)
    with Tables(folder, "all") as tables:
        for table in ("stays", "suspicions", "observations", "administrations"):
            rows = pl.read_parquet(records / f"{table}-all.parquet")
            for copy in range(copies):
                tables.write(table, rows.with_columns(pl.col("^(stay|patient)$") + copy * 10**6))


def with_duckdb(raw: Path, database: Path) -> None:
    """As mimic-code's build does it: a typed table for each file, and a COPY into it."""
    import duckdb

    def kind(column: str) -> str:
        if column.endswith(("time", "date")) or column == "dod":
            return "TIMESTAMP"
        if column in (*IDS, "itemid", "caregiver_id", "labevent_id", "orderid", "linkorderid"):
            return "INTEGER"
        numbers = ("valuenum", "amount", "rate", "ref_range_lower", "ref_range_upper")
        return "DOUBLE" if column in numbers else "VARCHAR"

    with duckdb.connect(database, config={"threads": THREADS}) as connection:
        for table, path in PATHS.items():
            with igzip.open(raw / path, "rt") as file:
                columns = file.readline().strip().split(",")
            typed = ", ".join(f'"{column}" {kind(column)}' for column in columns)
            connection.execute(f"CREATE TABLE {table} ({typed})")
            connection.execute(
                f"COPY {table} FROM ? (HEADER, DELIM ',', QUOTE '\"', ESCAPE '\"')",
                [str(raw / path)],
            )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=float, default=50e6, help="at least this many")
    parser.add_argument("--demo", type=Path, default=Path("../shared/mimic-iv/demo"))
    parser.add_argument("--folder", type=Path, default=Path("data/benchmarks"))
    options = parser.parse_args()
    os.environ |= {"POLARS_MAX_THREADS": str(THREADS), "TQDM_DISABLE": "1"}
    original, label = options.demo, "demo"
    if not original.is_dir():
        print(f"{original} is absent, so a generated extract is repeated.")
        original, label = options.folder / "mimic-original", "generated"
        write_mimic(SyntheticSettings(stays=500), 0, original)
    options.folder.mkdir(parents=True, exist_ok=True)
    sizes = []
    with tempfile.TemporaryDirectory(dir=options.folder) as scratch:
        for target in (int(options.rows) // 2, int(options.rows)):
            raw, records = options.folder / f"mimic-{label}-{target}", Path(scratch, str(target))
            print(f"At least {target:,} rows")
            run("making the input, if absent", repeat, original, target, raw)
            reading = run("files to events", read, raw, records)
            sizes.append(reading)
        cuts = {n: run(f"to decisions, {n}", decide, records, n) for n in TREATMENTS}
        peer = run("DuckDB, loading only", with_duckdb, raw, Path(scratch, "mimic.db"))
        full = Path(scratch, "full")
        run("events of the full size", enlarge, records, round(FULL_ROWS / reading.result), full)
        in_full_size = {n: run(f"to decisions, {n}", decide, full, n) for n in TREATMENTS}

    seconds, peak_gb = (
        projected(*((size.result, getattr(size, figure)) for size in sizes), FULL_ROWS)
        for figure in ("seconds", "peak_gb")
    )
    for name, cut in cuts.items():
        built = in_full_size[name]
        print(
            f"{name}: {reading.result:,} rows to {cut.result[1]:,} decisions in {cut.result[0]:,} "
            f"stays, {peer.seconds / (reading.seconds + cut.seconds):.1f} times as fast as DuckDB "
            f"(target 2).\n  At {FULL_ROWS:,} rows: {(seconds + built.seconds) / 60:.1f} minutes "
            f"(target 10); {peak_gb:.1f} GB reading (projected) and {built.peak_gb:.1f} GB "
            f"building {built.result[0]:,} stays (target 4)"
        )


if __name__ == "__main__":
    main()
