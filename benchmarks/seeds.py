"""How far the seed moves the default estimate on one table, in standard errors (target: 0.15).

python -m benchmarks seeds [--seeds 6]
"""

import argparse

import numpy as np
import polars as pl

from benchmarks.families import families
from benchmarks.problems import PROBLEMS
from benchmarks.scoring import show
from sepsis_dice import evaluate

FAMILIES = ("plain", "rule", "courses", "thresholds", "many-labels")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=6)
    seeds, rows = range(parser.parse_args().seeds), []
    tables = {name: families(2)[name].sample(1500, seed=0) for name in FAMILIES}
    tables["medical"] = PROBLEMS["medical"].sample(1500).drop("behavior_prob")
    for name, table in tables.items():
        found = pl.DataFrame([evaluate(table, seed=seed)["difference"] for seed in seeds])
        error = np.median((found["upper"] - found["lower"]) / 3.92)
        rows.append({"table": name, "spread": found["value"].std() / error})
    show("Standard deviation over seeds", pl.DataFrame(rows))


if __name__ == "__main__":
    main()
