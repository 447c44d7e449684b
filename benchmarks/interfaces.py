"""Time and peak memory through the command line, Python and the workflow, at 1x and 10x."""

import argparse
import json
import os
import re
import subprocess
import sys
import time
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile
from typing import NamedTuple

SEPSIS_DICE = str(Path(sys.executable).with_name("sepsis-dice"))
STAYS = 1_500
VERDICT = "results/verdict.json"
FROM_PYTHON = """
import sys, time, pandas, sepsis_dice
frame = pandas.read_parquet(sys.argv[1])
began = time.perf_counter()
sepsis_dice.evaluate(frame, estimators=[sys.argv[2]])
print(time.perf_counter() - began)
"""
QUESTION_FROM_PYTHON = """
import time, pandas, sepsis_dice
frame = pandas.read_parquet("own.parquet")
def timed(name, work):
    began = time.perf_counter()
    result = work()
    print(f"{'Python: ' + name:48}{time.perf_counter() - began:6.2f} s")
    return result
ask = lambda **question: sepsis_dice.evaluate(frame, columns="own.yaml", **question)
timed("first call, with imports", lambda: ask(policy=0))
timed("a mapping, one action", lambda: ask(policy=0))
timed("one policy against another", lambda: ask(policy=1, against=0))
sicker = lambda rows: (rows["lab_0"] > 0).map({True: 1, False: None})
result = timed("a function that leaves rows as logged", lambda: ask(policy=sicker))
for view in ("frame", "influence", "plot", "report"):
    timed(f"result.{view}()", getattr(result, view))
"""
LOADED_POLICY = """
import time, polars, sepsis_dice
rows = polars.read_parquet("results/cohort/steps.parquet")
began = time.perf_counter()
sepsis_dice.load_policy("results")(rows)
print(f"{f'Python: load_policy, on {len(rows):,} rows':48}{time.perf_counter() - began:6.2f} s")
"""
RULE = {"when": "x_noradrenaline_max >= 0.25", "give": 2, "for_hours": 168}
ASKED = {"policies": {"early": RULE}, "comparison": {"policy": "early"}}
# Run in this order in one folder, so that each pays only for what it changes.
STUDY_QUESTIONS = {
    "the learned policy's verdict, from nothing": {},
    "a rule": ASKED,
    "a rule against another": {**ASKED, "comparison": {"policy": "early", "against": "never"}},
    "subgroups": {**ASKED, "comparison": {"policy": "early", "subgroups": {"a": "x_shock = 1"}}},
    "eligibility": {**ASKED, "cohort": {"include": "x_age >= 60"}},
    "28-day survival": {**ASKED, "cohort": {"outcome": 28}},
    "testing on another era": {"split": {"test_where": "x_recent_era = 1"}},
    "fluids and vasopressors": {"treatment": "fluids-vasopressors"},
}
USAGE = re.compile(r"(\w+) used ([\d.]+) CPU s and (\d+) MB; it asked for (\d+) min and (\d+) MB")


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    peak_mb: float
    output: str

    def __str__(self) -> str:
        return f"{self.seconds:6.2f} s {self.cpu_seconds:6.1f} CPU s {self.peak_mb:6.0f} MB"


def measure(command: Sequence[object], folder: Path) -> Cost:
    with TemporaryFile("w+") as output:
        began = time.perf_counter()
        process = subprocess.Popen(
            list(map(str, command)), cwd=folder, stdout=output, stderr=output
        )
        _, status, used = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - began
        output.seek(0)
        text = output.read()
    if status:
        sys.exit(f"{command} failed:\n{text[-3000:]}")
    return Cost(seconds, used.ru_utime + used.ru_stime, used.ru_maxrss / 1024, text)


