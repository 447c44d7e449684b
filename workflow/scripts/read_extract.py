from pathlib import Path

from sepsis_dice.amsterdam.reading.ingest import ingest
from sepsis_dice.job import job

with job(snakemake) as output:
    ingest(Path(snakemake.params.raw), output.records)
