import polars as pl

from sepsis_dice.job import job
from sepsis_dice.study.baseline import study_baseline
from sepsis_dice.study.disclosure import printable_flow
from sepsis_dice.study.question import Question

with job(snakemake) as output:
    printable_flow(pl.read_parquet(snakemake.input.flow)).write_parquet(output.flow)
    steps, question = pl.read_parquet(snakemake.input.steps), Question(**snakemake.params.question)
    study_baseline(question, steps, snakemake.params.features).write_parquet(output.baseline)
