"""Eligibility, the split by a condition, subgroups, the ledger, and faults that show early."""

import json

import numpy as np
import polars as pl
import pytest

from sepsis_dice.cohort.settings import Split
from sepsis_dice.cohort.split import PARTS, select_and_split
from sepsis_dice.config import load_config
from sepsis_dice.errors import InputError
from sepsis_dice.pipeline.design import (
    check_design,
    study_catalogue,
    study_question,
    study_treatment,
)
from sepsis_dice.policies.catalogue import Catalogue
from sepsis_dice.policies.protocols import Protocols
from sepsis_dice.policies.saved import gaps_caution, refuse_shared_patients, saved_policy
from sepsis_dice.policies.tables import chances_at, decision_table
from sepsis_dice.study.decisions import decide, subgroup_table
from sepsis_dice.study.ledger import record_comparison

# 100 stays of two steps. Patients 0 to 19 come back for stays 80 to 99, in the new era.
STAY = np.arange(200) // 2
STAYS = pl.DataFrame(
    {
        "episode": STAY,
        "patient": STAY % 80,
        "step": np.arange(200) % 2,
        "x_age": np.where(STAY < 5, np.nan, STAY + 100.0 * (np.arange(200) % 2)),
        "x_era": 1.0 * (STAY >= 70),
        "action": STAY % 2,
        "reward": 0.0,
    }
)
FLOW = pl.DataFrame({"reason": ["all"], "stays": [100], "remaining": [100]})
COLUMNS = {"episode": "stay", "step": "day", "action": "dose", "features": ["age"]}
COLUMNS["outcome"] = {"column": "alive", "survived": 1, "died": 0}
TABLE = {"table": "days.csv", "columns": COLUMNS}


def test_eligibility_is_judged_at_the_first_decision_and_counted():
    steps, flow = select_and_split(STAYS, FLOW, "x_age >= 65", Split(), 0)
    assert steps["episode"].to_list() == STAY[130:].tolist()
    assert flow.select("stays", "remaining").rows() == [(100, 100), (60, 40), (5, 35)]
    everyone, _ = select_and_split(STAYS, FLOW, None, Split(), 0)
    assert steps.equals(everyone.filter(pl.col("episode") >= 65))


def test_a_condition_picks_the_test_patients_and_none_is_on_both_sides():
    steps, flow = select_and_split(STAYS, FLOW, None, Split(test_where="x_era = 1"), 0)
    assert ((steps["split"] == "test") == (steps["x_era"] == 1)).all()
    patients = steps.unique(["patient", "split"])
    assert [len(patients.filter(split=name)) for name in PARTS] == [40, 10, 30]
    assert flow.row(1)[1:] == (20, 80)


@pytest.mark.parametrize(
    ("include", "test_where", "message"),
    [
        ("x_age > 150", None, "cohort.include .* no stay's first decision meets it"),
        (None, "x_era >= 0", "every patient meets it"),
        ("x_era = 0", "x_era = 1", "none in the test part"),
    ],
)
def test_an_empty_part_is_refused(include, test_where, message):
    with pytest.raises(InputError, match=message):
        select_and_split(STAYS, FLOW, include, Split(test_where=test_where), 0)


def test_subgroups_are_fixed_at_the_first_decision():
    assert subgroup_table(STAYS, {"old": "x_age >= 97"})["episode"].to_list() == [97, 98, 99]
    with pytest.raises(InputError, match="subgroups.all .* none to compare with"):
        subgroup_table(STAYS, {"all": "step = 0"})


def test_the_ledger_counts_distinct_comparisons(tmp_path):
    def run(rows, action, name="a", subgroups=()):
        sides = [np.eye(2)[[action] * len(rows)]]
        return tuple(record_comparison(tmp_path, rows, sides, name, list(subgroups)).values())

    assert run(STAYS, 0) == run(STAYS, 0, "renamed") == (1, 0)
    assert run(STAYS, 1) == run(STAYS, 0) == (2, 0)
    assert run(STAYS.with_columns(reward=1.0), 0) == (3, 0)
    assert run(STAYS, 0, subgroups=["x_era = 1"]) == (4, 0)
    assert run(STAYS.head(50), 0) == (1, 4)


