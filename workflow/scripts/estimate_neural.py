import polars as pl

from sepsis_dice.evaluation.settings import Settings
from sepsis_dice.job import job
from sepsis_dice.study.features import first_training
from sepsis_dice.study.neural import neural_estimates

with job(snakemake) as output:
    transitions = first_training(
        pl.read_parquet(snakemake.input.steps),
        pl.read_parquet(snakemake.input.encoding),
        pl.read_parquet(snakemake.input.decisions),
    )
    settings = Settings(float(snakemake.wildcards.gamma), snakemake.params.seed, brief=True)
    estimates, logged = neural_estimates(
        transitions, snakemake.params.widths, snakemake.params.fits, settings
    )
    estimates.write_parquet(output.estimates)
    logged.write_parquet(output.logged)
