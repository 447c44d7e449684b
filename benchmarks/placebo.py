"""Useless drugs under both cuts: the false gain, and how often the placebo test fails."""

import argparse

import numpy as np
import polars as pl

from benchmarks.reacting_icu import decisions, reacting_icu
from sepsis_dice.amsterdam.concepts import load_concepts
from sepsis_dice.amsterdam.source import source_of
from sepsis_dice.amsterdam.synthetic.extract import simulate
from sepsis_dice.evaluation.evaluate import Evaluation
from sepsis_dice.evaluation.settings import Settings
from sepsis_dice.icu.events import Source
from sepsis_dice.icu.patients.settings import SyntheticSettings
from sepsis_dice.icu.treatment import TREATMENTS
from sepsis_dice.study.placebo import placebo_check

_SEPTIC_SHARE = 0.7


def source(icu: str, stays: int, seed: int) -> Source:
    if icu == "reacting":
        return reacting_icu(stays, seed)
    settings = SyntheticSettings(stays=round(stays / _SEPTIC_SHARE), scenario="none")
    return source_of(simulate(settings, seed).records(), load_concepts())


def policies(rows: pl.DataFrame, behaviour: np.ndarray) -> dict[str, np.ndarray]:
    if behaviour.shape[1] == 5:
        fast = rows["x_heart_rate_mean"].fill_null(0).to_numpy() > 100
        return {"never": np.eye(5)[0 * fast], "if the pulse is fast": np.eye(5)[2 * fast]}
    levels = behaviour.reshape(-1, 5, 5).astype(float)
    lowered = {
        "no fluid": np.eye(5)[[0] * 5].T @ levels,
        "a level less vasopressor": levels @ np.eye(5)[[0, 0, 1, 2, 3]],
    }
    return {n: p.reshape(-1, 25) / p.sum(axis=(1, 2))[:, None] for n, p in lowered.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--icu", choices=["model", "reacting"], default="reacting")
    parser.add_argument("--treatment", choices=TREATMENTS, default="steroid")
    parser.add_argument("--cuts", nargs="+", default=["matched", "thesis"])
    parser.add_argument("--stays", type=int, default=3000)
    parser.add_argument("--repeats", type=int, default=8)
    options = parser.parse_args()
    found = []
    # The test itself was designed on seeds below 100.
    for seed in range(100, 100 + options.repeats):
        for cut in options.cuts:
            rows = decisions(source(options.icu, options.stays, seed), options.treatment, cut=cut)
            evaluation = Evaluation(rows, TREATMENTS[options.treatment].n_actions, Settings())
            for name, policy in policies(rows, evaluation.behaviour).items():
                result = evaluation.compare(policy)
                check = placebo_check(rows, evaluation.behaviour, policy)
                wrong = result["verdict"] in ("better", "worse")
                failed = check is not None and not check["passed"]
                found.append((cut, name, 100 * result["difference"]["value"], wrong, failed))
                print(seed, *found[-1], flush=True)
    table = pl.DataFrame(found, ["cut", "policy", "gain", "wrong", "failed"], orient="row")
    summary = table.group_by("cut", "policy", maintain_order=True).agg(
        false_gain=pl.col("gain").mean().round(2),
        standard_error=(pl.col("gain").std() / pl.len().sqrt()).round(2),
        false_verdicts=pl.col("wrong").sum(),
        placebo_failed=pl.col("failed").sum(),
        false_and_passed=(pl.col("wrong") & ~pl.col("failed")).sum(),
    )
    print(summary.write_csv())


if __name__ == "__main__":
    main()
