import polars as pl

from sepsis_dice.cohort.split import part
from sepsis_dice.job import job
from sepsis_dice.policies.actor import FeaturePolicy
from sepsis_dice.policies.tables import decision_table

with job(snakemake) as output:
    test = part(pl.read_parquet(snakemake.input.steps), "test")
    policies = map(
        FeaturePolicy.load, snakemake.input.weights, snakemake.input.encodings, strict=False
    )
    pl.concat(
        decision_table(test, "actor-critic", training, policy(test))
        for training, policy in enumerate(policies)
    ).write_parquet(output.decisions)
