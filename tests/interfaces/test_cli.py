import json
import os
import pty
import subprocess
import sys
import time
from dataclasses import fields
from pathlib import Path

import polars as pl
import pytest
from snakemake.cli import get_argument_parser

import sepsis_dice
from sepsis_dice.cli import SETTINGS, main
from sepsis_dice.errors import InputError
from sepsis_dice.evaluation.settings import Settings
from sepsis_dice.pipeline.launcher import snakemake_command, workflow_root
from sepsis_dice.progress import TICK_SECONDS, status_line


@pytest.fixture
def run(trial, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    trial.write_csv("trial.csv")
    return lambda *arguments: (main(arguments), *capsys.readouterr())


def test_every_interface_gives_the_same_right_answer(run, trial):
    names = ["wis", "doubly-robust", "tabular-dice"]
    asked = [f"--estimator={name}" for name in names]
    status, out, err = run("evaluate", "trial.csv", "--json", "--seed", "3", *asked)
    result = json.loads(out)
    assert (status, err) == (0, "")
    assert [estimate["estimator"] for estimate in result["estimates"]] == names
    treated = trial.filter(action=1)["reward"].mean()
    assert [e["value"] for e in result["estimates"]] == pytest.approx([treated] * 3, abs=0.01)
    assert result["logged"]["value"] == pytest.approx(trial["reward"].mean())
    assert result["verdict"] == "better"
    for table in (trial, trial.to_pandas(), trial.to_arrow(), "trial.csv"):
        assert sepsis_dice.evaluate(table, estimators=names, seed=3) == result


def test_gamma_reaches_the_estimators(run):
    rows = "episode,step,state,action,reward,terminal,pi_0\na,0,0,0,1,1,1\n"
    rows += "b,0,1,0,0,0,1\nb,1,2,0,0,0,1\nb,2,3,0,1,1,1\n"
    pl.read_csv(rows.encode()).write_parquet("two.parquet")
    status, out, _ = run("evaluate", "two.parquet", "--gamma=0.9", "--estimator=fqe", "--json")
    result = json.loads(out)
    assert result["estimates"][0]["value"] == pytest.approx(0.905)
    assert (status, result["verdict"]) == (0, "not evaluable")


def test_the_text_gives_the_numbers_and_ends_with_the_verdict(run, trial):
    _, out, _ = run("evaluate", "trial.csv")
    result = sepsis_dice.evaluate(trial)
    row = next(line for line in out.splitlines() if line.startswith("doubly-robust"))
    shown = [float(word) for word in row.split()[1:5] if word != "to"]
    assert shown == pytest.approx(
        [result["estimates"][0][k] for k in ("value", "lower", "upper")], abs=1e-3
    )
    assert out == f"{result}\n"
    assert out.split("\n\n")[-1].startswith("Verdict: better.")


@pytest.mark.parametrize(
    "options", [["--no-intervals"], ["--average-reward"], ["--estimator", "all"]], ids=str
)
def test_results_with_gaps_can_be_shown(options, run, tmp_path):
    steps = pl.DataFrame({"step": range(300)})
    steps.with_columns(
        episode=0, state=pl.col("step") % 3, action=0, reward=0.5, terminal=False, pi_0=1
    ).write_csv("loop.csv")
    table = "loop.csv" if "--average-reward" in options else "trial.csv"
    status, out, _ = run("evaluate", table, "--report", "out/page.html", *options)
    assert status == 0 and "Verdict:" in out
    assert "None" not in out and ">None<" not in (tmp_path / "out/page.html").read_text()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["absent.csv"], "Cannot read absent.csv"),
        (["."], "Cannot read ."),
        (["trial.csv", "--gamma", "1.5"], "gamma must be between 0 and 1"),
        (["trial.csv", "--estimator", "dice"], "Unknown estimator 'dice'"),
        (["trial.csv", "--estimator", "neural-gen-dice"], "x_"),
        (["trial.csv", "--report", "trial.csv"], "is no report"),
    ],
)
def test_bad_input_gets_one_line(arguments, message, run):
    status, out, err = run("evaluate", *arguments, "--json")
    assert (status, out) == (1, "")
    assert message in err and err.count("\n") == 1


