"""Reading an AmsterdamUMCdb download: speed beside pandas, and the full size projected.

The generated input (about 5 GB at the default size) is kept in `--folder` for the next run.
"""

import argparse
import multiprocessing
import os
import resource
import shutil
import tempfile
import time
import zipfile
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import polars as pl
from sepsis_dice.amsterdam.quality import quality_table
from sepsis_dice.amsterdam.reading.csv_blocks import BLOCK_BYTES
from sepsis_dice.amsterdam.steps import build_cohort

from sepsis_dice.amsterdam.concepts import load_concepts
from sepsis_dice.amsterdam.reading import legacy
from sepsis_dice.amsterdam.reading.ingest import ingest
from sepsis_dice.amsterdam.reading.sources import open_extract
from sepsis_dice.amsterdam.records import open_records
from sepsis_dice.amsterdam.synthetic.files import write_extract
from sepsis_dice.cohort.settings import Split
from sepsis_dice.cohort.split import split_by_patient
from sepsis_dice.icu.patients.settings import SyntheticSettings
from sepsis_dice.icu.settings import CohortSettings

REAL_NUMERIC_ROWS = 977_625_612
THREADS = 2
# As in the real files: about 9,000 numeric rows per patient-day, 43% of them in some concept,
# with 3 list rows and 0.5 drug rows to every 100.
REAL_MIX = {"device_minutes": 4, "other_channels": 25}
ROWS_PER_STAY = 68_000


class Run(NamedTuple):
    seconds: float
    cpu_seconds: float
    peak_gb: float
    result: Any


