"""The workflow on a user's own table: what is fitted cannot depend on the test patients."""

import polars as pl
import yaml

from tests.study.ward import ward
from tests.system.runs import TINY, assert_same_tables, attempt, command, finish

FITTED = [
    "results/cohort/encoding.parquet",
    "results/clusters/centres.parquet",
    "results/simulators/train.parquet",
    "results/policies/ppo_0.parquet",
    "results/policies/actor-critic_0.parquet",
]
MODELS = ["results/policies/actor-critic_0.pt", "results/policies/learned.json"]


def prepared(folder, days, **settings):
    folder.mkdir()
    days.write_csv(folder / "days.csv")
    columns = {
        **{name: name for name in ("episode", "patient", "step", "action")},
        "outcome": {"column": "alive", "survived": 1, "died": 0},
        "features": ["x_shock", "x_severity", "x_reading_1"],
    }
    config = yaml.safe_load(TINY.read_text()) | {"table": "days.csv", "columns": columns} | settings
    (folder / "study.yaml").write_text(yaml.safe_dump(config))
    return command(*FITTED, *MODELS, "--cores", "1", config="study.yaml")


def stays():
    return ward(200, 0).with_columns(alive=pl.col("reward").max().over("episode"))


def test_other_test_patients_change_nothing_that_is_fitted(tmp_path):
    days, first, second = stays(), tmp_path / "first", tmp_path / "second"
    finish(prepared(first, days), first)
    steps = pl.read_parquet(first / "results/cohort/steps.parquet")
    tested = pl.col("patient").is_in(steps.filter(split="test")["patient"].to_list())
    changed = pl.col("x_severity", "x_shock", "action", "alive")
    altered = days.with_columns(pl.when(tested).then(1 - changed).otherwise(changed).name.keep())
    finish(prepared(second, altered.reverse()), second)

    assert not pl.read_parquet(second / "results/cohort/steps.parquet").equals(steps)
    assert_same_tables(second, first, FITTED)
    for model in MODELS:
        assert (first / model).read_bytes() == (second / model).read_bytes()


def test_a_mapping_that_does_not_fit_stops_before_any_job(tmp_path):
    folder = tmp_path / "run"
    done = attempt(prepared(folder, stays().drop("x_shock")), folder)
    assert done.returncode
    assert "Column 'x_shock' is missing" in done.stdout
    assert "Traceback" not in done.stdout
    assert not list(folder.glob("results/**/*.parquet"))
