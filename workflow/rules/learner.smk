# The default policy and its readable rule, and what any of the study's policies does.

DESCRIBED = [name for name in QUESTION.sides if name != "clinicians"]
if "learned" in DESCRIBED and "learned-rule" not in DESCRIBED:
    DESCRIBED += ["learned-rule"]

if OWN_TABLE:
    MAPPED = [feature_column(name) for name in SETTINGS.columns.features]
    check(chosen_features, SETTINGS.learner.features, MAPPED)


rule train_learned:
    """The learned policy and its readable rule, from the training and validation patients."""
    input:
        steps="results/cohort/steps.parquet",
        actions="results/cohort/actions.parquet",
        # Loading the policy needs it, but a new question is no reason to learn again.
        record=ancient("results/policies/study.json"),
    output:
        policy="results/policies/learned.json",
        config="results/policies/learned-rule.yaml",
        decisions="results/decisions/learned.parquet",
        rule_decisions="results/decisions/learned-rule.parquet",
    log:
        "logs/train_learned.log",
    conda:
        ENV
    threads: 1
    resources:
        mem_mb=scaled(1500, per_input_mb=50),
        runtime=scaled(10, per_input_mb=0.1),
    params:
        settings=plain(SETTINGS.learner),
        seed=SETTINGS.seed,
    script:
        "../scripts/train_learned.py"


rule record_policies:
    """What `load_policy` needs to know of the study: its policy, its rules and its columns."""
    input:
        steps="results/cohort/steps.parquet",
    output:
        record="results/policies/study.json",
    log:
        "logs/record_policies.log",
    localrule: True
    conda:
        ENV
    threads: 1
    resources:
        mem_mb=300,
        runtime=2,
    params:
        policy=SETTINGS.comparison.policy,
        catalogue=plain(CATALOGUE),
        columns=plain(SETTINGS.columns) if OWN_TABLE else None,
    script:
        "../scripts/record_policies.py"


rule summarise_policies:
    """Whom each policy treats differently, how, how often and on which features."""
    input:
        steps="results/cohort/steps.parquet",
        actions="results/cohort/actions.parquet",
        decisions=expand("results/decisions/{name}.parquet", name=DESCRIBED),
        learned=["results/policies/learned.json"] * ("learned-rule" in DESCRIBED),
    output:
        summary="results/report/policy.json",
    log:
        "logs/summarise_policies.log",
    conda:
        ENV
    threads: 1
    resources:
        mem_mb=scaled(500, per_input_mb=40),
        runtime=scaled(5, per_input_mb=0.05),
    params:
        labels={name: CATALOGUE.label(name) for name in DESCRIBED},
        population=QUESTION.population,
        seed=SETTINGS.seed,
    script:
        "../scripts/summarise_policies.py"
