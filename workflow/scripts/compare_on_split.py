import polars as pl

from sepsis_dice.evaluation.settings import Settings
from sepsis_dice.job import job
from sepsis_dice.study.question import Question
from sepsis_dice.study.results import write_result
from sepsis_dice.study.splits import Training, other_split

with job(snakemake) as output:
    result = other_split(
        Question(**snakemake.params.question),
        pl.read_parquet(snakemake.input.steps),
        pl.read_parquet(snakemake.input.actions),
        Training(**snakemake.params.training),
        int(snakemake.wildcards.number),
        Settings(seed=snakemake.params.seed, brief=True),
    )
    write_result(result, output.result)
