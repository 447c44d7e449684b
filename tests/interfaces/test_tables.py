"""A file as people save it reads like a clean one, or is refused with the cause."""

import dataclasses
import gzip
import re

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from sepsis_dice.api import decisions
from sepsis_dice.api.decisions import IDS
from sepsis_dice.api.inputs import read_inputs
from sepsis_dice.api.question import Question
from sepsis_dice.errors import InputError
from sepsis_dice.evaluation import episodes
from sepsis_dice.evaluation.episodes import to_transitions
from sepsis_dice.files import limits
from sepsis_dice.files.tables import from_frame, read_header, read_table


def assert_same(got, expected):
    for name in {field.name for field in dataclasses.fields(expected)} - {"source_row"}:
        np.testing.assert_array_equal(getattr(got, name), getattr(expected, name), err_msg=name)


@pytest.fixture
def read(tmp_path):
    def read_text(text, name="days [1].csv"):
        (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        rows, n_actions, policy, *_ = read_inputs(tmp_path / name, Question())
        data = to_transitions(rows, n_actions)
        return dataclasses.replace(data, policy=policy[data.source_row])

    return read_text


def with_cell(frame, name, row, value):
    values = frame[name].to_list()
    values[row] = value
    return frame.with_columns(pl.Series(name, values, strict=False))


def decimal_commas(frame):
    return frame.write_csv(separator=";", decimal_comma=True)


def upper_header(frame):
    return frame.rename(lambda name: f"{name.upper()} ").write_csv()


SAVED = {
    "clean": lambda f: f.write_csv(),
    "shuffled": lambda f: f.reverse().write_csv(),
    "columns reversed": lambda f: f.select(reversed(f.columns)).write_csv(),
    "pandas index": lambda f: f.to_pandas().to_csv(),
    "BOM": lambda f: f.write_csv(include_bom=True),
    "BOM and quotes": lambda f: f.write_csv(include_bom=True, quote_style="always"),
    "decimal commas": decimal_commas,
    "quoted decimal commas": lambda f: f.write_csv(decimal_comma=True),
    "tabs": lambda f: f.write_csv(separator="\t"),
    "upper-case header": upper_header,
    "TRUE": lambda f: f.write_csv().replace("true", "TRUE").replace("false", "FALSE"),
    "1 and 0": lambda f: f.cast({"terminal": pl.Int8}).write_csv(),
    "empty rows": lambda f: f.write_csv().replace("\n", "\n\n,,,,,,,,,\n  \n"),
    "title": lambda f: "Export of 3 May, ward 2\n\n" + f.write_csv(),
    "padded title": lambda f: "Episode table;;;;;;;;;\n;;;;;;;;;\n" + decimal_commas(f),
    "steps from 1": lambda f: f.with_columns(pl.col("step") + 1).write_csv(),
    "Windows lines": lambda f: f.write_csv(line_terminator="\r\n"),
    "old Mac lines": lambda f: f.write_csv(line_terminator="\r"),
    "spaces": lambda f: f.write_csv().replace(",", ", "),
    "R's NA": lambda f: f.write_csv(null_value="NA"),
    "trailing separator": lambda f: f.write_csv().replace("\n", ",\n"),
    "padded ids": lambda f: f.write_csv().replace("NA7", "07"),
    "new pseudonyms": lambda f: f.with_columns(episode=pl.Series([3, 3, 9, 1, 1])).write_csv(),
}


@pytest.mark.parametrize("way", SAVED)
def test_a_saved_file_equals_the_clean_table(way, small, read):
    assert_same(read(SAVED[way](small)), to_transitions(small))


def test_other_formats_equal_the_clean_table(small, read, tmp_path):
    expected = to_transitions(small)
    indexed = small.to_pandas().set_index(["episode", "step"])
    indexed.to_parquet(tmp_path / "days.PQ")
    assert_same(to_transitions(read_table(tmp_path / "days.PQ", IDS)), expected)
    assert_same(read(gzip.compress(small.write_csv().encode()), "days.csv.gz"), expected)
    as_objects = small.to_pandas().astype(object)
    categories = small.to_pandas().astype({"x_sex": "category", "episode": "category"})
    for frame in (indexed, as_objects, categories, small.to_arrow(), small.lazy()):
        assert_same(to_transitions(from_frame(frame, IDS)), expected)
    assert read_header(tmp_path / "days.csv.gz") == small.columns


def test_the_worked_example(small):
    data = to_transitions(small)
    assert len(data.start_row) == 3
    by_reward = {reward: i for i, reward in enumerate(data.reward)}
    assert sorted(by_reward) == [-1.5, 0, 0.25, 1]
    cut = by_reward[0.25]
    assert not data.terminal[cut]
    np.testing.assert_array_equal(data.policy[data.next_row[cut]], [1, 0])
    np.testing.assert_array_equal(data.features[data.row[cut]], [71, np.nan])
    np.testing.assert_array_equal(data.features[data.next_row[cut]], [64.125, 1])
    assert data.next_row[by_reward[0]] == data.row[by_reward[1]] == data.next_row[by_reward[1]]


def test_an_odd_cell_far_down_is_still_read(trial, read):
    clean = trial.with_columns(x_dose=pl.col("state") + 0.5)
    gap = with_cell(clean, "x_dose", 1100, None)
    assert_same(read(gap.write_csv(null_value="NA")), to_transitions(gap))
    with pytest.raises(InputError, match=r"'x_dose', row 1101.*'haemolysed'"):
        read(gap.write_csv(null_value="haemolysed"))


def test_a_lab_value_that_is_mostly_below_its_limit_is_not_taken_for_labels(trial):
    troponin = ["<0.01"] * 1000 + [f"0.{number}" for number in range(200)]
    data = to_transitions(trial.with_columns(x_troponin=pl.Series(troponin)))
    assert not data.labelled and np.median(data.features) == pytest.approx(0.005)


def test_a_huge_state_id_is_a_label(trial):
    labelled = trial.with_columns(pl.col("state").replace(0, 10**12))
    assert_same(to_transitions(labelled), to_transitions(trial))


def test_the_units_of_features_do_not_reorder_episodes(trial):
    measured = trial.with_columns(x_a=pl.col("episode").sin(), x_b=pl.col("episode").cos())
    rescaled = measured.with_columns(pl.col("x_a") * 1000 + 1e9)
    got, expected = to_transitions(rescaled).features, to_transitions(measured).features
    np.testing.assert_array_equal(got[:, 1], expected[:, 1])


def test_float32_thirds_are_accepted(small):
    third = pl.lit(1 / 3, pl.Float32)
    policy = to_transitions(small.with_columns(pi_0=third, pi_1=third, pi_2=third)).policy
    np.testing.assert_allclose(policy, 1 / 3, rtol=1e-15)


FAULTS = [
    ("action", 1, 2, "'action', row 2: expected an action from 0 to 1"),
    ("action", 1, -1, "'action', row 2"),
    ("action", 1, None, "'action', row 2.*empty"),
    ("action", 1, 0.5, "'action', row 2: expected a whole number"),
    ("pi_0", 2, 0.4, "'pi_0' to 'pi_1', row 3: the probabilities sum to 0.9,"),
    ("pi_1", 2, float("nan"), "'pi_1', row 3"),
    ("pi_1", 2, -0.5, "'pi_1', row 3"),
    ("step", 1, 0, "'step', rows 1 and 2: episode 'NA7' has step 0 twice"),
    ("step", 1, 2, "'step'.*episode 'NA7' is missing step 1"),
    ("step", 1, None, "'step', row 2"),
    ("terminal", 0, True, "'terminal', row 1.*later rows"),
    ("terminal", 1, None, "'terminal', row 2"),
    ("terminal", 1, "maybe", "'terminal', row 2.*'maybe'"),
    ("reward", 1, None, "'reward', row 2.*empty"),
    ("reward", 3, float("inf"), "'reward', row 4.*finite"),
    ("reward", 1, "1,000", "'reward', row 2.*'1,000'"),
    ("episode", 2, None, "'episode', row 3"),
    ("state", 2, None, "'state', row 3"),
    ("x_pulse", 2, "#DIV/0!", "'x_pulse', row 3.*#DIV/0!"),
    ("x_pulse", 2, float("inf"), "'x_pulse', row 3"),
]


@pytest.mark.parametrize(("name", "row", "value", "message"), FAULTS)
def test_a_faulty_cell_is_named(name, row, value, message, small, read):
    with pytest.raises(InputError, match=message):
        read(with_cell(small, name, row, value).write_csv())


@pytest.mark.parametrize(
    ("save", "message"),
    [
        (lambda f: f.drop("reward").write_csv(), "Column 'reward' is missing"),
        (lambda f: f.rename({"pi_1": "pi_2"}).write_csv(), "Column 'pi_1' is missing"),
        (lambda f: f.drop("state", "x_pulse", "x_sex").write_csv(), "'state' is missing"),
        (lambda f: f.with_columns(Reward=0).write_csv(), "'reward' appears 2 times"),
        (lambda f: f.with_columns(patient="step").write_csv(), "'patient', row 2"),
        (lambda f: f.with_columns(behavior_prob=0).write_csv(), "'behavior_prob', row 1"),
        (lambda f: f.clear().write_csv(), "no rows"),
        (lambda f: f.clear().write_csv() + "\n,,\n", "no rows"),
        (lambda f: "", "no rows"),
        (lambda f: f.write_csv().replace("80.5", "80,5"), "more cells than the header"),
        (lambda f: decimal_commas(f).replace("1200,25", "1.200"), "'x_pulse', row 3.*'1.200'"),
        (lambda f: decimal_commas(f.with_columns(x_cells=pl.lit("1.200"))), "'x_cells', row 1"),
        (lambda f: b"PAR1 and no more", "Cannot read"),
    ],
)
def test_a_faulty_file_is_explained(save, message, small, read):
    with pytest.raises(InputError, match=message):
        read(save(small))


@pytest.mark.parametrize(
    ("module", "limit", "unit"),
    [
        (limits, "MAX_ROWS", "5 rows"),
        (limits, "MAX_TEXT_BYTES", "bytes"),
        (limits, "MAX_COLUMNS", "10 columns"),
        (limits, "MAX_CELLS", "50 cells"),
        (decisions, "MAX_ACTIONS", "2 actions"),
        (episodes, "MAX_STATES", "3 distinct states"),
        (episodes, "MAX_PAIRS", "6 state-action pairs"),
        (episodes, "MAX_LABELS", "2 distinct labels"),
    ],
)
def test_limits_are_stated(module, limit, unit, small, read, monkeypatch):
    monkeypatch.setattr(module, limit, 1)
    with pytest.raises(InputError, match=re.escape(unit) + ".*the limit is 1"):
        read(small.write_csv())


def test_what_is_no_table_is_refused():
    with pytest.raises(InputError, match="not Series"):
        from_frame(pd.Series([1]))


@settings(derandomize=True, max_examples=40, deadline=None, suppress_health_check=list(HealthCheck))
@given(st.lists(st.tuples(st.integers(1, 5), st.booleans()), max_size=8), st.integers(0, 99))
def test_every_decision_leads_to_its_own_next_row(shapes, seed):
    rows = [
        {"episode": e, "patient": e // 2, "step": t - 3, "state": 10 * e + t, "reward": 10 * e + t}
        | {"action": 0, "pi_0": 1, "terminal": ended and t == length - 1}
        for e, (length, ended) in enumerate([(2, True), *shapes])
        for t in range(length)
    ]
    frame = pl.DataFrame(rows).with_columns(x_id="state")
    data = to_transitions(frame.sample(fraction=1, shuffle=True, seed=seed))
    assert_same(data, to_transitions(frame))
    row_id = data.features[:, 0]
    assert len(data.row) == len(rows) - sum(not ended for _, ended in shapes)
    np.testing.assert_array_equal(row_id[data.row], data.reward)
    np.testing.assert_array_equal(row_id[data.next_row], data.reward + ~data.terminal)
    np.testing.assert_array_equal(row_id[data.start_row[data.episode]], data.reward // 10 * 10)
    same_patient = (data.reward // 20)[:, None] == data.reward // 20
    np.testing.assert_array_equal(data.unit[:, None] == data.unit, same_patient)
