"""docs/questions.md, from its config to the report in a browser."""

import base64
import csv
import json
import re
import shutil

import polars as pl
import pytest

from tests.system.runs import ROOT, attempt, command, finish
from tests.test_docs import blocks, commands

PAGE = ROOT / "docs/questions.md"
SMALL = ("--config", "synthetic={stays: 600}")


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    folder, config = tmp_path_factory.mktemp("question"), blocks(PAGE, ("yaml",))[0]
    assert len(config.splitlines()) <= 15
    (folder / "question.yaml").write_text(config, encoding="utf-8")
    assert "Verdict: " in finish(command(*commands(PAGE)[0][2:], *SMALL, config=None), folder)
    return folder


def verdict(folder):
    return json.loads((folder / "results/verdict.json").read_bytes())


def test_the_rule_is_evaluated_on_all_eligible_patients(study):
    steps, result = pl.read_parquet(study / "results/cohort/steps.parquet"), verdict(study)
    first = steps.filter(step=0)
    assert first["x_age"].min() >= 50
    assert result["support"]["patients"] == steps["patient"].n_unique()
    (shock,) = result["subgroups"]
    assert shock["inside"]["patients"] == first.filter(x_shock=1)["patient"].n_unique()
    assert not list(study.glob("results/clusters/*")) + list(study.glob("results/policies/*.pt"))


def test_evaluate_gives_the_study_s_numbers(study, monkeypatch):
    monkeypatch.chdir(study)
    names = {}
    exec(blocks(PAGE, ("python",))[-1], names)
    for field in ("difference", "logged"):
        assert names["result"][field] == pytest.approx(verdict(study)[field], abs=1e-9)


def test_the_report_reads_like_a_paper_and_agrees_with_itself(study, open_page):
    page, result = open_page(study / "results/report.html"), verdict(study)
    order = page.evaluate("[...document.querySelectorAll('section')].map(each => each.id)")
    assert order[:2] == ["protocol", "cohort"] and order[-1] == "appendix"
    assert page.inner_text("#verdict").lower().startswith(result["verdict"])
    assert "not real patients" in page.inner_text(".source")
    assert "x_noradrenaline_max >= 0.25" in page.inner_text("#protocol")
    assert "x_age >= 50" in page.inner_text("#table-flow")
    stays = f"{result['support']['episodes']:,}"
    assert page.inner_text("#table-flow td >> nth=-1") == stays
    assert f"Stays\t{stays}\n" in page.inner_text("#table-baseline")
    assert f"with {stays} stays" in page.inner_text("#methods")
    for link in page.locator("a[href^='#']").all():
        assert page.locator(link.get_attribute("href")).count() == 1
    assert not re.search(r"\bNone\b|\bnan\b|\babout \d", page.inner_text("main"))
    assert str(study) not in page.content()
    open_page(study / "results/report.html", width=380)


def test_every_table_is_a_csv_file_and_a_download(study, open_page):
    page = open_page(study / "results/report.html")
    links = page.locator("a[download]").all()
    assert len(links) == page.locator("table").count() + 1  # the features are a list
    for link in links:
        file = study / "results/tables" / link.get_attribute("download")
        assert base64.b64decode(link.get_attribute("href").split(",")[1]) == file.read_bytes()
        with file.open(encoding="utf-8-sig", newline="") as text:
            assert {row["Data"] for row in csv.DictReader(text)} == {verdict(study)["source"]}


def test_a_second_question_is_counted(study, tmp_path):
    folder = shutil.copytree(study, tmp_path / "copy")
    (folder / "my_policy.py").write_text(blocks(PAGE, ("python",))[0])
    mine = "policies={mine: {function: 'my_policy.py:choose', learned: false}}"
    asked = (*SMALL, mine, "comparison={policy: mine, against: early}")
    said = finish(command("results/verdict.json", *asked, config="question.yaml"), folder)
    assert "run 2 comparisons on these patients" in said
    assert verdict(study)["comparisons_run"] == {"on_these_patients": 1, "on_others": 0}

    result = verdict(folder)
    policy, against = result["estimates"][0]["value"], result["against"]["value"]
    assert result["difference"]["value"] == pytest.approx(policy - against)
    assert against == pytest.approx(verdict(study)["estimates"][0]["value"], abs=0.01)


def test_a_condition_that_nobody_meets_stops_the_run_before_any_estimate(study, tmp_path):
    folder = shutil.copytree(study, tmp_path / "copy")
    never = "policies={early: {when: 'x_noradrenaline_max >= 250'}}"
    failed = attempt(command(*SMALL, never, config="question.yaml"), folder)
    assert failed.returncode and failed.stdout.count("no decision meets it") == 1
    assert "Traceback" not in failed.stdout
    assert len(list(folder.glob("results/comparisons/*"))) == 1
