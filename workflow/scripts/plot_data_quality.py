import polars as pl

from sepsis_dice.figures.data_quality import data_quality
from sepsis_dice.figures.style import save
from sepsis_dice.job import job

with job(snakemake) as output:
    quality, flow = map(pl.read_parquet, (snakemake.input.quality, snakemake.input.flow))
    figure = data_quality(quality, flow)
    save(figure, output.figure, snakemake.params.source)
