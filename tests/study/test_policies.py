import numpy as np
import polars as pl
import pytest
import torch

from sepsis_dice.cohort.encoding import encode
from sepsis_dice.policies.actor import FeaturePolicy
from sepsis_dice.policies.actor_critic import train_actor_critic
from sepsis_dice.policies.rules import rule_probabilities
from sepsis_dice.policies.settings import ActorCritic
from sepsis_dice.policies.summary import summary_matrix
from tests.study.ward import true_survival, ward

QUICK = ActorCritic(steps=30, hidden=8)


@pytest.fixture(scope="module")
def policy():
    train, validation = ward(1200, 0, readings=60), ward(300, 1, readings=60)
    return train_actor_critic(train, validation, 3, ActorCritic(), seed=0)


def test_the_actor_critic_truly_beats_confounded_clinicians(policy):
    assert true_survival(policy, readings=60) > true_survival(None, readings=60) + 0.02


def test_it_spends_its_budget_and_stays_where_the_records_are(policy):
    rows = ward(2000, 2, readings=60)
    chances, treated = policy(rows), 1 / (1 + np.exp(0.3 - rows["x_severity"].to_numpy()))
    assert chances[:, 2].max() < 1e-4  # nobody ever took this action
    assert np.quantile(chances[:, :2] / np.c_[1 - treated, treated], 0.99) < 6

    inputs = torch.from_numpy(encode(rows, policy.encoding)) @ policy.actor.summary
    imitated = policy.actor.clinicians(inputs).softmax(1).detach().numpy()
    divergence = (chances * np.log(chances / imitated)).sum(axis=1).mean()
    assert divergence == pytest.approx(ActorCritic().divergence, rel=0.2)


def test_a_saved_policy_decides_as_before(policy, tmp_path):
    paths, rows = (tmp_path / "weights.pt", tmp_path / "encoding.parquet"), ward(9, 3, readings=60)
    policy.save(*paths)
    assert np.array_equal(FeaturePolicy.load(*paths)(rows), policy(rows))


def test_one_seed_gives_one_policy_even_without_validation_stays():
    rows = ward(200, 0)
    first, again, other = (
        train_actor_critic(rows, rows.clear(), 2, QUICK, seed)(rows) for seed in (1, 1, 2)
    )
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)


def test_the_last_row_of_a_cut_off_stay_is_not_learned_from():
    rows, cut = ward(200, 0), pl.col("terminal") & (pl.col("episode") % 3 == 0)

    def trained(reward):
        stays = rows.with_columns(
            reward=pl.when(cut).then(reward).otherwise("reward"), terminal=pl.col("terminal") & ~cut
        )
        return train_actor_critic(stays, stays, 2, QUICK, seed=0)(rows)

    assert np.array_equal(trained(0.0), trained(1.0))


def test_the_summary_keeps_a_telling_feature_and_a_common_cause():
    rng = np.random.default_rng(0)
    cause, features = rng.normal(size=(2000, 1)), rng.normal(size=(2000, 100))
    features[:, :50] += cause
    summary = features @ summary_matrix(features, features[:, [77]] > 0, size=4)
    for hidden in (cause[:, 0], features[:, 77]):
        assert max(abs(np.corrcoef(hidden, column)[0, 1]) for column in summary.T) > 0.98


def test_fixed_rules():
    rows = pl.DataFrame({"x_shock": [1.0, 0.0, None]})

    def chances(name, n_actions=5):
        return rule_probabilities(name, rows, n_actions, treatment=2, shock="x_shock")

    assert chances("guideline").argmax(axis=1).tolist() == [2, 0, 0]
    assert chances("never")[:, 0].tolist() == chances("always")[:, 2].tolist() == [1, 1, 1]
    assert chances("always", n_actions=2).tolist() == [[0, 1]] * 3
    assert (chances("random") == 0.2).all()
