"""False verdicts, power and coverage of the default estimator on awkward records.

    python -m benchmarks awkward [--repeats 20] [--family NAME] [--tuning] [--save FILE]

Each family runs with a useless drug and with a real effect. Errors are in points of survival.
Repeats are interleaved and saved as they come, so an interrupted run still counts: `--show FILE`.
"""

import argparse
import json
import zlib
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import partial
from itertools import product
from pathlib import Path

import polars as pl
from threadpoolctl import threadpool_limits

from benchmarks.families import families
from benchmarks.scoring import show
from sepsis_dice import evaluate

# Where nothing in the records holds the answer, only a refusal is right.
UNANSWERABLE = ("never-treated", "hidden-cause")
# Without the state's help, an effect takes more stays to show.
STAYS = {"delayed-effect": 3000}


def score(cell: tuple[int, str, bool], variant: int) -> dict:
    seed, name, effect = cell
    ward = families(variant)[name]
    ward = ward if effect else replace(ward, effect=0.0)
    if not effect and seed % 2 and ward.policy == "marker" and ward.actions < 5:
        # The further a policy moves the mean dose, the more of any confounding it picks up.
        ward = replace(ward, policy="withhold")
    logged, gain = ward.truth()
    # Or families that differ little would all meet the same luck.
    draw = zlib.crc32(repr(cell).encode())
    with threadpool_limits(1):
        result = evaluate(ward.sample(STAYS.get(name, 1500), draw), seed=seed)
    estimate = result["estimates"][0]
    return {
        "family": name,
        "effect": effect,
        "gain": gain,
        "verdict": result["verdict"],
        "unsupported": result["unsupported"],
        "reason": result["reason"],
        "covers_value": bool(
            estimate["lower"] is not None
            and estimate["lower"] <= logged + gain <= estimate["upper"]
        ),
    } | result["difference"]


def summarise(scores: pl.DataFrame) -> None:
    effect, verdict, gain = pl.col("effect"), pl.col("verdict"), pl.col("gain")
    answerable = scores.filter(~pl.col("family").is_in(UNANSWERABLE))
    scores = pl.concat([scores, answerable.with_columns(family=pl.lit("all answerable"))])
    error = 100 * (pl.col("value") - gain)
    right = verdict == pl.when(gain > 0).then(pl.lit("better")).otherwise(pl.lit("worse"))
    table = scores.group_by("family", maintain_order=True).agg(
        null=(~effect).sum(),
        false=verdict.is_in(["better", "worse"]).filter(~effect).sum(),
        null_bias=error.filter(~effect).mean(),
        real=effect.sum(),
        gain=100 * gain.filter(effect).mean(),
        found=right.filter(effect).sum(),
        bias=error.filter(effect).mean(),
        rmse=(error**2).mean().sqrt(),
        refused=(verdict == "not evaluable").sum(),
        unsupported=pl.mean("unsupported"),
        covers=100 * gain.is_between("lower", "upper").mean(),
        covers_value=100 * pl.mean("covers_value"),
    )
    targets = (
        "false 7% overall, 12% a family, 20% with a hidden cause; found 80%; covers 93% to 98%"
    )
    show(f"Samples by family (targets: {targets})", table)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--family", action="append", choices=families(0))
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--tuning", action="store_true", help="the variants that are open to it")
    parser.add_argument("--cores", type=int, default=2)
    parser.add_argument("--save", type=Path, help="append each sample's result to this file")
    parser.add_argument("--show", type=Path, help="summarise a saved run")
    options = parser.parse_args()
    if options.show:
        return summarise(pl.read_ndjson(options.show, infer_schema_length=None))
    seeds = range(options.first_seed, options.first_seed + options.repeats)
    cells, rows = product(seeds, options.family or families(0), (False, True)), []
    with ProcessPoolExecutor(options.cores) as pool:
        for row in pool.map(partial(score, variant=1 if options.tuning else 2), cells):
            rows.append(row)
            if options.save:
                with options.save.open("a", encoding="utf-8") as file:
                    print(json.dumps(row), file=file)
    return summarise(pl.DataFrame(rows, infer_schema_length=None))


if __name__ == "__main__":
    main()
