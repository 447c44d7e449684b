"""Where a policy's treatments differ from the clinicians', by severity."""

from collections.abc import Mapping

import numpy as np
import polars as pl
lazy from sklearn.linear_model import LogisticRegression

from sepsis_dice.cohort.encoding import encode
from sepsis_dice.study.disclosure import SMALLEST_CELL, cells_to_hide

_THIRDS = (1 / 3, 2 / 3)


def severity_strata(
    train: pl.DataFrame,
    test: pl.DataFrame,
    encoding: pl.DataFrame,
    severity: str | None,
    name: str | None = None,
) -> pl.Series:
    """A stratum for each test row, cut at the training rows' thirds, from mild to severe.

    Without a severity feature, the risk of death fitted on the training patients stands in.
    """
    if severity is None:
        known, scores = _risks(train, test, encoding)
        edges = np.quantile(known, _THIRDS)
        names = ["Lowest risk", "Middle risk", "Highest risk"]
    else:
        known, scores = (rows[severity].cast(pl.Float64).to_numpy() for rows in (train, test))
        known = known[~np.isnan(known)] if np.isfinite(known).any() else np.zeros(1)
        edges = np.unique([float(f"{edge:.3g}") for edge in np.quantile(known, _THIRDS)])
        name = name or severity.removeprefix("x_")
        names = [f"{name} ≤ {edges[0]:g}", f"{name} > {edges[-1]:g}"]
        names[1:1] = [f"{edges[0]:g} < {name} ≤ {edges[1]:g}"] if len(edges) == 2 else []
    stratum = np.where(np.isnan(scores), len(names), np.searchsorted(edges, scores))
    names.append("Severity unknown")
    return pl.Series("severity", np.array(names)[stratum], pl.Enum(names))


def _risks(
    train: pl.DataFrame, test: pl.DataFrame, encoding: pl.DataFrame
) -> tuple[np.ndarray, np.ndarray]:
    ended = train.filter(pl.col("terminal").any().over("episode"))
    died = ended.select(pl.col("reward").sum().over("episode") <= 0).to_series()
    if died.n_unique() < 2:
        return np.zeros(1), np.full(len(test), np.nan)
    model = LogisticRegression(alpha=100, max_iter=1000).fit(
        encode(ended, encoding), died.to_numpy()
    )
    return tuple(model.decision_function(encode(rows, encoding)) for rows in (train, test))


def dose_table(
    rows: pl.DataFrame, strata: pl.Series, policies: Mapping[str, np.ndarray], actions: pl.DataFrame
) -> pl.DataFrame:
    """Each action's share of the decisions in each stratum, under the clinicians and each policy.

    Where a policy leaves the choice to the clinicians, theirs counts. A share is null where too
    few patients stand behind it.
    """
    decided = (
        rows.select("patient", "action", severity=strata).with_row_index().drop_nulls("action")
    )
    names = actions.select(pl.selectors.starts_with("label")).rename({"label": "action"})
    tables = []
    for (severity,), group in decided.sort("severity").group_by("severity", maintain_order=True):
        patients = group["patient"].n_unique()
        given = np.eye(len(actions))[group["action"].to_numpy()]
        chosen = {who: chances[group["index"].to_numpy()] for who, chances in policies.items()}
        sides = {who: np.where(np.isnan(each), given, each) for who, each in chosen.items()}
        tables.append(
            names.select(
                pl.lit(severity).alias("severity"),
                pl.all(),
                patients=pl.lit(patients if patients >= SMALLEST_CELL else None, pl.Int64),
                **{
                    who: _shares(chances, group["patient"])
                    for who, chances in {"clinicians": given, **sides}.items()
                },
            )
        )
    return pl.concat(tables)


def _shares(chances: np.ndarray, patients: pl.Series) -> pl.Series:
    receivers = [patients.filter(column > 0).n_unique() for column in chances.T]
    hidden = cells_to_hide(receivers) | (patients.n_unique() < SMALLEST_CELL)
    return pl.Series(np.where(hidden, np.nan, chances.mean(axis=0)), nan_to_null=True)
