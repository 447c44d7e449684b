"""Error, interval coverage and verdicts on continuous-state problems with known truth.

    python -m benchmarks accuracy [--repeats 150] [--estimator doubly-robust] [--no-effect]

Repeats alternate between a better and a worse policy, and no table has `behavior_prob`. Errors and
widths are in points of survival. The default is a short run; docs/benchmarks.md has the long ones.
"""

import argparse
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import cache, partial
from pathlib import Path

import polars as pl
from threadpoolctl import threadpool_limits

from benchmarks.floor import Floor
from benchmarks.problems import HELD_OUT, POLICIES, PROBLEMS, Problem
from benchmarks.scoring import COVERS, ERROR, show
from sepsis_dice import evaluate

floor_of = cache(Floor)


def score(problem: Problem, options: argparse.Namespace) -> list[dict]:
    if options.no_effect:
        problem = replace(problem, effect=0.0)
    with threadpool_limits(1):
        seeds = range(options.first_seed, options.first_seed + options.repeats)
        return [row for seed in seeds for row in _repeat(problem, seed, options)]


def _repeat(problem: Problem, seed: int, options: argparse.Namespace) -> list[dict]:
    policy, gamma = POLICIES[seed % 2], options.gamma
    logged = problem.truth("clinicians", gamma)
    truth = logged if options.no_effect else problem.truth(policy, gamma)
    log = problem.log(options.stays, seed)
    table = problem.table(log, policy, seed).drop("behavior_prob")
    result = evaluate(table, gamma=gamma, estimators=options.estimator or ["all"], seed=seed)
    rows = [{"estimator": "logged mean", "value": result["logged"]["value"]}]
    if gamma == 1 and not options.no_effect:
        rows.append({"estimator": "floor", "value": floor_of(problem, policy).estimate(log)})
    for entry in result["estimates"]:
        row = {key: entry[key] for key in ("estimator", "value", "lower", "upper", "failure")}
        row |= {f"gain_{key}": value for key, value in entry["difference"].items()}
        rows.append(
            row | {"verdict": result["verdict"] if entry is result["estimates"][0] else None}
        )
    shared = {"problem": problem.name, "seed": seed, "truth": truth, "gain": truth - logged}
    return [row | shared for row in rows]


def summarise(scores: pl.DataFrame) -> None:
    pooled = pl.concat([scores, scores.with_columns(problem=pl.lit("pooled"))])
    rmse = pooled.group_by("estimator", "problem", maintain_order=True).agg(
        rmse=(ERROR**2).mean().sqrt()
    )
    intervals = scores.group_by("estimator", maintain_order=True).agg(
        repeats=pl.len(),
        failed=pl.col("value").null_count(),
        towards_logged=-(ERROR * pl.col("gain").sign()).mean(),
        intervals=pl.col("lower").count(),
        coverage=100 * COVERS.mean(),
        width=100 * (pl.col("upper") - pl.col("lower")).mean(),
        gain_coverage=100 * pl.col("gain").is_between("gain_lower", "gain_upper").mean(),
        gain_width=100 * (pl.col("gain_upper") - pl.col("gain_lower")).mean(),
    )
    verdicts = (
        scores.drop_nulls("verdict")
        .group_by("problem", true_gain=100 * pl.col("gain"), maintain_order=True)
        .agg(
            coverage=100 * COVERS.mean(),
            **{
                name: (pl.col("verdict") == name).sum()
                for name in ("better", "worse", "inconclusive", "not evaluable")
            },
        )
    )
    title = "RMSE (targets: default 1.5 and 1.25 × floor; each neural DICE 2)"
    show(title, rmse.pivot(on="problem", index="estimator", values="rmse"))
    show("Intervals (targets: default 93% to 98%; others 90%)", intervals)
    show("Verdicts of the first estimator", verdicts)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--problem", action="append", choices=PROBLEMS, help="default: held out")
    parser.add_argument("--estimator", action="append")
    parser.add_argument("--repeats", type=int, default=10, help="per problem")
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--stays", type=int, default=1500)
    parser.add_argument("--gamma", type=float, default=1.0)
    parser.add_argument("--no-effect", action="store_true", help="the drug does nothing")
    parser.add_argument("--cores", type=int, default=2)
    parser.add_argument("--save", type=Path, help="write each estimate to this Parquet file")
    options = parser.parse_args()
    problems = [PROBLEMS[name] for name in options.problem or ()] or HELD_OUT
    with ProcessPoolExecutor(options.cores) as pool:
        rows = [row for part in pool.map(partial(score, options=options), problems) for row in part]
    scores = pl.DataFrame(rows, infer_schema_length=None)
    if options.save:
        scores.write_parquet(options.save)
    summarise(scores)


if __name__ == "__main__":
    main()
