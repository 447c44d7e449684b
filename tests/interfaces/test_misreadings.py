"""Tables that are easily misread give the right values, or a message that names the cause."""

from datetime import date, datetime, timedelta

import numpy as np
import pandas as pd
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import sepsis_dice
from sepsis_dice.api.inputs import read_inputs
from sepsis_dice.api.question import Question
from sepsis_dice.errors import InputError
from sepsis_dice.files.tables import read_table


def rows_of(table, **question):
    return read_inputs(table, Question(**question)).rows


def with_feature(trial, values):
    return trial.with_columns(x_a=pl.Series([values[n % len(values)] for n in range(len(trial))]))


@pytest.fixture
def saved(tmp_path):
    def save(text):
        (tmp_path / "days.csv").write_text(text, encoding="utf-8")
        return read_table(tmp_path / "days.csv")

    return save


@pytest.mark.parametrize("separator", ",;\t")
@pytest.mark.parametrize(
    "notes",
    [
        ["ok", '"', "ok", "ok", '"', "ok"],
        ["ok", '"', '"', "ok"],
        ['"open', "ok"],
        ['5" tube', "ok", '6" tube'],
    ],
)
@pytest.mark.parametrize("columns", [("id", "dose", "note"), ("note", "id", "dose")])
def test_a_stray_quote_loses_no_row(notes, separator, columns, saved):
    table = pl.DataFrame({"id": range(len(notes)), "dose": 1, "note": notes}).select(columns)
    with pytest.raises(InputError, match="stray quote"):
        saved(table.write_csv(separator=separator, quote_style="never"))


def test_a_note_of_several_lines_is_one_cell(saved):
    table = pl.DataFrame({"id": [1, 2], "dose": 1, "note": ['Fever, so\n"cultures" taken', "ok"]})
    assert_frame_equal(saved(table.write_csv()), table, check_dtypes=False)


@pytest.mark.parametrize("kind", [pl.Float16, pl.Float32, pl.Decimal(5, 2)], ids=str)
def test_every_type_of_number_keeps_its_fractions(kind, trial, tmp_path):
    with_feature(trial, [0.4, 0.9, 1.7]).cast({"x_a": kind}).write_parquet(tmp_path / "a.parquet")
    assert rows_of(tmp_path / "a.parquet")["x_a"][:3].to_list() == pytest.approx(
        [0.4, 0.9, 1.7], abs=1e-3
    )


@pytest.mark.parametrize(
    ("urine", "temperature", "expected"),
    [
        (["950", "1,250"], "37.5", None),
        (["950", "1.250"], "37,5", None),
        (["950", "1.250"], "37", None),
        (["950", "1,250"], "37", None),
        (["950", "1.250"], "37.5", None),
        (["2,125", "1,250"], "37", None),
        (["1,250.5", "950.5"], "37.5", None),
        (["1.250,5", "950,5"], "37,5", None),
        (["1 250", "950"], "37", None),
        (["1'250", "1'950"], "37", None),
        (["950"] * 150 + ["1.250"], "37", None),
        (["7,412", "7,350"], "37,5", [7.412, 7.35]),
        (["7.412", "7.350"], "37.5", [7.412, 7.35]),
        (["950", "1,250", "0,5"], "37,5", [950, 1.25, 0.5]),
        (["<0,3", "1,5"], "37,5", [0.25, 1.5]),
    ],
)
def test_a_mark_is_a_decimal_one_only_where_that_is_clear(urine, temperature, expected, tmp_path):
    lines = [f"{each};{temperature};{n % 2};1" for n, each in enumerate(urine)]
    (path := tmp_path / "a.csv").write_text("\n".join(["x_urine;x_temp;action;reward", *lines]))
    if expected:
        assert rows_of(path, policy=1)["x_urine"].to_list() == expected
    else:
        with pytest.raises(InputError, match="'x_urine', row"):
            rows_of(path, policy=1)


@pytest.mark.parametrize(
    "values",
    [
        [f"{n / 10} x10^9/L" for n in range(200)],
        [f"{100 + n}/{60 + n % 30}" for n in range(60)],
        ["120/80", "130/85", "90/60"],
        ["01. Feb", "02. Mrz", "0.8", "03. Jan"],
        ["1-Feb", "2-Mar", "Jan-13"],
        [f"pH 7.{n}" for n in range(10, 60)],
        [f"${n},000" for n in range(10, 60)],
        [f"2024-01-{n:02}" for n in range(1, 31)],
    ],
    ids=lambda values: values[0],
)
def test_measurements_are_not_taken_for_labels(values, trial):
    table = with_feature(trial, values)
    with pytest.raises(InputError, match="'x_a', row .*plain number.*categorical"):
        rows_of(table)
    assert rows_of(table.cast({"x_a": pl.Categorical}))["x_a"].n_unique() == len(values)


@pytest.mark.parametrize(
    "values",
    [
        [f"A{n}.9" for n in range(10, 60)],
        [f"Hospital {n}" for n in range(60)],
        ["<40", "40-59", "60-79", "80+"],
        ["50 mg", "100 mg"],
    ],
    ids=lambda values: values[0],
)
def test_labels_with_digits_stay_labels(values, trial):
    assert set(rows_of(with_feature(trial, values))["x_a"]) == {each.lower() for each in values}


def test_a_value_past_a_limit_lies_just_beyond_it(trial):
    values = rows_of(with_feature(trial, ["<0.3", "0.3", "> 89", "89", "≥ 5", "<=2", "."]))["x_a"]
    assert values[:7].to_list() == [0.25, 0.3, 89.5, 89, 5, 2, None]


