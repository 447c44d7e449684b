"""Train d3rlpy's discrete CQL or BCQ on ./data.npz, and save its networks at each checkpoint.

This runs in the peers' environment, without the project.
"""

import json
import sys
import time
from pathlib import Path

import d3rlpy
import numpy as np
import torch


def layers(network: torch.nn.Module) -> list[list[list]]:
    linear = (each for each in network.modules() if isinstance(each, torch.nn.Linear))
    return [[each.weight.tolist(), each.bias.tolist()] for each in linear]


def run(method: str, checkpoints: list[int], seed: int, hidden: int, **settings: float) -> list:
    data = np.load("data.npz")
    d3rlpy.seed(seed)
    dataset = d3rlpy.dataset.MDPDataset(
        data["features"],
        data["action"],
        data["reward"].astype(np.float32),
        data["terminal"].astype(np.float32),
        action_size=int(data["n_actions"]),
    )
    config = {"cql": d3rlpy.algos.DiscreteCQLConfig, "bcq": d3rlpy.algos.DiscreteBCQConfig}[method]
    encoder = d3rlpy.models.VectorEncoderFactory([hidden, hidden])
    learner = config(encoder_factory=encoder, **settings).create()
    learner.build_with_dataset(dataset)
    results, started = [], time.process_time()
    for step in range(1, max(checkpoints) + 1):
        learner.update(dataset.sample_transition_batch(learner.batch_size))
        if step in checkpoints:
            modules, sample = learner.impl.modules, data["features"][:200]
            results.append(
                {
                    "steps": step,
                    "seconds": time.process_time() - started,
                    "q": layers(modules.q_funcs[0]),
                    "imitator": layers(modules.imitator) if method == "bcq" else None,
                    "first_actions": learner.predict(sample).tolist(),
                }
            )
    return results


if __name__ == "__main__":
    results = [run(**options) for options in json.loads(sys.argv[1])]
    Path("results.json").write_text(json.dumps(results), encoding="utf-8")
