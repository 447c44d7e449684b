# From a database's files, real or synthetic, to typed tables.

from sepsis_dice.pipeline import databases

if SETTINGS.source_kind == "synthetic":
    EXTRACT = "data/synthetic"
    IS_MIMIC = SETTINGS.synthetic.release == "mimic-iv"
    EXTRACT_FILES = [
        f"{EXTRACT}/{name}" for name in databases.GENERATED[SETTINGS.synthetic.release]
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
            mem_mb=scaled(1500 + SETTINGS.synthetic.stays // 50),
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
    IS_MIMIC = DATABASE.name == databases.MIMIC


if SETTINGS.source_kind != "table":
    READER = "../scripts/read_mimic.py" if IS_MIMIC else "../scripts/read_extract.py"
    if SETTINGS.cohort.concepts:
        from sepsis_dice.amsterdam.concepts import load_concepts
        from sepsis_dice.mimic.items import load_items

        check(load_items if IS_MIMIC else load_concepts, SETTINGS.cohort.concepts)

    rule read_extract:
        """Stream each CSV file, once, into typed Parquet."""
        input:
            files=EXTRACT_FILES,
            # Of MIMIC-IV only the mapped items are kept.
            concepts=(IS_MIMIC and SETTINGS.cohort.concepts) or [],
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
            READER
