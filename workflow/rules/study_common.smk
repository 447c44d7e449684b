# What the medical study's stages share.

import re

from sepsis_dice.cohort.roles import (
    EXTRACT_ROLES,
    chosen_features,
    feature_column,
    table_roles,
)
from sepsis_dice.policies.catalogue import THESIS_POLICIES
from sepsis_dice.study.question import population
from sepsis_dice.pipeline.design import (
    check_design,
    study_catalogue,
    study_question,
    study_treatment,
)

OWN_TABLE = SETTINGS.source_kind == "table"
ROLES = table_roles(SETTINGS.columns) if OWN_TABLE else EXTRACT_ROLES
CATALOGUE = or_exit(study_catalogue, SETTINGS, ROLES.shock)
QUESTION = or_exit(study_question, SETTINGS, CATALOGUE)
BINNED = or_exit(study_treatment, SETTINGS, QUESTION)
STUDY_FLOW = "results/cohort/flow.parquet"
TRAININGS = range(SETTINGS.comparison.training_seeds)
NEURAL_GAMMAS = sorted(set(SETTINGS.neural.gammas))
REVIEWED = ["overlap", "calibration", "balance"]
DICE_VARIANTS = ["dual", "gen", "gradient"]


def check_study():
    if OWN_TABLE:
        from sepsis_dice.cohort.own_table import check_header

        check_header(SETTINGS.table, SETTINGS.columns)
        mapped = [feature_column(name) for name in SETTINGS.columns.features]
        chosen_features(ROLES.clusters(SETTINGS.clusters).features, mapped)
        chosen_features(SETTINGS.actor_critic.features, mapped)
    check_design(SETTINGS, QUESTION, CATALOGUE)


def decisions_of(names):
    return [
        f"results/decisions/{name}.parquet" for name in names if name != "clinicians"
    ]


def trained_parts(wildcards):
    return decisions_of(CATALOGUE.trained(wildcards.policy))


def own_files(wildcards):
    """The user's code, and other studies' policies, so that a change to them is noticed."""
    files = []
    for defined in CATALOGUE.only(wildcards.policy).definitions.values():
        if defined.function:
            files += [Path(defined.function.rpartition(":")[0]).expanduser()]
        if defined.saved:
            files += sorted(Path(defined.saved).expanduser().glob("policies/*"))
    return files


def compared_on(patients):
    """The policies that are compared with the clinicians, for context, on these patients."""
    names = CATALOGUE.names if SETTINGS.appendix else [*CATALOGUE.definitions]
    if QUESTION.policy == "learned" and not SETTINGS.appendix:
        names.append("learned-rule")
    if QUESTION.against == "clinicians" and QUESTION.policy not in THESIS_POLICIES:
        names = [name for name in names if name != QUESTION.policy]
    return [
        name
        for name in names
        if population(CATALOGUE, [name], SETTINGS.split.test_where) == patients
    ]


def labels_of_compared(wildcards):
    return {name: CATALOGUE.label(name) for name in compared_on(wildcards.population)}


def training_settings():
    """What splitting the patients and learning a policy depend on."""
    sections = ["split", "learner", "ppo", "actor_critic"]
    return {name: plain(getattr(SETTINGS, name)) for name in sections} | {
        "clusters": plain(ROLES.clusters(SETTINGS.clusters)),
        "treatment": BINNED and plain(BINNED),
        "min_count": SETTINGS.simulator.min_count,
    }


def calibration_design():
    """The settings that a repeat of the study depends on. Its cohort is always an extract."""
    sections = ["synthetic", "cohort", "split", "simulator", "ppo", "actor_critic"]
    design = {name: plain(getattr(SETTINGS, name)) for name in sections}
    clusters = plain(EXTRACT_ROLES.clusters(SETTINGS.clusters))
    return {**design, "clusters": clusters, "seed": SETTINGS.seed}


def study_figure(name, caption=None):
    """A figure's outputs: the PNG, which Snakemake's own report shows, and the PDF."""
    stem = f"results/figures/{name}"
    caption = f"../report/{caption or name.removesuffix('_{variant}')}.rst"
    return {
        "png": report(f"{stem}.png", caption=caption, category="Medical study"),
        "pdf": f"{stem}.pdf",
    }


check(check_study)
