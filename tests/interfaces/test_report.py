"""The page of `sepsis-dice evaluate --report`, in a real browser."""

import polars as pl
import pytest

import sepsis_dice
from sepsis_dice.cli import main

MARKUP = "<img src=x onerror=document.title='run'> $a_$ {{ 7 }}.csv"


@pytest.fixture
def report(tmp_path, open_page):
    def of(table, name="days.csv", width=1100):
        table.write_csv(tmp_path / name)
        assert main(["evaluate", str(tmp_path / name), "--report", str(tmp_path / "a.html")]) == 0
        return open_page(tmp_path / "a.html", width)

    return of


def test_the_page_gives_the_verdict_and_no_ids(report, trial):
    page = report(trial, MARKUP, width=380)
    difference = sepsis_dice.evaluate(trial)["difference"]
    verdict = page.inner_text("#verdict")
    assert verdict.startswith("Better")
    assert f"{difference['lower']:+.3f} to {difference['upper']:+.3f}" in verdict
    assert page.inner_text(".source") == f"Data: Table {MARKUP}"
    assert page.locator("script, img[onerror]").count() == 0
    assert "70000" not in page.inner_text("body")


def test_a_refusal_gives_its_reason_and_no_headline_number(report, trial):
    page = report(trial.filter(action=0))
    assert page.inner_text("#verdict").startswith("Not evaluable")
    assert "cannot say" in page.inner_text("#verdict")
    assert page.locator(".tiles").count() == 0


def test_a_handful_of_deaths_cannot_be_worked_out(report, trial):
    page = report(trial.with_columns(reward=(pl.int_range(pl.len()) >= 3).cast(float)))
    assert page.inner_text("#verdict").startswith("Not evaluable")
    assert page.locator("img, .tiles, #estimates").count() == 0
    assert "\t<10\t40" in page.inner_text("#table-lacking")
    assert page.locator("table").count() == 1
