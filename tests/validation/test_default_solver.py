import json

import numpy as np
import pytest

from sepsis_dice.environments.boyan import boyan_chain, boyan_policy
from sepsis_dice.environments.draws import uniform_draws
from sepsis_dice.environments.rollouts import simulate, with_policy
from sepsis_dice.evaluation.settings import NEURAL
from sepsis_dice.validation.boyan_default import one_hot_episodes, other_chains
from sepsis_dice.validation.default_solver import default_estimates
from sepsis_dice.validation.settings import BoyanChains
from tests.system.runs import SEPSIS_DICE, attempt, finish

AVERAGE_REWARD = -2.486304925


def test_within_one_per_cent_of_the_fitted_model_on_another_chain():
    settings = BoyanChains(lengths=[8], long_steps=[0.35], draws=5000, episodes=500)
    estimates = other_chains(settings, seed=1)
    assert len(estimates) == 6
    np.testing.assert_allclose(estimates["value"], estimates["fitted"], rtol=0.01)


def test_average_reward_of_the_continuing_chain():
    chain = boyan_chain(12, "looping")
    data = uniform_draws(chain, boyan_policy(chain), 20_000, seed=1, one_hot=True)
    estimates = default_estimates(data, [1.0], seed=0)
    np.testing.assert_allclose(estimates["value"], [AVERAGE_REWARD] * 2, rtol=0.01)


def test_logged_one_hot_episodes_through_the_command_line(tmp_path):
    table = one_hot_episodes(boyan_chain(9, "terminal"), 0.8, episodes=600, seed=2)
    table.drop("state").write_csv(tmp_path / "chain.csv")
    line = [SEPSIS_DICE, "evaluate", "chain.csv", "--gamma", "0.99", "--json"]
    output = finish(line + [f"--estimator={name}" for name in NEURAL], tmp_path)
    # The moves are deterministic, so the fitted model differs from the chain in its starts alone.
    chain = boyan_chain(9)
    values = chain.state_values(boyan_policy(chain, 0.8), 0.99)
    fitted = values[table.filter(step=0)["state"]].mean()
    estimates = json.JSONDecoder().raw_decode(output, output.index("{"))[0]["estimates"]
    assert [each["value"] for each in estimates] == pytest.approx([fitted] * 3, rel=0.01)


def test_a_table_without_endings_needs_the_average_reward_option(tmp_path):
    chain = boyan_chain(12, "looping")
    logged = simulate(chain, boyan_policy(chain, 0.5), 100, seed=0, max_steps=200)
    with_policy(logged, boyan_policy(chain)).write_parquet(tmp_path / "chain.parquet")
    line = [SEPSIS_DICE, "evaluate", "chain.parquet", "--json"]
    refused = attempt(line, tmp_path)
    assert refused.returncode and "--average-reward" in refused.stdout
    [estimate] = json.loads(finish([*line, "--average-reward"], tmp_path))["estimates"]
    assert estimate["value"] == pytest.approx(AVERAGE_REWARD, rel=0.01)
