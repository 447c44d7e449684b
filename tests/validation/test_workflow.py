"""The `validation` target: its experiments in this process, and its rules through Snakemake."""

import re
from importlib.util import find_spec
from pathlib import Path

import polars as pl
import pytest
import yaml

from sepsis_dice.config import load_config
from sepsis_dice.evaluation.episodes import to_transitions
from sepsis_dice.figures.validation.draw import draw
from sepsis_dice.validation import (
    boyan_curves,
    boyan_default,
    boyan_tabular,
    cartpole,
    frozenlake,
    icu_sepsis,
    taxi,
)
from sepsis_dice.validation.catalogue import CONTINUING_DICE, DICE, FIGURES, TABLES
from sepsis_dice.validation.curves import descent_curves
from sepsis_dice.validation.default_solver import default_estimates
from sepsis_dice.validation.summary import summarise
from tests.system.runs import ROOT, command, finish

TINY = Path(__file__).with_name("tiny.yaml")


@pytest.fixture(scope="module")
def tables():
    if not find_spec("icu_sepsis"):
        pytest.skip("icu-sepsis is not installed")
    tiny, run = load_config(yaml.safe_load(TINY.read_text())).validation, (0, "cpu")
    chain, pole = tiny.boyan_continuous, tiny.cartpole
    episodes, references = cartpole.collect(pole.data, pole.curves.gammas, 0)
    logged = to_transitions(episodes)
    made = {
        "boyan_tabular": boyan_tabular.by_length(tiny.boyan_tabular, 0),
        "boyan_sample_size": boyan_tabular.by_sample_size(tiny.boyan_tabular, 0),
        "boyan_default_solver": boyan_default.thesis_chain(chain, 0),
        "boyan_chains": boyan_default.other_chains(tiny.boyan_chains, 0),
        "cartpole_references": references,
        "cartpole_default_solver": default_estimates(logged, pole.curves.gammas, 0),
        "icu_sepsis": icu_sepsis.experiment(tiny.icu_sepsis, 100, 0),
    }
    for name, module in {"frozenlake": frozenlake, "taxi": taxi}.items():
        both = module.experiment(getattr(tiny, name), tiny.discounts, 0)
        made[name], made[f"{name}_auxiliary"] = both
    for dice in DICE:
        made[f"boyan_episodic_{dice}"] = boyan_curves.learning_curves(chain, dice, False, *run)
        made[f"cartpole_curves_{dice}"] = descent_curves(logged, dice, pole.curves, *run)
    for dice in CONTINUING_DICE:
        made[f"boyan_continuing_{dice}"] = boyan_curves.learning_curves(chain, dice, True, *run)
    assert sorted(made) == TABLES
    return made


@pytest.mark.parametrize("name", FIGURES)
def test_every_panel_shows_data_under_a_label(tables, name):
    for axes in draw(name, tables).axes:
        assert axes.has_data() and (axes.get_xlabel() or axes.get_ylabel())


def test_a_diverged_run_is_counted_and_gives_no_number(tables):
    rows = summarise(tables).filter(
        experiment="cartpole_descent_ascent", estimator="neural-gradient-dice"
    )
    measures = dict(rows.select("measure", "value").iter_rows())
    assert (measures["diverged"], measures["weighted"]) == (1, None)


def test_the_summary_has_each_number_once(tables):
    summary = summarise(tables)
    assert summary.drop("value").is_unique().all()
    lake = summary.filter(experiment="frozenlake", estimator="tabular-dice", measure="error")
    assert lake.filter(pl.col("setting").str.contains("deterministic"))["value"].max() < 1e-8


def test_a_figure_is_built_from_nothing_by_its_own_target(tmp_path):
    finish(command("figure_8_6", "--cores", "1", config=TINY), tmp_path)
    built = {path.name for path in (tmp_path / "results/figures").iterdir()}
    assert built == {f"boyan_continuing_sweep_gradient.{kind}" for kind in ("png", "pdf")}


def test_the_documented_targets_exist_under_the_thesis_settings(tmp_path):
    page = (ROOT / "docs/validation.md").read_text(encoding="utf-8")
    rows = re.findall(r"^\| ([^|]+) \| (`figure_\w+`|—) \| `(\w+\.png)` \|", page, re.MULTILINE)
    numbers = {number for label, _, _ in rows for number in re.findall(r"\d\.\d+", label)}
    assert numbers == {f"6.{k}" for k in range(1, 7)} | {f"8.{k}" for k in range(1, 23)}
    documented = {
        file.removesuffix(".png"): rule.strip("`") for _, rule, file in rows if rule != "—"
    }
    assert documented == {name: entry.target for name, entry in FIGURES.items()}

    files = [f"results/figures/{file}" for *_, file in rows]
    thesis = ROOT / "config/thesis.yaml"
    plan = finish(command("validation", *files, "--dry-run", config=thesis), tmp_path)
    assert all(f"rule {entry.target}:" in plan for entry in FIGURES.values())
