import polars as pl

from sepsis_dice.evaluation.settings import Settings
from sepsis_dice.job import job
from sepsis_dice.study.comparators import against_clinicians
from sepsis_dice.study.results import comparison_table

with job(snakemake) as output:
    results = against_clinicians(
        [pl.read_parquet(path) for path in snakemake.input.decisions],
        snakemake.params.labels,
        pl.read_parquet(snakemake.input.steps),
        snakemake.wildcards.population,
        len(pl.read_parquet(snakemake.input.actions)),
        Settings(seed=snakemake.params.seed, brief=True),
        snakemake.params.known,
    )
    comparison_table(list(results)).write_parquet(output.estimates)
