"""The study's page for a user's own table: their text stays text, and small numbers stay hidden."""

import numpy as np
import polars as pl
import pytest

from sepsis_dice.cohort.settings import Split
from sepsis_dice.cohort.split import select_and_split
from sepsis_dice.evaluation.settings import Settings
from sepsis_dice.policies.catalogue import Catalogue
from sepsis_dice.policies.tables import chances_at
from sepsis_dice.report.study import StudyReport
from sepsis_dice.study.baseline import study_baseline
from sepsis_dice.study.decisions import decide, subgroup_table
from sepsis_dice.study.disclosure import printable_flow
from sepsis_dice.study.doses import dose_table, severity_strata
from sepsis_dice.study.question import Question, table_outcome_words
from sepsis_dice.study.results import comparison_table
from sepsis_dice.study.verdict import answer
from tests.study.ward import true_survival, ward

MARKUP = "</style><img src=x onerror=alert(1)>{{ 7*7 }}"
LABELS = ["none", f"={MARKUP}"]
WHEN = f"x_shock = 1 AND x_unit = '{MARKUP}'"


def reported(stays, folder, **definition):
    stays = stays.with_columns(pl.col("episode", "patient") + 7_000_000, x_unit=pl.lit(MARKUP))
    count = stays["episode"].n_unique()
    flow = pl.DataFrame({"reason": ["Stays"], "stays": [count], "remaining": [count]})
    question = Question(
        policy="mine",
        against="clinicians",
        catalogue=Catalogue(definitions={"mine": {"when": WHEN, "give": 1, **definition}}),
        outcome=table_outcome_words("90-day survival"),
        subgroups={
            MARKUP: "x_shock = 1",
            "rare": f"x_severity >= {stays.filter(step=0)['x_severity'].top_k(3).min()}",
        },
    )
    steps, flow = select_and_split(stays, flow, None, Split(), 0)
    decisions = {"mine": decide("mine", question.catalogue, steps, LABELS, {})}
    members = subgroup_table(steps, question.subgroups)
    result = answer(question, steps, LABELS, decisions, members, Settings(), folder)
    strata = severity_strata(steps, steps, pl.DataFrame(), "x_severity")
    sides = {"policy": chances_at(decisions["mine"], steps)}
    frames = {
        "flow": printable_flow(flow),
        "baseline": study_baseline(question, steps, {"x_unit": MARKUP}),
        "doses": dose_table(steps, strata, sides, pl.DataFrame({"label": LABELS})),
        "comparators": comparison_table([result], primary=True),
    }
    return StudyReport(question, result | {"source": MARKUP, "synthetic": False}, frames)


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    return reported(ward(2500, 0), tmp_path_factory.mktemp("ledger"), otherwise=0)


def shown(report, folder, open_page):
    (folder / "page.html").write_text(report.page({}, {"seed": 0}), encoding="utf-8")
    return open_page(folder / "page.html", width=380)


def test_the_study_finds_a_rule_s_true_gain_where_it_lies(report):
    def treat_in_shock(rows):
        return np.eye(2)[rows["x_shock"].cast(int).to_numpy()]

    difference, (shock, _) = report.result["difference"], report.result["subgroups"]
    truth = true_survival(treat_in_shock) - true_survival(None)
    assert report.result["verdict"] == "better"
    assert difference["lower"] < truth < difference["upper"]
    assert shock["inside"]["patients"] + shock["outside"]["patients"] == 2500


def test_users_text_stays_text_and_names_their_outcome(report, tmp_path, open_page):
    page = shown(report, tmp_path, open_page)
    assert page.locator("img, script").count() == 0
    assert WHEN in page.inner_text("#protocol") and LABELS[1] in page.inner_text("#methods")
    assert MARKUP in page.inner_text("#table-subgroups") + page.inner_text("#cohort")
    text = page.inner_text("body")
    assert "90-day survival" in page.inner_text("#verdict")
    assert not any(word in text for word in ("ICU", "simulated", "70000", "test patients"))


def test_the_headline_subtracts_and_a_tiny_subgroup_is_withheld(report, tmp_path, open_page):
    page = shown(report, tmp_path, open_page)
    policy, against, difference = (
        float(text.rstrip("%")) for text in page.locator(".tiles b").all_inner_texts()
    )
    assert policy - against == pytest.approx(difference)
    assert difference == round(100 * report.result["difference"]["value"], 1)
    last = page.inner_text("#table-subgroups tr >> nth=-1")
    assert last.strip() == "Withheld: one half has fewer than 10 patients."


def test_a_refusal_says_what_is_lacking_and_gives_no_difference(tmp_path, open_page):
    page = shown(reported(ward(80, 0), tmp_path), tmp_path, open_page)
    assert page.inner_text("#verdict").startswith("Not evaluable")
    assert {"80", "100"} <= set(page.locator("#table-lacking td").all_inner_texts())
    assert page.locator(".tiles, #difference").count() == 0
