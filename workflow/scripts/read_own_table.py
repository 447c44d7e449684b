from sepsis_dice.cohort.columns import Columns
from sepsis_dice.cohort.own_table import read_own_table
from sepsis_dice.job import job

with job(snakemake) as output:
    cohort = read_own_table(snakemake.input.table, Columns(**snakemake.params.columns))
    cohort.stays.write_parquet(output.stays)
    cohort.flow.write_parquet(output.flow)
    cohort.actions.write_parquet(output.actions)
