import numpy as np
import polars as pl
import pytest

from sepsis_dice.policies.learned import one_hot
from sepsis_dice.report.policy import policy_tables
from sepsis_dice.study.policy_summary import summarise_policy

DOSES = ["none", "low", "high"]
ROW = np.arange(600)
ROWS = pl.DataFrame(
    {"episode": ROW // 2, "patient": ROW // 2, "step": ROW % 2, "action": ROW % 3}
    | {"x_age": np.where(ROW < 300, 40, 80), "x_noise": np.random.default_rng(0).random(600)}
)


def summary(choice, levels=None):
    levels = np.arange(3)[:, None] if levels is None else levels
    return summarise_policy(ROWS, one_hot(choice, 3), DOSES, levels, seed=0)


def test_it_says_whom_how_how_often_and_on_which_features():
    found = summary(np.where(ROWS["x_age"] > 60, 1, -1))
    shares = {"left": 1 / 2, "same": 1 / 6, "more": 1 / 6, "less": 1 / 6, "mixed": 0}
    assert found["shares"] == pytest.approx(shares)
    assert found["patients_changed"] == 0.5
    tables = policy_tables({"drugs": 1, "policies": [found | {"label": "P", "slug": "p"}]})
    changes, choices = ([list(each.columns), *(row.cells for row in each.rows)] for each in tables)
    assert changes[1] == ["P", "50%", "17%", "17%", "17%", "50%"]
    assert choices == [
        ["Choice", "Decisions", "Clinicians chose the same", "age, median"],
        ["As the clinicians do", "50%", "", "40"],
        ["low", "50%", "33%", "80"],
    ]


def test_more_of_one_drug_and_less_of_another_is_told_apart():
    found = summary(np.full(600, 1), levels=np.array([[0, 0], [0, 1], [1, 0]]))["shares"]
    assert found == pytest.approx(
        {"left": 0, "same": 1 / 3, "more": 1 / 3, "less": 0, "mixed": 1 / 3}
    )


def test_a_change_for_four_patients_cannot_be_worked_out():
    found = summary(np.where(ROW < 8, 2, -1))
    assert found["patients_changed"] is None
    assert set(found["shares"].values()) <= {None, 0}
    assert found["choices"] == found["features"] == []


def test_a_rare_choice_is_pooled_with_the_next_rarest():
    found = summary(np.select([ROW < 8, ROW < 100], [2, 1], 0))["choices"]
    assert {each["choice"]: round(600 * each["share"]) for each in found} == {
        "none": 500,
        "Other choices": 100,
    }
