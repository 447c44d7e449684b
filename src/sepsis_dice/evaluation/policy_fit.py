"""One policy on features: its support, its weights and its values, all held out."""

from contextlib import suppress
from functools import cached_property

import numpy as np

from sepsis_dice.evaluation.crossfit import cross_fit
from sepsis_dice.evaluation.estimators.doubly_robust import doubly_robust
from sepsis_dice.evaluation.inference import Estimate, FitError, return_range
from sepsis_dice.evaluation.logged_fit import LoggedFit
from sepsis_dice.evaluation.nuisances.basis import Basis
from sepsis_dice.evaluation.nuisances.inputs import LEADING
from sepsis_dice.evaluation.nuisances.scaling import standardised
from sepsis_dice.evaluation.nuisances.support import Support, deferred_share, find_support
from sepsis_dice.evaluation.nuisances.values import instrumented_ridge
from sepsis_dice.evaluation.nuisances.weights import FlowEquation, balance
from sepsis_dice.evaluation.predictions import Adherence, Doses, Predictions
from sepsis_dice.evaluation.transitions import Transitions

# Standard deviations, in those of the return, of how far the policy's V lies from the logged
# behaviour's, and of the actions' effects.
_GAIN_PRIOR = 0.1
_EFFECT_PRIOR = 0.02


