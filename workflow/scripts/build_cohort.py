from pathlib import Path

from sepsis_dice.amsterdam.concepts import load_concepts
from sepsis_dice.amsterdam.quality import quality_table, warn_about_gaps
from sepsis_dice.amsterdam.records import open_records, read_manifest
from sepsis_dice.amsterdam.steps import build_cohort
from sepsis_dice.icu.reading.parquet import writing
from sepsis_dice.icu.settings import CohortSettings
from sepsis_dice.job import job

with job(snakemake) as output:
    folder = Path(snakemake.input.records)
    settings = CohortSettings(**snakemake.params.settings)
    concepts = load_concepts(settings.concepts)
    cohort = build_cohort(open_records(folder), concepts, settings)
    warn_about_gaps(cohort)
    quality = quality_table(cohort, concepts, settings, read_manifest(folder)["rows"])
    tables = {output.stays: cohort.stays, output.flow: cohort.flow, output.quality: quality}
    for path, table in tables.items():
        with writing(path):
            # Polars' own writer reports a full disk as a malformed file.
            table.write_parquet(path, use_pyarrow=True)
