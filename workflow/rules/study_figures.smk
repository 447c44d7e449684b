# The medical study's figures. Each has its own rule, so that it can be redrawn alone.

if QUESTION.subgroups:
    STUDY_TARGETS += ["results/figures/subgroups.png"]


rule medical_appendix:
    """The thesis' other medical figures: 8.13, 8.17 and 8.20."""
    input:
        expand(
            "results/figures/medical_{name}.png",
            name=["tabular_low", "learning_rates", "auxiliary"],
        ),


rule plot_forest:
    """Every estimator and every policy, with intervals."""
    input:
        result="results/report/comparison.json",
        comparators="results/report/comparators.parquet",
    output:
        **study_figure("forest"),
    log:
        "logs/plot_forest.log",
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
        "../scripts/plot_forest.py"


rule plot_subgroups:
    """The difference in each subgroup."""
    input:
        result="results/verdict.json",
    output:
        **study_figure("subgroups"),
    log:
        "logs/plot_subgroups.log",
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
        "../scripts/plot_subgroups.py"


rule plot_review:
    """Overlap, calibration of the clinicians' model, and balance."""
    input:
        result="results/verdict.json",
    output:
        pngs=[study_figure(f"review_{name}", "review")["png"] for name in REVIEWED],
        pdfs=expand("results/figures/review_{name}.pdf", name=REVIEWED),
    log:
        "logs/plot_review.log",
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
        "../scripts/plot_review.py"


rule plot_doses:
    """Where the policy's treatments differ from the clinicians'."""
    input:
        doses="results/report/doses.parquet",
        result="results/verdict.json",
    output:
        **study_figure("doses"),
    log:
        "logs/plot_doses.log",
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
        "../scripts/plot_doses.py"


rule plot_medical_tabular:
    """The thesis' figure 6.4."""
    input:
        estimates="results/estimates/tabular.parquet",
        references="results/references.parquet",
    output:
        **study_figure("medical_tabular"),
    log:
        "logs/plot_medical_tabular.log",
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
        "../scripts/plot_medical_tabular.py"


rule plot_medical_continuous:
    """The thesis' figure 6.5."""
    input:
        estimates=expand(
            "results/estimates/neural_{gamma}.parquet", gamma=NEURAL_GAMMAS
        ),
        logged=expand("results/estimates/logged_{gamma}.parquet", gamma=NEURAL_GAMMAS),
    output:
        **study_figure("medical_continuous"),
    log:
        "logs/plot_medical_continuous.log",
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
        "../scripts/plot_medical_continuous.py"


rule plot_medical_success_rate:
    """The thesis' figure 6.6."""
    input:
        references="results/references.parquet",
    output:
        **study_figure("medical_success_rate"),
    log:
        "logs/plot_medical_success_rate.log",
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
        "../scripts/plot_medical_success_rate.py"


rule plot_medical_curves:
    """The thesis' figures 8.14 to 8.16."""
    input:
        curves="results/curves/widths_{variant}.parquet",
        logged=f"results/estimates/logged_{SETTINGS.curves.gamma}.parquet",
    output:
        **study_figure("medical_curves_{variant}"),
    log:
        "logs/plot_medical_curves_{variant}.log",
    wildcard_constraints:
        variant="dual|gen|gradient",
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
        "../scripts/plot_medical_curves.py"


rule plot_medical_tabular_low:
    """The thesis' figure 8.13."""
    input:
        estimates="results/estimates/tabular.parquet",
        references="results/references.parquet",
    output:
        **study_figure("medical_tabular_low"),
    log:
        "logs/plot_medical_tabular_low.log",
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
        "../scripts/plot_medical_tabular_low.py"


rule plot_medical_learning_rates:
    """The thesis' figure 8.17."""
    input:
        curves=expand("results/curves/rates_{variant}.parquet", variant=DICE_VARIANTS),
    output:
        **study_figure("medical_learning_rates"),
    log:
        "logs/plot_medical_learning_rates.log",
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
        "../scripts/plot_medical_learning_rates.py"


rule plot_medical_auxiliary:
    """The thesis' figure 8.20."""
    input:
        steps="results/clusters/steps.parquet",
        resampled="results/simulators/resampled.parquet",
        policies="results/policies/ppo_0.parquet",
    output:
        **study_figure("medical_auxiliary"),
    log:
        "logs/plot_medical_auxiliary.log",
    conda:
        ENV
    threads: 1
    resources:
        mem_mb=scaled(1000, per_input_mb=200),
        runtime=5,
    params:
        source=SOURCE,
    script:
        "../scripts/plot_medical_auxiliary.py"