class PolicyFit:
    def __init__(self, logged: LoggedFit, data: Transitions) -> None:
        self.logged, self.data, self.rows = logged, data, logged.rows
        self.support: Support = find_support(data, logged.behaviour)

    @cached_property
    def predictions(self) -> Predictions:
        data, rows, support = self.data, self.rows, self.support
        held_out = cross_fit(self._predict, self.logged.folds)
        settings = self.logged.settings
        value = held_out["value"]
        if not settings.average_reward:
            value = value.clip(*return_range(data, settings.gamma, average_reward=False))
        drift = self.logged.drift
        residual = rows.td_error(value) - drift - held_out["effect"]
        state_ratio = held_out["state_ratio"]
        if self.logged.has_past:  # Every policy meets the same first rows.
            state_ratio[rows.is_start] = 1 / self.logged.follow_up[rows.is_start]
        return Predictions(
            data=data,
            gamma=settings.gamma,
            value=value,
            drift=drift[data.row],
            residual=residual[data.row],
            ratio=support.ratio[data.row],
            state_ratio=state_ratio[data.row],
            moments=self.basis(0).values.shape[1],
            adherence=self._adherence() if rows.step.any() else None,
        )

    @property
    def ratio(self) -> np.ndarray:
        """π / b for importance sampling. A fitted one averages a little off 1, which a product
        of them would compound."""
        ratio, decides = self.support.ratio[self.data.row], self.support.decides[self.data.row]
        if self.data.behavior_prob is not None or not ratio[decides].any():
            return ratio
        return np.where(decides, ratio / ratio[decides].mean(), ratio)

    @cached_property
    def discount(self) -> np.ndarray:
        """ω of the logged behaviour itself, from which the policy's is fitted."""
        return float(self.logged.settings.gamma) ** self.rows.horizon

    @cached_property
    def _robust(self) -> tuple[Estimate, np.ndarray]:
        return doubly_robust(self.predictions)

    @property
    def doubly_robust(self) -> Estimate:
        return self._robust[0]

    @property
    def visits(self) -> np.ndarray:
        """How often the policy reaches each transition's row, against the log."""
        return self._robust[1]

    @property
    def residual(self) -> np.ndarray:
        return self.predictions.residual

    @cached_property
    def _row_visits(self) -> np.ndarray:
        visits = float(self.logged.settings.gamma) ** self.rows.step
        with suppress(FitError):  # Without weights, the log's own visits must do.
            visits[self.data.row] = self.visits
        return np.where(self.rows.is_start, 1, visits)

    @cached_property
    def unsupported(self) -> float:
        """The chance of meeting an uncovered action, counting each episode's first alone."""
        uncovered, data = np.maximum(self.support.uncovered, self._unfollowed), self.data
        if data.episode is None or self.logged.settings.average_reward or not uncovered.any():
            return float(uncovered[data.row].mean())
        spared = np.exp(self.rows.earlier_sum(np.log1p(-uncovered.clip(max=1 - 1e-9))))
        return min(float((self._row_visits * spared) @ uncovered) / data.n_starts, 1.0)

    @property
    def _unfollowed(self) -> np.ndarray:
        """A policy of one fixed action is a course of treatment, whose effect may build up. The
        rows beyond the longest course that anybody was given are not covered."""
        rows, policy = self.rows, self.data.policy
        if not (policy[0].max() == 1 and (policy[:, policy[0].argmax()] == 1).all()):
            return np.zeros(len(rows))
        departs = 1.0 * (rows.action != policy[0].argmax())
        follows = rows.decided & (rows.earlier_sum(departs) + departs == 0)
        return 1.0 * (rows.decided & (rows.step > rows.step[follows].max(initial=0)))

    @cached_property
    def deferred_share(self) -> float:
        if not self.support.uncovered.any():
            return 0.0
        policy, behaviour = (
            self._row_visits[:, None] * x
            for x in (np.nan_to_num(self.data.policy), self.logged.behaviour)
        )
        return deferred_share(policy, self.support.covered, behaviour)

    @cached_property
    def doses(self) -> Doses:
        axes, row = self.logged.columns.axes, self.data.row
        expected = self.logged.behaviour @ axes
        shift = self.support.policy @ axes - expected
        return Doses(axes[self.data.action] - expected[row], shift[row])

    @cached_property
    def cells(self) -> np.ndarray:
        """Deciles of the prognosis, on which residuals are averaged."""
        value = self.logged.value
        return np.digitize(value, np.quantile(value, np.arange(1, 10) / 10))

    @cached_property
    def choice(self) -> np.ndarray:
        """(rows, columns) that describe the policy. It may know more than the features show."""
        dose = np.nan_to_num(self.data.policy) @ self.logged.columns.axes[:, :1]
        choice = standardised(np.column_stack([dose, self.support.decides])).clip(-4, 4)
        return choice[:, choice.any(axis=0) | (np.arange(choice.shape[1]) == 0)]

    @cached_property
    def contrasts(self) -> tuple[np.ndarray, np.ndarray]:
        """The logged action on each axis, less the policy's mean; and less the behaviour's."""
        axes, decides = self.logged.columns.axes, self.support.decides[:, None]
        taken = axes[self.rows.action]
        against_policy = (taken - self.support.policy @ axes) * decides
        against_log = (taken - self.logged.behaviour @ axes) * decides
        return against_policy.astype(np.float32), against_log.astype(np.float32)

    def _adherence(self) -> Adherence:
        row, policy, behaviour = self.data.row, self.support.policy, self.logged.behaviour
        moved = policy - behaviour
        usual, wanted = (np.einsum("ra,ra->r", moved, each)[row] for each in (behaviour, policy))
        logged = moved[row, self.data.action]
        return Adherence(logged - usual, wanted - usual, self.logged.return_scale)

    def basis(self, number: int) -> Basis:
        state, choice = self.logged.fitted[number][0], self.choice
        return Basis.of(state, choice, 0.3 * choice[:, :1] * state.denoised[:, :4])

    def by_state(self, number: int, contrast: np.ndarray) -> np.ndarray:
        """An action's effect may differ with the leading inputs and with the policy's choice."""
        leading = self.logged.fitted[number][0].inputs[:, :LEADING]
        modifiers = np.hstack([self.choice[:, :1], leading])
        return np.hstack(
            [contrast, contrast[:, :1] * modifiers, contrast[:, 1:] * modifiers[:, :1]]
        )

    def _predict(self, number: int) -> dict[str, np.ndarray]:
        logged, rows, basis = self.logged, self.rows, self.basis(number)
        fold, scale = logged.folds[number], logged.return_scale
        training, held = fold.training, fold.held_out
        average_reward, discount = logged.settings.average_reward, self.discount
        ratio = self.support.ratio[training]
        equation = FlowEquation(
            basis.instruments[training],
            basis.flow(fold, average_reward),
            (ratio * discount[training]).astype(np.float32),
            basis.inflow(fold, np.ones(len(rows)), average_reward),
        )
        theta = balance(equation, departure=(ratio - 1) * discount[training])

        flow, instruments = equation.flow, equation.instruments
        effects, surprises = (self.by_state(number, each) for each in self.contrasts)
        value = logged.fitted[number][1]
        prior = np.repeat(
            [1e3, _GAIN_PRIOR, _EFFECT_PRIOR], [1, flow.shape[1] - 1, effects.shape[1]]
        )
        slopes = scale * instrumented_ridge(
            np.hstack([instruments, surprises[training]]),
            np.hstack([flow, effects[training]]),
            rows.td_error(value)[training] / scale,
            prior,
        )
        return {
            "state_ratio": discount[held] * equation.predict(theta, basis.instruments[held]),
            "value": value[held] + basis.values[held] @ slopes[: flow.shape[1]],
            "effect": effects[held] @ slopes[flow.shape[1] :],
        }