def generate(rows: int, folder: Path) -> None:
    archive = folder / "download.zip"
    if archive.exists():
        return
    shutil.rmtree(folder, ignore_errors=True)
    settings = SyntheticSettings(stays=rows // ROWS_PER_STAY, **REAL_MIX)
    write_extract(settings, 0, folder / "csv")
    with zipfile.ZipFile(folder / "partial", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as packed:
        for path in sorted(folder.glob("csv/*.csv")):
            packed.write(path, path.name)
    (folder / "partial").rename(archive)


def with_pandas(path: Path, target: Path) -> int:
    """The usual way. It is spared the other files, and the rows outside the concepts."""
    import pandas as pd
    import pyarrow as pa
    import pyarrow.parquet as pq

    wanted = [item for concept in load_concepts().measurements.values() for item in concept.items]
    columns = list(legacy.LAYOUTS["numericitems"].columns)
    types = {"tag": "category", "value": "float32", "fluidout": "float32"}
    rows, writer = 0, None
    for chunk in pd.read_csv(
        path, usecols=columns, dtype=types, encoding="cp1252", chunksize=10**6
    ):
        rows += len(chunk)
        kept = chunk[chunk["itemid"].isin(wanted) | (chunk["fluidout"] > 0)]
        kept = kept.assign(value=kept["value"].where(kept["tag"] != "-", -kept["value"]))
        table = pa.Table.from_pandas(kept.drop(columns="tag"), preserve_index=False)
        writer = writer or pq.ParquetWriter(target, table.schema)
        writer.write_table(table)
    writer.close()
    return rows


def decompress(archive: Path) -> None:
    with open_extract(archive) as extract:
        for source in extract.sources.values():
            with source.open() as (stream, _):
                while stream.read(BLOCK_BYTES):
                    pass


def to_steps(folder: Path, copies: int = 1) -> dict[str, int]:
    """Typed tables to steps.parquet. Copies of the stays under new ids stand in for more data."""
    records = open_records(folder)

    def renumbered(frame: pl.DataFrame, copy: int) -> pl.DataFrame:
        return frame.with_columns(pl.col("^(stay|patient)$") + copy * len(records.admissions))

    def batches(table: str) -> Iterator[pl.DataFrame]:
        return (renumbered(batch, c) for c in range(copies) for batch in records.batches(table))

    admissions = pl.concat(renumbered(records.admissions, copy) for copy in range(copies))
    concepts, settings = load_concepts(), CohortSettings()
    cohort = build_cohort(
        replace(records, admissions=admissions, batches=batches), concepts, settings
    )
    quality = quality_table(cohort, concepts, settings, {})
    split_by_patient(cohort.stays, Split(), 0).write_parquet(folder / "steps.parquet")
    outside = quality.filter(section="no concept", name="numeric rows")["value"].item()
    return {"days": cohort.daily.grid.size, "outside": outside}


def _timed(function: Callable, *arguments: Any) -> Run:
    wall, cpu = time.perf_counter(), time.process_time()
    result = function(*arguments)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
    return Run(time.perf_counter() - wall, time.process_time() - cpu, peak, result)


def run(label: str, function: Callable, *arguments: Any) -> Run:
    """In a process of its own, so that the peak memory is this step's."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        done = pool.submit(_timed, function, *arguments).result()
    print(
        f"  {label:34}{done.seconds:7.1f} s{done.cpu_seconds:7.1f} CPU s{done.peak_gb:6.2f} GB",
        flush=True,
    )
    return done


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=float, default=52e6, help="numeric rows, roughly")
    parser.add_argument("--folder", type=Path, default=Path("data/benchmarks"))
    parser.add_argument("--full", action="store_true", help="also build a cohort of the real size")
    options = parser.parse_args()
    os.environ |= {"POLARS_MAX_THREADS": str(THREADS), "TQDM_DISABLE": "1"}
    options.folder.mkdir(parents=True, exist_ok=True)
    sizes = []
    with tempfile.TemporaryDirectory(dir=options.folder) as scratch:
        for target in (int(options.rows) // 10, int(options.rows)):
            folder, records = options.folder / f"ingestion-{target}", Path(scratch, str(target))
            print(f"About {target:,} numeric rows")
            run("generating the input, if absent", generate, target, folder)
            zipped = run("zip to Parquet", ingest, folder / "download.zip", records, THREADS)
            steps = run("Parquet to steps", to_steps, records)
            sizes.append((zipped.result["numericitems"], zipped, steps))
        inflated = run("decompression alone", decompress, folder / "download.zip")
        ours = run("CSV to Parquet", ingest, folder / "csv", Path(scratch, "plain"), THREADS)
        numeric_file = folder / "csv" / "numericitems.csv"
        usual = run("pandas, numericitems only", with_pandas, numeric_file, Path(scratch, "pandas"))
        if options.full:
            copies = -(-REAL_NUMERIC_ROWS // usual.result)
            run(f"Parquet to steps, {copies} copies", to_steps, records, copies)

    numeric, total = usual.result, sum(ours.result.values())
    print(
        f"{numeric:,} numeric rows of {total:,}; {numeric / steps.result['days']:,.0f} a day, "
        f"{1 - steps.result['outside'] / numeric:.0%} in a concept\n"
        f"CSV: {total / ours.seconds / 1e6:.1f} million rows a second (target 5), "
        f"{usual.seconds / ours.seconds:.1f} times as fast as pandas (target 2)\n"
        f"Zip: {total / zipped.seconds / 1e6:.1f} million rows a second; "
        f"decompression alone {total / inflated.seconds / 1e6:.1f}"
    )

    def projected(figure: Callable[[Run, Run], float]) -> float:
        (few, small), (many, large) = ((rows, figure(*runs)) for rows, *runs in sizes)
        return large + max(large - small, 0) / (many - few) * (REAL_NUMERIC_ROWS - many)

    print(
        f"Projected to {REAL_NUMERIC_ROWS:,} numeric rows, zip to steps: "
        f"{projected(lambda read, built: read.seconds + built.seconds) / 60:.1f} minutes "
        f"(target 15); peak memory {projected(lambda read, _: read.peak_gb):.1f} GB reading and "
        f"{projected(lambda _, built: built.peak_gb):.1f} GB building (target 4)"
    )


if __name__ == "__main__":
    main()
