"""How much sooner our MaskablePPO reaches the value that the stock settings reach.

Both train on the same simulator. Stock is sb3-contrib's defaults on one Gymnasium environment,
for the thesis' 100,000 steps. Values are exact, and the time to compute them is not counted.
The stock time is that of its first check as good as its last, which favours stock.
"""

import argparse
import time
from collections.abc import Iterator

import numpy as np
import polars as pl
import torch
from sb3_contrib import MaskablePPO
from stable_baselines3.common.logger import Logger

from sepsis_dice.environments.icu_sepsis import icu_sepsis
from sepsis_dice.environments.rollouts import simulate
from sepsis_dice.environments.simulator import Simulator, VectorSimulator
from sepsis_dice.evaluation.mdp import FiniteMDP
from sepsis_dice.policies.ppo import new_agent, tabular_policy, train_until
from sepsis_dice.policies.settings import PPO
from sepsis_dice.study.simulators import count_model, simulator_from_table

TARGET = 5
CHECK_EVERY = 2048  # one stock rollout


def counted_simulator(seed: int) -> FiniteMDP:
    """Like the study's: counted from 1,200 stays, so that most actions are masked."""
    mdp, clinicians, _ = icu_sepsis()
    stays = simulate(mdp, clinicians, 1200, seed)
    return count_model(stays, mdp.n_states - 2, mdp.n_actions).mdp


def progress(agent: MaskablePPO, mdp: FiniteMDP, steps: int) -> Iterator[tuple[float, float]]:
    """CPU seconds of training so far, and the value at the agent's own γ."""
    spent = 0.0
    while agent.num_timesteps < steps:
        start = time.process_time()
        train_until(agent, agent.num_timesteps + CHECK_EVERY)
        spent += time.process_time() - start
        yield spent, mdp.value(tabular_policy(agent, mdp), agent.gamma)


def race(mdp: FiniteMDP, steps: int, seed: int) -> float:
    stock = MaskablePPO("MlpPolicy", Simulator(mdp), seed=seed, device="cpu")
    stock.set_logger(Logger(None, []))
    slow = list(progress(stock, mdp, steps))
    goal = slow[-1][1]
    agent = new_agent(VectorSimulator(mdp, PPO().environments), seed, PPO())
    fast = list(progress(agent, mdp, steps))
    stock_s, our_s = (next((t for t, v in run if v >= goal), np.inf) for run in (slow, fast))
    print(
        f"seed {seed}: stock reaches {goal:.4f} in {stock_s:.1f} s, ours in {our_s:.2f} s: "
        f"{stock_s / our_s:.1f}x. After all steps ours has {fast[-1][1]:.4f}, "
        f"in {fast[-1][0]:.1f} s against {slow[-1][0]:.1f} s."
    )
    return stock_s / our_s


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=100_000)
    parser.add_argument("--seeds", type=int, default=2)
    parser.add_argument("--simulator", help="a study's results/simulators/train.parquet")
    options, _ = parser.parse_known_args()
    torch.set_num_threads(1)
    ratios = []
    for seed in range(options.seeds):
        if options.simulator:
            mdp = simulator_from_table(pl.read_parquet(options.simulator)).mdp
        else:
            mdp = counted_simulator(seed)
        ratios.append(race(mdp, options.steps, seed))
    print(
        f"MaskablePPO reaches the stock value {min(ratios):.1f}x sooner at worst (target {TARGET}x)"
    )


if __name__ == "__main__":
    main()
