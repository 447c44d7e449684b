# The study repeated on fresh synthetic cohorts, whose true survival is known. It reads no patient.


rule calibration:
    """Bias, coverage and false verdicts where the truth is known."""
    input:
        "results/figures/calibration.png",


rule repeat_study:
    """Train the policies on one fresh cohort, and evaluate them on several more."""
    output:
        repeats="results/calibration/{scenario}_{training}.parquet",
    log:
        "logs/repeat_study_{scenario}_{training}.log",
    wildcard_constraints:
        scenario="[a-z0-9-]+",
        training=r"\d+",
    conda:
        ENV
    threads: 1
    resources:
        mem_mb=2000
        + SETTINGS.calibration.truth_stays // 4
        + SETTINGS.synthetic.stays * SETTINGS.calibration.repeats_per_training // 10,
        runtime=20
        + SETTINGS.calibration.repeats_per_training
        * (1 + SETTINGS.synthetic.stays // 2000),
    params:
        design={**calibration_design(), "learner": plain(SETTINGS.learner)},
        repeats=lambda wildcards: SETTINGS.calibration.batches(wildcards.scenario)[
            int(wildcards.training)
        ],
        truth_stays=SETTINGS.calibration.truth_stays,
        all_estimators=SETTINGS.calibration.all_estimators,
    script:
        "../scripts/repeat_study.py"


rule summarise_calibration:
    """All repeats in one table, and a row of rates for each scenario, question and estimator."""
    input:
        batches=[
            f"results/calibration/{scenario}_{training}.parquet"
            for scenario in SETTINGS.calibration.scenarios
            for training in range(len(SETTINGS.calibration.batches(scenario)))
        ],
    output:
        repeats="results/calibration/repeats.parquet",
        summary="results/calibration/summary.parquet",
    log:
        "logs/summarise_calibration.log",
    localrule: True
    conda:
        ENV
    threads: 1
    resources:
        mem_mb=500,
        runtime=5,
    script:
        "../scripts/summarise_calibration.py"


rule plot_calibration:
    """The calibration's figure."""
    input:
        summary="results/calibration/summary.parquet",
    output:
        **study_figure("calibration"),
    log:
        "logs/plot_calibration.log",
    localrule: True
    conda:
        ENV
    threads: 1
    resources:
        mem_mb=500,
        runtime=5,
    script:
        "../scripts/plot_calibration.py"
