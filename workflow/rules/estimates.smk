# Estimates from the test patients' own features, and the tables that the report reads.

STUDY_TARGETS += ["results/estimates.parquet"]


rule compare_primary:
    """The comparison that gives the verdict, and the same by every other estimator."""
    input:
        steps="results/cohort/steps.parquet",
        encoding="results/cohort/encoding.parquet",
        clustered="results/clusters/steps.parquet",
        actions="results/cohort/actions.parquet",
        decisions=f"results/decisions/{SETTINGS.comparison.policy}.parquet",
    output:
        result="results/report/comparison.json",
        estimates="results/estimates/primary.parquet",
    log:
        "logs/compare_primary.log",
    conda:
        ENV
    threads: 1
    resources:
        **gpu(SETTINGS.neural.device),
        mem_mb=scaled(1000, per_input_mb=40),
        runtime=scaled(10, per_input_mb=0.1),
    params:
        treatment=SETTINGS.comparison.guideline_action,
        seed=SETTINGS.seed,
        device=SETTINGS.neural.device,
    script:
        "../scripts/compare_primary.py"


rule compare_policy:
    """A comparator against the clinicians, for each of its trainings."""
    input:
        steps="results/cohort/steps.parquet",
        encoding="results/cohort/encoding.parquet",
        decisions="results/decisions/{policy}.parquet",
    output:
        estimates="results/estimates/comparator_{policy}.parquet",
    log:
        "logs/compare_policy_{policy}.log",
    conda:
        ENV
    threads: 1
    resources:
        **gpu(SETTINGS.neural.device),
        mem_mb=scaled(1000, per_input_mb=40),
        runtime=scaled(10, per_input_mb=0.1),
    params:
        has_primary=lambda wildcards: wildcards.policy == SETTINGS.comparison.policy,
        seed=SETTINGS.seed,
        device=SETTINGS.neural.device,
    script:
        "../scripts/compare_policy.py"


rule estimate_neural:
    """Neural DualDICE, GenDICE and GradientDICE at one γ, over widths and seeds."""
    input:
        steps="results/cohort/steps.parquet",
        encoding="results/cohort/encoding.parquet",
        decisions="results/decisions/actor-critic.parquet",
    output:
        estimates="results/estimates/neural_{gamma}.parquet",
        logged="results/estimates/logged_{gamma}.parquet",
    log:
        "logs/estimate_neural_{gamma}.log",
    wildcard_constraints:
        gamma=r"[\d.e-]+",
    conda:
        ENV
    threads: 1
    resources:
        **gpu(SETTINGS.neural.device),
        mem_mb=scaled(1000, per_input_mb=40),
        runtime=scaled(10, per_input_mb=0.1),
    params:
        widths=SETTINGS.neural.hidden,
        fits=SETTINGS.neural.seeds,
        seed=SETTINGS.seed,
        device=SETTINGS.neural.device,
    script:
        "../scripts/estimate_neural.py"


rule train_curves:
    """Descent-ascent for one estimator: at each width, or at several learning rates."""
    input:
        steps="results/cohort/steps.parquet",
        encoding="results/cohort/encoding.parquet",
        decisions="results/decisions/actor-critic.parquet",
    output:
        curves="results/curves/{sweep}_{variant}.parquet",
    log:
        "logs/train_curves_{sweep}_{variant}.log",
    wildcard_constraints:
        variant="dual|gen|gradient",
        sweep="widths|rates",
    conda:
        ENV
    threads: 1
    resources:
        **gpu(SETTINGS.neural.device),
        mem_mb=scaled(1000, per_input_mb=40),
        runtime=10 + SETTINGS.curves.steps * SETTINGS.curves.seeds // 500,
    params:
        settings=plain(SETTINGS.curves),
        seed=SETTINGS.seed,
        device=SETTINGS.neural.device,
    script:
        "../scripts/train_curves.py"


rule collect_estimates:
    """Every estimate in one table, and the comparators' rows for the report."""
    input:
        comparisons=[
            "results/estimates/primary.parquet",
            *expand("results/estimates/comparator_{name}.parquet", name=POLICIES),
        ],
        experiments=[
            "results/estimates/tabular.parquet",
            *expand("results/estimates/neural_{gamma}.parquet", gamma=NEURAL_GAMMAS),
        ],
    output:
        estimates="results/estimates.parquet",
        comparators="results/report/comparators.parquet",
    log:
        "logs/collect_estimates.log",
    localrule: True
    conda:
        ENV
    threads: 1
    resources:
        mem_mb=500,
        runtime=5,
    script:
        "../scripts/collect_estimates.py"


rule summarise_cohort:
    """The cohort's flow and baseline table, without small cells."""
    input:
        steps="results/cohort/steps.parquet",
        flow="results/cohort/flow.parquet",
    output:
        flow="results/report/flow.parquet",
        baseline="results/report/baseline.parquet",
    log:
        "logs/summarise_cohort.log",
    localrule: True
    conda:
        ENV
    threads: 1
    resources:
        mem_mb=scaled(500, per_input_mb=30),
        runtime=scaled(5, per_input_mb=0.05),
    params:
        features=ROLES.baseline,
    script:
        "../scripts/summarise_cohort.py"


rule summarise_doses:
    """The clinicians' and the policy's treatments by severity, without small cells."""
    input:
        steps="results/cohort/steps.parquet",
        encoding="results/cohort/encoding.parquet",
        actions="results/cohort/actions.parquet",
        decisions=f"results/decisions/{SETTINGS.comparison.policy}.parquet",
    output:
        doses="results/report/doses.parquet",
    log:
        "logs/summarise_doses.log",
    localrule: True
    conda:
        ENV
    threads: 1
    resources:
        mem_mb=scaled(500, per_input_mb=30),
        runtime=scaled(5, per_input_mb=0.05),
    params:
        severity=ROLES.severity,
        label=ROLES.baseline.get(ROLES.severity),
    script:
        "../scripts/summarise_doses.py"
