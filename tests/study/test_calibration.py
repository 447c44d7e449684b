import polars as pl
import pytest

from sepsis_dice.errors import InputError
from sepsis_dice.evaluation.settings import ESTIMATORS
from sepsis_dice.figures.calibration import calibration_figure
from sepsis_dice.figures.style import save
from sepsis_dice.section import validated
from sepsis_dice.study.calibration import Design, calibration_batch
from sepsis_dice.study.calibration_settings import Calibration
from sepsis_dice.study.calibration_summary import calibration_summary


def test_rates_on_a_worked_example():
    # The clinicians' truth pools to 0.7 and the gain is 0.1. Refusals and failures give no verdict.
    columns = {
        "true_clinicians": [0.6, 0.8, 0.7, 0.7, 0.7],
        "value": [0.8, 0.9, 0.6, 0.7, None],
        "difference": [0.1, 0.2, -0.1, -0.1, None],
        "refused": [False, False, False, True, True],
    }
    repeats = pl.DataFrame(columns).with_columns(
        *(pl.lit("any").alias(name) for name in ("scenario", "policy", "estimator")),
        seed=0,
        repeat=pl.int_range(5),
        pooled=False,
        stays=100,
        failed_checks=pl.lit(""),
        # A rule's truth comes with one batch only.
        true_difference=pl.Series([0.1, None, None, None, None]),
        true_gain=0.1,
        lower=pl.col("value") - 0.05,
        upper=pl.col("value") + 0.15,
        difference_lower=pl.col("difference") - 0.05,
        difference_upper=pl.col("difference") + 0.05,
    )
    (row,) = calibration_summary(repeats).to_dicts()
    expected = {
        "failed": 1,
        "bias": -0.05,
        "coverage": 2 / 4,
        "difference_coverage": 1 / 4,
        "refused": 2 / 5,
        "true_verdicts": 2 / 5,
        "false_verdicts": 1 / 5,
        "false_without_refusals": 2 / 4,
    }
    assert {name: row[name] for name in expected} == pytest.approx(expected)

    (row,) = calibration_summary(repeats.with_columns(true_difference=0.0)).to_dicts()
    assert (row["false_verdicts"], row["true_verdicts"]) == pytest.approx((3 / 5, 0))


def test_repeats_are_shared_out_among_trainings():
    calibration = Calibration(repeats=7, side_repeats=4, repeats_per_training=3)
    assert calibration.batches("effect") == [3, 3, 1]
    assert calibration.batches("only-trends") == [3, 1]


def test_an_unknown_scenario_is_refused():
    with pytest.raises(InputError, match="efect is none of none, effect"):
        validated(Calibration, {"scenarios": ["efect"]})


def design(stays):
    return Design(
        seed=0,
        synthetic={"stays": stays},
        cohort={"outcome": 2},
        split={},
        learner={"features": "thesis-16"},
        clusters={"count": 8, "restarts": 1, "features": "thesis-16"},
        simulator={},
        ppo={"evaluation_steps": 2048},
        actor_critic={"features": "thesis-16", "steps": 30},
    )


def test_a_batch_asks_every_question_of_fresh_cohorts_and_of_their_pool(tmp_path):
    repeats = pl.concat(calibration_batch(design(200), "effect", 0, repeats=2, truth_stays=100))
    single, pooled = repeats.filter(pooled=False), repeats.filter(pooled=True)
    assert set(pooled["policy"]) >= {"learned", "course-against-never", "course-in-subgroup"}
    assert single["true_clinicians"].n_unique() == 2
    assert pooled["stays"][0] == single.filter(policy="never")["stays"].sum()
    truth = dict(pooled.select("policy", "true_difference").rows())
    assert truth["course-against-never"] == pytest.approx(truth["course"] - truth["never"])
    assert truth["course-in-subgroup"] != truth["course"]

    summary = calibration_summary(repeats)
    assert summary.filter(policy="never")["bias"].abs().max() < 0.1
    save(calibration_figure(summary), tmp_path / "calibration.png", "a test")


def test_the_thesis_route_adds_every_estimator():
    repeats = pl.concat(calibration_batch(design(200), "none", 0, 1, 20, all_estimators=True))
    assert set(repeats.filter(policy="actor-critic")["estimator"]) == set(ESTIMATORS)
    assert set(repeats.filter(policy="ppo-evaluation")["route"]) == {"clusters"}
    figure = calibration_figure(calibration_summary(repeats))
    assert len(figure.axes[0].get_yticks()) == len(ESTIMATORS) + 1
