"""The result in Python, and the words and tables that every view of it shares."""

import copy
import csv
import io
import json
import pickle

import matplotlib as mpl
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import sepsis_dice
from sepsis_dice.errors import InputError
from sepsis_dice.report.table import Interval, Row, Table
from sepsis_dice.report.wording import Wording


@pytest.fixture(scope="module")
def result(trial):
    return sepsis_dice.evaluate(trial)


def test_it_is_still_the_plain_dict(result):
    plain = json.loads(json.dumps(result))
    assert result == plain == copy.deepcopy(result)
    assert pickle.loads(pickle.dumps(result)).influence().equals(result.influence())


def test_the_frame_and_the_views_hold_its_numbers(result):
    (row,) = result.frame().to_dict("records")
    assert row["difference_lower"] == result["difference"]["lower"]
    shown = f"{result['difference']['value']:+.3f}"
    assert shown in result._repr_html_() and shown in str(result)
    with mpl.rc_context({"font.size": 17}):
        figure = result.plot()
        assert mpl.rcParams["font.size"] == 17
    assert row["value"] in [line.get_xdata()[0] for line in figure.axes[0].lines]
    assert figure._repr_png_().startswith(b"\x89PNG")


def test_each_patient_has_an_influence_and_the_surprising_ones_most(result, trial):
    influence = result.influence()
    assert sorted(influence["patient"]) == trial["episode"].to_list()
    assert (np.diff(influence["influence"].abs()) <= 0).all()
    treated_and_died = trial.filter(action=1, reward=0)["episode"].to_list()
    assert influence["patient"][0] in treated_and_died and influence["influence"][0] < 0


def test_the_report_overwrites_no_data(result, tmp_path):
    assert "Better" in result.report(tmp_path / "new/page.html").read_text(encoding="utf-8")
    (tmp_path / "days.csv").write_text("kept")
    with pytest.raises(InputError, match="no report"):
        result.report(tmp_path / "days.csv")
    assert (tmp_path / "days.csv").read_text() == "kept"


@settings(derandomize=True, deadline=None)
@given(st.floats(0, 1), st.floats(0, 1), st.booleans())
def test_differences_subtract_as_shown(policy, against, percent):
    wording = Wording("Survival", percent=percent)
    estimate = {"value": policy, "difference": {"value": policy - against}}
    texts = (wording.subtractable(estimate, {"value": against}), wording.value(against))
    first, second = (float(text.rstrip("%")) for text in texts)
    assert first - second == pytest.approx(float(wording.change(policy - against)), abs=1e-9)
    assert first / (100 if percent else 1) == pytest.approx(policy, abs=0.00101)


@pytest.mark.parametrize("text", ["=1+1", "+x", "-x > 1", "@SUM(A1)", " =1", "a;=1+1", "a\n=1"])
def test_text_is_no_formula_in_a_spreadsheet(text):
    table = Table("t", "T", [text, "n", "range"], [Row([text, "1,204", Interval("-0.5", "+1.0")])])
    content = table.csv(text).decode("utf-8-sig")
    header, row = csv.reader(io.StringIO(content, newline=""))
    assert row[1:4] == ["1204", "-0.5", "1.0"] and header[2:4] == ["range, lower", "range, upper"]
    for cell in (header[0], row[0], row[-1]):
        assert cell.replace("'", "") == text
        assert not any(part.strip()[:1] in "=+-@" for part in cell.replace("\n", ";").split(";"))
