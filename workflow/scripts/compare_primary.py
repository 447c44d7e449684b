import polars as pl

from sepsis_dice.evaluation.settings import Settings
from sepsis_dice.job import job
from sepsis_dice.policies.tables import read_decisions
from sepsis_dice.study.ledger import LEDGER
from sepsis_dice.study.question import Question
from sepsis_dice.study.results import write_result
from sepsis_dice.study.verdict import answer

with job(snakemake) as output:
    result = answer(
        Question(**snakemake.params.question),
        pl.read_parquet(snakemake.input.steps),
        pl.read_parquet(snakemake.input.actions)["label"].to_list(),
        read_decisions(snakemake.input.decisions),
        pl.read_parquet(snakemake.input.members),
        Settings(seed=snakemake.params.seed),
        LEDGER,
    )
    origin = {"source": snakemake.params.source, "synthetic": snakemake.params.synthetic}
    write_result(result | origin, output.result)
