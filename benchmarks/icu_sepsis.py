"""The estimators on states, on ICU-Sepsis, whose exact values come from a model of real patients.

The evaluated policy is a 70/30 mix of the clinicians' and the optimal one. Errors and widths are in
points of survival.
"""

import argparse

import polars as pl

from benchmarks.scoring import COVERS, ERROR, show
from sepsis_dice import evaluate
from sepsis_dice.environments.icu_sepsis import icu_sepsis
from sepsis_dice.environments.rollouts import simulate, with_policy
from sepsis_dice.study.estimates import estimate_table, result_rows

ESTIMATORS = ["doubly-robust", "tabular-dice", "tabular-coin-dice", "sis", "wis"]
TARGETS = {500: "none", 1_500: "an error under 1.5", 20_000: "an error under 0.8"}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=20)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--features", action="store_true", help="the states' 47 features instead")
    options = parser.parse_args()
    mdp, clinicians, centres = icu_sepsis()
    policy = 0.7 * clinicians + 0.3 * mdp.optimal_policy(1)
    truth = mdp.value(policy, 1)
    gain = truth - mdp.value(clinicians, 1)
    for stays, target in ({1_500: "none"} if options.features else TARGETS).items():
        rows = []
        for seed in range(options.first_seed, options.first_seed + options.repeats):
            table = with_policy(simulate(mdp, clinicians, stays, seed), policy)
            if options.features:
                names = [f"x_{index}" for index in range(centres.shape[1])]
                features = pl.DataFrame(centres[table["state"].to_numpy()], names, orient="row")
                table = table.drop("state", "behavior_prob").hstack(features)
            estimators = ESTIMATORS[:1] if options.features else ESTIMATORS
            rows += result_rows(evaluate(table, estimators=estimators, seed=seed))
        summary = (
            estimate_table(rows)
            .with_columns(truth=truth)
            .group_by("estimator", maintain_order=True)
            .agg(
                bias=ERROR.mean(),
                mean_absolute_error=ERROR.abs().mean(),
                intervals=pl.col("lower").count(),
                coverage=100 * COVERS.mean(),
                gain_coverage=100
                * pl.lit(gain).is_between("difference_lower", "difference_upper").mean(),
                width=100 * (pl.col("upper") - pl.col("lower")).mean(),
                unsupported=pl.col("unsupported").mean(),
            )
        )
        show(f"{stays:,} stays (target: {target})", summary)


if __name__ == "__main__":
    main()
