import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest

from sepsis_dice import load_policy
from sepsis_dice.actions import action_table
from sepsis_dice.errors import InputError
from sepsis_dice.policies.domain import Domain

# Written by version 0.1, from a made-up table in which the drug helps women and harms men.
RELEASE = Path(__file__).parent / "release"
DOSES = ["0", "50", "100", "150", "200"]


def record(folder, **fields):
    (folder / "policies/study.json").write_text(json.dumps(fields), encoding="utf-8")


@pytest.fixture
def results(policy, tmp_path):
    for name in ("policies", "cohort"):
        (tmp_path / name).mkdir()
    policy.save(tmp_path / "policies/learned.json")
    action_table(DOSES).write_parquet(tmp_path / "cohort/actions.parquet")
    return tmp_path


@pytest.fixture
def stays(cohort):
    return cohort.filter(pl.col("episode") < 40)


@pytest.fixture
def theirs(results, stays):
    """The stays as a user has them, and a study that mapped them."""
    names = {name: name[2:].title() for name in stays.columns if name.startswith("x_")}
    outcome = {"column": "Outcome", "survived": "alive", "died": "dead"}
    columns = {"episode": "Stay", "patient": "Who", "step": "Day", "action": "Dose"}
    columns |= {"outcome": outcome, "features": list(names.values()), "shock": "Shock"}
    record(results, policy="learned", columns=columns)
    table = stays.select(
        *(pl.col(name).alias(own) for name, own in names.items()),
        Stay=pl.format("s{}", "episode"),
        Day=pl.col("step") + 1,
        Dose=pl.when(~pl.col("terminal")).then(50 * pl.col("action")),
    )
    return table.to_pandas()


def test_the_users_own_columns_give_the_studys_decisions(results, policy, stays, theirs):
    expected, order = policy(stays), np.random.default_rng(0).permutation(len(stays))
    assert len(np.unique(np.nan_to_num(expected), axis=0)) > 1
    respelt = theirs.assign(Site=" " + theirs["Site"].str.upper(), Note="unused")
    respelt["Shock"] = theirs["Shock"].map({0: "No", 1: "Yes"})
    respelt["Age"] = theirs["Age"].astype(str)
    for frame in (theirs, respelt, pl.from_pandas(theirs), theirs.astype({"Site": "category"})):
        rows = frame[order] if isinstance(frame, pl.DataFrame) else frame.iloc[order]
        np.testing.assert_array_equal(np.asarray(load_policy(results)(rows)), expected[order])


def test_one_row_alone_is_decided_as_among_many(results, policy, stays, theirs):
    first = theirs.head(1).assign(Dose=None)
    np.testing.assert_array_equal(load_policy(results)(first), policy(stays)[:1])


def test_an_extracts_policy_takes_the_cohorts_columns(results, policy, stays):
    np.testing.assert_array_equal(load_policy(results)(stays.to_pandas()), policy(stays))
    np.testing.assert_array_equal(load_policy(results, "learned-rule")(stays), policy.rule(stays))


def test_all_missing_columns_are_named_at_once_as_the_user_spells_them(results, theirs):
    with pytest.raises(InputError, match="'day', 'pressure', 'site' are missing"):
        load_policy(results)(theirs.drop(columns=["Day", "Pressure", "Site"]))


@pytest.mark.parametrize(
    ("column", "value"), [("Pressure", -999), ("Age", 4000), ("Site", "heart")]
)
def test_a_row_far_outside_the_training_data_is_left_to_the_clinicians(
    results, theirs, column, value, caplog
):
    usual = load_policy(results)(theirs)
    row = np.flatnonzero(~np.isnan(usual[:, 0]))[0]
    theirs.loc[row, column] = value
    usual[row] = np.nan
    np.testing.assert_array_equal(load_policy(results)(theirs), usual)
    assert column.lower() in caplog.text


