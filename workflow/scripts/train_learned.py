import polars as pl

from sepsis_dice.cohort.split import development, part
from sepsis_dice.job import job
from sepsis_dice.policies.learner import train_policy
from sepsis_dice.policies.settings import Learner
from sepsis_dice.policies.tables import decision_table
from sepsis_dice.policies.terms import action_levels

with job(snakemake) as output:
    steps = pl.scan_parquet(snakemake.input.steps)
    actions = pl.read_parquet(snakemake.input.actions)
    policy = train_policy(
        development(steps).collect(engine="streaming"),
        action_levels(actions),
        Learner(**snakemake.params.settings),
        snakemake.params.seed,
    )
    policy.save(output.policy)
    output.config.write_text(policy.rule.config(actions["label"].to_list()), encoding="utf-8")
    test = part(steps, "test").collect(engine="streaming")
    decision_table(test, "learned", 0, policy(test)).write_parquet(output.decisions)
    decision_table(test, "learned-rule", 0, policy.rule(test)).write_parquet(output.rule_decisions)
