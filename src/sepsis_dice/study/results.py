"""The results of comparisons, as JSON files and as rows of the study's tables."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import polars as pl

from sepsis_dice.policies.definitions import CLINICIANS
from sepsis_dice.study.estimates import estimate_table, result_rows

Result = dict[str, Any]
_JUDGEMENT = {
    "policy_label": pl.String,
    "verdict": pl.String,
    "reason": pl.String,
    "effective_patients": pl.Float64,
}


def read_result(path: str | Path) -> Result:
    return json.loads(Path(path).read_bytes())


def write_result(result: Result, path: Path) -> None:
    path.write_text(json.dumps(result, indent=2, allow_nan=False), encoding="utf-8")


def comparison_table(results: Sequence[Result], primary: bool = False) -> pl.DataFrame:
    """The rows of `estimates.parquet`, and beside each result's first its verdict."""
    rows: list[dict[str, Any]] = []
    for result in results:
        shared = {name: result[name] for name in ("policy", "seed", "population")}
        shared |= {"data": CLINICIANS, "against": result["against_policy"]}
        first, *others = result_rows(result, experiment="comparison", **shared)
        judged = {**result, **result["support"]}
        rows += [
            first | {name: judged[name] for name in _JUDGEMENT} | {"primary": primary},
            *others,
        ]
    return estimate_table(rows, _JUDGEMENT)


def comparator_names(comparators: pl.DataFrame, result: Mapping[str, Any]) -> list[str]:
    """Each row's policy, with its training if it has several, and any unusual comparator."""
    several = set(comparators.filter(pl.col("seed") > 0)["policy"])
    return [
        row["policy_label"]
        + (f", training {row['seed'] + 1}" if row["policy"] in several else "")
        + ("" if row["against"] == CLINICIANS else f" against {result['against_label']}")
        for row in comparators.iter_rows(named=True)
    ]


def side_labels(result: Mapping[str, Any]) -> dict[str, str]:
    """The dose table's columns of shares, and their names."""
    sides = {CLINICIANS: "Clinicians", "policy": result["policy_label"]}
    if result["against_policy"] != CLINICIANS:
        sides["against"] = result["against_label"]
    return sides
