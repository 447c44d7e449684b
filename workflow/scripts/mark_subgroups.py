import polars as pl

from sepsis_dice.cohort.split import evaluated
from sepsis_dice.job import job
from sepsis_dice.study.decisions import subgroup_table

with job(snakemake) as output:
    rows = evaluated(pl.read_parquet(snakemake.input.steps), snakemake.params.population)
    subgroup_table(rows, dict(snakemake.params.subgroups)).write_parquet(output.members)
