from pathlib import Path

from sepsis_dice.amsterdam.synthetic.files import write_extract
from sepsis_dice.icu.patients.settings import SyntheticSettings
from sepsis_dice.job import job
from sepsis_dice.mimic.synthetic import write_mimic
from sepsis_dice.pipeline.databases import GENERATED

with job(snakemake) as output:
    # Files generated earlier in another format would be read instead of these.
    for names in (*GENERATED.values(), ["numericitems.csv"]):
        for name in names:
            (Path(snakemake.output.marker).parent / name).unlink(missing_ok=True)
    settings = SyntheticSettings(**snakemake.params.settings)
    write = write_mimic if settings.release == "mimic-iv" else write_extract
    write(settings, snakemake.params.seed, output.marker.parent)
