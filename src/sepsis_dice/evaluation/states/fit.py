"""The estimators on discrete states, with their intervals."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from sepsis_dice.evaluation.estimators.coin import with_coin_bounds
from sepsis_dice.evaluation.estimators.doubly_robust import doubly_robust
from sepsis_dice.evaluation.inference import Critic, Estimate, lagrangian
from sepsis_dice.evaluation.linear import VANISHING_DISCOUNT, Resolvent, divide
from sepsis_dice.evaluation.nuisances.support import deferred_share
from sepsis_dice.evaluation.predictions import Doses, Predictions
from sepsis_dice.evaluation.settings import Settings
from sepsis_dice.evaluation.states import tabular
from sepsis_dice.evaluation.states.model import CountModel, defer, fit_model, hand_over
from sepsis_dice.evaluation.transitions import Transitions

# Pseudo-counts that pull a fold's thin estimates towards what the log as a whole did.
_ACTION_PRIOR = 20
_STATE_PRIOR = 10


class StateFit:
    """Counts a table once and serves every estimator that works on states."""

    def __init__(self, data: Transitions, settings: Settings) -> None:
        assert data.state is not None
        self.state = _merge_unvisited(data.state, data.row)
        self.data, self.settings = replace(data, state=self.state), settings
        self.origin = self.state[data.row]
        self._left = np.isnan(data.policy[:, 0])
        if self._left.any():
            frequencies = fit_model(
                replace(self.data, policy=np.zeros(data.policy.shape)), settings.min_count
            ).behaviour
            policy = np.where(self._left[:, None], frequencies[self.state], data.policy)
            self.data = replace(self.data, policy=policy)
        self.model = self._count(min_count=settings.min_count)
        self.deferral = defer(self.model, self.model.policy, self._rule_gamma)
        self.unsupported = self.deferral.unsupported

    @property
    def cells(self) -> np.ndarray:
        return self.state

    @cached_property
    def doses(self) -> Doses:
        number = np.arange(self.data.n_actions, dtype=float)[:, None]
        expected = (self.model.behaviour @ number)[self.origin]
        shift = (self.deferral.policy @ number)[self.origin] - expected
        return Doses(number[self.data.action] - expected, shift)

    @cached_property
    def deferred_share(self) -> float:
        model = self.model
        visits = np.bincount(self.state, minlength=len(model.counts))[:, None]
        kept = (model.counts > 0) & ~self.deferral.trapped[:, None]
        return deferred_share(visits * model.policy, kept, visits * model.behaviour)

    def dice(self, name: str) -> Estimate:
        solution = tabular.solve(name, self.model, self.model.policy, self.settings)
        diagnostics: dict[str, float | str | None] = {
            "simple": solution.simple,
            "weighted": solution.weighted,
        }
        if self.settings.projected:
            # What projection drops is a bias, and no interval around it would cover.
            return Estimate(solution.value, diagnostics=diagnostics)
        return replace(self.fqe(), value=solution.value, diagnostics=diagnostics)

    def fqe(self) -> Estimate:
        """The fixed point of fitted Q evaluation, which on states is the model's exact value."""
        return self._exact

    def coin(self) -> Estimate:
        def refit(unit_weight: np.ndarray) -> Estimate:
            model = self._count(unit_weight)
            estimate = self._value(model, self.deferral.policy, corrected=False)
            earned = (model.mdp.occupancy(self.deferral.policy, gamma) * model.mdp.reward).sum()
            return replace(estimate, value=float(earned))

        gamma, centre = self.settings.gamma, self.fqe()
        plain = self._value(self.model, self.deferral.policy, corrected=False)
        assert centre.influence is not None and plain.influence is not None
        if plain.influence.var() < 1e-24:
            return centre
        inflation = float(centre.influence.var() / plain.influence.var())
        bounded = with_coin_bounds(replace(centre, influence=plain.influence), refit, inflation)
        return replace(centre, bounds=bounded.bounds)

    @cached_property
    def doubly_robust(self) -> Estimate:
        return doubly_robust(self.predictions)[0] if self.can_cross_fit else self.fqe()

    @cached_property
    def visits(self) -> np.ndarray:
        """How often the policy reaches each transition's state, against the log."""
        weights = self._exact.weights
        assert weights is not None
        return divide(np.bincount(self.origin, weights), np.bincount(self.origin))[self.origin]

    @property
    def residual(self) -> np.ndarray:
        assert self._exact.critic is not None
        return self._exact.critic.residual

    @cached_property
    def can_cross_fit(self) -> bool:
        """A fold can only be left out if the others hold an ending, where one is needed."""
        fold = self.data.folds(self.settings.seed)[self.data.units[0]]
        return bool(np.ptp(fold[self.data.terminal] if self.settings.gamma == 1 else fold))

    @cached_property
    def predictions(self) -> Predictions:
        data = self.data
        unit_fold = data.folds(self.settings.seed)
        fold, start_fold = (unit_fold[codes] for codes in data.units)
        if not self.can_cross_fit:
            return self._in_sample()
        state_ratio, taken, value = (
            np.zeros(len(data)),
            np.zeros(len(data)),
            np.zeros(len(self.state)),
        )
        for held in range(unit_fold.max() + 1):
            own, starts = np.flatnonzero(fold == held), start_fold == held
            q, visits = self._fold_fit(fold != held, ~starts)
            origin = self.origin[own]
            state_ratio[own], taken[own] = visits[origin], q[origin, data.action[own]]
            rows = np.append(data.next_row[own], data.start_row[starts])
            value[rows] = self._mean_q(q, rows)
        return self._record(value, taken, state_ratio)

    def _in_sample(self) -> Predictions:
        model, policy, gamma = self.model, self.deferral.policy, self.settings.gamma
        q, visits = model.mdp.action_values(policy, gamma), model.mdp.occupancy(policy, gamma)
        state_ratio = divide(visits.sum(axis=1) * model.n_starts, model.counts.sum(axis=1))
        value = self._mean_q(q, np.arange(len(self.state)))
        return self._record(value, q[self.origin, self.data.action], state_ratio[self.origin])

    def _record(self, value: np.ndarray, taken: np.ndarray, state_ratio: np.ndarray) -> Predictions:
        data, gamma = self.data, self.settings.gamma
        residual = data.reward + data.continuation(gamma) * value[data.next_row] - taken
        ratio = np.where(self._left[data.row], 1, self._counted_ratio)
        return Predictions(data, gamma, value, np.zeros(len(data)), residual, ratio, state_ratio)

    def _fold_fit(self, kept: np.ndarray, starts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Q, and the policy's visits to each state over the log's, from part of the data."""
        gamma, part = self.settings.gamma, self.data.select(kept)
        # The fold is counted over states, not rows: those it never leaves share one label.
        label = _merge_unvisited(np.arange(self.state.max() + 1), self.state[part.row])
        part = replace(
            part,
            policy=self.deferral.policy[:-2],
            state=label,
            row=self.state[part.row],
            next_row=self.state[part.next_row],
            start_row=self.state[part.start_row[starts]],
        )
        model = fit_model(part, must_end=gamma == 1)
        trust = model.counts / (model.counts + _ACTION_PRIOR)
        cautious = hand_over(model.policy, trust, model.behaviour)
        resolvent = model.mdp.resolvent(cautious, gamma)
        q = model.mdp.backup(resolvent.values((cautious * model.mdp.reward).sum(axis=1)), gamma)
        q = trust * q + (1 - trust) * (model.behaviour * q).sum(axis=1, keepdims=True)
        logged = model.counts.sum(axis=1)
        visits = resolvent.visits(model.mdp.start) * ~model.mdp.terminal * model.n_starts
        prior = _STATE_PRIOR * visits.sum() / logged.sum()
        state_ratio = (visits * ~model.pooled + prior) / (logged + _STATE_PRIOR)
        return q[label], state_ratio[label]

    @cached_property
    def ratio(self) -> np.ndarray:
        """π / b at each transition, for importance sampling."""
        data, known = self.data, self.data.behavior_prob
        if known is None:
            return self._counted_ratio
        # Known probabilities tell an action that was merely not drawn from one that cannot be.
        counts = self.model.counts
        drawn = divide(self._pair_sum(known), counts).sum(axis=1, keepdims=True)
        possible = (counts > 0) | ((drawn < 1 - 1e-4) & counts.any(axis=0))
        ratio = self._row_policy(possible)[data.row, data.action] / known
        return np.where(self._left[data.row], 1, ratio)

    @cached_property
    def _exact(self) -> Estimate:
        return self._value(self.model, self.deferral.policy, corrected=True)

    @property
    def _rule_gamma(self) -> float:
        return VANISHING_DISCOUNT if self.settings.average_reward else self.settings.gamma

    def _count(self, unit_weight: np.ndarray | None = None, min_count: int = 1) -> CountModel:
        must_end = self._rule_gamma == 1
        return fit_model(self.data, min_count, must_end=must_end, unit_weight=unit_weight)

    def _value(self, model: CountModel, policy: np.ndarray, corrected: bool) -> Estimate:
        mdp, average = model.mdp, self.settings.average_reward
        reward = (policy * mdp.reward).sum(axis=1)
        if average:
            visits = mdp.stationary(policy).sum(axis=1)
            values = Resolvent(mdp.chain(policy), VANISHING_DISCOUNT).values(
                reward - visits @ reward
            )
        else:
            resolvent = mdp.resolvent(policy, self.settings.gamma)
            visits, values = resolvent.visits(mdp.start), resolvent.values(reward)
        scale = len(self.data) if average else model.n_starts
        weights, residual = self._effects(model, policy, values, visits * scale, corrected)
        critic = Critic(values[self.state[self.data.start_row]], residual)
        estimate = lagrangian(self.data, critic, weights, average)
        return replace(estimate, value=float(visits @ reward))

    def _effects(
        self,
        model: CountModel,
        policy: np.ndarray,
        values: np.ndarray,
        visits: np.ndarray,
        corrected: bool,
    ) -> tuple[np.ndarray, np.ndarray]:
        """Each transition's weight and residual.

        A residual against a mean that it is part of is too small, and 0 for a pair seen once.
        `corrected` scales it up, and measures such a pair against its state, or all states.
        """
        data, gamma, pair = self.data, self.settings.gamma, (self.origin, self.data.action)
        target = data.reward + data.continuation(gamma) * values[self.state[data.next_row]]
        q = model.mdp.backup(values, gamma)
        residual = target - q[pair]
        if corrected:
            residual = _against_others(target, target.mean(), np.array(len(data)), residual)
            for mean, count in (
                ((model.behaviour * q).sum(axis=1)[self.origin], model.counts.sum(axis=1)[pair[0]]),
                (q[pair], model.counts[pair]),
            ):
                residual = _against_others(target, mean, count, residual)
        own = divide(visits[:, None] * policy, model.counts)[pair]
        shared = visits[model.pooled].sum() / len(data)
        effect = own * residual + shared * (target - target.mean())
        return own + shared, divide(effect, own + shared)

    def _row_policy(self, seen: np.ndarray) -> np.ndarray:
        """Deferral row by row, since a policy may tell apart the rows of one state."""
        kept = seen & ~self.deferral.trapped[:, None]
        if kept[:-2].all():
            return self.data.policy
        return hand_over(self.data.policy, kept[self.state], self.model.behaviour[self.state])

    @cached_property
    def _policy(self) -> np.ndarray:
        return self._row_policy(self.model.counts > 0)

    @cached_property
    def _counted_ratio(self) -> np.ndarray:
        data, pair = self.data, (self.origin, self.data.action)
        ratio = divide(self._policy[data.row, data.action], self.model.behaviour[pair])
        if data.behavior_prob is not None:
            # Probabilities that differ within a pair show confounding that the state misses.
            inverse = 1 / data.behavior_prob
            ratio *= inverse * divide(self.model.counts, self._pair_sum(inverse))[pair]
        return np.where(self.model.pooled[self.origin], 1, ratio)

    def _pair_sum(self, values: np.ndarray) -> np.ndarray:
        counts = self.model.counts
        pair = self.origin * counts.shape[1] + self.data.action
        return np.bincount(pair, values, counts.size).reshape(counts.shape)

    def _mean_q(self, q: np.ndarray, rows: np.ndarray) -> np.ndarray:
        return np.einsum("ra,ra->r", self._policy[rows], q[self.state[rows]])


def _against_others(
    target: np.ndarray, mean: np.ndarray, count: np.ndarray, otherwise: np.ndarray
) -> np.ndarray:
    return np.where(
        count > 1, (target - mean) * np.sqrt(divide(count, np.abs(count - 1))), otherwise
    )


def _merge_unvisited(state: np.ndarray, row: np.ndarray) -> np.ndarray:
    """States without a transition of their own are all pooled alike, so one label serves."""
    visited = np.bincount(state[row], minlength=state.max() + 1) > 0
    return np.where(visited, visited.cumsum() - 1, visited.sum())[state]
