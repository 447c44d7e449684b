# From a database's files, real or synthetic, to typed tables.

from sepsis_dice.amsterdam.reading import sources
from sepsis_dice.pipeline import databases

if SETTINGS.source_kind == "synthetic":
    EXTRACT = "data/synthetic"
    EXTRACT_FILES = [
        f"{EXTRACT}/{name}" for name in sources.FILES[SETTINGS.synthetic.release]
    ]

    rule generate_extract:
        """Write a made-up extract in the real files' format."""
        output:
            marker=f"{EXTRACT}/SYNTHETIC.txt",
            tables=EXTRACT_FILES,
        log:
            "logs/generate_extract.log",
        conda:
            ENV
        threads: 2
        resources:
            mem_mb=scaled(1500),
            runtime=scaled(5 + SETTINGS.synthetic.stays // 1000),
        params:
            settings=plain(SETTINGS.synthetic),
            seed=SETTINGS.seed,
        script:
            "../scripts/generate_extract.py"

elif SETTINGS.source_kind == "raw":
    EXTRACT = SETTINGS.raw
    DATABASE = or_exit(databases.identify, Path(EXTRACT))
    EXTRACT_FILES = DATABASE.paths


if SETTINGS.source_kind != "table":

    rule read_extract:
        """Stream each CSV file, once, into typed Parquet."""
        input:
            EXTRACT_FILES,
        output:
            records=directory("results/records"),
        log:
            "logs/read_extract.log",
        conda:
            ENV
        threads: 3
        resources:
            mem_mb=scaled(3000),
            runtime=scaled(10, per_input_mb=0.005),
        params:
            raw=lambda wildcards: EXTRACT,
        script:
            "../scripts/read_extract.py"
