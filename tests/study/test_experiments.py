import numpy as np
import polars as pl
import pytest

from sepsis_dice.cohort.clusters import fit_clusters
from sepsis_dice.cohort.encoding import fit_encoding
from sepsis_dice.cohort.settings import Clusters
from sepsis_dice.evaluation.evaluate import Evaluation
from sepsis_dice.evaluation.settings import TABULAR, Settings
from sepsis_dice.figures.forest import estimator_forest, study_forest
from sepsis_dice.figures.medical_continuous import continuous_figure
from sepsis_dice.figures.medical_tabular import success_rate_figure, tabular_figure
from sepsis_dice.figures.style import save
from sepsis_dice.policies.rules import rule_probabilities
from sepsis_dice.policies.tables import by_name, decision_table, probabilities
from sepsis_dice.study.features import evaluation_table, transitions_under
from sepsis_dice.study.neural import neural_estimates
from sepsis_dice.study.references import deferred_policies, reference_table, resample
from sepsis_dice.study.results import comparison_table
from sepsis_dice.study.settings import Tabular
from sepsis_dice.study.simulators import count_model
from sepsis_dice.study.tabular import tabular_estimates
from tests.study.ward import true_survival, ward


def guideline(steps):
    return rule_probabilities("guideline", steps, 2, 1, "x_shock")


@pytest.fixture(scope="module")
def held_out():
    """Test stays, every tenth cut off after two days: by features, by clusters, and decided on."""
    train = ward(500, 0)
    test = ward(2500, 1).filter((pl.col("episode") % 10 > 0) | (pl.col("step") < 2))
    clustered = fit_clusters(train, Clusters(count=30, restarts=1), seed=0).apply(test)
    decisions = decision_table(test, "guideline", None, guideline(test))
    return evaluation_table(test, fit_encoding(train)), clustered, decisions


@pytest.fixture(scope="module")
def primary(held_out):
    table, _, decisions = held_out
    result = Evaluation(table, 2, Settings()).compare(probabilities(decisions), estimators=["all"])
    names = {
        "policy": "guideline",
        "policy_label": "Treat in shock",
        "against_policy": "clinicians",
    }
    return result | names | {"seed": None, "population": "test"}


def test_the_forest_names_a_failed_fit_and_a_wild_interval_does_not_flatten_it(primary, tmp_path):
    first, failed, wild, *others = primary["estimates"]
    failed = failed | dict.fromkeys(["value", "lower", "upper"])
    wild = wild | {"value": 9.0, "lower": 1.0, "upper": 17.0}
    result = primary | {"estimates": [first, failed, wild, *others]}
    comparators = comparison_table([primary], primary=True).head(1)
    for figure in (study_forest(result, comparators), estimator_forest(result)):
        save(figure, tmp_path / "forest.png", "a test")
        axes = figure.axes[0]
        assert [text.get_text()[:14] for text in axes.texts] == ["the fit failed", "off the axis: "]
        assert axes.get_xlim()[0] < first["lower"] < first["upper"] < axes.get_xlim()[1] < 2


@pytest.mark.parametrize("gammas", [[1.0], [0.5], [0.3, 0.9, 0.9999]])
def test_tabular_estimates_meet_the_simulator_at_every_gamma_up_to_1(held_out, gammas, tmp_path):
    _, test, _ = held_out
    grid, model = Tabular(gammas=gammas).grid, count_model(test, 30, 3)
    # The policy often asks for action 2, which nobody took.
    policy = np.random.default_rng(0).dirichlet([1, 1, 1], 32)
    soft = np.full((32, 3), 1 / 3)
    deferred = deferred_policies(model, {"ppo-exploratory": soft, "ppo-evaluation": policy})
    resampled = resample(model.mdp, by_name(deferred), 5000, seed=0)
    references = reference_table(model.mdp, by_name(deferred), resampled, grid)
    estimates = tabular_estimates(test, resampled, deferred, grid, Settings())

    rows = estimates.filter(pl.col("estimator").is_in(TABULAR)).join(
        references, ["policy", "gamma"]
    )
    assert len(rows) == 3 * len(TABULAR) * len(grid)
    assert rows["gamma"].max() == 1
    own = rows.filter(data="clinicians")
    np.testing.assert_allclose(own["value"], own["exact"], atol=1e-7)
    np.testing.assert_allclose(rows["value"], rows["exact"], atol=0.025)
    assert own["unsupported"].min() > 0.3

    figure = tabular_figure(estimates, references)
    assert figure.axes[0].get_xticklabels()[-1].get_text() == "1"
    for each in (figure, success_rate_figure(references)):
        save(each, tmp_path / "figure.png", "a test")


def test_neural_estimates_cover_widths_and_repeats(held_out):
    table, _, decisions = held_out
    transitions = transitions_under(table, by_name(decisions)["guideline"])
    estimates, logged = neural_estimates(transitions, [16, 8], 2, Settings())
    assert estimates.select("estimator", "hidden", "fit").n_unique() == 12
    assert estimates["value"].n_unique() == 12
    np.testing.assert_allclose(estimates["value"], true_survival(guideline), atol=0.04)

    (axes,) = continuous_figure(estimates, logged).axes
    dual = estimates.filter(estimator="neural-dual-dice").group_by("hidden").agg(pl.mean("value"))
    drawn = axes.containers[0][0].get_ydata().astype(float)
    np.testing.assert_allclose(drawn, dual.sort("hidden")["value"])
