from pathlib import Path

from sepsis_dice.amsterdam import source as amsterdam
from sepsis_dice.amsterdam.records import read_manifest
from sepsis_dice.icu.cohort import build_cohort
from sepsis_dice.icu.quality import quality_table, warn_about_gaps
from sepsis_dice.icu.reading.parquet import write_frame, writing
from sepsis_dice.icu.settings import CohortSettings
from sepsis_dice.icu.treatment import Treatment
from sepsis_dice.job import job

with job(snakemake) as output:
    folder = Path(snakemake.input.records)
    settings = CohortSettings(**snakemake.params.settings)
    treatment = Treatment(**snakemake.params.treatment)
    manifest = read_manifest(folder)
    if manifest.get("database") == "mimic-iv":
        from sepsis_dice.mimic import source as mimic

        source = mimic.open_source(folder)
    else:
        source = amsterdam.open_source(folder, settings)
    scratch = Path(output.stays).parent
    with writing(scratch):
        cohort = build_cohort(source, settings, treatment, scratch)
    warn_about_gaps(cohort, source.tally, treatment)
    quality = quality_table(cohort, source, manifest["rows"])
    tables = {output.stays: cohort.stays, output.flow: cohort.flow, output.quality: quality}
    for path, table in tables.items():
        write_frame(table, Path(path))
