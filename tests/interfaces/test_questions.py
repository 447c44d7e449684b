"""What `evaluate` compares: any policy against any other, on a table as it comes."""

import json
from pathlib import Path

import numpy as np
import polars as pl
import pytest
import yaml

import sepsis_dice
from sepsis_dice.api.inputs import read_inputs
from sepsis_dice.api.question import Question
from sepsis_dice.cli import main
from sepsis_dice.errors import InputError

PUBLIC = Path(__file__).parents[3] / "shared" / "public"
public = pytest.mark.skipif(
    not PUBLIC.exists(), reason="the public studies are not beside the checkout"
)
MAPPING = {"action": "Drug", "action_labels": ["none", "given"], "features": ["Site"]}
MAPPING["outcome"] = {"column": "Died", "survived": 0, "died": 1, "name": "hospital survival"}


@pytest.fixture
def own(trial):
    drug = pl.col("action").replace_strict({0: "None", 1: "Given"})
    return trial.select(Site="state", Drug=drug, Died=1 - pl.col("reward"))


def arms(trial):
    return [trial.filter(action=action)["reward"].mean() for action in (0, 1)]


def test_two_policies_are_compared_as_a_trial_s_arms(trial):
    control, treated = arms(trial)
    result = sepsis_dice.evaluate(trial, policy=1, against=0)
    assert result["difference"]["value"] == pytest.approx(treated - control, abs=0.005)
    assert result["against"]["value"] == pytest.approx(control, abs=0.005)
    error = np.sqrt((treated * (1 - treated) + control * (1 - control)) / 600)
    width = result["difference"]["upper"] - result["difference"]["lower"]
    assert width == pytest.approx(2 * 1.96 * error, rel=0.1)
    assert sepsis_dice.evaluate(trial, policy=0, against=1)["verdict"] == "worse"


def test_every_way_to_name_a_policy_gives_the_same_chances(trial, own, tmp_path):
    own.write_csv(tmp_path / "own.csv")
    renamed = trial.rename({"pi_0": "New_0", "pi_1": "New_1"})
    ways = [
        (trial, {}),
        (trial, {"policy": "1"}),
        (trial, {"policy": np.int64(1)}),
        (renamed, {"policy": "new_"}),
        (renamed, {"policy": "New"}),
        (trial.to_pandas(), {"policy": lambda rows: rows.loc[:, ["pi_0", "pi_1"]]}),
        (trial, {"policy": lambda rows: rows["state"] >= 0}),
        (trial.cast({"action": pl.Boolean}), {"policy": "true"}),
        (own, {"policy": "GIVEN", "columns": MAPPING}),
        (own, {"policy": 1, "columns": {"columns": MAPPING, "seed": 3}}),
        (
            tmp_path / "own.csv",
            {"policy": lambda rows: ["given"] * len(rows["Site"]), "columns": MAPPING},
        ),
    ]
    for table, keywords in ways:
        inputs = read_inputs(table, Question(**keywords))
        np.testing.assert_array_equal(inputs.policy, [[0, 1]] * len(trial))
        assert (
            inputs.against is None and inputs.rows["reward"].to_list() == trial["reward"].to_list()
        )


def test_an_empty_row_leaves_the_decision_as_it_was_logged(trial):
    partly = trial.with_columns(pl.when(pl.col("state") == 0).then(pl.col("^pi_.$")))
    inside = trial.filter(state=0)
    gain = (arms(inside)[1] - inside["reward"].mean()) * len(inside) / len(trial)
    assert sepsis_dice.evaluate(partly)["difference"]["value"] == pytest.approx(gain, abs=0.003)
    for nothing in ({"policy": "logged"}, {"policy": lambda rows: [None] * len(rows)}):
        assert sepsis_dice.evaluate(trial, **nothing)["difference"]["value"] == pytest.approx(
            0, abs=1e-9
        )