def asked(**given):
    config = load_config(given)
    catalogue = study_catalogue(config, None if config.table else "x_shock")
    question = study_question(config, catalogue)
    check_design(config, question, catalogue)
    return question


def rule(**definition):
    return {"policies": {"mine": definition}, "comparison": {"policy": "mine"}}


@pytest.mark.parametrize(
    ("given", "population"),
    [
        ({}, "test"),
        (rule(give=1), "all"),
        (rule(give=1, learned=True), "test"),
        (rule(give="learned", first_hours=24), "test"),
        (rule(function=f"{__file__}:rule"), "test"),
        (rule(function=f"{__file__}:rule", learned=False), "all"),
        (rule(give=1) | {"split": {"test_where": "x_recent_era = 1"}}, "test"),
        ({"comparison": {"policy": "never", "against": "actor-critic"}}, "test"),
        ({"policies": {"never": {"give": 0}}, "comparison": {"policy": "never"}}, "all"),
    ],
)
def test_only_what_learned_nothing_is_evaluated_on_everyone(given, population):
    assert asked(**given).population == population


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"comparison": {"policy": "nevr"}}, "Did you mean never?"),
        ({"comparison": {"against": "learned"}}, "both learned"),
        ({"policies": {"../up": {"give": 1}}}, "letters, digits"),
        ({"policies": {"learned": {"give": 1}}}, "is taken"),
        ({"policies": {"a": {"give": "b"}, "b": {"give": "a"}}}, "leads back to itself"),
        (rule(when="x_shock = 1"), "one of give, function and saved"),
        (rule(give=5), "give is 5, which is no action"),
        (rule(give="250 mg"), "3 for “> 200 to 300 mg”"),
        (rule(give=25) | {"treatment": "fluids-vasopressors"}, "Write 0 to 24"),
        (rule(give=1, when="x_sofa > max(x_sofa)"), "one row alone"),
        (rule(give=1, when="x_noradrenalin_max > 0"), "Did you mean x_noradrenaline_max?"),
        ({"synthetic": {"release": "mimic-iv"}, "split": {"test_where": "x_era = 1"}}, "no column"),
        (rule(function="absent.py:choose"), "absent.py does not exist"),
        (rule(saved="absent"), "not the results folder"),
        ({"cohort": {"include": "died_in_icu = 0"}}, "not known when"),
        (TABLE | {"cohort": {"include": "age > 65"}}, "Did you mean x_age?"),
        (TABLE | {"cohort": {"outcome": 28}}, "only the outcome in its own column"),
        (TABLE | rule(give=1, for_hours=36), "rows lie 24 hours apart"),
        (TABLE | {"comparison": {"policy": "guideline"}}, "needs columns.shock"),
    ],
)
def test_a_faulty_question_is_refused_before_any_data(given, message):
    with pytest.raises(InputError) as caught:
        asked(**given)
    assert message in str(caught.value)


@pytest.mark.parametrize(
    ("given", "name"),
    [
        ({}, "ICU survival"),
        ({"cohort": {"outcome": 28}}, "28-day survival"),
        ({"cohort": {"outcome": "hospital"}}, "hospital survival"),
        ({"cohort": {"outcome_hours": 48}}, "survival to 48 hours after ICU discharge"),
        (TABLE, "survival"),
    ],
)
def test_the_outcome_is_called_what_it_is(given, name):
    assert asked(**given).outcome.name == name


def test_other_splits_need_policies_that_the_study_can_learn_again():
    mine = rule(give=1, learned=True)
    assert asked().can_resplit and not asked(**rule(give=1)).can_resplit
    assert not asked(**mine | {"comparison": {"policy": "mine", "against": "learned"}}).can_resplit
    assert not asked(split={"test_where": "x_recent_era = 1"}).can_resplit


