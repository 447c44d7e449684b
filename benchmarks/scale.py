"""The default estimator's time and memory as tables grow in each direction, through Python.

python -m benchmarks scale
"""

import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks import timing
from benchmarks.families import Ward

# Stays, steps, actions, features, and the target.
SHAPES = (
    (1_500, 10, 5, 40, "8 s"),
    (15_000, 10, 5, 40, ""),
    (1_500, 10, 5, 400, "8 s"),
    (1_500, 10, 5, 4_000, ""),
    (1_000, 5, 300, 40, ""),
    (20_000, 18, 25, 40, "45 s, 3 GB"),
)


def write(path: Path, stays: int, steps: int, actions: int, features: int) -> None:
    table = replace(Ward(fixed_length=True), steps=steps, actions=actions).sample(stays, seed=0)
    noise = np.random.default_rng(0).standard_normal((features - 5, len(table)), np.float32)
    read_outs = noise + 0.5 * table["x_severity"].to_numpy().astype(np.float32)
    more = pl.DataFrame({f"x_read_out_{index}": x for index, x in enumerate(read_outs)})
    table.hstack(more).write_parquet(path)


def verdict(path: Path) -> str:
    from sepsis_dice import evaluate

    return evaluate(path)["verdict"]


def main() -> None:
    print("Stays × steps, actions, features (target)")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "stays.parquet")
        for *shape, target in SHAPES:
            timing.run("(writing)", write, path, *shape)
            label = "{:,} × {}, {}, {:,}".format(*shape) + (f" ({target})" if target else "")
            timing.run(label, verdict, path)


if __name__ == "__main__":
    main()
