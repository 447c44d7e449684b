"""Decisions about drugs that are set by the hour, and the actions that their doses make."""

import numpy as np
import polars as pl
import pytest

from sepsis_dice.amsterdam.settings import AmsterdamConfig
from sepsis_dice.errors import InputError
from sepsis_dice.icu.settings import CohortSettings
from sepsis_dice.icu.treatment import assign_actions, treatment_of
from sepsis_dice.section import validated
from tests.icu.bedside import Bedside

BOTH = "fluids-vasopressors"


def test_the_action_is_the_rate_that_was_set_and_not_the_steps_highest():
    ward = Bedside().admit(15).observe("abp_mean", 4.5, 55).observe("abp_mean", 4.6, 40)
    ward.give("vasopressor", 0.1, 4.5, 6).give("vasopressor", 0.9, 6, 15)
    ward.give("fluid", 750, 0, 15).give("fluid", 500, 4.6)
    rows = ward.decisions(BOTH)
    columns = ("hour", "x_map_last", "x_vasopressor_last", "dose_vasopressor", "dose_fluid")
    assert rows.select(pl.col(columns).cast(float).round(4)).rows() == [
        (0, None, 0, 0, 200),
        (4.5, 55, 0, 0.1, 700),
        (9, 40, 0.9, 0.9, 200),
        (13, 40, 0.9, 0.9, 200),
    ]


def test_neither_a_new_syringe_nor_leaving_is_a_change():
    ward = Bedside().admit(8.5, died=True)
    ward.give("vasopressor", 0.2, 0, 4.3).give("vasopressor", 0.2, 4.35, 8.45)
    assert ward.decisions(BOTH)["dose_vasopressor", "terminal"].rows() == [
        (0.2, False),
        (0.2, True),
    ]


def test_nor_is_a_pump_that_ends_at_a_death_which_is_entered_hours_later():
    ward = Bedside().admit(11, died=True).give("vasopressor", 0.2, 0, 8.4)
    for hour in range(9):
        ward.observe("heart_rate", hour, 100)
    assert ward.decisions(BOTH)["dose_vasopressor"].to_list() == [0.2, 0.2]


def test_after_three_days_the_outcome_goes_to_the_last_decision():
    rows = Bedside().admit(500).decisions(BOTH)
    assert rows["hour"].to_list() == list(range(1, 72, 4))
    assert (rows["x_day"] * 24).to_list() == pytest.approx(range(0, 72, 4))
    assert rows["reward"].to_list() == [0] * 17 + [1]


def test_the_thesis_cut_takes_the_steps_sum_and_peak():
    ward = Bedside().admit(28).give("vasopressor", 0.1, 20, 26).give("vasopressor", 0.9, 26, 27)
    rows = ward.give("fluid", 2800, 0, 28).decisions(BOTH, cut="thesis")
    assert rows["hour", "dose_fluid", "dose_vasopressor"].rows() == [(24, 400, 0.9)]


def steps(fluid, vasopressor, split="train"):
    return pl.DataFrame({"dose_fluid": fluid, "dose_vasopressor": vasopressor, "split": split})


def test_edges_are_the_training_patients_quartiles(caplog):
    training = steps(np.arange(9) * 100.0, np.arange(9) / 10)
    rows = pl.concat([training, steps([1e4, 1e4, None], [0.0, 9.0, None], "test")])
    rows, actions = assign_actions(rows, treatment_of(BOTH))
    assert rows["action"].to_list() == [0, 6, 6, 12, 12, 18, 18, 24, 24, 20, 24, None]
    assert actions.row(7, named=True) == {
        "action": 7,
        "label": "fluid > 0 to 200 ml, vasopressor > 0.2 to 0.4 µg/kg/min",
        "level_fluid": 1,
        "label_fluid": "> 0 to 200 ml",
        "level_vasopressor": 2,
        "label_vasopressor": "> 0.2 to 0.4 µg/kg/min",
        "decisions": 0,
    }
    assert "Nobody was given 19 of the 25 doses" in caplog.text


def test_tied_doses_and_set_edges():
    chosen = treatment_of(BOTH, CohortSettings(dose_edges={"vasopressor": [0, 0.25]}))
    rows, actions = assign_actions(steps([80.0] * 9 + [100, 200, 300], 0.25), chosen)
    assert chosen.n_actions == len(actions) == 15
    assert rows["action"].to_list() == [4] * 9 + [7, 10, 13]


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"treatment": "fluids"}, "steroid or fluids-vasopressors"),
        ({"treatment": {"drugs": ["lasix"]}}, "lasix is no drug concept.*furosemide"),
        ({"treatment": {"drugs": ["antibiotic"]}}, "no drug concept with a dose"),
        ({"treatment": {"drugs": ["fluid", "fluid"]}}, "twice"),
        ({"treatment": {"drug": ["fluid"]}}, "Did you mean.*drugs"),
        ({"treatment": {"drugs": ["dopamine"], "dosing": "courses"}}, "must be titrated"),
        ({"treatment": BOTH, "cohort": {"dose_edges": [0, 1]}}, r"fluid: \[0"),
        ({"cohort": {"dose_edges": {"steroid": [1, 1]}}}, "must rise"),
        ({"cohort": {"dose_edges": "many"}}, "list of numbers"),
        ({"cohort": {"outcome": "ward"}}, "icu, hospital, or"),
    ],
)
def test_faulty_settings(given, message):
    with pytest.raises(InputError, match=message):
        _ = validated(AmsterdamConfig, given).studied


@pytest.mark.parametrize(
    "text",
    [
        "concepts: {milrinone: {kind: rate}}",
        "drugs: {milrinone: {kind: rate, items: {1: {name: Milrinon}}}}",
    ],
)
def test_a_treatment_from_a_users_own_concept(tmp_path, text):
    (tmp_path / "mine.yaml").write_text(text)
    given = {"treatment": {"drugs": ["milrinone"], "levels": 3}}
    given |= {"cohort": {"concepts": str(tmp_path / "mine.yaml")}}
    chosen = validated(AmsterdamConfig, given).studied
    assert (chosen.dosing, chosen.n_actions, chosen.step_hours) == ("titrated", 3, 4)