def against(name: str, costs: Sequence[Cost], target: float) -> None:
    median = sorted(costs)[len(costs) // 2]
    verdict = "met" if median.seconds <= target else "MISSED"
    print(f"{name:48}{median}   target {target:g} s: {verdict}", flush=True)


def write_table(path: Path, kind: str, size: int) -> None:
    # In a process of its own: a child's peak memory starts from its parent's.
    code = "import sys; from benchmarks.tables import write; write(*sys.argv[1:])"
    subprocess.run([sys.executable, "-c", code, path, kind, str(size)], check=True)


def targets(folder: Path, _: argparse.Namespace) -> None:
    """The stated limits, start-up included; medians of three runs."""

    def thrice(*arguments: object) -> list[Cost]:
        return [measure([SEPSIS_DICE, *arguments], folder) for _ in range(3)]

    for flag in ("--help", "--version"):
        against(flag, thrice(flag), 0.5)
    for suffix in ("parquet", "csv"):
        write_table(table := folder / f"states.{suffix}", "states", 2_000_000)
        costs = thrice("evaluate", table, "--estimator", "tabular-dice")
        against(f"tabular-dice, 2 million rows, {suffix}", costs, 3)
    for problem, features, limit in (("plain", 16, 10), ("wide", 400, 20)):
        write_table(table := folder / f"{problem}.parquet", problem, STAYS)
        against(f"defaults, {STAYS:,} stays, {features} features", thrice("evaluate", table), limit)


def growth(folder: Path, _: argparse.Namespace) -> None:
    """The largest cases on states and on features, and ten times them."""
    for rows in (2_000_000, 20_000_000):
        write_table(table := folder / "states.parquet", "states", rows)
        cost = measure([SEPSIS_DICE, "evaluate", table, "--estimator", "tabular-dice"], folder)
        print(f"{rows:>12,} rows on states    {cost}", flush=True)
    for stays in (10_000, 100_000):
        write_table(table := folder / "features.parquet", "plain", stays)
        cost = measure([SEPSIS_DICE, "evaluate", table], folder)
        print(f"{stays:>12,} stays on features {cost}", flush=True)


def estimators(folder: Path, options: argparse.Namespace) -> None:
    """Each estimator with its interval. Python's time leaves out loading the pandas frame."""
    from sepsis_dice.evaluation.settings import ESTIMATORS

    for scale in options.scales:
        write_table(folder / "features.parquet", "plain", STAYS * scale)
        write_table(folder / "states.parquet", "clustered", STAYS * scale)
        print(f"\n{f'{STAYS * scale:,} stays':24}{'command line':>31}{'Python':>23}")
        for name in options.estimator or ESTIMATORS:
            table = "states.parquet" if name.startswith("tabular") else "features.parquet"
            command = measure([SEPSIS_DICE, "evaluate", table, "--estimator", name], folder)
            python = measure([sys.executable, "-c", FROM_PYTHON, table, name], folder)
            call = float(python.output.split()[-1])
            print(f"{name:24}{command}    {call:6.2f} s {python.peak_mb:6.0f} MB", flush=True)


def questions(folder: Path, options: argparse.Namespace) -> None:
    """`evaluate` on a table as it comes: each format and option, by command and from Python."""
    code = "import sys; from benchmarks.tables import write_formats; write_formats(*sys.argv[1:])"
    for scale in options.scales:
        subprocess.run([sys.executable, "-c", code, folder, str(STAYS * scale)], check=True)
        print(f"\n{STAYS * scale:,} stays")
        formats = ("parquet", "csv", "txt", "feather", "xlsx", "dta", "sav", "xpt")
        runs = [[f"own.{suffix}"] for suffix in formats]
        runs += [["own.parquet", "--against", "1"], ["own.parquet", "--report", "own.html"]]
        for arguments in runs:
            asked = ["evaluate", *arguments, "--columns", "own.yaml", "--policy", "0"]
            print(f"{' '.join(arguments):48}{measure([SEPSIS_DICE, *asked], folder)}", flush=True)
        print(measure([sys.executable, "-c", QUESTION_FROM_PYTHON], folder).output, end="")
        mapped = ["--configfile", "own.yaml", "--config", "table=own.csv"]
        cost = measure([SEPSIS_DICE, "run", VERDICT, "--cores", "2", *mapped], folder)
        print(f"{'workflow: the verdict on own.csv':48}{cost}", flush=True)


def verdicts(folder: Path, options: argparse.Namespace) -> None:
    """The workflow's `results/verdict.json`, for each kind of question."""
    from sepsis_dice.config import Config

    for scale in options.scales:
        (work := folder / f"verdicts-{scale}").mkdir()
        size = {"synthetic": {"stays": Config().synthetic.stays * scale}}
        print(f"\n{size['synthetic']['stays']:,} admissions")
        for name, settings in STUDY_QUESTIONS.items():
            (work / "asked.json").write_text(json.dumps(size | settings), encoding="utf-8")
            line = [SEPSIS_DICE, "run", VERDICT, "--cores", "2", "--configfile", "asked.json"]
            print(f"{name:48}{measure(line, work)}", flush=True)
            if not settings:
                print(measure([sys.executable, "-c", LOADED_POLICY], work).output, end="")


def stages(folder: Path, options: argparse.Namespace) -> None:
    """The demo, rule by rule; then a run with nothing to do, and one figure redrawn."""
    from sepsis_dice.config import Config

    for scale in options.scales:
        (work := folder / f"study-{scale}").mkdir()
        stays = Config().synthetic.stays * scale
        settings = ["--cores", "2", "--config", f"synthetic={{stays: {stays}}}"]
        whole = measure([SEPSIS_DICE, "run", *settings], work)
        print(f"\nThe study on {stays:,} admissions")
        print_rules(work)
        if scale > 1:
            print(f"{'whole study':48}{whole}")
            continue
        against("whole study", [whole], 300)
        against("nothing to do", [measure([SEPSIS_DICE, "run", *settings], work) for _ in "123"], 3)
        for name in ("medical_tabular", "medical_continuous", "forest"):
            (figure := work / f"results/figures/{name}.png").unlink()
            redraw = measure([SEPSIS_DICE, "run", figure.relative_to(work), *settings], work)
            against(f"redraw {name}", [redraw], 6)


def print_rules(work: Path) -> None:
    jobs: dict[str, list[tuple[float, ...]]] = {}
    for log in work.glob("logs/**/*.log"):
        for rule, *numbers in USAGE.findall(log.read_text(encoding="utf-8")):
            jobs.setdefault(rule, []).append(tuple(map(float, numbers)))
    print(f"{'rule':28}{'jobs':>5}{'CPU s':>8}{'peak MB':>9}{'asked min':>11}{'asked MB':>10}")
    for rule, rows in sorted(jobs.items(), key=lambda item: -sum(row[0] for row in item[1])):
        seconds, peak, minutes, asked = zip(*rows, strict=True)
        short = "  ASKS TOO LITTLE" if any(r[1] > r[3] or r[0] > 60 * r[2] for r in rows) else ""
        print(
            f"{rule:28}{len(rows):5}{sum(seconds):8.1f}{max(peak):9.0f}"
            f"{max(minutes):11.0f}{max(asked):10.0f}{short}"
        )


PARTS = {part.__name__: part for part in (targets, growth, estimators, questions, verdicts, stages)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=list(PARTS))
    parser.add_argument("--scales", nargs="+", type=int, default=[1, 10])
    parser.add_argument("--estimator", action="append", help="default: each")
    options = parser.parse_args()
    for name in options.parts:
        print(f"\n{name}: {PARTS[name].__doc__}", flush=True)
        with TemporaryDirectory() as folder:
            PARTS[name](Path(folder), options)


if __name__ == "__main__":
    main()
