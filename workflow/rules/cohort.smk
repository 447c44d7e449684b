# From an extract's typed tables to the cohort's decisions.

if SETTINGS.source_kind != "table":
    STUDY_TARGETS += ["results/figures/data_quality.png"]
    TREATMENT = or_exit(getattr, SETTINGS, "studied")
    # Memory follows the number of decisions. The events wait on disk.
    COHORT_MB = 4000 if SETTINGS.raw else 1200 + SETTINGS.synthetic.stays // 20
    if TREATMENT.step_hours < 12 and not TREATMENT.hours:
        COHORT_MB *= 12 // TREATMENT.step_hours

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
            mem_mb=scaled(COHORT_MB),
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
            flow="results/cohort/flow.parquet",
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