def test_python_callers_get_the_same_message(trial):
    with pytest.raises(InputError, match="Column 'reward' is missing"):
        sepsis_dice.evaluate(trial.drop("reward").to_pandas())


def test_every_setting_is_an_option():
    assert set(SETTINGS) == {field.name for field in fields(Settings)}


def test_help_imports_nothing_heavy():
    line = [sys.executable, "-X", "importtime", "-c", "from sepsis_dice.cli import main; main()"]
    done = subprocess.run([*line, "evaluate", "--help"], capture_output=True, text=True, check=True)
    assert "--average-reward" in done.stdout
    imported = {row.split("|")[-1].strip() for row in done.stderr.splitlines()}
    assert "argparse" in imported
    assert not imported & {"numpy", "polars", "pydantic", "snakemake", "torch"}


def test_init_keeps_an_edited_config(run, tmp_path):
    config = tmp_path / "config/config.yaml"
    assert run("init")[0] == 0 and "\nseed: 0\n" in config.read_text()
    config.write_text("seed: 5")
    assert run("init")[0] == 1 and config.read_text() == "seed: 5"


def test_run_finds_the_bundled_profile_and_leaves_cores_to_it(run):
    line = snakemake_command(["--profile", "profiles/slurm"])
    assert line[-1] == str(workflow_root() / "profiles/slurm") and "--cores" not in line
    parsed = get_argument_parser().parse_args(snakemake_command(["validation"])[3:])
    assert (parsed.targets, parsed.rerun_incomplete) == (["validation"], True) and parsed.cores


def test_run_merges_what_snakemake_would_drop(run):
    for name in "ab":
        Path(name).write_text("seed: 2")
    typed = "-C table=t.csv --configfile a -c 2 all --config=seed=1 --configfile b --config raw="
    parsed = get_argument_parser().parse_args(snakemake_command(typed.split())[3:])
    assert parsed.config == ["table=t.csv", "seed=1", "raw="]
    assert list(map(str, parsed.configfile)) == ["a", "b"] and parsed.targets == ["all"]


@pytest.mark.parametrize(
    ("content", "arguments", "message"),
    [
        (b"seed: 1\nsplit: {}\nseed: 2", [], "seed is set twice, in lines 1 and 3"),
        (b"split:\n  test: 0.4\n  test: 0.5", [], "test is set twice"),
        ("# Patiënten\nseed: 1".encode("cp1252"), [], "not in UTF-8"),
        ("seed: 1".encode("utf-16"), [], "not in UTF-8"),
        (b"split:\n\ttest: 0.4", [], "line 2 is no valid YAML"),
        (b"# seed: 1", [], "holds no settings"),
        (b"seed: 1", ["absent.yaml"], "absent.yaml: No such file"),
        (b"seed: 1", ["--config", "clusters.count=4"], "not 'clusters.count=4'"),
        (b"seed: 1", ["--config", "seed=1", "validation"], "put targets before"),
    ],
)
def test_faulty_settings_never_reach_snakemake(content, arguments, message, run, monkeypatch):
    monkeypatch.setattr(os, "execve", lambda *_: pytest.fail("Snakemake was started"))
    Path("study.yaml").write_bytes(content)
    status, _, err = run("run", "--configfile", "study.yaml", *arguments)
    assert status == 1 and message in err and err.count("\n") == 1


def test_long_work_shows_progress_on_a_terminal(monkeypatch):
    screen, device = pty.openpty()
    with os.fdopen(device, "w") as terminal:
        monkeypatch.setattr(sys, "stderr", terminal)
        with status_line("Reading days.csv"):
            time.sleep(2.5 * TICK_SECONDS)
        assert b" s  Reading days.csv" in os.read(screen, 1000)
