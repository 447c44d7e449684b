"""Starts Snakemake on the workflow that comes with the package."""

import os
import re
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import NoReturn

from sepsis_dice.errors import InputError
lazy from sepsis_dice.files.settings import read_settings

PACKAGE = Path(__file__).parents[1]
BUNDLED = ("profiles/slurm", "config/thesis.yaml")
SETS_CORES = ("-c", "--cores", "-j", "--jobs", "--profile", "-e", "--executor")
SHOW_SNAKEMAKE = "--show-snakemake"
# In the environment of a run that shows one progress bar, and so of its jobs.
BRIEF = "SEPSIS_DICE_BRIEF"
# Snakemake keeps only the last use of each of these.
LISTS = {
    "--config": ("--config", "-C"),
    "--configfile": ("--configfile", "--configfiles"),
    **{name: (name,) for name in ("--default-resources", "--set-resources", "--set-threads")},
}


def workflow_root() -> Path:
    """The wheel's copy of the workflow, or the checkout of an editable install."""
    bundled = PACKAGE / "bundled"
    return bundled if bundled.is_dir() else PACKAGE.parents[1]


def snakemake_command(arguments: Sequence[str]) -> list[str]:
    root = workflow_root()
    others, uses = split_lists([_locate(each) for each in arguments if each != SHOW_SNAKEMAKE])
    merged = {name: [value for use in each for value in use] for name, each in uses.items()}
    # Snakemake would meet these faults with a traceback.
    for file in merged.get("--configfile", ()):
        read_settings(file)
    for entry in merged.get("--config", ()):
        if not re.match(r"[A-Za-z_][\w-]*\w=", entry):
            raise InputError(
                f"--config takes NAME=VALUE, not {entry!r}. Write a nested setting as "
                "'clusters={count: 16}', and put targets before --config."
            )
    # Spelt out, or a profiles/default in the user's folder would replace our rerun triggers.
    ours: list[str] = []
    for name, value in read_settings(root / "profiles/default/config.yaml").items():
        values = value if isinstance(value, list) else [value]
        ours += [f"--{name}"] if value is True else [f"--{name}", *values]
    for name, values in merged.items():
        ours += [name, *values]
    ours += ["--snakefile", str(root / "Snakefile"), "--workflow-profile", "none"]
    if not any(argument.startswith(SETS_CORES) for argument in arguments):
        ours = ["--cores", "all", *ours]
    return [sys.executable, "-m", "snakemake", *ours, *others]


def launch(arguments: Sequence[str]) -> NoReturn:
    brief = "" if SHOW_SNAKEMAKE in arguments else "1"
    os.execve(sys.executable, snakemake_command(arguments), os.environ | {BRIEF: brief})


def split_lists(arguments: Sequence[str]) -> tuple[list[str], dict[str, list[list[str]]]]:
    """The other arguments, and the values at each use of an option in `LISTS`."""
    others: list[str] = []
    uses: dict[str, list[list[str]]] = {}
    taking = others
    for argument in arguments:
        flag, equals, value = argument.partition("=")
        if name := next((name for name, spellings in LISTS.items() if flag in spellings), None):
            uses.setdefault(name, []).append([value] if equals else [])
            taking = others if equals else uses[name][-1]
        else:
            taking = others if argument.startswith("-") else taking
            taking.append(argument)
    return others, uses


def _locate(argument: str) -> str:
    """Name a file that comes with the package by its path in a clone, unless the user has one."""
    name = argument.rpartition("=")[2]
    if name.rstrip("/") in BUNDLED and not Path(name).exists():
        return argument.replace(name, str(workflow_root() / name))
    return argument