def test_rows_like_the_training_rows_are_inside_however_many_and_skewed_the_features():
    rng = np.random.default_rng(0)
    values = rng.lognormal(size=(2000, 300))
    values[rng.random(values.shape) < np.linspace(0, 0.99, 300)] = np.nan
    rows = pl.DataFrame(values).rename(lambda name: f"x_{name}")
    domain = Domain.fit(rows[:500].with_row_index("episode"), rows.columns, decisive=rows.columns)
    assert domain.outside(rows[500:]).mean() < 0.03


def test_among_many_features_one_that_does_not_matter_may_be_coded_otherwise():
    rows = pl.DataFrame(np.random.default_rng(0).random((50, 100))).rename(lambda name: f"x_{name}")
    domain = Domain.fit(rows.with_row_index("episode"), rows.columns, decisive=rows.columns[:1])
    for names, outside in ((slice(1, 3), False), (slice(1, 4), True), (slice(1), True)):
        recoded = rows.with_columns(pl.col(rows.columns[names]) + 100)
        assert set(domain.outside(recoded)) == {outside}


def test_a_row_of_empty_cells_is_left_to_the_clinicians(results, theirs):
    empty = theirs.head(1).copy()
    empty[theirs.columns.difference(["Stay", "Day"])] = np.nan
    assert np.isnan(load_policy(results)(empty)).all()


@pytest.mark.parametrize(("column", "value"), [("Age", "old"), ("Dose", 75)])
def test_a_cell_that_training_could_not_read_is_refused(results, theirs, column, value):
    theirs = theirs.astype({column: object})
    theirs.loc[0, column] = value
    with pytest.raises(InputError, match=f"'{column.lower()}', row 1"):
        load_policy(results)(theirs)


def test_the_studys_policy_may_be_a_rule_but_never_runs_a_file(results, stays):
    definitions = {"old": {"when": "x_age >= 65", "give": 2}, "mine": {"function": "mine.py:f"}}
    features = {"x_age": "number", "x_site": "label"}
    record(results, policy="old", catalogue={"definitions": definitions}, features=features)
    chances = load_policy(results)(stays.select("episode", "step", "action", "x_age"))
    np.testing.assert_array_equal(chances[:, 2], np.where(stays["x_age"] >= 65, 1, np.nan))
    with pytest.raises(InputError, match="mine.py"):
        load_policy(results, "mine")
    with pytest.raises(InputError, match="no saved policy 'other'"):
        load_policy(results, "other")


def test_a_folder_without_the_policy_says_so(tmp_path, results):
    with pytest.raises(InputError, match="holds no policies"):
        load_policy(tmp_path / "elsewhere")
    with pytest.raises(InputError, match="actor-critic_0.pt is missing"):
        load_policy(results, "actor-critic")
    (results / "policies/learned.json").write_text('{"inputs": ', encoding="utf-8")
    with pytest.raises(InputError, match="learned.json"):
        load_policy(results)


@pytest.mark.parametrize(
    ("name", "as_released"),
    [(None, [0.80144984, 0.41806482]), ("ppo-evaluation", [0.49210775, 0.46609552])],
)
def test_policies_of_the_first_release_load_and_read_female_as_female(name, as_released):
    rows = pd.DataFrame({"Sex": ["Female", "MALE"], "Severity": 1.0, "Shock": "yes"})
    np.testing.assert_allclose(load_policy(RELEASE, name)(rows)[:, 1], as_released, atol=1e-6)
    assert np.isnan(load_policy(RELEASE, name)(rows.assign(Severity=999))).all()


def test_a_release_folder_with_its_cohort_knows_an_unknown_label(tmp_path):
    folder = shutil.copytree(RELEASE, tmp_path / "results")
    train = {"x_sex": ["female", "male"], "x_severity": [-2.0, 2], "x_shock": [0.0, 1]}
    pl.DataFrame(train | {"split": "train", "episode": [0, 1]}).write_parquet(
        folder / "cohort/steps.parquet"
    )
    rows = pl.DataFrame({"sex": ["F", "Male"], "severity": 1.0, "shock": 1})
    assert np.isnan(load_policy(folder)(rows)[:, 0]).tolist() == [True, False]
