"""The estimators on features, against rollouts, closed forms and the saddle objectives."""

from dataclasses import replace

import numpy as np
import polars as pl
import pytest
import torch
from threadpoolctl import threadpool_info, threadpool_limits

from benchmarks.problems import PROBLEMS
from sepsis_dice import evaluate
from sepsis_dice.errors import InputError
from sepsis_dice.evaluation.checks.flow import flow_imbalance
from sepsis_dice.evaluation.episodes import to_transitions
from sepsis_dice.evaluation.fits import Fits, Log
from sepsis_dice.evaluation.inference import FitError
from sepsis_dice.evaluation.policy_fit import PolicyFit
from sepsis_dice.evaluation.settings import DUAL, GEN, NEURAL, Settings
from sepsis_dice.evaluation.thesis import objectives

# A strong drug, so that an estimator which ignores the policy is far out.
PROBLEM = replace(PROBLEMS["plain"], horizon=4, effect=2.0)


@pytest.fixture(scope="module")
def stays():
    return PROBLEM.sample(2000, "worse").drop("behavior_prob")


@pytest.fixture(scope="module")
def result(stays):
    return evaluate(stays, estimators=["all"])


@pytest.fixture(scope="module")
def fits():
    log = Log(to_transitions(PROBLEM.sample(300)), Settings(p=1.7, lam=2.0))
    return Fits(log, log.data, log.settings)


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
    monkeypatch.setattr(PolicyFit, "doubly_robust", property(fail))
    (entry,) = evaluate(frame, estimators="wis")["estimates"]
    assert intact["lower"] is not None
    assert (entry["value"], entry["lower"]) == (intact["value"], None)


def test_the_number_of_threads_changes_nothing_and_is_restored():
    frame, results = PROBLEM.sample(150), []
    for threads in (1, 2):
        with threadpool_limits(threads):
            before = threadpool_info()
            results.append(evaluate(frame)["difference"])
            assert threadpool_info()[: len(before)] == before
    assert results[0] == results[1]


@pytest.mark.parametrize("name", NEURAL)
def test_the_default_solver_optimises_the_saddle_objective(fits, name):
    solver = fits.neural._objective(name, 0, np.ones(len(fits.on_features.rows)))
    equation, start = solver.equation, solver.equation.start()
    found = solver.minimise(solver.minimise(start))
    starts, (loss, _) = equation.inflow[0], solver.loss_and_gradient(found)
    z, flow, critic, ratio, inflow = (
        torch.tensor(x, dtype=torch.float64)
        for x in (
            equation.instruments,
            equation.flow,
            solver.critic,
            equation.ratio,
            equation.inflow,
        )
    )
    theta, beta = (torch.tensor(x, requires_grad=True) for x in (found, solver.at(found).beta))
    weight = ratio * (z @ theta).exp()
    # The action's columns are 0 at a successor, so the discount of 0 or 1 can be taken out.
    value, discount = critic @ beta, 1 - flow[:, 0]
    batch = objectives.Batch(
        weight,
        value,
        value - flow @ beta,
        discount,
        (inflow @ beta / starts)[None],
        len(z) / starts,
    )
    multiplier = (weight @ flow[:, 0] / starts - 1).detach().requires_grad_()
    if name == DUAL:
        saddle = objectives.dual_dice(batch, solver.p) + 0 * multiplier
    else:
        objective = objectives.gen_dice if name == GEN else objectives.gradient_dice
        saddle = objective(batch, multiplier, solver.lam * starts)
    decays = theta @ torch.tensor(solver.decay) @ theta
    decays -= beta @ torch.tensor(solver.critic_decay) @ beta
    saddle = starts * saddle + decays / 2
    assert saddle.item() == pytest.approx(loss, rel=5e-3)
    for slope in torch.autograd.grad(saddle, [theta, beta, multiplier]):
        assert slope.norm() < 0.02 * np.linalg.norm(solver.loss_and_gradient(start)[1])


def test_the_logs_own_weights_balance_the_flow_and_others_do_not(fits):
    largest, balanced = flow_imbalance(fits.on_features, np.ones(len(fits.data)))
    assert balanced and largest < 1e-9
    assert not flow_imbalance(fits.on_features, 5.0 * fits.data.terminal)[1]


def test_a_policy_that_never_reaches_a_logged_ending_is_not_evaluable():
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
    for name in NEURAL:
        result = evaluate(frame, estimators=name)
        assert (result["verdict"], result["unsupported"]) == (
            "not evaluable",
            pytest.approx(1, abs=0.02),
        )
        assert "too little overlap" in result["reason"]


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


@pytest.mark.skipif(torch.cuda.is_available(), reason="this machine has a GPU")
def test_a_missing_gpu_is_named(stays):
    with pytest.raises(InputError, match="device is 'cuda'"):
        evaluate(stays, device="cuda")


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
@pytest.mark.parametrize("name", NEURAL)
def test_descent_ascent_gives_the_same_value_on_a_gpu(name, stays):
    options = {"estimators": name, "solver": "descent-ascent"}
    cpu, gpu = (evaluate(stays, device=device, **options) for device in ("cpu", "cuda"))
    assert torch.cuda.max_memory_allocated() > 0
    assert gpu["estimates"][0]["value"] == pytest.approx(cpu["estimates"][0]["value"], abs=0.01)
