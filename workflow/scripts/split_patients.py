import polars as pl

from sepsis_dice.cohort.settings import Split
from sepsis_dice.cohort.split import split_by_patient
from sepsis_dice.job import job

with job(snakemake) as output:
    stays, shares = pl.read_parquet(snakemake.input.stays), Split(**snakemake.params.settings)
    split_by_patient(stays, shares, snakemake.params.seed).write_parquet(output.steps)
