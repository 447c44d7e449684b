import polars as pl
import pytest

from sepsis_dice.evaluation.settings import ESTIMATORS
from sepsis_dice.figures.calibration import calibration_figure
from sepsis_dice.figures.style import save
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
        true_difference=0.1,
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
    assert Calibration(repeats=7, repeats_per_training=3).batches == [3, 3, 1]


def test_a_batch_evaluates_both_routes_on_fresh_cohorts(tmp_path):
    design = Design(
        seed=0,
        synthetic={"stays": 500},
        cohort={},
        split={},
        clusters={"count": 8, "restarts": 1, "features": "thesis-16"},
        simulator={},
        ppo={"evaluation_steps": 2048},
        actor_critic={"features": "thesis-16", "steps": 30},
    )
    repeats = calibration_batch(design, "effect", training=0, repeats=2, truth_stays=100)
    assert set(repeats.filter(policy="actor-critic")["estimator"]) == set(ESTIMATORS)
    assert set(repeats.filter(policy="ppo-evaluation")["route"]) == {"clusters"}
    assert repeats["true_clinicians"].n_unique() == repeats["true_difference"].n_unique() == 2

    summary = calibration_summary(repeats)
    assert abs(summary.filter(estimator="fqe")["bias"].item()) < 0.15
    figure = calibration_figure(summary)
    save(figure, tmp_path / "calibration.png", "a test")
    assert len(figure.axes[0].get_yticks()) == len(ESTIMATORS)
