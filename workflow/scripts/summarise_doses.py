import polars as pl

from sepsis_dice.cohort.split import evaluated, part
from sepsis_dice.job import job
from sepsis_dice.policies.tables import chances_at, read_decisions
from sepsis_dice.study.doses import dose_table, severity_strata
from sepsis_dice.study.question import Question

with job(snakemake) as output:
    steps, question = pl.read_parquet(snakemake.input.steps), Question(**snakemake.params.question)
    rows = evaluated(steps, question.population)
    strata = severity_strata(
        part(steps, "train"),
        rows,
        pl.read_parquet(snakemake.input.encoding),
        snakemake.params.severity,
        snakemake.params.label,
    )
    decisions = zip(
        ("policy", "against"), read_decisions(snakemake.input.decisions).values(), strict=False
    )
    sides = {side: chances_at(table, rows) for side, table in decisions}
    actions = pl.read_parquet(snakemake.input.actions)
    dose_table(rows, strata, sides, actions).write_parquet(output.doses)
