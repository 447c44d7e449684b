import polars as pl

from sepsis_dice.cohort.settings import Split
from sepsis_dice.cohort.split import select_and_split
from sepsis_dice.icu.treatment import Treatment, assign_actions
from sepsis_dice.job import job

with job(snakemake) as output:
    steps, flow = select_and_split(
        pl.read_parquet(snakemake.input.stays),
        pl.read_parquet(snakemake.input.flow),
        snakemake.params.include,
        Split(**snakemake.params.settings),
        snakemake.params.seed,
    )
    if snakemake.params.treatment:
        steps, actions = assign_actions(steps, Treatment(**snakemake.params.treatment))
        actions.write_parquet(output.actions)
    steps.write_parquet(output.steps)
    flow.write_parquet(output.flow)
