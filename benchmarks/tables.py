"""Evaluation tables on disk, for timing the interfaces."""

from pathlib import Path

import numpy as np
import polars as pl
import yaml

from benchmarks.problems import PROBLEMS

STATES, ACTIONS, MEAN_LENGTH = 2_000, 5, 10


def write(path: str, kind: str, size: str) -> None:
    """`size` counts rows for "states", and stays for "clustered" or the name of a problem."""
    if kind == "states":
        table = random_walks(int(size))
    elif kind == "clustered":
        table = clustered(int(size))
    else:
        table = PROBLEMS[kind].sample(int(size)).drop("behavior_prob")
    (table.write_csv if path.endswith(".csv") else table.write_parquet)(path)


def random_walks(rows: int) -> pl.DataFrame:
    """Any state may follow any other, the densest model that this many rows can give."""
    random = np.random.default_rng(0)
    state = random.integers(STATES, size=rows)
    terminal = random.random(rows) < 1 / MEAN_LENGTH
    terminal[-1] = True
    policy = random.dirichlet(np.full(ACTIONS, 3), STATES).round(4)
    columns = {
        "episode": np.cumsum(terminal) - terminal,
        "state": state,
        "action": random.integers(ACTIONS, size=rows),
        "reward": (terminal & (random.random(rows) < 0.6 + 0.4 * state / STATES)).astype(float),
        "terminal": terminal,
    }
    table = pl.DataFrame(columns | {f"pi_{a}": policy[state, a] for a in range(ACTIONS)})
    return table.with_columns(step=pl.int_range(pl.len()).over("episode"))


def clustered(stays: int) -> pl.DataFrame:
    """256 states: the quartiles of four features."""
    table = PROBLEMS["plain"].sample(stays).drop("behavior_prob")
    quartiles = [pl.col(f"x_{i}").rank("ordinal") * 4 // (pl.len() + 1) * 4**i for i in range(4)]
    return table.select(pl.exclude("^x_.*$"), state=pl.sum_horizontal(quartiles)).with_columns(
        pl.col("^pi_.*$").mean().over("state")
    )


def write_formats(folder: str, stays: str) -> None:
    """One table in a user's own names and in every format, with its mapping."""
    import pyreadstat

    table = PROBLEMS["plain"].sample(int(stays))
    features = [name for name in table.columns if name.startswith("x_")]
    own = table.select(
        *(pl.col(name).alias(f"lab{name[1:]}") for name in features),
        stay="episode",
        day=pl.date(2024, 1, 1) + pl.duration(days="step"),
        dose="action",
        died=(pl.col("terminal") & (pl.col("reward") == 0)).cast(pl.Int8),
    )
    columns = {"episode": "stay", "step": "day", "action": "dose"}
    outcome = {"column": "died", "survived": 0, "died": 1}
    mapping = {**columns, "outcome": outcome, "features": own.columns[: len(features)]}
    stem = Path(folder, "own")
    stem.with_suffix(".yaml").write_text(yaml.safe_dump({"columns": mapping}), encoding="utf-8")
    own.write_parquet(f"{stem}.parquet")
    own.write_csv(f"{stem}.csv")
    unicode_text = own.write_csv(separator="\t", decimal_comma=True)
    stem.with_suffix(".txt").write_text(unicode_text, encoding="utf-16")
    own.write_ipc(f"{stem}.feather")
    own.write_excel(f"{stem}.xlsx")
    for kind, suffix in (("dta", "dta"), ("sav", "sav"), ("xport", "xpt")):
        getattr(pyreadstat, f"write_{kind}")(own, f"{stem}.{suffix}")
