from pathlib import Path

from sepsis_dice.amsterdam.reading.sources import FILES
from sepsis_dice.amsterdam.synthetic.files import write_extract
from sepsis_dice.icu.patients.settings import SyntheticSettings
from sepsis_dice.job import job

with job(snakemake) as output:
    # Files generated earlier in another format would be read instead of these.
    for name in (*FILES["legacy"], *FILES["omop"], "numericitems.csv"):
        Path(snakemake.output.marker).with_name(name).unlink(missing_ok=True)
    settings = SyntheticSettings(**snakemake.params.settings)
    write_extract(settings, snakemake.params.seed, output.marker.parent)