def test_a_table_without_steps_has_one_decision_a_row(trial):
    bare = sepsis_dice.evaluate(trial.drop("episode", "step", "terminal"))
    assert bare["difference"] == pytest.approx(sepsis_dice.evaluate(trial)["difference"])
    with pytest.raises(InputError, match="'episode', row 2: .*'step' is missing"):
        sepsis_dice.evaluate(trial.drop("step").with_columns(pl.col("episode") // 2))


def test_the_outputs_say_which_way_the_reward_counts_and_a_setting_turns_it(
    trial, tmp_path, capsys
):
    deaths = trial.with_columns(reward=1 - pl.col("reward"), remark=pl.lit("a"))
    deaths.write_csv(table := tmp_path / "deaths.csv")
    assert main(["evaluate", str(table), "--report", str(tmp_path / "page.html")]) == 0
    result = sepsis_dice.evaluate(deaths)
    views = [capsys.readouterr().out, (tmp_path / "page.html").read_text(), json.dumps(result)]
    for view in [*views, result._repr_html_()]:
        for fact in ("1 is taken as the good outcome", "Read 1,200 rows", "Ignored: remark"):
            assert fact in " ".join(view.split())
    turned, survival = (
        sepsis_dice.evaluate(deaths, lower_is_better=True),
        sepsis_dice.evaluate(trial),
    )
    assert (result["verdict"], turned["verdict"]) == ("worse", "better")
    assert all(turned[key] == survival[key] for key in ("estimates", "confounding"))


def test_a_cost_is_turned_round_too(trial):
    costs = trial.with_columns(reward=10 - 4 * pl.col("reward"))
    result = sepsis_dice.evaluate(costs, lower_is_better=True)
    assert result["estimates"][0]["value"] == pytest.approx(4 * arms(trial)[1] - 10, abs=0.02)
    assert result["verdict"] == "better"


def test_rows_that_a_policy_may_have_learned_from_are_refused_unless_asked_for(trial):
    study = trial.with_columns(split=pl.Series(["train", "validation", "test"] * 400))
    with pytest.raises(InputError, match="800 rows as train or validation.*--split test"):
        sepsis_dice.evaluate(study)
    tested = sepsis_dice.evaluate(study, split="test")
    assert tested["estimates"] == sepsis_dice.evaluate(study.filter(split="test"))["estimates"]
    assert (tested["input"]["rows"], tested["input"]["rows_used"]) == (1200, 400)
    for keywords in ({"split": "all"}, {"policy": 1}):
        assert len(read_inputs(study, Question(**keywords)).rows) == 1200


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"policy": "much"}, "'much', which is no action.*“given”.*prefix"),
        ({"policy": 1, "against": 2}, "against is 2, which is no action"),
        ({}, "'pi_0' is missing"),
        ({"policy": lambda rows: [1, 0]}, "for each row"),
        ({"policy": 1, "lower_is_better": True}, "mapping says who survived"),
        ({"policy": 1, "split": "test"}, "'split' is missing"),
    ],
)
def test_a_faulty_question_is_named(keywords, message, own):
    with pytest.raises(InputError, match=message):
        sepsis_dice.evaluate(own, columns=MAPPING, **keywords)


@pytest.fixture
def published(tmp_path, capsys):
    def evaluate(name, policy, against, **columns):
        (mapping := tmp_path / "columns.yaml").write_text(yaml.safe_dump({"columns": columns}))
        options = ["--columns", str(mapping), "--policy", policy, "--against", against, "--json"]
        assert main(["evaluate", str(PUBLIC / name), *options]) == 0
        return json.loads(capsys.readouterr().out)

    return evaluate


@public
def test_right_heart_catheters_cost_lives_as_published(published):
    """Connors et al., JAMA 1996. Logistic AIPW gives 6.1 points; models that bend give fewer."""
    later = [
        "x",
        "sadmdte",
        "dschdte",
        "dthdte",
        "lstctdte",
        "death",
        "t3d30",
        "dth30",
        "swang1",
        "ptid",
        "adld3p",
        "urin1",
    ]
    names = pl.read_csv(PUBLIC / "rhc.csv", n_rows=1, infer_schema=False).columns
    result = published(
        "rhc.csv",
        "RHC",
        "No RHC",
        episode="ptid",
        action="swang1",
        action_labels=["No RHC", "RHC"],
        outcome={"column": "dth30", "survived": "No", "died": "Yes"},
        features=[name for name in names if name.lower() not in later],
    )
    assert result["difference"]["lower"] < -0.061 < result["difference"]["upper"]
    assert result["verdict"] == "worse"


@public
def test_quitting_smoking_adds_three_and_a_half_kilograms(published):
    """Hernán and Robins, Causal Inference: What If: 3.44 (2.41 to 4.47)."""
    features = [
        "sex",
        "race",
        "age",
        "education",
        "smokeintensity",
        "smokeyrs",
        "exercise",
        "active",
        "wt71",
    ]
    result = published("nhefs.csv", "1", "0", action="qsmk", outcome="wt82_71", features=features)
    assert result["difference"] == pytest.approx(
        {"value": 3.44, "lower": 2.41, "upper": 4.47}, abs=0.4
    )
    assert result["verdict"] == "better"


@public
def test_the_g_formula_s_example_has_too_few_who_were_never_treated(published):
    """The parametric g-formula of pygformula gives 0.767 if always treated."""
    columns = {"episode": "id", "step": "t0", "action": "A", "features": ["L1", "L2", "L3"]}
    columns["outcome"] = {"column": "Y", "survived": 0, "died": 1}
    always = published("pygformula.csv", "1", "logged", **columns)
    assert always["logged"]["value"] == pytest.approx(1236 / 2500)
    assert always["estimates"][0]["lower"] < 0.767 < always["estimates"][0]["upper"]
    assert always["verdict"] == "better"
    never = published("pygformula.csv", "0", "logged", **columns)
    assert never["unsupported"] > 0.2 and never["verdict"] == "not evaluable"
