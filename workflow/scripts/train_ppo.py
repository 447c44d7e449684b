import polars as pl

from sepsis_dice.job import job
from sepsis_dice.policies.catalogue import training_seed
from sepsis_dice.policies.ppo import train_on_mdp
from sepsis_dice.policies.settings import StudyPPO
from sepsis_dice.policies.tables import state_table
from sepsis_dice.study.simulators import simulator_from_table

with job(snakemake) as output:
    settings = StudyPPO(**snakemake.params.settings)
    mdp = simulator_from_table(pl.read_parquet(snakemake.input.simulator)).mdp
    seed = training_seed(snakemake.params.seed, int(snakemake.wildcards.training))
    steps = [settings.exploratory_steps, settings.evaluation_steps]
    exploratory, evaluation = train_on_mdp(mdp, steps, seed, settings)
    policies = {"ppo-exploratory": exploratory, "ppo-evaluation": evaluation}
    state_table(policies).write_parquet(output.policies)
