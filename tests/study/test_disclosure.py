import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sepsis_dice.figures.doses import dose_figure
from sepsis_dice.figures.style import save
from sepsis_dice.study.baseline import baseline_table
from sepsis_dice.study.disclosure import (
    cells_to_hide,
    pooled_calibration,
    printable_flow,
    printable_notes,
)
from sepsis_dice.study.doses import dose_table, severity_strata
from sepsis_dice.study.question import outcome_words


@given(st.lists(st.integers(0, 30), min_size=2, max_size=6).filter(lambda cells: sum(cells) >= 10))
@settings(derandomize=True, deadline=None)
def test_no_small_count_is_shown_or_follows_from_the_total(cells):
    counts = np.array(cells)
    hidden = cells_to_hide(counts)
    assert not any(0 < count < 10 for count in counts[~hidden])
    assert not hidden.any() or (hidden.sum() >= 2 and counts[hidden].sum() >= 10)


def printed(start, losses):
    remaining = start - np.cumsum([0, *losses])
    flow = {"reason": list("0abcdefg"[: len(remaining)]), "stays": [start, *losses]}
    return printable_flow(pl.DataFrame(flow | {"remaining": remaining}))


def test_a_small_exclusion_is_pooled_and_every_count_stays_exact():
    assert printed(1204, [3, 0, 201, 12]).rows() == [
        ("0", "1,204", "1,204"),
        ("a / c", "204", "1,000"),
        ("d", "12", "988"),
    ]
    assert printed(1204, [201, 3]).equals(printed(1204, [198, 6]))
    assert printed(1204, [3]).rows() == [("0", "withheld", "withheld"), ("a", "<10", "1,201")]


@given(st.lists(st.integers(0, 25), max_size=7))
@settings(derandomize=True, deadline=None)
def test_no_two_counts_of_the_flow_differ_by_a_small_cell(losses):
    remaining = printed(500, losses)["remaining"].cast(int, strict=False).drop_nulls()
    assert remaining[-1] == 500 - sum(losses)
    assert (-np.diff(remaining.to_numpy()) >= 10).all()


def test_a_source_s_notes_do_not_undo_the_pooling():
    notes = [("All: doses", 900.0), ("All: orders", 304.0), ("Septic: a", 700), ("Septic: b", 303)]
    texts = [text for _, text in printable_notes(notes, printed(1204, [201, 3]))]
    assert texts == ["900", "304", "withheld", "withheld"]


def test_calibration_bins_with_few_treated_are_pooled():
    shares = [(0.02, 0.02), (0.1, 0.1), (0.5, 0.5), (0.9, 0.96)]
    bins = [{"predicted": p, "observed": o, "decisions": 100} for p, o in shares]
    pooled = [list(each.values()) for each in pooled_calibration(bins)]
    np.testing.assert_allclose(pooled, [[0.06, 0.06, 200], [0.7, 0.73, 200]])


@pytest.fixture
def steps():
    """100 one-day stays: 40 train, 10 validation, 50 test. Every fourth patient dies."""
    index = np.arange(100)
    return pl.DataFrame(
        {
            "episode": index,
            "patient": index,
            "split": np.repeat(["train", "validation", "test"], [40, 10, 50]),
            "step": 0,
            "x_sofa": 1.0 * (index % 2),
            "x_age": 1.0 * index,
            "x_ward": ["Mrs Rare"] * 2 + ["a"] * 30 + ["{b}"] * 68,
            "action": np.where(index >= 98, 2, index // 2 % 2),
            "reward": 1.0 * (index % 4 > 0),
            "terminal": True,
        }
    )


def test_baseline_counts_compares_and_hides(steps):
    populations = {"development": steps.head(50), "test": steps.tail(50)}
    table = baseline_table(populations, {"x_age": "age", "x_ward": "ward"}, outcome_words(28))
    rows = {row[0]: row[1:] for row in table.iter_rows()}
    assert rows["Patients"] == ("50", "50", "")
    assert rows["Died by day 28, stays (%)"] == ("13 (26.0%)", "12 (24.0%)", "-0.05")
    distance = f"{50 / np.arange(50).std():.2f}"
    assert rows["age, median [quartiles]"] == ("24.5 [12.2, 36.8]", "74.5 [62.2, 86.8]", distance)
    assert rows["ward: Other, stays (%)"] == ("<10", "0 (0.0%)", "")
    assert rows["ward: {b}, stays (%)"] == ("withheld", "50 (100.0%)", "")
    assert "Rare" not in table.write_csv()


def test_many_stays_of_few_patients_are_still_a_small_cell(steps):
    few = {"all": steps.with_columns(pl.col("patient") % 7)}
    assert set(baseline_table(few, {"x_age": "age"}, outcome_words("icu"))["all"]) == {"<10"}


def test_doses_by_severity_hide_rare_doses_in_table_and_figure(steps, tmp_path):
    test = steps.filter(split="test")
    strata = severity_strata(steps.filter(split="train"), test, pl.DataFrame(), "x_sofa")
    sides = {
        "policy": np.eye(3)[test["x_sofa"].cast(int).to_numpy()],
        "against": np.full((50, 3), np.nan),
    }
    doses = dose_table(test, strata, sides, pl.DataFrame({"label": ["none", r"$\low$", "high"]}))
    assert doses["severity"].unique(maintain_order=True).to_list() == ["sofa ≤ 0", "0 < sofa ≤ 1"]
    assert doses["policy"].to_list() == [1, 0, 0, 0, 1, 0]
    assert doses["clinicians"].to_list() == doses["against"].to_list() == [None, 12 / 25, None] * 2

    figure = dose_figure(doses, {"clinicians": "Clinicians", "policy": "Policy"})
    save(figure, tmp_path / "doses.png", r"$\unknown$ table")
    assert [text.get_text() for text in figure.axes[0].texts[:3]] == ["withheld", "48%", "withheld"]
    assert {path.name for path in tmp_path.iterdir()} == {"doses.png", "doses.pdf"}
