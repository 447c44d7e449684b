"""The whole study at a tiny size, run once from the command line and then disturbed."""

import fcntl
import json
import re
import shutil
import stat
import zipfile
from pathlib import Path

import numpy as np
import polars as pl
import pytest
import yaml

import sepsis_dice
from sepsis_dice.job import SHAREABLE
from tests.system.runs import MAIN_FIGURE, TINY, attempt, command, finish


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    folder = tmp_path_factory.mktemp("runs") / "my study"
    output = finish(command(), folder, umask=0o022)
    assert "\nVerdict: " in output and len(output.splitlines()) < 25
    assert "rule write_report:" in next(folder.glob(".snakemake/log/*")).read_text()
    return folder


@pytest.fixture
def folder(finished, tmp_path):
    return shutil.copytree(finished, tmp_path / "copy")


def rules_run(output):
    return set(re.findall(r"^(?:local)?rule (\w+):", output, re.MULTILINE)) - {"all"}


def test_the_report_shows_the_verdict_and_its_source(finished, open_page):
    text = open_page(finished / "results/report.html").inner_text("body")
    verdict = json.loads((finished / "results/verdict.json").read_bytes())["verdict"]
    assert verdict in text.lower() and "not real patients" in text and str(finished) not in text


def test_evaluate_gives_the_study_s_numbers_on_its_test_rows(finished):
    results = finished / "results"
    study = json.loads((results / "verdict.json").read_bytes())
    steps = pl.read_parquet(results / "cohort/steps.parquet")
    chances = pl.read_parquet(results / f"decisions/{study['policy']}.parquet")
    tables = [
        (steps.join(chances, on=["episode", "step"]), {}),
        (steps, {"policy": sepsis_dice.load_policy(results), "split": "test"}),
    ]
    for table, question in tables:
        result = sepsis_dice.evaluate(table, **question)
        assert all(result[key] == pytest.approx(study[key]) for key in ("difference", "logged"))


def test_only_aggregates_can_be_read_by_others(finished):
    files = [f for part in ("data", "results") for f in (finished / part).rglob("[!.]*")]
    readable = {f for f in files if f.is_file() and f.stat().st_mode & 0o077}
    shareable = {file for pattern in SHAREABLE for file in finished.glob(pattern)}
    assert readable == shareable | {finished / "results/source.txt"}
    assert stat.S_IMODE((finished / "logs").stat().st_mode) == 0o700
    assert not {"episode", "patient"} & set(
        pl.read_parquet_schema(finished / "results/estimates.parquet")
    )


def test_a_second_run_does_nothing_and_a_deleted_figure_is_redrawn_alone(folder):
    idle = finish(command("results/verdict.json"), folder)
    assert "Nothing to be done" in idle and "\nVerdict: " in idle
    assert "Nothing to be done" in finish(command(), folder)
    (folder / MAIN_FIGURE).unlink()
    assert rules_run(finish(command(MAIN_FIGURE, "--show-snakemake"), folder)) == {
        "plot_medical_tabular"
    }


def test_a_setting_reruns_just_what_depends_on_it(folder):
    rerun = rules_run(finish(command("-n", "--config", "simulator={episodes: 300}"), folder))
    assert {"resample", "estimate_tabular", "write_report"} <= rerun
    assert not rerun & {"split_patients", "cluster_states", "train_ppo", "estimate_neural"}


def test_a_busy_folder_is_refused_and_a_dead_run_s_lock_is_not(folder):
    (folder / MAIN_FIGURE).unlink()
    with (folder / ".snakemake/run.lock").open("a") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        refused = attempt(command(MAIN_FIGURE), folder)
    assert refused.returncode and "Error: Another run is using this folder" in refused.stdout
    assert not (folder / MAIN_FIGURE).exists()

    (folder / ".snakemake/locks").mkdir(exist_ok=True)
    (folder / ".snakemake/locks/0.output.lock").write_text(MAIN_FIGURE + "\n")
    finish(command(MAIN_FIGURE), folder)
    assert (folder / MAIN_FIGURE).exists()


@pytest.mark.parametrize(
    ("setting", "message"),
    [("clusters={cont: 4}", "Did you mean clusters.count?"), ("raw=absent", "absent does not")],
)
def test_a_faulty_setting_gets_one_line_before_any_job(setting, message, tmp_path):
    refused = attempt(command("--config", setting), tmp_path)
    assert refused.returncode and message in refused.stdout.splitlines()[-1]
    assert len(refused.stdout.splitlines()) <= 2 and not (tmp_path / "results").exists()


def test_a_failed_job_s_cause_is_all_that_is_shown(folder):
    failed = attempt(command(MAIN_FIGURE, "--config", "clusters={count: 99999}"), folder)
    assert failed.returncode and re.fullmatch("Error: cluster_states: .*99,?999.*\n", failed.stdout)
    assert not (folder / "results/clusters/steps.parquet").exists()


def test_another_source_replaces_the_results_and_destroys_nothing(folder):
    random, stay = np.random.default_rng(0), np.arange(900) // 3
    days = {"stay": stay + 7_000_000, "day": np.arange(900) % 3, "lactate": random.random(900)}
    days |= {"drug": random.integers(2, size=900), "fate": np.where(stay % 4, "home", "died")}
    pl.DataFrame(days).write_csv(folder / "days.csv")
    columns = {"episode": "stay", "step": "day", "action": "drug", "features": ["lactate"]}
    columns["outcome"] = {"column": "fate", "survived": "home", "died": "died"}
    config = yaml.safe_load(TINY.read_bytes()) | {"table": "days.csv", "columns": columns}
    (folder / "own.yaml").write_text(yaml.safe_dump(config))
    kept = [*folder.glob("data/**/*.csv"), folder / "days.csv"]
    before = [file.read_bytes() for file in (*kept, folder / "results/report.html")]

    finish(command("results/cohort/steps.parquet", config="own.yaml"), folder)
    assert len(pl.read_parquet(folder / "results/cohort/steps.parquet")) == 900
    assert {path.parent.name for path in folder.glob("results/**/*.p*")} == {"cohort"}
    (earlier,) = folder.glob("results-earlier/*/report.html")
    assert [file.read_bytes() for file in (*kept, earlier)] == before


def test_snakemake_s_own_report_has_captions(folder):
    finish(command("--report", "provenance.zip"), folder)
    with zipfile.ZipFile(folder / "provenance.zip") as archive:
        names = {Path(name).name: name for name in archive.namelist()}
        page = archive.read(names["report.html"]).decode()
    assert "medical_tabular.png" in names
    assert "the cohort and the assumptions" in page
