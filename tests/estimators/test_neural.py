"""The estimators on features, against rollouts, closed forms and the saddle objectives."""

from dataclasses import replace

import numpy as np
import polars as pl
import pytest
import torch

from benchmarks.problems import PROBLEMS
from sepsis_dice import evaluate
from sepsis_dice.errors import InputError
from sepsis_dice.evaluation.episodes import to_transitions
from sepsis_dice.evaluation.estimate import FitError
from sepsis_dice.evaluation.neural import checks, inputs, objectives
from sepsis_dice.evaluation.neural.feature_fit import FeatureFit
from sepsis_dice.evaluation.neural.newton import Problem
from sepsis_dice.evaluation.neural.representation import Representation
from sepsis_dice.evaluation.settings import DUAL, GEN, NEURAL, Settings

# A strong drug, so that an estimator which ignores the policy is far out.
PROBLEM = replace(PROBLEMS["plain"], horizon=4, effect=2.0)


@pytest.fixture(scope="module")
def stays():
    return PROBLEM.sample(2000, "worse").drop("behavior_prob")


@pytest.fixture(scope="module")
def result(stays):
    return evaluate(stays, estimators=["all"])


@pytest.fixture(scope="module")
def shared():
    return Representation(to_transitions(PROBLEM.sample(300)), Settings(), exact=False)


def test_every_estimator_finds_the_value_of_rollouts(result):
    truth = PROBLEM.truth("worse", stays=60_000)
    gap = result["logged"]["value"] - truth
    assert gap > 0.08
    for entry in result["estimates"]:
        allowed = 0.8 if entry["estimator"] in ("sis", "wis") else 0.45
        assert abs(entry["value"] - truth) < allowed * gap, entry
        assert entry["lower"] < entry["value"] < entry["upper"]
    assert result["verdict"] == "worse"
    assert result["confounding"]["e_value"] > result["confounding"]["e_value_interval"] > 1


def test_an_estimate_does_not_depend_on_its_company(stays, result):
    alone = evaluate(stays, estimators=[GEN])["estimates"][0]
    assert alone in result["estimates"]


def test_features_and_rewards_need_no_preparation(stays, result):
    untidy = stays.with_columns(
        x_0=pl.col("x_0").cast(pl.Float64) * 1e9 + 1e13,
        x_1=pl.when(pl.col("episode") == 0).then(1e30).otherwise("x_1"),
        x_2=pl.when(pl.col("episode") % 3 > 0).then("x_2"),
        x_copy="x_3",
        x_constant=7.0,
        x_empty=pl.lit(None, pl.Float64),
        reward=pl.col("reward") * -1e6,
    )
    clean = {entry["estimator"]: entry["value"] for entry in result["estimates"]}
    for entry in evaluate(untidy, estimators=["doubly-robust", *NEURAL])["estimates"]:
        assert entry["value"] / -1e6 == pytest.approx(clean[entry["estimator"]], abs=0.012)


def test_weighted_importance_sampling_outlives_a_failed_doubly_robust_fit(monkeypatch):
    def fail(_):
        raise FitError("singular")

    frame = PROBLEMS["short"].sample(600)
    (intact,) = evaluate(frame, estimators="wis")["estimates"]
    monkeypatch.setattr(FeatureFit, "doubly_robust", fail)
    (entry,) = evaluate(frame, estimators="wis")["estimates"]
    assert intact["lower"] is not None
    assert (entry["value"], entry["lower"]) == (intact["value"], None)


def test_the_callers_threads_are_restored():
    before = torch.get_num_threads()
    torch.set_num_threads(3)
    try:
        evaluate(PROBLEM.sample(50))
        assert torch.get_num_threads() == 3
    finally:
        torch.set_num_threads(before)


def written_out(design):
    """ψ(s, a) and the flow, straight from their definitions."""
    basis, flow = design.taken.basis, design.flow

    def mean_features(rows, chances):
        state, chances = basis.state[rows].double(), chances.double()
        slots = [chance[:, None] * state[:, : basis.own] for chance in chances.T]
        return torch.hstack([chances.sum(1)[:, None] * state, *slots])

    taken = mean_features(design.taken.row, torch.eye(basis.n_actions)[design.taken.action])
    ahead = mean_features(flow.next_row, flow.policy[flow.next_row])
    return taken, taken - flow.discount[:, None] * ahead


@pytest.mark.parametrize("share", [1.0, 0.8])
def test_the_design_multiplies_as_its_matrices_do(shared, share):
    design = shared.fold_design(0).shortened(share)
    taken, flow = written_out(design)
    generator = torch.Generator().manual_seed(0)
    weight, theta = (torch.rand(size, generator=generator) for size in taken.shape)
    for implicit, matrix in ((design.taken, taken), (design.flow, flow)):
        for got, expected in (
            (implicit @ theta, matrix @ theta.double()),
            (implicit.total(weight), weight.double() @ matrix),
            (design.taken.cross(implicit, weight), matrix.T @ (weight[:, None] * taken)),
        ):
            assert (got - expected).norm() < 1e-5 * expected.norm()


