"""The patient model, and the truth that it gives."""

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from pytest import approx

from sepsis_dice.amsterdam.concepts import load_concepts
from sepsis_dice.amsterdam.features import features
from sepsis_dice.amsterdam.grid import Grid
from sepsis_dice.amsterdam.records import DAY, Records
from sepsis_dice.amsterdam.summary import summarise
from sepsis_dice.amsterdam.synthetic import patients as model
from sepsis_dice.amsterdam.synthetic.truth import build_world, true_survival
from sepsis_dice.errors import InputError
from sepsis_dice.icu.patients.settings import SyntheticSettings
from sepsis_dice.icu.settings import CohortSettings

BINS = np.eye(5)


def always(action):
    return lambda rows: BINS[np.full(len(rows), action)]


def in_shock_or_inflamed(rows):
    treated = (pl.col("x_noradrenaline_max") > 0.1) | (pl.col("x_leukocytes_max") > 17)
    return BINS[2 * rows.select(treated.fill_null(False)).to_numpy()[:, 0]]


@pytest.fixture(scope="module")
def demo():
    return build_world(SyntheticSettings(), CohortSettings(), seed=1)


def test_the_default_cohort_resembles_the_thesis(demo):
    stays = demo.stays
    count = stays["episode"].n_unique()
    assert count == approx(3000, abs=150)
    assert stays.filter("terminal")["reward"].mean() == approx(0.76, abs=0.025)
    assert 7 < len(stays) / count < 10
    assert (stays["action"] > 0).mean() == approx(0.5, abs=0.05)
    by_shock = stays.group_by("x_shock").agg(pl.col("action").mean()).sort("x_shock")["action"]
    assert by_shock[1] > by_shock[0] + 0.25
    assert demo.unmatched == []


def test_the_features_show_all_that_the_clinicians_go_by(demo):
    rows = demo.stays.drop_nulls("action")
    days = demo.extract.days
    known = np.searchsorted(days["stay"], rows["episode"]) + rows["x_day"].cast(int).to_numpy() - 1
    patients = model.take(days, known)
    assert rows["x_noradrenaline_max"].to_numpy() == approx(model.noradrenaline(patients), abs=1e-5)
    assert (rows["x_previous_dose"].to_numpy() == patients["dose"]).all()
    assert ((rows["x_ventilation_hours"] > 0).to_numpy() == model.ventilated(patients)).all()
    # The recorded action is the bin that was drawn, even on a stay's last, short day.
    assert (rows["action"].to_numpy() == np.ceil(days["dose"][known + 1] / 100)).all()
    chances = model.clinicians_chances(patients)
    assert chances.min() >= 0.05
    assert BINS[rows["action"]].mean(axis=0) == approx(chances.mean(axis=0), abs=0.01)


def test_true_survival_agrees_with_patients_who_lived_under_the_policy(demo):
    def highest_dose(patients, luck):
        chances = BINS[np.full(len(patients["day"]), 4)]
        return model.prescribe(chances, luck)

    # Those infected on admission all enter the cohort at once, bar a few with a SOFA under 2.
    days = model.live(60_000, "effect", np.random.default_rng(0), highest_dose)
    counted = days["last"] & (days["onset"] == 0) & (days["day"] > 0)
    infected = np.unique(demo.extract.days["stay"][demo.extract.days["onset"] == 0])
    truth = true_survival(always(4), demo, episodes=infected)
    assert truth.value == approx(1 - days["dies"][counted].mean(), abs=3 * truth.standard_error)


def test_a_good_policy_gains_several_points(demo):
    clinicians = true_survival(None, demo, repeats=3)
    assert clinicians.value == approx(demo.stays.filter("terminal")["reward"].mean(), abs=0.02)
    assert true_survival(in_shock_or_inflamed, demo).value > clinicians.value + 0.035


@pytest.mark.parametrize("scenario", ["none", "confounded"])
def test_without_an_effect_every_policy_is_equal(scenario):
    world = build_world(SyntheticSettings(stays=100, scenario=scenario), CohortSettings(), 0)
    assert true_survival(always(4), world) == true_survival(None, world)


def test_only_the_hidden_cause_ties_dose_to_death():
    def excess(scenario):
        days = model.live(20_000, scenario, np.random.default_rng(0))
        before = np.flatnonzero(~days["last"] & (days["day"] >= days["onset"]))
        blind = model.take(days, before) | {"hidden": np.zeros(len(before))}
        surprise = (days["dose"][before + 1] > 0) - (1 - model.clinicians_chances(blind)[:, 0])
        return surprise[days["dies"][before + 1]].mean()

    assert excess("none") == approx(0, abs=0.02)
    assert excess("confounded") > 0.04


@pytest.mark.parametrize("day", [1, 4])
def test_a_day_summarised_alone_has_the_cohorts_features(world, day):
    """What lets a policy be run a day at a time."""
    today = world.stays.filter(pl.col("x_day") == day + 1, pl.col("step") > 0)
    earlier = world.stays.filter(pl.col("episode").is_in(today["episode"].implode()), x_day=day)
    records = world.extract.records()
    admissions = records.admissions[today["episode"]]

    def of_that_day(table):
        rows = pl.concat(records.batches(table)).join(admissions["stay", "admitted"], "stay")
        since = pl.col("time" if "time" in rows.columns else "start") - pl.col("admitted")
        return [rows.filter(since // DAY == day)]

    grid = Grid(admissions, DAY, only=np.full(len(today), day))
    summary = summarise(Records(admissions, of_that_day), load_concepts(), grid)
    alone = features(summary, load_concepts(), np.arange(len(today)), world.unmatched, earlier)
    assert_frame_equal(alone, today.select("^x_.*$"))


def test_truth_refuses_what_it_does_not_model(world):
    with pytest.raises(ValueError, match="no probabilities"):
        true_survival(lambda rows: np.ones((len(rows), 5)), world)
    halves = build_world(SyntheticSettings(stays=20), CohortSettings(step_hours=12), 0)
    with pytest.raises(InputError, match="step_hours"):
        true_survival(None, halves)


def test_the_files_hold_the_real_ones_traps(legacy_files):
    traps = {
        "admissions": [",-3600000,", ",Overleden,", ",MC,"],
        "numericitems": [",-,", ",<,", ",None,", "€", '""checked""\r\n', "APTT  (", "kPa", "Stand"],
        "listitems": [",-1899,", "Geïntubeerd", "ICV_Medisch"],
        "freetextitems": [",-1899,", "Veneus"],
        "drugitems": ["µg", '"NaCl 0,9 %"', ",0.1,ml/uur", "oogdruppels", "Cefotaxim", "SDD"],
    }
    for name, marks in traps.items():
        content = (legacy_files / f"{name}.csv").read_bytes()
        assert [mark for mark in marks if mark.encode("cp1252") not in content] == []
