"""Policies as tables: named rows of probabilities `pi_*`, for states or for decisions."""

from collections.abc import Iterable, Mapping
from pathlib import Path

import numpy as np
import polars as pl

from sepsis_dice.environments.rollouts import with_probabilities


def state_table(policies: Mapping[str, np.ndarray]) -> pl.DataFrame:
    """A row for each policy and state."""
    return pl.concat(
        with_probabilities(pl.DataFrame({"policy": name, "state": range(len(policy))}), policy)
        for name, policy in policies.items()
    )


def decision_table(
    steps: pl.DataFrame, policy: str, seed: int | None, chances: np.ndarray
) -> pl.DataFrame:
    """What one training of a policy would do at each of these steps."""
    keys = steps.select("episode", "step", policy=pl.lit(policy), seed=pl.lit(seed, pl.Int64))
    return with_probabilities(keys, chances)


def probabilities(table: pl.DataFrame, policy: str | None = None) -> np.ndarray:
    """The (rows, actions) array of one policy, or of all rows."""
    rows = table if policy is None else table.filter(pl.col("policy") == policy)
    return rows.select(pl.selectors.starts_with("pi_")).to_numpy(order="c", writable=True)


def by_name(table: pl.DataFrame) -> dict[str, np.ndarray]:
    names = table["policy"].unique(maintain_order=True)
    return {name: probabilities(table, name) for name in names}


def trainings(decisions: pl.DataFrame) -> list[pl.DataFrame]:
    """The decisions of each training. The verdict is about the first; a rule has only that."""
    return decisions.partition_by("seed", maintain_order=True)


def chances_at(decisions: pl.DataFrame, rows: pl.DataFrame) -> np.ndarray:
    """The first training's (rows, actions) probabilities at these rows."""
    keys = ["episode", "step"]
    found = rows.select(keys).join(trainings(decisions)[0], on=keys, maintain_order="left")
    if len(found) != len(rows):
        raise ValueError("the decisions belong to other steps than the table's")
    return probabilities(found)


def read_decisions(paths: Iterable[str]) -> dict[str, pl.DataFrame]:
    """Each policy's decision table, by the policy's name."""
    return {Path(path).stem: pl.read_parquet(path) for path in paths}
