from pathlib import Path

from sepsis_dice.job import job
from sepsis_dice.mimic.ingest import ingest
from sepsis_dice.mimic.items import load_items

with job(snakemake) as output:
    items = load_items(snakemake.input.concepts or None)
    ingest(Path(snakemake.params.raw), output.records, items)
