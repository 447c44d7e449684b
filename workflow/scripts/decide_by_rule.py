import polars as pl

from sepsis_dice.job import job
from sepsis_dice.policies.catalogue import Catalogue
from sepsis_dice.policies.tables import read_decisions
from sepsis_dice.study.decisions import decide

with job(snakemake) as output:
    decide(
        snakemake.wildcards.policy,
        Catalogue(**snakemake.params.catalogue),
        pl.read_parquet(snakemake.input.steps),
        pl.read_parquet(snakemake.input.actions)["label"].to_list(),
        read_decisions(snakemake.input.trained),
    ).write_parquet(output.decisions)
