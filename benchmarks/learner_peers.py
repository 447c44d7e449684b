"""d3rlpy's discrete CQL and BCQ on a world's cohort: the true gain of each setting in a search."""

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks import peer_environment
from benchmarks.worlds import World
from sepsis_dice.cohort.encoding import encode, fit_encoding

_SHARED = {"hidden": 64, "batch_size": 256, "target_update_interval": 100, "gamma": 0.99}
CHECKPOINTS = [200, 500, 1200]  # at 3,000 steps both had overfitted
SEARCH = (
    {"method": "cql", "alpha": 0.03, "learning_rate": 1e-3},
    {"method": "cql", "alpha": 0.3, "learning_rate": 1e-3},
    {"method": "cql", "alpha": 1.0, "learning_rate": 1e-3},
    {"method": "cql", "alpha": 0.1, "learning_rate": 3e-4},
    {"method": "bcq", "action_flexibility": 0.2, "learning_rate": 1e-3, "beta": 0.01},
    {"method": "bcq", "action_flexibility": 0.5, "learning_rate": 1e-3, "beta": 0.01},
)


def peer_gains(world: World, rows: pl.DataFrame, seed: int) -> Iterator[dict]:
    """The peers see every feature, imputed and standardised as for our learner, and the step."""
    encoding = fit_encoding(rows.with_columns(x_step="step"))
    clinicians = world.survival("clinicians")

    def inputs(steps: pl.DataFrame) -> np.ndarray:
        return encode(steps.with_columns(x_step="step"), encoding)

    features = inputs(rows)
    for setting, run in zip(SEARCH, _train(rows, features, len(world.levels), seed), strict=True):
        for saved in run:

            def policy(steps: pl.DataFrame, saved: dict = saved, setting: dict = setting):
                return np.eye(len(world.levels))[_greedy(inputs(steps), saved, setting)]

            agree = _greedy(features[:200], saved, setting) == saved["first_actions"]
            assert agree.mean() > 0.98, "The exported network does not act as d3rlpy's does."
            yield {
                "policy": setting["method"],
                "setting": json.dumps(setting | {"steps": saved["steps"]}),
                "gain": (world.survival(policy) - clinicians).mean(),
                "seconds": saved["seconds"],
            }


def _train(rows: pl.DataFrame, features: np.ndarray, n_actions: int, seed: int) -> list[list[dict]]:
    runs = [_SHARED | each | {"checkpoints": CHECKPOINTS, "seed": seed} for each in SEARCH]
    runner = Path(__file__).with_name("learner_peer_runner.py")
    with tempfile.TemporaryDirectory() as folder:
        logged = {name: rows[name].to_numpy() for name in ("action", "reward", "terminal")}
        np.savez(Path(folder, "data.npz"), features=features, n_actions=n_actions, **logged)
        done = subprocess.run(
            [peer_environment.PYTHON, runner, json.dumps(runs)],
            cwd=folder,
            env=os.environ | {"OMP_NUM_THREADS": "1"},
            capture_output=True,
            text=True,
        )
        if done.returncode:
            sys.exit(f"d3rlpy failed:\n{done.stderr}")
        return json.loads(Path(folder, "results.json").read_text(encoding="utf-8"))


def _greedy(features: np.ndarray, saved: dict, setting: dict) -> np.ndarray:
    values = _forward(features, saved["q"])
    if saved["imitator"]:
        logits = _forward(features, saved["imitator"])
        allowed = logits - logits.max(axis=1, keepdims=True) > np.log(setting["action_flexibility"])
        values = np.where(allowed, values, -np.inf)
    return values.argmax(axis=1)


def _forward(values: np.ndarray, layers: list) -> np.ndarray:
    for depth, (weight, bias) in enumerate(layers):
        values = np.maximum(values, 0) if depth else values
        values = values @ np.float32(weight).T + np.float32(bias)
    return values
