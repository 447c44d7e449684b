from pathlib import Path

import polars as pl

from sepsis_dice.job import job
from sepsis_dice.report.study import StudyReport
from sepsis_dice.study.question import Question
from sepsis_dice.study.results import read_result

with job(snakemake) as output:
    tables = [*snakemake.input.tables, *snakemake.input.quality]
    report = StudyReport(
        Question(**snakemake.params.question),
        read_result(snakemake.input.comparison),
        frames={Path(path).stem: pl.read_parquet(path) for path in tables},
        splits=[read_result(path) for path in snakemake.input.splits],
        policy_summary=read_result(snakemake.input.policies),
    )
    images = {path.stem: path.read_bytes() for path in map(Path, snakemake.input.figures)}
    output.page.write_text(report.page(images, snakemake.params.config), encoding="utf-8")
    output.tables.mkdir()
    for table in report.tables():
        (output.tables / f"{table.name}.csv").write_bytes(table.csv(report.result["source"]))
