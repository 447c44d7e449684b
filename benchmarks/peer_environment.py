"""Run SCOPE-RL and d3rlpy in an environment of their own, which micromamba creates on first use."""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import polars as pl

from sepsis_dice.evaluation.thesis.scaling import standardise

HERE = Path(__file__).parent
ENVIRONMENT = HERE.parent / ".venv-peers"
REQUIREMENTS = HERE / "peers-requirements.txt"
PYTHON = ENVIRONMENT / "bin" / "python"


def install() -> None:
    installed, wanted = ENVIRONMENT / "installed.txt", REQUIREMENTS.read_text(encoding="utf-8")
    if installed.exists() and installed.read_text(encoding="utf-8") == wanted:
        return
    print(f"Installing the peers into {ENVIRONMENT.name}", flush=True)
    # The peers' pins are older than our Python.
    create = ["micromamba", "create", "-y", "-q", "-c", "conda-forge", "-p", ENVIRONMENT]
    subprocess.run([*create, "python=3.11", "pip"], check=True)
    pip = [PYTHON, "-m", "pip", "install", "--quiet", "--no-compile", "--disable-pip-version-check"]
    subprocess.run([*pip, "--requirement", REQUIREMENTS], check=True)
    installed.write_text(wanted, encoding="utf-8")


def run_peer(table: pl.DataFrame, method: str, **options: object) -> list[dict]:
    """Results of `peer_runner.py`, on one thread, for a sorted table of episodes that all end.

    The peer is given imputed, standardised features and the true behaviour probabilities.
    """
    columns = ("episode", "step", "action", "reward", "terminal", "behavior_prob")
    with tempfile.TemporaryDirectory() as folder:
        np.savez(
            Path(folder, "data.npz"),
            features=np.ascontiguousarray(standardise(table.select("^x_.*$").to_numpy())),
            policy=table.select("^pi_.*$").to_numpy(),
            **{name: table[name].to_numpy() for name in columns},
        )
        done = subprocess.run(
            [PYTHON, HERE / "peer_runner.py", method, json.dumps(options)],
            cwd=folder,
            env=os.environ | {"OMP_NUM_THREADS": "1", "TQDM_DISABLE": "1"},
            capture_output=True,
            text=True,
        )
        if done.returncode:
            sys.exit(f"{method} failed:\n{done.stderr}")
        return json.loads(Path(folder, "results.json").read_text(encoding="utf-8"))
