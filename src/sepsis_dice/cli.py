"""The `sepsis-dice` command. Heavy imports wait until a command needs them."""

import argparse
import atexit
import gc
import io
import json
import sys
from collections.abc import Sequence
from contextlib import redirect_stdout
from dataclasses import fields
from importlib.metadata import version
from pathlib import Path

from sepsis_dice.errors import InputError
from sepsis_dice.evaluation.settings import ESTIMATORS, Settings
from sepsis_dice.pipeline.launcher import launch
lazy from sepsis_dice.api.evaluate import evaluate_table
lazy from sepsis_dice.api.question import Question
lazy from sepsis_dice.pipeline.starter_config import starter_config
lazy from sepsis_dice.progress import status_line
lazy from sepsis_dice.report.page import check_report_path

RUN_HELP = """\
Run the workflow in the current folder; data/ and results/ appear there.

Arguments go to Snakemake. Put targets before --config and --configfile.

  sepsis-dice run --cores 2                        the study, on a synthetic extract
  sepsis-dice run --cores 2 --config raw=FOLDER    on AmsterdamUMCdb or MIMIC-IV
  sepsis-dice run --cores 2 --configfile columns.yaml --config table=days.csv
  sepsis-dice run validation --cores 2             the estimators against known answers
  sepsis-dice run --profile profiles/slurm         on a cluster
  sepsis-dice run --dry-run                        list what would be done
  sepsis-dice run --show-snakemake                 every job, in place of the progress bar

`python -m snakemake --help` lists all of Snakemake's arguments."""


SETTINGS: dict[str, tuple[type, str]] = {
    "gamma": (float, "the discount, from 0 to 1"),
    "seed": (int, "seeds the folds and the networks"),
    "average_reward": (bool, "estimate the mean reward per step of a task that never ends"),
    "intervals": (bool, "95%% intervals and the verdict; estimates alone are quicker"),
    "brief": (bool, "repeat the folds less often: quicker, but the seed matters more"),
    "device": (str, "where networks are trained: cpu, cuda or cuda:N"),
    "solver": (str, "neural DICE: default, or the thesis' descent-ascent"),
    "hidden": (int, "neural: width of the hidden layer (default: by the table's size)"),
    "p": (float, "neural DualDICE: the regulariser's exponent"),
    "lam": (float, "GenDICE and GradientDICE: weight of the normalisation term"),
    "weighted": (bool, "DICE: divide the estimate by the weights' normalisation"),
    "min_count": (int, "tabular: an action logged fewer times in a state counts as unseen"),
    "projected": (bool, "tabular: drop the probability of unseen actions, as the thesis does"),
    "modified": (bool, "tabular DICE: solve for the correction, not the distribution"),
}


def main(argv: Sequence[str] | None = None) -> int:
    argv = sys.argv[1:] if argv is None else list(argv)
    try:
        if argv[:1] == ["run"] and not {"-h", "--help"} & set(argv):
            launch(argv[1:])
        arguments = _parser().parse_args(argv)
        arguments.action(arguments)
    except (InputError, OSError) as error:
        print(f"Error: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    return 0


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="sepsis-dice",
        description="Would more patients survive under a policy than under the clinicians? "
        "Off-policy evaluation from the records alone.",
    )
    parser.add_argument("--version", action="version", version=f"%(prog)s {version('sepsis-dice')}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    commands.add_parser(
        "run",
        help="run the study's workflow in this folder",
        usage="%(prog)s [TARGET ...] [Snakemake's arguments]",
        description=RUN_HELP,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    _add_evaluate(commands.add_parser("evaluate", help="evaluate a policy on a logged table"))
    init = commands.add_parser("init", help="write a commented starter config")
    init.add_argument(
        "file",
        nargs="?",
        type=Path,
        default=Path("config/config.yaml"),
        help="default: %(default)s, which `run` reads by itself",
    )
    init.add_argument("--force", action="store_true", help="overwrite the file if it exists")
    init.set_defaults(action=_init)
    return parser


def _add_evaluate(parser: argparse.ArgumentParser) -> None:
    parser.description = "Estimate a policy's value and compare it with the logged behaviour."
    parser.usage = "%(prog)s TABLE [--columns FILE] [--policy P] [--against P] [options]"
    parser.add_argument(
        "table",
        type=Path,
        metavar="TABLE",
        help="CSV, Parquet, Excel, Stata, SPSS, SAS or Feather, with episode, step, action, "
        "reward, terminal, and state or features x_*; optionally patient and behavior_prob",
    )
    _add_question(parser.add_argument_group("the question"))
    parser.add_argument(
        "--estimator",
        action="append",
        metavar="NAME",
        help=f"repeatable; the first gives the verdict. One of {', '.join(ESTIMATORS)}, or all "
        "(default: doubly-robust)",
    )
    parser.add_argument("--json", action="store_true", help="print JSON and nothing else")
    parser.add_argument("--report", type=Path, metavar="FILE", help="also write an HTML report")
    group = parser.add_argument_group("settings")
    for name, (kind, text) in SETTINGS.items():
        flag, default = "--" + name.replace("_", "-"), getattr(Settings, name)
        text += "" if default is None else " (default: %(default)s)"
        if kind is bool:
            group.add_argument(
                flag, action=argparse.BooleanOptionalAction, default=default, help=text
            )
        else:
            metavar = {float: "X", int: "N", str: "NAME"}[kind]
            group.add_argument(flag, type=kind, default=default, metavar=metavar, help=text)
    parser.set_defaults(action=_evaluate)


def _add_question(group: argparse._ArgumentGroup) -> None:
    group.add_argument(
        "--columns", type=Path, metavar="FILE", help="a YAML mapping of the table's own names"
    )
    group.add_argument(
        "--policy",
        default="pi_",
        metavar="P",
        help="an action's number or label (always that), the prefix of columns with each "
        "action's probability, or logged (default: %(default)s, for pi_0, pi_1, ...)",
    )
    group.add_argument(
        "--against",
        default="logged",
        metavar="P",
        help="what the policy is compared with, likewise (default: %(default)s)",
    )
    group.add_argument(
        "--lower-is-better",
        action="store_true",
        help="the reward is a harm: 1 means death, or less is better",
    )
    group.add_argument(
        "--split", metavar="PART", help="the rows to use of a table with `split`: test, or all"
    )
    group.add_argument(
        "--ignore", action="append", default=[], metavar="COLUMN", help="leave out; repeatable"
    )


def _evaluate(arguments: argparse.Namespace) -> None:
    # Searching PyTorch's modules for cycles, on import and on exit, takes most of a second.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)

    settings = Settings(**{name: getattr(arguments, name) for name in SETTINGS})
    question = Question(**{each.name: getattr(arguments, each.name) for each in fields(Question)})
    if arguments.report:
        check_report_path(arguments.report)
    with status_line(f"Reading {arguments.table.name}"), redirect_stdout(sys.stderr):
        result = evaluate_table(
            arguments.table, arguments.estimator, settings, question, influence=False
        )
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # a terminal may lack a label's letters
    print(json.dumps(result, allow_nan=False) if arguments.json else result)
    if arguments.report:
        result.report(arguments.report)


def _init(arguments: argparse.Namespace) -> None:
    if arguments.file.exists() and not arguments.force:
        raise InputError(f"{arguments.file} exists. Pass --force to overwrite it.")
    arguments.file.parent.mkdir(parents=True, exist_ok=True)
    arguments.file.write_text(starter_config(), encoding="utf-8")
    print(f"Wrote {arguments.file}.")
