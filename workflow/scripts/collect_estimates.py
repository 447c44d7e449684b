import polars as pl

from sepsis_dice.job import job
from sepsis_dice.study.estimates import SCHEMA

with job(snakemake) as output:
    comparisons = pl.read_parquet(snakemake.input.comparisons)
    experiments = map(pl.read_parquet, snakemake.input.experiments)
    pl.concat([comparisons.select(SCHEMA.keys()), *experiments]).write_parquet(output.estimates)
    comparisons.drop_nulls("verdict").write_parquet(output.comparators)
