import polars as pl

from sepsis_dice.job import job
from sepsis_dice.study.calibration import Design, calibration_batch

with job(snakemake) as output:
    repeats = calibration_batch(
        Design(**snakemake.params.design),
        snakemake.wildcards.scenario,
        int(snakemake.wildcards.training),
        snakemake.params.repeats,
        snakemake.params.truth_stays,
        snakemake.params.all_estimators,
    )
    pl.concat(repeats).write_parquet(output.repeats)
