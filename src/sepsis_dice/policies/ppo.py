"""MaskablePPO, set up for vector environments, and its policy as probabilities."""

import numpy as np
import torch
from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.utils import is_masking_supported
from stable_baselines3.common.logger import Logger
from stable_baselines3.common.vec_env import VecEnv

from sepsis_dice.environments.simulator import VectorSimulator, action_masks
from sepsis_dice.evaluation.mdp import FiniteMDP
from sepsis_dice.policies.settings import PPO


def new_agent(env: VecEnv, seed: int, settings: PPO) -> MaskablePPO:
    agent = MaskablePPO(
        "MlpPolicy",
        env,
        learning_rate=settings.learning_rate,
        n_steps=settings.rollout_steps,
        batch_size=settings.batch_size,
        n_epochs=settings.epochs,
        gamma=settings.gamma,
        seed=seed,
        device="cpu",
    )
    agent.set_logger(Logger(None, []))  # the default logger leaves a folder behind for each run
    return agent


def train_until(agent: MaskablePPO, steps: int) -> MaskablePPO:
    """Continue training until the agent has made `steps` steps, rounded up to whole rollouts."""
    assert agent.env is not None
    return agent.learn(
        steps - agent.num_timesteps,
        use_masking=is_masking_supported(agent.env),
        reset_num_timesteps=False,
    )


def action_probabilities(
    agent: MaskablePPO, observations: np.ndarray, masks: np.ndarray | None = None
) -> np.ndarray:
    """One row per observation. Masks are no part of the network, so they must be given again."""
    with torch.no_grad():
        tensor, _ = agent.policy.obs_to_tensor(observations)
        logits = agent.policy.get_distribution(tensor, masks).distribution.logits  # type: ignore[union-attr]
        return torch.softmax(logits.double(), dim=1).numpy()


def tabular_policy(agent: MaskablePPO, mdp: FiniteMDP) -> np.ndarray:
    """The agent's (S, A) policy, which is 0 for every action that the MDP does not allow."""
    return action_probabilities(agent, np.arange(mdp.n_states), action_masks(mdp))


def train_on_mdp(
    mdp: FiniteMDP, steps: list[int], seed: int, settings: PPO, max_steps: int | None = None
) -> list[np.ndarray]:
    """The (S, A) policy after each number of steps, all from one run."""
    agent = new_agent(VectorSimulator(mdp, settings.environments, max_steps), seed, settings)
    reached = {count: tabular_policy(train_until(agent, count), mdp) for count in sorted(steps)}
    return [reached[count] for count in steps]
