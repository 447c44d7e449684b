import polars as pl

from sepsis_dice.evaluation.episodes import to_transitions
from sepsis_dice.job import job
from sepsis_dice.validation.default_solver import default_estimates

with job(snakemake) as output:
    params = snakemake.params
    data = to_transitions(pl.read_parquet(snakemake.input.episodes).drop("behavior_prob"))
    gammas = pl.read_parquet(snakemake.input.references)["gamma"].unique().sort().to_list()
    default_estimates(data, gammas, params.seed).write_parquet(output.estimates)
