"""The tables of the learner's benchmark, and the targets that it is held to."""

from collections.abc import Iterator

import polars as pl

from benchmarks.worlds import WORLDS

_HELPED = [name for name, world in WORLDS.items() if world.helps_some] + ["hourly", "hourly-kidney"]
_OURS = pl.col("policy").is_in(["learned", "rule"]) & (pl.col("part") != "growth")
_POINTS = pl.col("gain") * 100


def gains(results: pl.DataFrame) -> pl.DataFrame:
    """Each world's mean gain by policy. A peer has its one best setting for that world."""
    rows = results.filter(pl.col("part") != "growth")
    setting = ["setting"] if "setting" in rows else []
    means = rows.group_by("world", "policy", *setting, maintain_order=True).agg(_POINTS.mean())
    table = means.pivot("policy", index="world", values="gain", aggregate_function="max")
    spread = rows.filter(policy="learned").group_by("world")
    spread = spread.agg(learned_se=_POINTS.std() / pl.len().sqrt(), cohorts=pl.len())
    return table.join(spread, "world", how="left", maintain_order="left")


def conduct(results: pl.DataFrame, *by: str) -> pl.DataFrame:
    verdict, gain = pl.col("verdict"), pl.col("gain")
    false = (verdict == "better") & (gain <= 0) | (verdict == "worse") & (gain >= 0)
    return (
        results.filter(_OURS)
        .group_by(*by, "policy", maintain_order=True)
        .agg(
            cohorts=pl.len(),
            departs=pl.mean("departs"),
            changes=(pl.col("departs") > 0.05).sum(),
            harms=(gain < -0.005).sum(),
            tested=verdict.count(),
            better=(verdict == "better").sum(),
            not_evaluable=(verdict == "not evaluable").sum(),
            false=false.sum(),
            missed_truth=((verdict != "not evaluable") & ~gain.is_between("lower", "upper")).sum(),
            seconds=pl.mean("seconds"),
            slowest=pl.max("seconds"),
        )
    )


def growth(results: pl.DataFrame) -> pl.DataFrame:
    rows = results.filter(part="growth", policy="learned").group_by("world", "stays")
    return rows.agg(
        gain=_POINTS.mean(),
        se=_POINTS.std() / pl.len().sqrt(),
        cohorts=pl.len(),
        seconds=pl.mean("seconds"),
        ms_per_row=1000 * pl.sum("seconds") / pl.sum("rows"),
    ).sort("world", "stays")


def tables(results: pl.DataFrame) -> Iterator[pl.DataFrame]:
    parts = set(results["part"])
    if parts - {"growth"}:
        yield gains(results)
    if parts & {"worlds", "hourly"}:
        yield from (conduct(results, "world"), conduct(results))
    if "growth" in parts:
        yield growth(results)


def failures(results: pl.DataFrame) -> list[str]:
    parts, held = set(results["part"]), {}
    if parts & {"worlds", "hourly"}:
        helped = gains(results).filter(pl.col("world").is_in(_HELPED)).drop_nulls("learned")
        total = helped.drop("world").sum().row(0, named=True)
        learned = conduct(results).row(0, named=True)
        held["two thirds of the knowing gain"] = total["learned"] >= 2 / 3 * total["knowing"]
        held["beating the guideline"] = (helped["learned"] > helped["guideline"]).all()
        held["the rule keeps 80%"] = total["rule"] >= 0.8 * total["learned"]
        held["harm in at most 5%"] = learned["harms"] <= 0.05 * learned["cohorts"]
        held["not evaluable in at most 10%"] = learned["not_evaluable"] <= 0.1 * learned["tested"]
        held["false verdicts in at most 7%"] = learned["false"] <= 0.07 * learned["tested"]
        if {"peers", "worlds"} <= parts:
            both = helped.drop_nulls("cql").select("learned", peer=pl.max_horizontal("cql", "bcq"))
            held["twice the best peer"] = both["learned"].sum() >= 2 * both["peer"].sum()
    if "growth" in parts:
        for (world,), sizes in growth(results).group_by("world"):
            held[f"more gain from more stays in {world}"] = sizes["gain"][-1] > sizes["gain"][0]
            rate = sizes["ms_per_row"]
            held[f"linear time in {world}"] = rate[-1] <= 1.25 * rate[1]
    return [name for name, holds in held.items() if not holds]