def test_only_the_thesis_cut_carries_a_caveat():
    assert asked().caveat is None
    assert "useless drug" in asked(cohort={"cut": "thesis"}).caveat


def test_a_rule_can_limit_a_trained_policy_and_says_so():
    steps, _ = select_and_split(STAYS, FLOW, None, Split(), 0)
    test = steps.filter(split="test")
    trained = {"learned": decision_table(test, "learned", 0, np.eye(2)[test["action"]]).reverse()}
    catalogue = Catalogue(definitions={"brief": {"give": "learned", "first_hours": 24}})
    chances = chances_at(decide("brief", catalogue, steps, ["no", "yes"], trained), test)
    assert np.array_equal(chances[::2, 1], test["action"][::2]) and np.isnan(chances[1::2]).all()
    words = Protocols(catalogue, ["no", "yes"]).describe("brief")
    assert words.startswith("At every decision, follow the learned policy. From 24 hours on, the")


def test_a_saved_policy_is_refused_on_other_doses_and_on_its_own_patients(tmp_path):
    steps, _ = select_and_split(STAYS, FLOW, None, Split(), 0)
    (tmp_path / "cohort").mkdir()
    steps.write_parquet(tmp_path / "cohort/steps.parquet")
    pl.DataFrame({"label": ["no", "yes"]}).write_parquet(tmp_path / "cohort/actions.parquet")
    with pytest.raises(InputError, match="same treatment and dose edges"):
        saved_policy(str(tmp_path), ["no", "low", "high"], "saved")
    with pytest.raises(InputError, match=r"learned from \d+ of the stays"):
        refuse_shared_patients(str(tmp_path), steps, "saved")
    refuse_shared_patients(str(tmp_path), steps.filter(split="test"), "saved")
    refuse_shared_patients(str(tmp_path), steps.with_columns(pl.col("x_age") + 0.5), "saved")


def test_a_saved_policy_runs_without_a_few_of_its_features_and_says_so(tmp_path):
    names = [f"x_{letter}" for letter in "abcd"] + ["x_era"]
    record = {"policy": "mine", "features": dict.fromkeys(names, "number")}
    when = " OR ".join(f"{name} = 1" for name in names)
    record["catalogue"] = {"definitions": {"mine": {"when": when, "give": 1, "otherwise": 0}}}
    for folder in ("cohort", "policies"):
        (tmp_path / folder).mkdir()
    (tmp_path / "policies/study.json").write_text(json.dumps(record))
    pl.DataFrame({"label": ["no", "yes"]}).write_parquet(tmp_path / "cohort/actions.parquet")
    policy = saved_policy(str(tmp_path), ["no", "yes"], "saved")
    rows = STAYS.with_columns(x_a=0.0, x_b=0.0, x_c=0.0)
    assert np.array_equal(policy(rows)[:, 1], STAYS["x_era"])
    assert "lacks 1 of the 5 features" in gaps_caution(str(tmp_path), rows.columns)
    with pytest.raises(InputError, match="lacks 4 of the 5 features"):
        policy(STAYS)


def test_a_saved_policy_brings_its_dose_edges(tmp_path):
    (tmp_path / "cohort").mkdir()
    labels = {"label_fluid": ["0 ml", "> 0 to 62.5 ml", "> 62.5 ml"]}
    labels["label_vasopressor"] = ["0 µg", "> 0 to 1e-05 µg", "> 1e-05 µg"]
    pl.DataFrame(labels).write_parquet(tmp_path / "cohort/actions.parquet")
    config = load_config(rule(saved=str(tmp_path)) | {"treatment": "fluids-vasopressors"})
    treatment = study_treatment(config, study_question(config, study_catalogue(config, None)))
    assert [factor.edges for factor in treatment.factors] == [[0, 62.5], [0, 1e-5]]
