# The thesis' experiments on problems with known answers, and ICU-Sepsis.

from sepsis_dice.validation import catalogue

VALIDATION = SETTINGS.validation
BOYAN_STEPS = max(
    VALIDATION.boyan_continuous.episodic.steps,
    VALIDATION.boyan_continuous.continuing.steps,
)


rule validation:
    """Every experiment with a known answer: its figures, and a table of its numbers."""
    input:
        expand("results/figures/{name}.png", name=catalogue.FIGURES),
        "results/validation/summary.csv",


rule validate_boyan_tabular:
    """Tabular estimators on Boyan chains of many lengths."""
    output:
        lengths="results/validation/boyan_tabular.parquet",
        sizes="results/validation/boyan_sample_size.parquet",
    log:
        "logs/validate_boyan_tabular.log",
    conda:
        ENV
    threads: 1
    resources:
        mem_mb=scaled(800),
        runtime=scaled(10),
    params:
        settings=plain(VALIDATION.boyan_tabular),
        seed=SETTINGS.seed,
    script:
        "../scripts/validate_boyan_tabular.py"


rule validate_boyan_curves:
    """Descent-ascent on the one-hot chain, over seeds and learning rates."""
    output:
        curves="results/validation/boyan_{task}_{dice}.parquet",
    log:
        "logs/validate_boyan_curves_{task}_{dice}.log",
    wildcard_constraints:
        task="episodic|continuing",
        dice="|".join(catalogue.DICE),
    conda:
        ENV
    threads: 1
    resources:
        **gpu(VALIDATION.device),
        mem_mb=scaled(1000),
        runtime=scaled(5 + BOYAN_STEPS / 10_000),
    params:
        settings=plain(VALIDATION.boyan_continuous),
        seed=SETTINGS.seed,
        device=VALIDATION.device,
    script:
        "../scripts/validate_boyan_curves.py"


rule validate_boyan_default:
    """The default neural solver on the thesis' chain and on others."""
    output:
        thesis="results/validation/boyan_default_solver.parquet",
        others="results/validation/boyan_chains.parquet",
    log:
        "logs/validate_boyan_default.log",
    conda:
        ENV
    threads: 1
    resources:
        mem_mb=scaled(3500),
        runtime=scaled(10),
    params:
        settings=plain(VALIDATION.boyan_continuous),
        seed=SETTINGS.seed,
        chains=plain(VALIDATION.boyan_chains),
    script:
        "../scripts/validate_boyan_default.py"


rule validate_frozenlake:
    """PPO policies and tabular estimators on both lakes."""
    output:
        estimates="results/validation/frozenlake.parquet",
        auxiliary="results/validation/frozenlake_auxiliary.parquet",
    log:
        "logs/validate_frozenlake.log",
    conda:
        ENV
    threads: 1
    resources:
        mem_mb=scaled(1500),
        runtime=scaled(10),
    params:
        settings=plain(VALIDATION.frozenlake),
        seed=SETTINGS.seed,
        discounts=plain(VALIDATION.discounts),
    script:
        "../scripts/validate_frozenlake.py"


rule validate_taxi:
    """Q-learning policies and tabular estimators on Taxi."""
    output:
        estimates="results/validation/taxi.parquet",
        auxiliary="results/validation/taxi_auxiliary.parquet",
    log:
        "logs/validate_taxi.log",
    conda:
        ENV
    threads: 1
    resources:
        mem_mb=scaled(1500),
        runtime=scaled(15),
    params:
        settings=plain(VALIDATION.taxi),
        seed=SETTINGS.seed,
        discounts=plain(VALIDATION.discounts),
    script:
        "../scripts/validate_taxi.py"


rule collect_cartpole:
    """PPO policies, logged episodes and Monte Carlo values on CartPole."""
    output:
        episodes="results/validation/cartpole_episodes.parquet",
        references="results/validation/cartpole_references.parquet",
    log:
        "logs/collect_cartpole.log",
    conda:
        ENV
    threads: 1
    resources:
        mem_mb=scaled(1500),
        runtime=scaled(10),
    params:
        settings=plain(VALIDATION.cartpole.data),
        seed=SETTINGS.seed,
        gammas=VALIDATION.cartpole.curves.gammas,
    script:
        "../scripts/collect_cartpole.py"


