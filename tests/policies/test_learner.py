import subprocess
import sys
from dataclasses import replace

import numpy as np
import polars as pl
import pytest

from benchmarks.worlds import WORLDS
from sepsis_dice.errors import InputError
from sepsis_dice.evaluation.evaluate import Evaluation
from sepsis_dice.evaluation.settings import Settings
from sepsis_dice.policies.evidence import gather_evidence
from sepsis_dice.policies.learned import LearnedPolicy
from sepsis_dice.policies.learner import train_policy
from sepsis_dice.policies.settings import Learner


def gain(world, policy):
    return (world.survival(policy, 1000) - world.survival("clinicians", 1000)).mean()


def departures(chances):
    return ~np.isnan(chances[:, 0])


def trial(stays, effect, chance=lambda size: 0.5, seed=0):
    """One decision a stay; `effect` and `chance` of treatment go by the feature `x_size`."""
    rng = np.random.default_rng(seed)
    size = rng.normal(size=stays)
    action = 1 * (rng.random(stays) < chance(size))
    reward = 1.0 * (rng.random(stays) < 0.6 + effect(size) * action)
    columns = {"episode": range(stays), "step": 0, "x_size": size, "x_noise": rng.random(stays)}
    return pl.DataFrame(columns | {"action": action, "reward": reward, "terminal": True})


def test_the_policy_and_its_rule_truly_gain_most_of_what_is_possible(world, policy):
    possible = gain(world, "knowing")
    assert possible > 0.05
    assert gain(world, policy) > 2 / 3 * possible
    assert gain(world, policy.rule) > 2 / 3 * possible


def test_it_names_one_dose_or_none_and_other_patients_can_test_it(world, policy):
    rows = world.cohort(900, seed=1)
    chances = policy(rows)
    named = chances[departures(chances)]
    assert np.isnan(chances[~departures(chances)]).all()
    assert ((named == 1).sum(axis=1) == 1).all() and (named.sum(axis=1) == 1).all()
    assert Evaluation(rows, 5, Settings()).compare(chances)["verdict"] != "not evaluable"


def test_a_drug_that_only_makes_the_chart_look_better_is_left_to_the_clinicians():
    world = replace(WORLDS["useless"], readings=3)
    rows = world.cohort(700, seed=0)
    policy = train_policy(rows, world.levels)
    assert departures(policy(rows)).mean() < 0.02
    assert policy.rule.definitions("abcde") == {"readable": {"give": "clinicians"}}


def test_with_one_decision_a_stay_it_treats_those_whom_the_drug_helps():
    rows = trial(3000, lambda size: 0.25 * np.sign(size))
    policy, size = train_policy(rows, 2), rows["x_size"].to_numpy()
    treats, worth = policy(rows)[:, 1], policy.chooser.worth(policy.inputs(rows))[0]
    # Half were treated, so the right choice is worth half of the effect.
    assert worth[np.abs(size) > 0.5].max(axis=1).mean() == pytest.approx(0.125, abs=0.03)
    assert (treats[size > 0.5] == 1).mean() > 0.95
    assert (treats[size < -0.5] == 0).mean() > 0.95


def test_it_finds_an_effect_that_the_chart_never_shows():
    """Only the first of three coin tosses matters, and only the outcome tells."""
    first = trial(1500, lambda size: 0.2)
    days = (
        first.with_columns(
            step=step,
            action=first["action"].shuffle(step) if step else "action",
            reward=pl.col("reward") * (step == 2),
            terminal=step == 2,
        )
        for step in range(3)
    )
    rows = pl.concat(days)
    assert (train_policy(rows, 2)(rows)[:1500, 1] == 1).mean() > 0.9


def test_it_does_not_treat_a_group_that_the_clinicians_never_treat():
    rows = trial(3000, lambda size: 0.25, chance=lambda size: 0.5 * (size < 0.5))
    policy, size = train_policy(rows, 2), rows["x_size"].to_numpy()
    for chances in (policy(rows), policy.rule(rows)):
        assert (chances[size < -0.2, 1] == 1).mean() > 0.9
        assert (chances[size > 0.9, 1] == 1).mean() < 0.02


def test_it_goes_only_by_the_features_that_it_is_given():
    rows = trial(2000, lambda size: 0.25 * np.sign(size))
    policy = train_policy(rows, 2, Learner(features=["noise"]))
    assert departures(policy(rows.drop("x_size"))).mean() < 0.02


def test_too_few_patients_to_test_any_policy_give_none():
    rows = trial(60, lambda size: 0.4)
    assert not departures(train_policy(rows, 2)(rows)).any()


def test_the_order_of_the_rows_changes_nothing():
    rows = trial(600, lambda size: 0.35 * np.sign(size))
    first, again = (train_policy(each, 2)(rows) for each in (rows, rows.reverse()))
    assert departures(first).any()
    np.testing.assert_array_equal(first, again)


def test_a_decision_depends_on_nothing_that_came_after_it(policy, cohort):
    newest = pl.col("step") == 2
    so_far = cohort.filter(pl.col("step") <= 2).drop("reward", "terminal")
    so_far = so_far.with_columns(action=pl.when(~newest).then("action"))
    whole = policy(cohort)[(cohort["step"] <= 2).to_numpy()]
    np.testing.assert_array_equal(policy(so_far), whole)


def test_stays_without_any_outcome_are_refused():
    with pytest.raises(InputError, match="nothing to learn"):
        train_policy(trial(50, np.zeros_like).with_columns(terminal=False), 2)


@pytest.mark.parametrize("found", [True, False])
def test_a_saved_policy_decides_as_before(policy, cohort, tmp_path, found):
    if not found:
        effects = policy.chooser.effects
        none = replace(effects, **{name: each[..., :0] for name, each in vars(effects).items()})
        policy = replace(policy, chooser=replace(policy.chooser, effects=none))
    policy.save(tmp_path / "policy.json")
    loaded = LearnedPolicy.load(tmp_path / "policy.json")
    assert departures(loaded(cohort)).any() == found
    np.testing.assert_array_equal(loaded(cohort), policy(cohort))
    np.testing.assert_array_equal(loaded.rule(cohort), policy.rule(cohort))


def test_the_three_parts_add_up_to_the_outcome_less_the_value_whatever_the_value():
    rows = pl.DataFrame(
        {"episode": [0, 0, 0, 1, 2, 2], "step": [0, 1, 2, 0, 0, 1], "action": [0, 1, 0, 1, 1, None]}
    ).with_columns(
        terminal=pl.Series([False, False, True, True, False, False]),
        reward=pl.Series([0, 0, 1, 0, 0, None]),
    )
    value = np.array([0.5, 0.7, 0.6, 0.8, 0.4, 0.9])
    advantage = np.array([0.2, -0.1, 0.4, -0.8, 0.5, np.nan])
    evidence = gather_evidence(rows, np.eye(6)[:, :2], np.full((6, 2), 0.5), value, advantage)
    # The last stay is cut off: its last row is no decision, and its value stands for the outcome.
    np.testing.assert_allclose(evidence.parts.sum(axis=0), [0.5, 0.3, 0.4, -0.8, 0.5], atol=1e-6)
    assert evidence.parts[0, 2] == evidence.parts[0, 3] == 0


def test_neither_learning_nor_loading_imports_torch():
    modules = "sepsis_dice.policies.learner, sepsis_dice.policies.loading"
    check = f"import sys, {modules}; sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", check]).returncode == 0