@pytest.mark.parametrize("name", NEURAL)
def test_the_default_solver_optimises_the_saddle_objective(shared, name):
    options = Settings(p=1.7, lam=2.0)
    design = shared.fold_design(0)
    problem = Problem(name, design, shared.fold_ratio(0), options, decay=1.0)
    start = problem.at(torch.zeros_like(design.inflow))
    point, starts = problem.at(problem.solve()), float(design.inflow[0])
    theta, beta = (x.clone().requires_grad_() for x in (point.theta, point.beta))
    taken, flow = written_out(design)
    weight = problem.ratio * (taken @ theta).exp()
    batch = objectives.Batch(
        weight,
        taken @ beta,
        (taken - flow) @ beta,
        (1 - flow[:, 0]).round(),
        (design.inflow @ beta / starts)[None],
        len(weight) / starts,
    )
    multiplier = (weight @ flow[:, 0] / starts - 1).detach().requires_grad_()
    if name == DUAL:
        loss = objectives.dual_dice(batch, options.p) + 0 * multiplier
    else:
        objective = objectives.gen_dice if name == GEN else objectives.gradient_dice
        loss = objective(batch, multiplier, problem.lam * starts)
    loss = starts * loss + (theta @ problem.decay @ theta - beta @ problem.v_decay @ beta) / 2
    assert loss.item() == pytest.approx(point.loss, rel=1e-3)
    for slope in torch.autograd.grad(loss, [theta, beta, multiplier]):
        assert slope.norm() < 0.02 * start.gradient.norm()


def test_weights_that_fail_their_checks_are_refused(shared):
    ones = np.ones(len(shared.data))
    assert checks.check_normalisation(shared, ones) == pytest.approx(1)
    assert checks.check_flow(shared, ones) < 0.3
    for bad in (2 * ones, np.nan * ones):
        with pytest.raises(FitError, match="not normalised"):
            checks.check_normalisation(shared, bad)
    with pytest.raises(FitError, match="unbalanced"):
        checks.check_flow(shared, 5.0 * shared.data.terminal)


def test_a_policy_that_never_reaches_a_logged_ending_fails_with_the_reason():
    count = 600
    frame = pl.DataFrame({"episode": np.arange(count) // 3, "step": np.arange(count) % 3})
    frame = frame.with_columns(
        x_0=np.random.default_rng(0).normal(size=count),
        action=(pl.col("step") == 2).cast(int),
        terminal=pl.col("step") == 2,
        reward=((pl.col("step") == 2) & (pl.col("episode") % 2 == 0)).cast(float),
        pi_0=1.0,
        pi_1=0.0,
    )
    result = evaluate(frame, estimators=list(NEURAL))
    assert [entry["value"] for entry in result["estimates"]] == [None] * 3
    assert result["verdict"] == "not evaluable"
    assert "no logged ending" in result["reason"]


def test_padding_with_an_absorbing_row_changes_nothing():
    ended = PROBLEM.sample(400).drop("behavior_prob")
    features = [name for name in ended.columns if name.startswith("x_")]
    pads = [
        ended.filter("terminal").with_columns(
            pl.col("step") + extra, pl.col(features) * 0, reward=0.0, terminal=False
        )
        for extra in range(1, 8)
    ]
    padded = pl.concat([ended.with_columns(terminal=False), *pads])
    plain, summed = (evaluate(frame, gamma=0.99, estimators=[GEN]) for frame in (ended, padded))
    assert summed["estimates"][0]["value"] == pytest.approx(
        plain["estimates"][0]["value"], abs=0.015
    )
    assert summed["logged"]["value"] == pytest.approx(plain["logged"]["value"])


def test_a_lone_confounder_survives_among_many_read_outs():
    rng = np.random.default_rng(0)
    read_outs = rng.normal(size=(3000, 3)) @ rng.normal(size=(3, 200)) + rng.normal(
        size=(3000, 200)
    )
    lone = rng.normal(size=3000)
    target = (lone + rng.normal(size=3000))[:, None]
    reduced = inputs.reduce(np.column_stack([read_outs, lone]), np.arange(3000), target)
    assert reduced.shape[1] < 10
    assert np.linalg.lstsq(reduced, lone)[1][0] < 0.02 * len(lone)


def test_missing_values_are_filled_from_the_other_columns():
    rng = np.random.default_rng(0)
    whole = rng.normal(size=(2000, 1)) + 0.3 * rng.normal(size=(2000, 8))
    gaps = rng.random(whole.shape) < 0.3
    filled = inputs.standardise(np.where(gaps, np.nan, whole))
    assert np.corrcoef(filled[gaps], whole[gaps])[0, 1] > 0.9


@pytest.mark.skipif(torch.cuda.is_available(), reason="this machine has a GPU")
def test_a_missing_gpu_is_named(stays):
    with pytest.raises(InputError, match="device is 'cuda'"):
        evaluate(stays, device="cuda")
