from pathlib import Path

import polars as pl
import pytest
import yaml

from sepsis_dice.cohort.columns import Columns
from sepsis_dice.cohort.own_actions import actions_as_before
from sepsis_dice.cohort.own_table import check_step_hours, map_table, read_own_table
from sepsis_dice.errors import InputError
from sepsis_dice.section import validated

EICU = Path(__file__).parents[3] / "shared" / "eicu-demo"
MAPPING = {
    "episode": "stay",
    "patient": "person",
    "step": "day",
    "action": "dose",
    "outcome": {"column": "end", "survived": "Alive", "died": "Dead"},
    "features": ["Lactate", "sex"],
}
TABLE = """stay,person,day,lactate,sex,dose,end
7,a,4,,F,1,Alive
7,a,3,2.5,F,0,Alive
8,b,1,9,M,2,Dead
9,b,1,1,,0,
9,b,2,1.5,M,,
"""


@pytest.fixture
def read(tmp_path):
    def read(text=TABLE, **mapping):
        (tmp_path / "days.csv").write_text(text, encoding="utf-8")
        return read_own_table(tmp_path / "days.csv", validated(Columns, MAPPING | mapping))

    return read


def test_every_row_is_kept_and_a_cut_off_stay_does_not_end(read):
    stays, flow, actions = read()
    assert stays.to_dict(as_series=False) == {
        "episode": [7, 7, 8, 9, 9],
        "patient": ["a", "a", "b", "b", "b"],
        "step": [0, 1, 0, 0, 1],
        "x_lactate": [2.5, None, 9, 1, 1.5],
        "x_sex": ["f", "f", "m", None, "m"],
        "action": [0, 1, 2, 0, None],
        "reward": [0, 1, 0, 0, 0],
        "terminal": [False, True, True, False, False],
    }
    assert flow["remaining"].to_list() == [3]
    assert actions["label"].to_list() == ["0", "1", "2"]


def test_parquet_gives_what_csv_gives(read, tmp_path):
    stays = read().stays
    pl.read_csv(tmp_path / "days.csv").reverse().write_parquet(tmp_path / "days.parquet")
    assert read_own_table(tmp_path / "days.parquet", Columns(**MAPPING)).stays.equals(stays)


def test_doses_on_an_edge_belong_to_the_bin_below(read):
    doses = [0, 0.5, 100, 100.5, 300, 301]
    rows = [f"{stay},a,1,1,F,{dose},Alive" for stay, dose in enumerate(doses)]
    cohort = read("\n".join([TABLE.split()[0], *rows]), action_edges=[0, 100, 200, 300])
    assert cohort.stays["action"].to_list() == [0, 1, 1, 2, 3, 4]
    assert cohort.actions["label"].to_list() == [
        "0",
        "> 0 to 100",
        "> 100 to 200",
        "> 200 to 300",
        "> 300",
    ]


def test_labels_give_the_order_of_actions(read):
    text = TABLE.replace(",0,", ",None,").replace("F,1,", "F,low,").replace("M,2,", "M,HIGH,")
    cohort = read(text, action_labels=["none", "low", "high"])
    assert cohort.stays["action"].to_list() == [0, 1, 2, 0, None]


@pytest.mark.parametrize(
    ("alive", "dead", "survived", "died"),
    [("0", "1.0", 0, 1), ("No", "Yes", False, True), ("FALSE", "TRUE", "0", "1")],
)
def test_outcomes_match_however_yaml_or_a_spreadsheet_spelt_them(read, alive, dead, survived, died):
    text = TABLE.replace("Alive", alive).replace("Dead", dead)
    stays = read(text, outcome={"column": "end", "survived": survived, "died": died}).stays
    assert stays.equals(read().stays)


def test_an_outcome_on_the_last_row_alone_is_enough(read):
    assert read(TABLE.replace("0,Alive", "0,")).stays.equals(read().stays)


def test_ids_that_differ_in_leading_zeros_stay_apart(read):
    assert read(TABLE.replace("8,b", "007,b")).stays["episode"].n_unique() == 3


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("lactate", "lac", "'lactate' is missing"),
        ("Dead", "Moved", "'end', row 3: expected 'Alive', 'Dead' or an empty cell"),
        ("0,Alive", "0,Dead", "row 2: expected the same outcome"),
        ("M,2,", "M,-1,", "'dose', row 3: expected an action"),
        ("M,2,", "M,,", "'dose', row 3: expected an action; only the last row"),
        ("7,a,4", "7,a,5", "missing step 4"),
        ("7,a,4", "7,b,4", "'person'"),
        ("2.5", "high", "'lactate', row 2"),
        ("2.5", "inf", "'lactate', row 2"),
        ("M,,\n", "M,,\n40,Total,11,14,,3,\n", "'person', row 6: .* no row of totals"),
    ],
)
def test_faults_are_named(read, old, new, message):
    with pytest.raises(InputError, match=message):
        read(TABLE.replace(old, new))


