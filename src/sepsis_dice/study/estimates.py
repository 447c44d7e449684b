"""The rows of `estimates.parquet`, whichever stage makes them."""

from collections.abc import Iterable, Mapping
from typing import Any

import polars as pl

from sepsis_dice.evaluation.settings import ESTIMATORS

SCHEMA: dict[str, Any] = {
    "route": pl.String,  # "features" or "clusters": what the estimator saw of a patient
    "experiment": pl.String,  # "comparison", "tabular" or "neural"
    "data": pl.String,  # the policy that logged the data set
    "policy": pl.String,
    "seed": pl.Int64,  # which training of a learned policy
    "gamma": pl.Float64,
    "hidden": pl.Int64,
    "fit": pl.Int64,  # which repeat of a neural fit
    "estimator": pl.String,
    **dict.fromkeys(("value", "lower", "upper"), pl.Float64),
    **dict.fromkeys(("difference", "difference_lower", "difference_upper"), pl.Float64),
    "unsupported": pl.Float64,
    "failure": pl.String,
    "primary": pl.Boolean,
    "against": pl.String,  # the policy that `difference` is from
    "population": pl.String,  # "all" patients, or the "test" patients
}


def estimate_table(
    rows: Iterable[Mapping[str, Any]], more_columns: Mapping[str, Any] | None = None
) -> pl.DataFrame:
    schema = {**SCHEMA, **(more_columns or {})}
    usual = {"primary": False, "against": "clinicians", "population": "test"}
    full = ({"route": route_of(row["estimator"]), **usual, **row} for row in rows)
    return pl.DataFrame([[row.get(name) for name in schema] for row in full], schema, orient="row")


def route_of(estimator: str) -> str:
    return "clusters" if estimator.startswith("tabular") else "features"


def estimators_of(route: str) -> list[str]:
    return [name for name in ESTIMATORS if route_of(name) == route]


def result_rows(result: Mapping[str, Any], **shared: Any) -> list[dict[str, Any]]:
    """A flat row for each estimate in what `evaluate_transitions` returned."""
    return [
        {"gamma": result["gamma"], **estimate, **_flat_difference(estimate), **shared}
        for estimate in result["estimates"]
    ]


def _flat_difference(estimate: Mapping[str, Any]) -> dict[str, float | None]:
    difference = estimate["difference"] or {}
    return {
        "difference": difference.get("value"),
        "difference_lower": difference.get("lower"),
        "difference_upper": difference.get("upper"),
    }
