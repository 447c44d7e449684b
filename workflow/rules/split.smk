# From a cohort, or a user's own table, to steps that are split by patient, scaled and clustered.

if OWN_TABLE:

    rule read_own_table:
        """Check a table of daily rows and map it onto the study."""
        input:
            table=SETTINGS.table,
        output:
            stays="results/cohort/stays.parquet",
            flow="results/cohort/source_flow.parquet",
            actions="results/cohort/actions.parquet",
        log:
            "logs/read_own_table.log",
        conda:
            ENV
        threads: 1
        resources:
            mem_mb=scaled(500, per_input_mb=30),
            runtime=scaled(5, per_input_mb=0.05),
        params:
            columns=plain(SETTINGS.columns),
        script:
            "../scripts/read_own_table.py"


rule split_patients:
    """Assign each patient to training, validation or test, keep the eligible stays, and bin doses."""
    input:
        stays="results/cohort/stays.parquet",
        flow="results/cohort/source_flow.parquet",
    output:
        **({} if OWN_TABLE else {"actions": "results/cohort/actions.parquet"}),
        steps="results/cohort/steps.parquet",
        flow=STUDY_FLOW,
    log:
        "logs/split_patients.log",
    localrule: True
    conda:
        ENV
    threads: 1
    resources:
        mem_mb=scaled(500, per_input_mb=30),
        runtime=scaled(5, per_input_mb=0.05),
    params:
        settings=plain(SETTINGS.split),
        treatment=BINNED and plain(BINNED),
        include=QUESTION.include,
        seed=SETTINGS.seed,
    script:
        "../scripts/split_patients.py"


rule fit_encoding:
    """Learn imputation and scaling from the training patients."""
    input:
        steps="results/cohort/steps.parquet",
    output:
        encoding="results/cohort/encoding.parquet",
    log:
        "logs/fit_encoding.log",
    localrule: True
    conda:
        ENV
    threads: 1
    resources:
        mem_mb=scaled(500, per_input_mb=30),
        runtime=scaled(5, per_input_mb=0.05),
    script:
        "../scripts/fit_encoding.py"


rule cluster_states:
    """Fit k-means on the training patients and give every row a state."""
    input:
        steps="results/cohort/steps.parquet",
    output:
        encoding="results/clusters/encoding.parquet",
        centres="results/clusters/centres.parquet",
        steps="results/clusters/steps.parquet",
    log:
        "logs/cluster_states.log",
    priority: 1  # it refuses more clusters than rows, and should before long jobs start
    conda:
        ENV
    threads: 1
    resources:
        mem_mb=scaled(500, per_input_mb=30),
        runtime=scaled(5, per_input_mb=0.05),
    params:
        settings=plain(ROLES.clusters(SETTINGS.clusters)),
        seed=SETTINGS.seed,
    script:
        "../scripts/cluster_states.py"