@pytest.mark.parametrize("unit", [" mmol/l", "kg", " kg/m2", " °C"])
def test_measurements_with_a_unit_are_not_taken_for_labels(read, unit):
    def table(levels):
        rows = (f"{n},{n},1,{n % levels}.5{unit},F,{n % 2},Alive\n" for n in range(60))
        return TABLE.splitlines(keepends=True)[0] + "".join(rows)

    with pytest.raises(InputError, match=f"'lactate', row 1: .* found '0.5{unit}'"):
        read(table(30))
    assert read(table(3)).stays["x_lactate"].n_unique() == 3


def test_an_action_outside_the_labels_is_refused(read):
    with pytest.raises(InputError, match="row 3: expected one of 0, 1, found 2"):
        read(action_labels=[0, 1])


@pytest.mark.parametrize("leak", ["END", "dose"])
def test_neither_outcome_nor_action_can_be_a_feature(read, leak):
    with pytest.raises(InputError, match="cannot be a feature"):
        read(features=["lactate", leak])


@pytest.mark.skipif(not EICU.exists(), reason="the eICU demo table is not beside the checkout")
def test_real_stays_all_arrive():
    columns = Columns(**yaml.safe_load((EICU / "config.yaml").read_text())["columns"])
    stays = read_own_table(EICU / "days.csv", columns).stays
    assert (len(stays), stays["episode"].n_unique()) == (4007, 1590)
    assert (stays["terminal"].sum(), stays["reward"].sum()) == (1412 + 65, 1412)


FLAGGED = "stay,person,day,lactate,sex,dose,end\n" + "\n".join(
    f"{stay},{stay},{day},1,F,{day % 2},{{}}" for stay in (1, 2, 3) for day in (1, 2)
)
FLAG = {"column": "end", "survived": 0, "died": 1}


@pytest.mark.parametrize(
    ("cells", "survived", "rewards"),
    [
        ("0,1,0,0,0,0", 0, [0, 1, 1]),
        ("0,1,0,0,0,", 0, [0, 1]),  # the third is cut off
        (",1,,0,,", 0, [0, 1]),
        (",1,,,,", "", [0, 1, 1]),
    ],
)
def test_a_death_may_be_flagged_on_its_last_day_alone(read, cells, survived, rewards):
    stays = read(FLAGGED.format(*cells.split(",")), outcome=FLAG | {"survived": survived}).stays
    assert stays.filter("terminal")["reward"].to_list() == rewards


@pytest.mark.parametrize(
    ("cells", "message"),
    [("1,0,0,0,0,0", "row 2: expected the same outcome"), (",1,,,,", "only deaths.*survived: ''")],
)
def test_an_unclear_flag_is_refused(read, cells, message):
    with pytest.raises(InputError, match=message):
        read(FLAGGED.format(*cells.split(",")), outcome=FLAG)


def test_two_action_columns_make_a_grid():
    table = pl.DataFrame(
        {"ml": [0, 250, 900, 0], "pressor": ["no", "yes", "no", "yes"], "age": 60, "end": 1}
    )
    columns = Columns(
        action=["ml", "Pressor"], action_edges={"ML": [0, 500]}, outcome=FLAG, features=["age"]
    )
    stays, actions = map_table(table, columns)
    assert stays["action"].to_list() == [0, 3, 4, 1]
    assert actions.row(3) == (3, "ml > 0 to 500, pressor yes", 1, "> 0 to 500", 1, "yes")
    assert actions_as_before(table[1:2], columns, actions).to_list() == [3]
    with pytest.raises(InputError, match="by column"):
        validated(Columns, columns.model_dump() | {"action_edges": [0, 500]})


def test_codes_listed_as_categorical_are_labels(read):
    stays = read(categorical=["lactate"]).stays
    assert stays["x_lactate"].to_list() == ["2.5", None, "9.0", "1.0", "1.5"]


def test_rows_four_hours_apart_do_not_pass_for_days(tmp_path):
    (path := tmp_path / "days.csv").write_text(TABLE.replace("a,4", "a,7").replace("b,2", "b,5"))
    check_step_hours(path, Columns(**MAPPING, step_hours=4))
    with pytest.raises(InputError, match="lie 4 apart.*columns.step_hours"):
        check_step_hours(path, Columns(**MAPPING))
