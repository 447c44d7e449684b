# What every stage's rules share: the settings, the data source and helpers.

import json
import math
import sys
from pathlib import Path

from sepsis_dice.config import load_config
from sepsis_dice.errors import InputError
from sepsis_dice.files.settings import read_settings
from sepsis_dice.pipeline import folder, source
from sepsis_dice.pipeline.code_hash import code_hash, remembering
from sepsis_dice.pipeline.launcher import split_lists, workflow_root


def or_exit(function, *args):
    """Turn a fault in the user's input into one line, without a traceback."""
    try:
        return function(*args)
    except InputError as error:
        sys.exit(f"Error: {error}")


def check(function, *args):
    """Run a quick check before any work, once: cluster jobs parse the workflow again."""
    if workflow.is_main_process:
        or_exit(function, *args)


def plain(section):
    """Settings as a param. Snakemake notices changes in a dict, but not in a Pydantic object."""
    return section.model_dump(mode="json")


def scaled(base, per_input_mb=0.0):
    """A resource that grows with the size of the job's input files, and with each retry."""

    def resource(wildcards, input, attempt):
        return math.ceil((base + per_input_mb * size_mb(input)) * attempt)

    return resource


def size_mb(paths):
    """The size of files and folders; those yet to be made count as empty."""
    files = (file for path in map(Path, paths) for file in (path, *path.glob("*")))
    return sum(file.stat().st_size for file in files if file.is_file()) / 2**20


def gpu(device):
    """The resources of a neural job that runs on `device`."""
    return {"gpu": 1} if device.startswith("cuda") else {}


def makes_cohort(each):
    return any(path.startswith(COHORT_FILES) for path in each.output)


def stage_files():
    """Files of shared functions come before the stages that call them."""
    names = {path.name for path in RULES.glob("*.smk")} - {"common.smk", "run.smk"}
    return sorted(names, key=lambda name: ("common" not in name, name))


def add_rerun_params():
    """Rerun a rule when its script or code that it imports changes, and the cohort with its data."""
    ours = [each for each in workflow.rules if each.name not in FOREIGN_RULES]
    with remembering(folder.STATE / "outlines.json"):
        for each in ours:
            if each.script:
                each.set_params(code=code_hash(RULES / each.script))
    for each in filter(makes_cohort, ours):
        each.set_params(source_files=source.source_stamp(SETTINGS))


def refuse_lost_settings():
    """`sepsis-dice run` merges what plain Snakemake would drop."""
    for option, uses in split_lists(sys.argv)[1].items():
        if len(uses) > 1 and option.startswith("--config"):
            raise InputError(
                f"Snakemake reads only the last {option}. Put all its values after one."
            )
    for path in workflow.configfiles:
        read_settings(path)
    if workflow.modifier.modify_path("results") != "results":
        raise InputError(
            "This module takes no prefix. Give it a folder with --directory."
        )


def check_hours():
    """A rule's duration needs the length of an own table's step."""
    rules = plain(SETTINGS).get("policies", {}).values()
    counts_hours = any(
        each.get("for_hours") or each.get("first_hours") for each in rules
    )
    if (
        counts_hours
        and SETTINGS.table
        and "step_hours" not in SETTINGS.columns.model_fields_set
    ):
        from sepsis_dice.cohort.own_table import check_step_hours

        check_step_hours(SETTINGS.table, SETTINGS.columns)


if Path("config/config.yaml").exists():
    or_exit(read_settings, "config/config.yaml")

    configfile: "config/config.yaml"


check(refuse_lost_settings)
SETTINGS = or_exit(load_config, config)
check(source.check_source, SETTINGS)
check(check_hours)
check(folder.claim_if_free)

SOURCE = or_exit(source.source_label, SETTINGS)
SYNTHETIC = source.is_synthetic(SETTINGS)
ENV = "../../envs/environment.yaml"
COHORT_FILES = ("results/records", "results/cohort/")
# A remote module's folder cannot be listed, so the installed package's copy stands in for it.
RULES = Path(str(workflow.current_basedir))
if not RULES.is_dir():
    RULES = workflow_root() / "workflow" / "rules"
# Those of a workflow that uses this one as a module.
FOREIGN_RULES = {each.name for each in workflow.rules}
# Files of the default target; each stage adds its own.
STUDY_TARGETS = []
