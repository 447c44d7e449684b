# Policies: learned without the test patients, then asked what they would do for them.


rule train_ppo:
    """The exploratory and the evaluation policy: two stops in one run of MaskablePPO."""
    input:
        simulator="results/simulators/train.parquet",
    output:
        policies="results/policies/ppo_{training}.parquet",
    log:
        "logs/train_ppo_{training}.log",
    wildcard_constraints:
        training=r"\d+",
    conda:
        ENV
    threads: 1
    resources:
        mem_mb=1500,
        runtime=10 + SETTINGS.ppo.evaluation_steps // 100_000,
    params:
        settings=plain(SETTINGS.ppo),
        seed=SETTINGS.seed,
    script:
        "../scripts/train_ppo.py"


rule train_actor_critic:
    """The actor-critic, on the training patients' features."""
    input:
        steps="results/cohort/steps.parquet",
        actions="results/cohort/actions.parquet",
    output:
        weights="results/policies/actor-critic_{training}.pt",
        encoding="results/policies/actor-critic_{training}.parquet",
    log:
        "logs/train_actor_critic_{training}.log",
    wildcard_constraints:
        training=r"\d+",
    conda:
        ENV
    threads: 1
    resources:
        mem_mb=scaled(1000, per_input_mb=40),
        runtime=scaled(10 + SETTINGS.actor_critic.steps // 200, per_input_mb=0.1),
    params:
        settings=plain(SETTINGS.actor_critic),
        seed=SETTINGS.seed,
    script:
        "../scripts/train_actor_critic.py"


rule decide_ppo:
    """A PPO policy's probabilities at each test row."""
    input:
        steps="results/clusters/steps.parquet",
        policies=expand("results/policies/ppo_{n}.parquet", n=TRAININGS),
    output:
        decisions="results/decisions/{policy}.parquet",
    log:
        "logs/decide_ppo_{policy}.log",
    wildcard_constraints:
        policy="ppo-evaluation|ppo-exploratory",
    localrule: True
    conda:
        ENV
    threads: 1
    resources:
        mem_mb=scaled(500, per_input_mb=30),
        runtime=scaled(5, per_input_mb=0.05),
    script:
        "../scripts/decide_ppo.py"


rule decide_actor_critic:
    """The actor-critic's probabilities at each test row."""
    input:
        steps="results/cohort/steps.parquet",
        weights=expand("results/policies/actor-critic_{n}.pt", n=TRAININGS),
        encodings=expand("results/policies/actor-critic_{n}.parquet", n=TRAININGS),
    output:
        decisions="results/decisions/actor-critic.parquet",
    log:
        "logs/decide_actor_critic.log",
    conda:
        ENV
    threads: 1
    resources:
        mem_mb=scaled(1000, per_input_mb=40),
        runtime=scaled(5, per_input_mb=0.05),
    script:
        "../scripts/decide_actor_critic.py"


rule decide_by_rule:
    """What a rule, or a user's function, would do at each row."""
    input:
        steps="results/cohort/steps.parquet",
        actions="results/cohort/actions.parquet",
        trained=trained_parts,
        own=own_files,
    output:
        decisions="results/decisions/{policy}.parquet",
    log:
        "logs/decide_by_rule_{policy}.log",
    wildcard_constraints:
        policy="|".join(map(re.escape, [*CATALOGUE.definitions, *CATALOGUE.rules])),
    priority: 3  # it refuses a faulty rule, and should before long jobs start
    localrule: True
    conda:
        ENV
    threads: 1
    resources:
        mem_mb=scaled(500, per_input_mb=30),
        runtime=scaled(5, per_input_mb=0.05),
    params:
        catalogue=lambda wildcards: plain(CATALOGUE.only(wildcards.policy)),
    script:
        "../scripts/decide_by_rule.py"
