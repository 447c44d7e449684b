"""No order of commands puts one source's rows under another's name, or loses a result."""

import shutil
import sys
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Thread

import polars as pl
import pytest
import yaml

from sepsis_dice.amsterdam.concepts import load_concepts
from sepsis_dice.config import load_config
from sepsis_dice.pipeline import record
from tests.system.runs import ROOT, attempt, command, finish

RELEASE = Path(__file__).parent / "release"
STEPS = "results/cohort/steps.parquet"
COLUMNS = {"episode": "stay", "step": "day", "action": "drug", "features": ["age"]}
COLUMNS["outcome"] = {"column": "fate", "survived": "home", "died": "died"}


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return {str(path.relative_to(folder)): path.read_bytes() for path in files}


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    folder = tmp_path_factory.mktemp("real")
    rows = [
        (n // 2, n % 2, 40 + n // 2, n % 3 % 2, "home" if n // 2 % 4 else "died") for n in range(80)
    ]
    days = pl.DataFrame(rows, ["stay", "day", "age", "drug", "fate"], orient="row")
    days.write_csv(folder / "days.csv")
    (folder / "own.yaml").write_text(yaml.safe_dump({"columns": COLUMNS}))
    line = command(STEPS, "--config", "table=days.csv", "--config", "seed=1", config="own.yaml")
    assert len(finish(line, folder).splitlines()) <= 3
    assert len(pl.read_parquet(folder / STEPS)) == 80
    return folder


@pytest.fixture
def real(built, tmp_path):
    return shutil.copytree(built, tmp_path / "copy")


@pytest.mark.parametrize("arguments", [[], [STEPS], ["results/figures/doses.png", "--dry-run"]])
def test_forgetting_the_source_stops_and_moves_nothing(arguments, real):
    before = contents(real / "results")
    refused = attempt(command(*arguments), real)
    assert refused.returncode and "--config table=days.csv" in refused.stdout
    assert contents(real / "results") == before
    assert not (real / "results-earlier").exists() and not (real / "data").exists()


def test_targets_that_make_their_own_data_need_no_source(real):
    assert "This was a dry-run" in finish(command("calibration", "--dry-run"), real)


def test_results_whose_source_is_gone_stay(real):
    (real / "days.csv").unlink()
    before = contents(real / "results")
    refused = attempt(command("--config", "table=days.csv", config="own.yaml"), real)
    assert refused.returncode and "days.csv does not exist" in refused.stdout
    assert contents(real / "results") == before


def test_plain_snakemake_does_not_drop_a_setting(tmp_path):
    line = [sys.executable, "-m", "snakemake", "-n", "-s", ROOT / "Snakefile"]
    refused = attempt([*line, "--config", "table=a.csv", "--config", "seed=1"], tmp_path)
    assert refused.returncode and "only the last --config" in refused.stdout


@pytest.mark.parametrize(
    ("recorded", "reason"),
    [
        ("Table days.csv\nother/days.csv\nFormat 2\n", "source has changed"),
        ("Synthetic extract, not real patients\n\nFormat 2\n", "source has changed"),
        ("Table days.csv\ndays.csv\n", "earlier version"),
        ("Synthetic extract, not real patients\n", "source has changed"),
        (None, "unknown"),
    ],
)
def test_results_of_another_origin_are_stale(recorded, reason, real, monkeypatch):
    monkeypatch.chdir(real)
    config = load_config({"table": "days.csv", "columns": COLUMNS})
    assert record.why_results_are_stale(config) is None
    record.RECORD.write_text(recorded) if recorded else record.RECORD.unlink()
    assert reason in record.why_results_are_stale(config)


def test_the_first_release_s_results_are_kept_whole_beside_the_new(real):
    results = real / "results"
    (results / "source.txt").write_text("Table days.csv\ndays.csv\n")
    for name in ("policies/actor-critic_0.pt", "report.html", "curves/.snakemake_timestamp"):
        (results / name).parent.mkdir(exist_ok=True)
        (results / name).write_text(name)
    before = contents(results)
    (results / "my notes.txt").touch()
    finish(command(STEPS, "--config", "table=days.csv", config="own.yaml"), real)
    (shelf,) = real.glob("results-earlier/*")
    assert contents(shelf) == before
    assert {path.name for path in results.iterdir()} == {"cohort", "my notes.txt", "source.txt"}


@pytest.mark.parametrize("name", ["config.yaml", "thesis.yaml"])
def test_the_first_release_s_config_keeps_its_values(name):
    def assert_within(old, new):
        for key, value in old.items():
            if isinstance(value, dict):
                assert_within(value, new[key])
            elif value is not None:
                assert new[key] == value, key

    given = yaml.safe_load((RELEASE / name).read_bytes())
    assert_within(given, load_config(given).model_dump(mode="json"))


def test_the_first_release_s_concepts_build_a_cohort(tmp_path):
    assert load_concepts(RELEASE / "concepts.yaml")
    setting = f"cohort={{concepts: {RELEASE / 'concepts.yaml'}}}"
    finish(command("results/cohort/stays.parquet", "--config", setting), tmp_path)
    stays = pl.read_parquet(tmp_path / "results/cohort/stays.parquet")
    assert stays["episode"].n_unique() > 100 and stays["action"].n_unique() > 1
    assert stays["x_sofa"].null_count() == 0


@pytest.mark.parametrize("remote", [False, True])
def test_the_catalog_s_entry_point_and_a_module_plan_the_study(
    remote, tmp_path, served, monkeypatch
):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    (tmp_path / "Snakefile").write_text(
        f'module study:\n    snakefile: "{served}/workflow/Snakefile"\n    config: {{}}\n'
        "use rule * from study\n"
    )
    snakefile = "Snakefile" if remote else ROOT / "workflow/Snakefile"
    planned = finish([sys.executable, "-m", "snakemake", "-n", "-s", snakefile], tmp_path)
    assert "rule write_report:" in planned and "rule generate_extract:" in planned


@pytest.fixture
def served():
    handler = partial(SimpleHTTPRequestHandler, directory=ROOT)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()
