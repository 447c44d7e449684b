from pathlib import Path

from sepsis_dice.amsterdam.reading.sources import WRITTEN
from sepsis_dice.amsterdam.synthetic.files import write_extract
from sepsis_dice.icu.patients.settings import SyntheticSettings
from sepsis_dice.job import job

with job(snakemake) as output:
    # Files generated earlier in the other release's format would be read instead of these.
    for table in (*WRITTEN["legacy"], *WRITTEN["omop"]):
        Path(snakemake.output.marker).with_name(f"{table}.csv").unlink(missing_ok=True)
    settings = SyntheticSettings(**snakemake.params.settings)
    write_extract(settings, snakemake.params.seed, output.marker.parent)
