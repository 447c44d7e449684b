"""The default estimator beside lmtp's sequentially doubly robust one, on stays of fixed length.

    python -m benchmarks lmtp [--repeats 3] [--steps 6] [--forests 1] [--environment FOLDER]

lmtp runs in an environment of its own, which micromamba creates on first use. It gets the whole
history, and five folds as we do. Errors are in points of survival, and times are CPU seconds.
"""

import argparse
import subprocess
import tempfile
import time
from dataclasses import replace
from itertools import product
from pathlib import Path

import numpy as np
import polars as pl
from threadpoolctl import threadpool_limits

from benchmarks.families import families
from benchmarks.scoring import ERROR, show
from sepsis_dice import evaluate

HERE = Path(__file__).parent
FAMILIES = ("plain", "trend", "thresholds")
PUBLISHED = 0.305  # sim_t4 with each dose above 1 lowered by 1, from lmtp's manual


def run_r(environment: Path, *arguments: object) -> str:
    if not environment.exists():
        create = ["micromamba", "create", "-y", "-q", "-c", "conda-forge", "-p", environment]
        subprocess.run([*create, "r-lmtp", "r-ranger"], check=True)
    command = [environment / "bin" / "Rscript", HERE / "lmtp.R", *map(str, arguments)]
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def published_example(environment: Path, file: Path) -> dict:
    """Its policy shifts the dose that would have been given, so ours shifts its logged chances."""
    run_r(environment, "example", file)
    stays = pl.read_csv(file)
    rows = pl.concat(
        stays.select(
            episode="ID",
            step=t,
            x_l=f"L_{t}",
            x_before=pl.col(f"A_{t - 1}") if t > 1 else pl.lit(-1, pl.Int64),
            action=f"A_{t}",
            reward=pl.col("Y") * (t == 4),
            terminal=t == 4,
        )
        for t in range(1, 5)
    )
    shifted = pl.col("action") - (pl.col("action") > 1)
    chances = {f"pi_{a}": (shifted == a).mean().over("step", "x_l", "x_before") for a in range(6)}
    estimate = evaluate(rows.with_columns(**chances))["estimates"][0]
    return {"published": PUBLISHED} | {key: estimate[key] for key in ("value", "lower", "upper")}


def compare(name: str, seed: int, options: argparse.Namespace, file: Path) -> list[dict]:
    steps = options.steps
    ward = replace(families(2)[name], steps=steps, fixed_length=True, actions=2, policy="rule")
    table = ward.sample(1500, 1000 * FAMILIES.index(name) + seed)
    with threadpool_limits(1):
        started = time.process_time()
        value = evaluate(table)["estimates"][0]["value"]
    rows = [("ours", value, time.process_time() - started)]
    columns = [name for name in table.columns if name.startswith("x_")] + ["action", "pi_1"]
    wide = table.pivot("step", index="episode", values=columns)
    wide.with_columns(table.filter("terminal")["reward"]).write_csv(file)
    for learner in ["SL.glm", "SL.ranger"][: 1 + (seed < options.forests)]:
        value, seconds = map(float, run_r(options.environment, learner, file, steps).split()[-2:])
        rows.append((f"lmtp, {learner}", value, seconds))
    shared = {"family": name, "seed": seed, "truth": sum(ward.truth())}
    return [dict(zip(("method", "value", "seconds"), row, strict=True)) | shared for row in rows]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=3, help="samples of each family")
    parser.add_argument("--steps", type=int, default=6)
    parser.add_argument("--forests", type=int, default=1, help="how many of them forests get")
    parser.add_argument("--environment", type=Path, default=HERE.parent / ".venv-lmtp")
    options, rows = parser.parse_args(), []
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "stays.csv")
        show(
            "lmtp's own example", 100 * pl.DataFrame([published_example(options.environment, file)])
        )
        for seed, name in product(range(options.repeats), FAMILIES):
            rows += compare(name, seed, options, file)
    scores = pl.DataFrame(rows)
    for title, part in {
        "All samples": scores.filter(pl.col("method") != "lmtp, SL.ranger"),
        "Those with forests": scores.filter(pl.col("seed") < options.forests),
    }.items():
        summary = part.group_by("method", maintain_order=True).agg(
            samples=pl.len(), rmse=np.sqrt((ERROR**2).mean()), seconds=pl.mean("seconds")
        )
        show(f"{title} (targets: half the RMSE, in a fifth of the forests' time)", summary)


if __name__ == "__main__":
    main()
