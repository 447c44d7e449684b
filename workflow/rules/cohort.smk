# From an extract's typed tables to the cohort's decisions.

if SETTINGS.source_kind != "table":
    STUDY_TARGETS += ["results/figures/data_quality.png"]
    # Memory follows the number of days, of which a synthetic extract has many for its size.
    COHORT_MB = 2000 if SETTINGS.raw else 1000 + SETTINGS.synthetic.stays // 20

    TREATMENT = or_exit(getattr, SETTINGS, "studied")

    rule build_cohort:
        """Score SOFA, find Sepsis-3, and cut each septic stay into decisions."""
        input:
            records="results/records",
            concepts=SETTINGS.cohort.concepts or [],
        output:
            stays="results/cohort/stays.parquet",
            flow="results/cohort/source_flow.parquet",
            quality="results/cohort/quality.parquet",
        log:
            "logs/build_cohort.log",
        conda:
            ENV
        threads: 2
        resources:
            mem_mb=scaled(COHORT_MB * max(1, 12 // TREATMENT.step_hours), 0.8),
            runtime=scaled(10, per_input_mb=0.005),
        params:
            settings={**plain(SETTINGS.cohort), "include": None},
            treatment=plain(TREATMENT),
        script:
            "../scripts/build_cohort.py"

    rule plot_data_quality:
        """Draw what became of the extract's rows and stays."""
        input:
            quality="results/cohort/quality.parquet",
        output:
            figure=report(
                "results/figures/data_quality.png",
                caption="../report/data_quality.rst",
                category="Medical study",
            ),
            pdf="results/figures/data_quality.pdf",
        log:
            "logs/plot_data_quality.log",
        localrule: True
        conda:
            ENV
        threads: 1
        resources:
            mem_mb=500,
            runtime=5,
        params:
            source=SOURCE,
        script:
            "../scripts/plot_data_quality.py"
