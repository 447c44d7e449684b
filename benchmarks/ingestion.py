"""Reading an AmsterdamUMCdb download: speed beside pandas, and the full size projected.

The generated input (about 5 GB at the default size) is kept in `--folder` for the next run.
Reading is projected from two sizes. The cohort is built at the full size, from copies of the stays.
"""

import argparse
import os
import shutil
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import polars as pl

from benchmarks.timing import projected, run
from sepsis_dice.amsterdam.concepts import load_concepts
from sepsis_dice.amsterdam.reading import legacy
from sepsis_dice.amsterdam.reading.ingest import ingest
from sepsis_dice.amsterdam.reading.sources import READ, find_extract
from sepsis_dice.amsterdam.records import open_records
from sepsis_dice.amsterdam.source import source_of
from sepsis_dice.amsterdam.synthetic.files import write_extract
from sepsis_dice.amsterdam.synthetic.packing import DEFLATE64, pack_twice
from sepsis_dice.icu.cohort import build_cohort
from sepsis_dice.icu.patients.settings import SyntheticSettings
from sepsis_dice.icu.quality import quality_table
from sepsis_dice.icu.reading.csv_rows import BLOCK_BYTES
from sepsis_dice.icu.reading.download import look_into
from sepsis_dice.icu.reading.parquet import write_frame
from sepsis_dice.icu.settings import CohortSettings

REAL_NUMERIC_ROWS = 977_625_612
THREADS = 2
# As in the real files: about 9,000 numeric rows per patient-day, 43% of them in some concept,
# with 3 list rows and 0.5 drug rows to every 100.
REAL_MIX = {"device_minutes": 4, "other_channels": 25}
ROWS_PER_STAY = 37_800


def generate(rows: int, folder: Path) -> None:
    """Plain files, and the archive's packing at its slowest: Deflate64 inside Deflate64."""
    if (folder / "download").exists():
        return
    shutil.rmtree(folder, ignore_errors=True)
    settings = SyntheticSettings(stays=max(rows // ROWS_PER_STAY, 20), **REAL_MIX)
    write_extract(settings, 0, folder / "csv", packed=False)
    shutil.copytree(folder / "csv", folder / "partial", copy_function=os.link)
    pack_twice(folder / "partial" / "numericitems.csv", DEFLATE64)
    (folder / "partial").rename(folder / "download")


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


def decompress(raw: Path) -> None:
    for file in find_extract(look_into(raw, READ, quick=False)).files.values():
        with file.open() as (stream, _):
            while stream.read(BLOCK_BYTES):
                pass


def to_decisions(folder: Path, copies: int) -> dict[str, float]:
    """Typed tables to decisions. Copies of the stays under new ids stand in for more data."""
    records = open_records(folder)

    def renumbered(frame: pl.DataFrame, copy: int) -> pl.DataFrame:
        return frame.with_columns(pl.col("^(stay|patient)$") + copy * len(records.admissions))

    def batches(table: str) -> Iterator[pl.DataFrame]:
        return (renumbered(batch, c) for c in range(copies) for batch in records.batches(table))

    admissions = pl.concat(renumbered(records.admissions, copy) for copy in range(copies))
    source = source_of(replace(records, admissions=admissions, batches=batches), load_concepts())
    cohort = build_cohort(source, CohortSettings(), scratch=folder)
    quality = quality_table(cohort, source, {})
    write_frame(cohort.stays, folder / "stays.parquet")
    outside = quality.filter(section="no concept", name="numeric rows")["value"].item()
    days = (admissions["discharged"] - admissions["admitted"]).sum() / 86_400_000
    return {"days": days, "outside": outside}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=float, default=52e6, help="numeric rows, roughly")
    parser.add_argument("--folder", type=Path, default=Path("data/benchmarks"))
    options = parser.parse_args()
    os.environ |= {"POLARS_MAX_THREADS": str(THREADS), "TQDM_DISABLE": "1"}
    options.folder.mkdir(parents=True, exist_ok=True)
    sizes = []
    with tempfile.TemporaryDirectory(dir=options.folder) as scratch:
        for target in (int(options.rows) // 2, int(options.rows)):
            folder, records = options.folder / f"ingestion-{target}", Path(scratch, str(target))
            print(f"About {target:,} numeric rows")
            run("generating the input, if absent", generate, target, folder)
            zipped = run("zip to Parquet", ingest, folder / "download", records)
            sizes.append(zipped)
        inflated = run("decompression alone", decompress, folder / "download")
        ours = run("CSV to Parquet", ingest, folder / "csv", Path(scratch, "plain"))
        numeric_file = folder / "csv" / "numericitems.csv"
        usual = run("pandas, numericitems only", with_pandas, numeric_file, Path(scratch, "pandas"))
        copies = round(REAL_NUMERIC_ROWS / usual.result)
        full = run(f"Parquet to decisions, {copies} copies", to_decisions, records, copies)

    numeric, total = usual.result, sum(ours.result.values())
    print(
        f"{numeric:,} numeric rows of {total:,}; {copies * numeric / full.result['days']:,.0f} a "
        f"day, {1 - full.result['outside'] / copies / numeric:.0%} in a concept\n"
        f"CSV: {total / ours.seconds / 1e6:.1f} million rows a second (target 5), "
        f"{usual.seconds / ours.seconds:.1f} times as fast as pandas (target 2)\n"
        f"Deflate64: {total / zipped.seconds / 1e6:.1f} million rows a second; "
        f"decompression alone {total / inflated.seconds / 1e6:.1f}"
    )
    seconds, peak_gb = (
        projected(*((r.result["numericitems"], getattr(r, name)) for r in sizes), REAL_NUMERIC_ROWS)
        for name in ("seconds", "peak_gb")
    )
    print(
        f"At {REAL_NUMERIC_ROWS:,} numeric rows, zip to decisions: "
        f"{(seconds + full.seconds) / 60:.1f} minutes (target 8); {peak_gb:.1f} GB reading "
        f"(projected) and {full.peak_gb:.1f} GB building (target 4)"
    )


if __name__ == "__main__":
    main()
