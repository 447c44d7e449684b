"""Steps a second of the plain solver, beside SCOPE-RL's DICE at equal batch and width."""

import argparse
import time

import polars as pl
import torch

from benchmarks.peer_environment import install, run_peer
from benchmarks.problems import PROBLEMS
from sepsis_dice.evaluation.episodes import to_transitions
from sepsis_dice.evaluation.settings import GRADIENT
from sepsis_dice.evaluation.thesis.descent_ascent import Run, Schedule, train

GAMMA, STAYS, TARGET = 0.9, 1500, 2
# Problem, batch and width: SCOPE-RL's defaults, the thesis' small tasks and its medical study.
SHAPES = (("cyclic", 128, 100), ("short", 64, 32), ("medical", 1024, 128))


def our_rate(table: pl.DataFrame, batch: int, hidden: int, seconds: float, runs: int = 1) -> float:
    """Steps a CPU second. As for the peer, preparing the data and estimating do not count."""
    data = to_transitions(table)

    def cost(steps: int) -> float:
        schedule = Schedule(steps, batch, hidden, log_every=steps)
        started = time.process_time()
        train(data, GRADIENT, [Run(GAMMA, 1e-4, seed=seed) for seed in range(runs)], schedule)
        return time.process_time() - started

    fixed, steps = min(cost(1), cost(1)), 100
    while (spent := cost(steps + 1) - fixed) < seconds:
        steps *= 3
    return steps / spent


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=5, help="of each measurement")
    seconds = parser.parse_args().seconds
    install()
    torch.set_num_threads(1)
    print("Steps per CPU second, on one thread")
    print(f"features  batch  width     ours  SCOPE-RL  ratio (target {TARGET})")
    for name, batch, hidden in SHAPES:
        problem = PROBLEMS[name]
        table, shape = problem.sample(STAYS), {"batch_size": batch, "hidden": hidden}
        [peer] = run_peer(table, "gen_dice", gamma=GAMMA, budgets=[seconds], seed=0, **shape)
        ours = our_rate(table, batch, hidden, seconds)
        rates = f"{ours:8.0f} {peer['rate']:9.0f} {ours / peer['rate']:6.1f}"
        print(f"{problem.features:8} {batch:6} {hidden:6} {rates}", flush=True)
    name, batch, hidden = SHAPES[1]
    together = 16 * our_rate(PROBLEMS[name].sample(STAYS), batch, hidden, seconds, runs=16)
    print(f"16 runs as one batch, at batch {batch} and width {hidden}: {together:.0f} in all")


if __name__ == "__main__":
    main()
