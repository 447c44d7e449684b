import polars as pl

from sepsis_dice.figures.forest import study_forest
from sepsis_dice.figures.style import save
from sepsis_dice.job import job
from sepsis_dice.study.results import read_result

with job(snakemake) as output:
    comparators = pl.read_parquet(snakemake.input.comparators)
    figure = study_forest(read_result(snakemake.input.result), comparators)
    save(figure, output.png, snakemake.params.source)