rule validate_cartpole_curves:
    """Descent-ascent on CartPole, over learning rates."""
    input:
        episodes="results/validation/cartpole_episodes.parquet",
    output:
        curves="results/validation/cartpole_curves_{dice}.parquet",
    log:
        "logs/validate_cartpole_curves_{dice}.log",
    wildcard_constraints:
        dice="|".join(catalogue.DICE),
    conda:
        ENV
    threads: 1
    resources:
        **gpu(VALIDATION.device),
        mem_mb=scaled(1000),
        runtime=scaled(5 + VALIDATION.cartpole.curves.steps / 5_000),
    params:
        settings=plain(VALIDATION.cartpole.curves),
        seed=SETTINGS.seed,
        device=VALIDATION.device,
    script:
        "../scripts/validate_cartpole_curves.py"


rule validate_cartpole_default:
    """The default neural solver on CartPole, at every discount that has a reference."""
    input:
        episodes="results/validation/cartpole_episodes.parquet",
        references="results/validation/cartpole_references.parquet",
    output:
        estimates="results/validation/cartpole_default_solver.parquet",
    log:
        "logs/validate_cartpole_default.log",
    conda:
        ENV
    threads: 1
    resources:
        mem_mb=scaled(2000),
        runtime=scaled(15),
    params:
        seed=SETTINGS.seed,
    script:
        "../scripts/validate_cartpole_default.py"


rule validate_icu_sepsis:
    """Every estimator on fresh ICU-Sepsis data sets of one size."""
    output:
        estimates="results/validation/icu_sepsis/{stays}.parquet",
    log:
        "logs/validate_icu_sepsis_{stays}.log",
    wildcard_constraints:
        stays=r"\d+",
    conda:
        ENV
    threads: 1
    resources:
        mem_mb=scaled(6000),
        runtime=scaled(10 + VALIDATION.icu_sepsis.repeats),
    params:
        settings=plain(VALIDATION.icu_sepsis),
        seed=SETTINGS.seed,
    script:
        "../scripts/validate_icu_sepsis.py"


rule merge_icu_sepsis:
    """All sizes in one table."""
    input:
        expand(
            "results/validation/icu_sepsis/{stays}.parquet",
            stays=VALIDATION.icu_sepsis.stays,
        ),
    output:
        table="results/validation/icu_sepsis.parquet",
    log:
        "logs/merge_icu_sepsis.log",
    localrule: True
    conda:
        ENV
    threads: 1
    resources:
        mem_mb=scaled(300),
        runtime=scaled(2),
    script:
        "../scripts/stack_tables.py"


rule summarise_validation:
    """The experiments' numbers in one table."""
    input:
        expand("results/validation/{table}.parquet", table=catalogue.TABLES),
    output:
        summary="results/validation/summary.csv",
    log:
        "logs/summarise_validation.log",
    localrule: True
    conda:
        ENV
    threads: 1
    resources:
        mem_mb=scaled(300),
        runtime=scaled(2),
    script:
        "../scripts/summarise_validation.py"


for figure_name, entry in catalogue.FIGURES.items():

    rule:
        name:
            entry.target
        input:
            expand("results/validation/{table}.parquet", table=entry.table_names),
        output:
            png=report(
                f"results/figures/{figure_name}.png",
                caption="../report/validation.rst",
                category="Validation",
            ),
            pdf=f"results/figures/{figure_name}.pdf",
        log:
            f"logs/{entry.target}.log",
        localrule: True
        conda:
            ENV
        threads: 1
        resources:
            mem_mb=500,
            runtime=2,
        params:
            name=figure_name,
            caption=entry.caption,
            source=entry.source,
        script:
            "../scripts/draw_validation.py"
