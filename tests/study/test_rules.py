import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sepsis_dice.cohort.conditions import Condition
from sepsis_dice.errors import InputError
from sepsis_dice.policies.catalogue import Catalogue
from sepsis_dice.policies.definitions import PolicyDefinition
from sepsis_dice.policies.functions import FunctionPolicy
from sepsis_dice.policies.policy import action_number
from sepsis_dice.policies.protocols import Protocols, build_rule

LABELS = ["none", "low", "high"]
ROWS = pl.DataFrame(
    {
        "episode": [1] * 5 + [2] * 3 + [3] * 4,
        "step": [0, 1, 2, 3, 4, 0, 1, 2, 0, 1, 2, 3],
        "x_rate": [0.0, 0.3, 0, 0, 0.3, np.nan, None, 0.1, 0.5, 0.5, 0.5, 0.5],
        "x_unit": ["Cardiac"] * 5 + ["medical"] * 3 + [None] * 4,
        "action": [0, 1, 2, 0, 0, 1, 1, 0, 0, 0, 2, 2],
        "reward": 0.0,
        "died_in_icu": False,
    }
)


def choices(policy, rows=ROWS):
    return "".join("-" if np.isnan(row).all() else str(row.argmax()) for row in policy(rows))


@pytest.mark.parametrize(
    ("definition", "expected"),
    [
        ({"when": "x_rate >= 0.25", "give": 2}, "-2--2 --- 2222"),
        ({"when": "x_rate >= 0.25", "give": "High", "otherwise": 0}, "02002 000 2222"),
        ({"when": "x_rate >= 0.25", "give": 2, "for_hours": 24}, "-22-- --- 22--"),
        ({"when": "x_rate >= 0.25", "give": 1, "for_hours": 36, "otherwise": 0}, "01110 000 1110"),
        ({"when": "x_rate > 0.2", "give": "clinicians", "otherwise": 0}, "0-00- 000 ----"),
        ({"give": 0, "first_hours": 24}, "00--- 00- 00--"),
        ({"when": "X_UNIT = 'cardiac' AND step < 2", "give": 1}, "11--- --- ----"),
        ({"when": "x_rate IS NULL", "give": 1}, "----- 11- ----"),
        ({"when": "previous_action = 1", "give": 1}, "--1-- -11 ----"),
    ],
)
def test_rules_choose_as_worked_by_hand(definition, expected):
    assert choices(build_rule(LABELS, 12, **definition)) == expected.replace(" ", "")


def test_a_course_runs_by_the_clock_where_decisions_are_unevenly_spaced():
    hours = np.array([0, 5, 6, 28.9, 29, 0, 1, 2, 100, 123, 124, 125])
    rule = build_rule(LABELS, 24, when="x_rate > 0.2", give=2, for_hours=24)
    assert choices(rule, ROWS.with_columns(time=hours * 3_600_000)) == "-222----22--"


def test_a_rule_may_fall_back_on_another():
    definitions = {
        "tiers": PolicyDefinition(when="x_rate >= 0.4", give=2, otherwise="lower"),
        "lower": PolicyDefinition(when="x_rate > 0", give=1),
    }
    assert (
        choices(Protocols(Catalogue(definitions=definitions), LABELS).policy("tiers"))
        == "-1--1--12222"
    )


@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.permutations(range(len(ROWS))), st.integers(0, 4), st.integers(1, 4))
def test_a_choice_depends_neither_on_row_order_nor_on_later_rows(order, last, steps):
    rule = build_rule(LABELS, 1, when="x_rate > 0.2", give=2, for_hours=steps, otherwise=0)
    kept = [row for row in order if ROWS["step"][row] <= last]
    assert np.array_equal(rule(ROWS[kept]), rule(ROWS)[kept])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("reward > 0", "not known when the decision is made"),
        ("action = 1", "not known when the decision is made"),
        ("died_in_icu", "not known when the decision is made"),
        ('"^rew.*$" > 0', "no column"),
        ("x_rat > 1", "Did you mean x_rate?"),
        ("x_rate > avg(x_rate)", "one row alone"),
        ("lead(x_rate) over (order by step) > 0", "one row alone"),
        ("count(*) over (partition by episode) > step", "one row alone"),
        ("x_rate in (select a from read_csv('absent.csv'))", "may not hold a query"),
        ("print('x') or x_rate > 0", "not a SQL condition"),
        ("0 < x_rate < 1", "BETWEEN"),
        ("x_rate > 0 & step < 1", "AND or OR"),
        ("x_rate > 0 mg", "stray word"),
        ("x_rate != null", "IS NULL"),
        ("x_rate", "must compare"),
        ("x_unit > 1", "cannot compare"),
        ("x_unit != 'cardaic'", "Did you mean 'cardiac'?"),
        ("x_rate > 25", "no decision meets it; x_rate runs from 0 to 0.5"),
    ],
)
def test_a_faulty_condition_is_named(text, message):
    with pytest.raises(InputError, match="Setting policies.early.when") as caught:
        Condition(text, "policies.early.when").require_met(ROWS)
    assert message in str(caught.value)


def test_unknown_and_ambiguous_doses_are_named():
    with pytest.raises(InputError, match="give is 3, which is no action. Write 0 for “none”"):
        build_rule(LABELS, 24, give=3)
    with pytest.raises(InputError, match="both a label and the number"):
        action_number(2, ["1", "2", "3"], "give")
    assert action_number("2", ["1", "2", "3"], "give") == 1
    assert action_number(200, ["0", "100", "200"], "give") == 2


@pytest.mark.parametrize(
    "function",
    [
        lambda rows: [2 if rate == 0.5 else None for rate in rows["x_rate"]],
        lambda rows: np.where(rows["x_rate"].eq_missing(0.5), "high", "clinicians"),
        lambda rows: np.where(rows["x_rate"].eq_missing(0.5), 2, np.nan),
        lambda rows: np.where(rows["x_rate"].to_numpy()[:, None] == 0.5, [0, 0, 1], np.nan),
    ],
)
def test_a_function_may_answer_with_actions_labels_or_chances(function):
    assert choices(FunctionPolicy(function, LABELS), ROWS.reverse()) == "2222--------"


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda rows: rows["action"], "your code raised"),
        (lambda rows: rows.select(pl.len().over("episode") > 3), "later rows"),
        (lambda rows: rows.select(pl.col("step") > pl.col("step").mean()), "other patients"),
        (lambda rows: np.ones((len(rows), 3)), "add up to 1"),
        (lambda rows: np.ones((len(rows), 2)) / 2, "3 probabilities"),
        (lambda rows: [7] * len(rows), "no action"),
    ],
)
def test_a_faulty_function_is_named(function, message):
    with pytest.raises(InputError, match=message):
        FunctionPolicy(function, LABELS)(ROWS)


def test_a_threshold_is_met_by_its_own_value_in_single_precision():
    rows = pl.DataFrame({"x_rate": [0.1, 0.7, 0.35]}, {"x_rate": pl.Float32})
    for value in ("0.1", "0.7", "0.35"):
        assert Condition(f"x_rate >= {value} AND x_rate <= {value}").holds(rows).sum() == 1
    assert Condition("x_rate IN (0.1, 0.7) OR x_rate BETWEEN 0.35 AND 0.35").holds(rows).all()
