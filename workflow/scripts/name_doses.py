from sepsis_dice.actions import action_table, dose_labels
from sepsis_dice.job import job

with job(snakemake) as output:
    action_table(dose_labels(snakemake.params.edges, "mg")).write_parquet(output.actions)
