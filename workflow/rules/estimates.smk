# Estimates from the patients' own features, and the tables that the report reads.

STUDY_TARGETS += ["results/verdict.json", "results/estimates.parquet"]
OTHER_SPLITS = range(1, 1 + SETTINGS.comparison.other_splits * QUESTION.can_resplit)
EXPERIMENTS = [
    "results/estimates/tabular.parquet",
    *expand("results/estimates/neural_{gamma}.parquet", gamma=NEURAL_GAMMAS),
]


rule mark_subgroups:
    """Who is in each subgroup, at the first decision."""
    input:
        steps="results/cohort/steps.parquet",
    output:
        members="results/subgroups.parquet",
    log:
        "logs/mark_subgroups.log",
    priority: 3  # it refuses a faulty condition, and should before long jobs start
    localrule: True
    conda:
        ENV
    threads: 1
    resources:
        mem_mb=scaled(500, per_input_mb=30),
        runtime=scaled(5, per_input_mb=0.05),
    params:
        subgroups=list(QUESTION.subgroups.items()),
        population=QUESTION.population,
    script:
        "../scripts/mark_subgroups.py"


rule compare_primary:
    """The comparison that gives the verdict."""
    input:
        steps="results/cohort/steps.parquet",
        actions="results/cohort/actions.parquet",
        decisions=decisions_of(QUESTION.sides),
        members="results/subgroups.parquet",
        # Not read: with it, `load_policy` knows the policy that the verdict is about.
        record=ancient("results/policies/study.json"),
    output:
        result="results/verdict.json",
    log:
        "logs/compare_primary.log",
    priority: 2
    conda:
        ENV
    threads: 1
    resources:
        mem_mb=scaled(1000, per_input_mb=60),
        runtime=scaled(10, per_input_mb=0.2),
    params:
        question=plain(QUESTION),
        source=SOURCE,
        synthetic=SYNTHETIC,
        seed=SETTINGS.seed,
    script:
        "../scripts/compare_primary.py"


rule compare_estimators:
    """The same comparison by every other estimator, if there is an appendix."""
    input:
        verdict="results/verdict.json",
        steps="results/cohort/steps.parquet",
        clustered="results/clusters/steps.parquet" if SETTINGS.appendix else [],
        decisions=decisions_of(QUESTION.sides),
    output:
        result="results/report/comparison.json",
        estimates="results/estimates/primary.parquet",
    log:
        "logs/compare_estimators.log",
    conda:
        ENV
    threads: 1
    resources:
        mem_mb=scaled(1000, per_input_mb=60),
        runtime=scaled(10, per_input_mb=0.2),
    params:
        question=plain(QUESTION),
        seed=SETTINGS.seed,
    script:
        "../scripts/compare_estimators.py"


rule compare_policies:
    """Other policies against the clinicians: on all patients, or on the test patients."""
    input:
        steps="results/cohort/steps.parquet",
        actions="results/cohort/actions.parquet",
        decisions=lambda wildcards: decisions_of(compared_on(wildcards.population)),
    output:
        estimates="results/estimates/comparators_{population}.parquet",
    log:
        "logs/compare_policies_{population}.log",
    wildcard_constraints:
        population="all|test",
    conda:
        ENV
    threads: 1
    resources:
        mem_mb=scaled(1000, per_input_mb=60),
        runtime=scaled(10, per_input_mb=0.2),
    params:
        labels=labels_of_compared,
        known=QUESTION.policy if QUESTION.against == "clinicians" else None,
        seed=SETTINGS.seed,
    script:
        "../scripts/compare_policies.py"


rule compare_on_split:
    """Split the patients anew, learn the policy again, and compare it."""
    input:
        steps="results/cohort/steps.parquet",
        actions="results/cohort/actions.parquet",
    output:
        result="results/report/split_{number}.json",
    log:
        "logs/compare_on_split_{number}.log",
    wildcard_constraints:
        number=r"\d+",
    conda:
        ENV
    threads: 1
    resources:
        mem_mb=scaled(1500, per_input_mb=60),
        runtime=scaled(20, per_input_mb=0.4),
    params:
        question=plain(QUESTION),
        training=training_settings(),
        seed=SETTINGS.seed,
    script:
        "../scripts/compare_on_split.py"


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
        mem_mb=scaled(1000, per_input_mb=40),
        runtime=scaled(10, per_input_mb=0.1),
    params:
        widths=SETTINGS.neural.hidden,
        fits=SETTINGS.neural.seeds,
        seed=SETTINGS.seed,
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
            *(
                f"results/estimates/comparators_{patients}.parquet"
                for patients in ("all", "test")
                if compared_on(patients)
            ),
        ],
        experiments=EXPERIMENTS if SETTINGS.appendix else [],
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
        flow=STUDY_FLOW,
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
        question=plain(QUESTION),
    script:
        "../scripts/summarise_cohort.py"


rule summarise_doses:
    """The clinicians' and the policy's treatments by severity, without small cells."""
    input:
        steps="results/cohort/steps.parquet",
        encoding="results/cohort/encoding.parquet",
        actions="results/cohort/actions.parquet",
        decisions=decisions_of(QUESTION.sides),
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
        question=plain(QUESTION),
        severity=ROLES.severity,
        label=ROLES.baseline.get(ROLES.severity),
    script:
        "../scripts/summarise_doses.py"
