import polars as pl

from sepsis_dice.cohort.clusters import fit_clusters
from sepsis_dice.cohort.settings import Clusters
from sepsis_dice.cohort.split import part
from sepsis_dice.job import job

with job(snakemake) as output:
    steps, settings = pl.read_parquet(snakemake.input.steps), Clusters(**snakemake.params.settings)
    clustering = fit_clusters(part(steps, "train"), settings, snakemake.params.seed)
    clustering.encoding.write_parquet(output.encoding)
    clustering.centres.write_parquet(output.centres)
    clustering.apply(steps).write_parquet(output.steps)
