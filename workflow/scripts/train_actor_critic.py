import polars as pl

from sepsis_dice.cohort.split import part
from sepsis_dice.job import job
from sepsis_dice.policies.actor_critic import train_actor_critic
from sepsis_dice.policies.catalogue import training_seed
from sepsis_dice.policies.settings import ActorCritic

with job(snakemake) as output:
    steps = pl.read_parquet(snakemake.input.steps)
    policy = train_actor_critic(
        part(steps, "train"),
        part(steps, "validation"),
        len(pl.read_parquet(snakemake.input.actions)),
        ActorCritic(**snakemake.params.settings),
        training_seed(snakemake.params.seed, int(snakemake.wildcards.training)),
    )
    policy.save(output.weights, output.encoding)
