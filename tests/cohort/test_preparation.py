import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sepsis_dice.cohort.clusters import fit_clusters
from sepsis_dice.cohort.encoding import encode, fit_encoding
from sepsis_dice.cohort.settings import Clusters, Split
from sepsis_dice.cohort.split import split_by_patient
from sepsis_dice.errors import InputError

READMITTED = pl.DataFrame({"episode": range(40), "patient": [*range(20)] * 2, "step": 0})


@given(st.integers(0, 2**31 - 1))
@settings(max_examples=25, derandomize=True, deadline=None)
def test_no_patient_is_in_two_parts_whatever_the_seed_or_row_order(seed):
    steps = split_by_patient(READMITTED, Split(), seed)
    patients = steps.unique(["patient", "split"])["split"].value_counts()
    assert dict(patients.iter_rows()) == {"train": 8, "validation": 2, "test": 10}
    assert split_by_patient(READMITTED.reverse(), Split(), seed).equals(steps)


def test_too_few_patients_to_split():
    with pytest.raises(InputError, match="1 patients"):
        split_by_patient(READMITTED.head(1), Split(), 0)


def test_new_rows_are_imputed_and_scaled_as_the_training_rows_were():
    train = pl.DataFrame({"x_a": [0.0, 0, 4, 4, None], "x_t": ["u", "u", "u", "u", "v"]})
    new = pl.DataFrame({"x_a": [float("nan"), 4, 1e9], "x_t": ["v", "never seen", None]})
    encoding = fit_encoding(train, flag_missing=False)
    # Filled with the median, 2, the column has mean 2 and variance 16/5; the flag has SD 0.4.
    top = 2 / np.sqrt(16 / 5)
    np.testing.assert_allclose(encode(new, encoding), [[0, 2], [top, 0], [top, 0]], atol=1e-6)


@pytest.mark.parametrize(
    ("trained", "given"),
    [
        ("female", pl.Series(["Female"])),
        ("Female", pl.Series([" FEMALE\u00a0"])),
        ("female", pl.Series(["Female"], dtype=pl.Categorical)),
        ("geïntubeerd", pl.Series(["Gei\u0308ntubeerd"])),
        ("101", pl.Series([101])),
        ("101", pl.Series([101.0])),
    ],
)
def test_a_label_is_read_as_in_training_however_it_is_spelt(trained, given):
    encoding = fit_encoding(pl.DataFrame({"x_t": ["male"] * 4 + [trained]}))
    assert encode(pl.DataFrame({"x_t": given}), encoding).tolist() == [[2]]


def test_a_hundred_hospitals_stay_apart_and_free_text_makes_no_columns():
    row = np.arange(5000)
    train = pl.DataFrame({"x_hospital": [f"h{i}" for i in row % 100], "x_note": row.astype(str)})
    scores = encode(train, fit_encoding(train))
    assert scores.shape[1] == 99
    assert len(np.unique(scores, axis=0)) == 100


def test_all_missing_features_are_named_at_once():
    train = pl.DataFrame({"x_a": [0, 1], "x_b": [1, 0], "x_c": [2, 5]})
    with pytest.raises(InputError, match="x_a, x_c"):
        encode(train.select("x_b"), fit_encoding(train))


def test_columns_without_news_are_left_out_and_rare_flags_are_kept():
    rare = np.arange(1000) == 0
    train = pl.DataFrame({"x_rare": rare, "x_copy": rare, "x_constant": 3.0}).with_columns(
        x_empty=pl.lit(None, pl.Float32), x_ordered=pl.when(pl.int_range(1000) < 500).then(1.0)
    )
    kept = fit_encoding(train).select("feature", "kind").rows()
    assert kept == [("x_rare", "value"), ("x_ordered", "missing")]


def test_clusters_find_groups_whose_features_differ_in_scale():
    rng, group = np.random.default_rng(0), np.arange(200) % 4
    rows = pl.DataFrame(
        {
            "x_small": 1e-3 * (group % 2 + rng.normal(0, 0.05, 200)),
            "x_large": 1e6 * (group // 2 + rng.normal(0, 0.05, 200)),
        }
    )
    states = fit_clusters(rows[:100], Clusters(count=4), seed=0).states(rows)
    assert len(set(zip(group, states, strict=True))) == len(set(states)) == 4


def test_centres_of_a_large_table_are_means_of_all_its_rows():
    rng, group = np.random.default_rng(0), np.arange(50_000) % 3
    rows = pl.DataFrame({"x_a": group + rng.normal(0, 0.05, len(group))})
    clustering = fit_clusters(rows, Clusters(count=3, restarts=2), seed=0)
    points = encode(rows, clustering.encoding)[:, 0].astype(float)
    means = [points[group == each].mean() for each in range(3)]
    np.testing.assert_allclose(clustering.centres["x_a"].sort(), means, atol=1e-9)


@pytest.mark.parametrize(
    ("values", "message"),
    [(range(7), "256.* 7 rows"), ([0, 1] * 200, "256.* 400 rows, 2 distinct")],
)
def test_more_clusters_than_rows_gives_both_numbers(values, message):
    with pytest.raises(InputError, match=message):
        fit_clusters(pl.DataFrame({"x_a": values}), Clusters(), seed=0)


def test_a_cluster_feature_that_the_cohort_lacks_is_named():
    with pytest.raises(InputError, match="x_b"):
        fit_clusters(pl.DataFrame({"x_a": range(9)}), Clusters(count=2, features=["b"]), seed=0)