@pytest.mark.parametrize(
    ("name", "meant"),
    [
        *((name, "x_sev") for name in ("x.sev", "X sev", "x-sev")),
        *(
            (name, "patient")
            for name in ("patient_id", "PatientID", "subject_id", "pateint", "ptid")
        ),
        *((name, "behavior_prob") for name in ("behaviour_prob", "behavior.prob", "propensity")),
        ("x1", "x_1"),
        ("pi.2", "pi_2"),
    ],
)
def test_a_near_miss_of_a_name_is_not_ignored(name, meant, trial):
    table = trial.with_columns(pl.lit(0.5).alias(name))
    with pytest.raises(InputError, match=f"'{name.lower()}' looks like '{meant}'"):
        rows_of(table)
    assert read_inputs(table, Question(ignore=[name])).account["ignored"] == [name.lower()]


def test_other_names_are_ignored_and_listed(trial):
    names = ["date", "inpatient", "next_state", "patient_age", "pip", "sex", "status", "x", "xray"]
    account = read_inputs(trial.with_columns(**dict.fromkeys(names, 1)), Question()).account
    assert (account["rows"], account["used"], account["ignored"]) == (
        1200,
        sorted(trial.columns),
        names,
    )


def test_all_missing_columns_are_named_at_once(trial):
    with pytest.raises(InputError, match="'terminal', 'reward', 'pi_0', 'state' are missing"):
        rows_of(trial.drop("reward", "terminal", "pi_0", "pi_1", "state"))


@pytest.mark.parametrize("unknown", ["NA", "nan", "NULL", "Unknown", ".", "-999", None])
def test_unknown_patients_are_not_one_patient(unknown, trial):
    patients = [unknown if n in (2, 5) else str(n) for n in range(len(trial))]
    with pytest.raises(InputError, match="'patient', row 3: expected an id"):
        sepsis_dice.evaluate(trial.with_columns(patient=pl.Series(patients)))


START = datetime(2024, 2, 27, 8)
STEPS = {
    "hours": lambda step, stay: 24 * step + stay,
    "four hours": lambda step, stay: 4 * step - 8,
    "half days": lambda step, stay: step / 2,
    "dates": lambda step, stay: date(2023, 12, 30) + timedelta(step + stay),
    "rounds": lambda step, stay: START + timedelta(step, minutes=50 * (step % 2)),
    "durations": lambda step, stay: timedelta(hours=6 * step),
    "ISO": lambda step, stay: f"{START + timedelta(step):%Y-%m-%d %H:%M}",
    "day first": lambda step, stay: f"{START + timedelta(step + stay):%d.%m.%Y}",
    "month first": lambda step, stay: f"{START + timedelta(step + stay):%m/%d/%Y}",
    "Stata": lambda step, stay: f"{START + timedelta(step):%d%b%Y}".lower(),
    "month name": lambda step, stay: f"{START + timedelta(step):%d %b %Y}",
    "either first": lambda step, stay: f"{date(2024, 1 + stay, 2 + step):%m/%d/%Y}",
}


@pytest.fixture
def days():
    places = [(stay, step) for stay in range(5) for step in range(1 + stay)][::-1]
    table = pl.DataFrame(places, ["episode", "step"], orient="row")
    return table.with_columns(
        terminal=pl.col("step") == pl.col("episode"), state=0, action=0, reward=0, pi_0=1
    )


@pytest.mark.parametrize("way", STEPS)
def test_steps_may_be_hours_or_dates_but_not_skipped(way, days):
    table = days.with_columns(
        step=pl.Series([STEPS[way](step, stay) for stay, step, *_ in days.rows()])
    )
    assert rows_of(table)["step"].to_list() == days["step"].to_list()
    with pytest.raises(InputError, match="episode 4 goes from .* Add a row"):
        rows_of(pl.concat([table[:2], table[3:]]))
    with pytest.raises(InputError, match="episode 4 has step .* twice"):
        rows_of(pl.concat([table, table[:1]]))


def test_pandas_own_kinds_of_column_are_read(trial):
    frame = trial.to_pandas()
    severity = np.random.default_rng(0).normal(size=len(frame))
    frame = frame.assign(state=pd.qcut(severity, 4), x_site=pd.Categorical(frame["state"] + 100))
    frame["x_rare"] = pd.arrays.SparseArray(np.where(severity > 2, 1.5, 0), fill_value=0)
    frame["x_count"] = pd.array([None, 2] * 600, dtype="Int64")
    frame["month"] = pd.period_range("2020-01", periods=len(frame), freq="M")
    rows = rows_of(frame.astype({"action": "category"}))
    assert rows["state"].n_unique() == 4 and set(rows["x_site"]) == {"100", "101", "102"}
    assert (
        rows["x_rare"].sum() == 1.5 * (severity > 2).sum() and rows["x_count"].null_count() == 600
    )


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"seed": None}, "seed must be a whole number, not None"),
        ({"seed": 1.5}, "seed must be a whole number"),
        ({"gamma": "0.9"}, "gamma must be a number"),
        ({"intervals": "no"}, "intervals must be true or false"),
        ({"gama": 0.9}, "Did you mean gamma"),
        ({"estimator": "fqe"}, "Did you mean estimators"),
        ({"estimators": 3}, "Unknown estimator 3"),
        ({"policy": None}, "policy must be an action"),
        ({"columns": 3}, "columns must be a mapping"),
        ({"columns": "absent.yaml"}, "Cannot read absent.yaml"),
        ({"ignore": ["nothing"]}, "'nothing' is missing"),
    ],
)
def test_a_faulty_keyword_is_named(keywords, message, trial):
    with pytest.raises(InputError, match=message):
        sepsis_dice.evaluate(trial, **keywords)
