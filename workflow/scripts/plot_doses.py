import polars as pl

from sepsis_dice.figures.doses import dose_figure
from sepsis_dice.figures.style import save
from sepsis_dice.job import job
from sepsis_dice.study.results import read_result, side_labels

with job(snakemake) as output:
    labels = side_labels(read_result(snakemake.input.result))
    figure = dose_figure(pl.read_parquet(snakemake.input.doses), labels)
    save(figure, output.png, snakemake.params.source)
