import numpy as np
import polars as pl
import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from sepsis_dice.policies.catalogue import Catalogue
from sepsis_dice.policies.protocols import Protocols
from sepsis_dice.policies.rule_search import find_rule
from sepsis_dice.study.settings import StudyConfig

LABELS = ["no", "1", "0.5", "> 100 to 200 mg"]
FEATURES = ["x_ph", "x_lactate (mmol/l)", "x_ward", "x_flag"]


def patients(seed=0, count=1500):
    rng = np.random.default_rng(seed)
    lactate = np.where(rng.random(count) < 0.2, np.nan, rng.lognormal(0.7, 0.6, count))
    wards = rng.choice(["o'neill", "east", "west"], count)
    values = rng.normal(7.35, 0.08, count), lactate, wards, rng.integers(2, size=count)
    places = {"episode": range(count), "patient": range(count), "step": 0}
    return pl.DataFrame(places | dict(zip(FEATURES, values, strict=True)))


def rule_for(rows, best, conditions=4):
    """The best action gains 1 and the others lose 1; -1 is the clinicians'."""
    worth = np.where(np.arange(len(LABELS)) == best[:, None], 1.0, -1.0)
    return find_rule(rows, FEATURES, worth, conditions)


def chosen(chances):
    return np.where(np.isnan(chances[:, 0]), -1, chances.argmax(axis=1))


def test_two_conditions_are_found_in_the_features_own_units():
    rows = patients()
    best = np.where((rows["x_ph"] < 7.35) & (rows["x_ward"] == "o'neill"), 3, -1)
    rule = rule_for(rows, best)
    (line,) = rule.lines
    assert sorted(line.conditions) == ["x_ph < 7.35", "x_ward IN ('o''neill')"]
    assert (line.action, rule.otherwise) == (3, None)
    np.testing.assert_array_equal(chosen(rule(rows)), best)


def test_four_quadrants_take_four_conditions():
    rows = patients()
    best = rows.select(2 * (pl.col("x_ph") < 7.35) + pl.col("x_flag")).to_numpy()[:, 0]
    np.testing.assert_array_equal(chosen(rule_for(rows, best)(rows)), best)


def test_a_new_label_falls_to_the_lower_dose():
    rows = patients()
    rule = rule_for(rows, np.where(rows["x_ward"] == "east", 0, 3))
    assert chosen(rule(rows.with_columns(x_ward=pl.lit("north")))).max() == 0


def test_a_label_of_few_patients_is_never_shown():
    few = pl.col("x_ward") == "east"
    rows = patients().with_columns(
        patient=pl.when(few).then(pl.col("patient") % 9).otherwise("patient")
    )
    assert "east" not in rule_for(rows, np.where(rows["x_ward"] == "east", 3, -1)).config(LABELS)


@given(st.integers(0, 10_000), st.integers(1, 4))
@settings(max_examples=12, derandomize=True, deadline=None)
def test_the_pasted_config_is_the_same_policy(seed, conditions):
    rows, rng = patients(seed, 300), np.random.default_rng(seed)
    _, lactate, ward, flag = (rows[name].to_numpy() for name in FEATURES)
    cell = (lactate > 2) + 2 * flag + 4 * (ward == "east")
    rule = rule_for(rows, rng.integers(-1, 4, 8)[cell], conditions)
    assert sum(len(line.conditions) for line in rule.lines) <= conditions

    config = StudyConfig(**yaml.safe_load(rule.config(LABELS)))
    pasted = Protocols(Catalogue(definitions=config.policies), LABELS)
    np.testing.assert_array_equal(pasted.policy(config.comparison.policy)(rows), rule(rows))


@pytest.mark.parametrize(("best", "sentence"), [(-1, "do as the clinicians do"), (0, "give “no”")])
def test_where_all_are_alike_there_is_no_condition(best, sentence):
    rule = rule_for(patients(), np.full(1500, best))
    assert rule.sentences(LABELS) == [f"At every decision, {sentence}."]
