"""The finite MDP behind the simulators, the exact references and the tabular estimators."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy import sparse

from sepsis_dice.evaluation.linear import Resolvent, divide, long_run, reaches, scale_rows


@dataclass(frozen=True)
class FiniteMDP:
    """S states and A actions; policies are (S, A) arrays of probabilities.

    Row s·A + a of `transition` is empty where the action is unavailable. `move_reward` is
    aligned with `transition.data`. Entering a `terminal` state ends the episode.
    """

    start: np.ndarray
    transition: sparse.csr_array
    move_reward: np.ndarray
    terminal: np.ndarray

    @classmethod
    def from_moves(
        cls,
        state: np.ndarray,
        action: np.ndarray,
        successor: np.ndarray,
        weight: np.ndarray,
        reward: np.ndarray,
        *,
        start: np.ndarray,
        terminal: np.ndarray,
        n_actions: int,
    ) -> Self:
        """Build from weighted moves; repeats are summed and each pair is normalised."""
        n_states = len(start)
        # One complex matrix keeps the sums of weight and of reward on the same entries.
        sums = sparse.csr_array(
            (weight * (1 + 1j * reward), (np.asarray(state) * n_actions + action, successor)),
            shape=(n_states * n_actions, n_states),
        )
        sums.eliminate_zeros()
        totals = np.repeat(sums.sum(axis=1).real, np.diff(sums.indptr))
        transition = sparse.csr_array(
            (sums.data.real / totals, sums.indices, sums.indptr), shape=sums.shape
        )
        return cls(start / start.sum(), transition, sums.data.imag / sums.data.real, terminal)

    @property
    def n_states(self) -> int:
        return len(self.start)

    @property
    def n_actions(self) -> int:
        return self.transition.shape[0] // self.n_states

    @cached_property
    def available(self) -> np.ndarray:
        return np.diff(self.transition.indptr).reshape(self.n_states, -1) > 0

    @cached_property
    def reward(self) -> np.ndarray:
        """The expected reward of each pair; nothing is earned after the end."""
        moves = self.transition
        earned = sparse.csr_array(
            (moves.data * self.move_reward, moves.indices, moves.indptr), shape=moves.shape
        )
        return earned.sum(axis=1).reshape(self.n_states, -1) * ~self.terminal[:, None]

    def chain(self, policy: np.ndarray) -> sparse.csr_array:
        """State-to-state probabilities under `policy`; terminal states lead nowhere."""
        pairs = self.transition.shape[0]
        chosen = (policy * ~self.terminal[:, None]).ravel()
        choice = sparse.csr_array(
            (chosen, np.arange(pairs), np.arange(0, pairs + 1, self.n_actions)),
            shape=(self.n_states, pairs),
        )
        return choice @ self.transition

    def looped_chain(self, policy: np.ndarray) -> sparse.csr_array:
        """The same, with terminal states leading to a new start in a step that is not counted."""
        restart = sparse.csr_array(self.terminal[:, None]) @ sparse.csr_array(self.start[None])
        return self.chain(policy) + restart

    def resolvent(self, policy: np.ndarray, gamma: float) -> Resolvent:
        """At γ = 1, states that never reach an ending are left out: they must earn nothing."""
        chain = self.chain(policy)
        if gamma == 1:
            leaks = chain.sum(axis=1) < 1 - 1e-9
            ends = reaches(chain, leaks)
            if (policy * self.reward)[~ends].any():
                raise ValueError("The return at γ = 1 is undefined: rewards go on without end.")
            chain = scale_rows(chain, ends)
        return Resolvent(chain, gamma)

    def state_values(self, policy: np.ndarray, gamma: float) -> np.ndarray:
        return self.resolvent(policy, gamma).values((policy * self.reward).sum(axis=1))

    def backup(self, state_values: np.ndarray, gamma: float) -> np.ndarray:
        """Each pair's reward plus the discounted value of its successor."""
        ahead = (self.transition @ state_values).reshape(self.n_states, -1)
        return self.reward + gamma * ahead * ~self.terminal[:, None]

    def action_values(self, policy: np.ndarray, gamma: float) -> np.ndarray:
        return self.backup(self.state_values(policy, gamma), gamma)

    def value(self, policy: np.ndarray, gamma: float) -> float:
        """The expected discounted return per episode."""
        return float(self.start @ self.state_values(policy, gamma))

    def occupancy(self, policy: np.ndarray, gamma: float) -> np.ndarray:
        """Expected discounted visits to each pair per episode."""
        visits = self.resolvent(policy, gamma).visits(self.start)
        return (visits * ~self.terminal)[:, None] * policy

    def stationary(self, policy: np.ndarray) -> np.ndarray:
        """The long-run share of each pair when every ending starts a new episode."""
        share = long_run(self.looped_chain(policy), self.start) * ~self.terminal
        return divide(share, share.sum())[:, None] * policy

    def average_reward(self, policy: np.ndarray) -> float:
        return float((self.stationary(policy) * self.reward).sum())

    def optimal_policy(self, gamma: float) -> np.ndarray:
        """A deterministic optimum among the available actions, by policy iteration."""
        allowed = self.available | ~self.available.any(axis=1, keepdims=True)
        policy = allowed / allowed.sum(axis=1, keepdims=True)
        choices = np.eye(self.n_actions)
        # Just under 1, so that waiting for ever never ties with ending well.
        gamma = min(gamma, 1 - 1e-9)
        while True:
            values = np.where(allowed, self.action_values(policy, gamma), -np.inf)
            current = (policy * np.where(allowed, values, 0)).sum(axis=1)
            rounding, best = 1e-12 * (1 + np.abs(current)), values.max(axis=1)
            better = (best > current + rounding) | (policy.max(axis=1) < 1)
            if not better.any():
                return policy
            # The first of equals: rounding, which differs between processors, must not choose.
            tied = values >= (best - rounding / 2)[:, None]
            policy[better] = choices[tied[better].argmax(axis=1)]
