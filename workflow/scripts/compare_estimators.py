import polars as pl

from sepsis_dice.evaluation.settings import Settings
from sepsis_dice.job import job
from sepsis_dice.policies.tables import read_decisions
from sepsis_dice.study.comparators import by_every_estimator
from sepsis_dice.study.question import Question
from sepsis_dice.study.results import comparison_table, read_result, write_result

with job(snakemake) as output:
    result = read_result(snakemake.input.verdict)
    if snakemake.input.clustered:
        routes = {"features": snakemake.input.steps, "clusters": snakemake.input.clustered}
        result = by_every_estimator(
            result,
            Question(**snakemake.params.question),
            {route: pl.read_parquet(path) for route, path in routes.items()},
            read_decisions(snakemake.input.decisions),
            Settings(seed=snakemake.params.seed, brief=True),
        )
    write_result(result, output.result)
    comparison_table([result], primary=True).write_parquet(output.estimates)
