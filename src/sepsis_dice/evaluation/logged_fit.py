"""What features tell about the log itself. It is fitted once, and serves every policy."""

from functools import cached_property, partial

import numpy as np
from sklearn.linear_model import ridge_regression

from sepsis_dice.evaluation.crossfit import Fold, cross_fit, for_each, make_folds, pilot_folds
from sepsis_dice.evaluation.history import Rows
from sepsis_dice.evaluation.nuisances.basis import Basis, State
from sepsis_dice.evaluation.nuisances.behaviour import Behaviour, logistic_regression
from sepsis_dice.evaluation.nuisances.boosting import Pilot
from sepsis_dice.evaluation.nuisances.columns import DOSES, choose_columns
from sepsis_dice.evaluation.nuisances.inputs import Inputs, fit_inputs
from sepsis_dice.evaluation.nuisances.regions import as_rare_as_logged
from sepsis_dice.evaluation.nuisances.ridge import Moments, pooled
from sepsis_dice.evaluation.nuisances.strength import bias_if_unrecorded
from sepsis_dice.evaluation.nuisances.values import (
    instrumented_ridge,
    undersmoothed,
    with_prognosis,
)
from sepsis_dice.evaluation.settings import Settings
from sepsis_dice.evaluation.transitions import Transitions

_VALUE_PRIOR = 0.1  # the standard deviation of V's slopes, in those of the return
_PENALTY = 30.0  # of the small regressions here


class LoggedFit:
    """Held-out predictions at each row: `behaviour` (rows, actions), the logged behaviour's
    `value`, and its `drift`: the temporal-difference error that the row's history foretells."""

    def __init__(self, data: Transitions, settings: Settings, has_past: bool) -> None:
        assert data.features is not None
        self.settings, self.feature_names = settings, data.feature_names
        self.has_past = has_past
        self.rows = rows = Rows.of(data, settings.gamma, self.has_past)
        pilot = pilot_folds(rows)
        self.columns = columns = choose_columns(data.features, data.is_labelled, pilot)
        previous_action = np.where(rows.step > 0, rows.action[rows.previous], -1)
        self._for_trees = np.column_stack(
            [
                columns.values[:, columns.splittable],
                columns.components[:, :4],
                rows.horizon,
                previous_action,
            ],
        ).astype(np.float32)
        inputs = fit_inputs(columns, columns.pilot_moments, pilot[0])
        self._behaviour = Behaviour.tune(inputs, pilot[0], Pilot(self._for_trees, pilot[0]))

        self.folds = make_folds(rows, settings, columns.values.shape[1])
        self.fitted: dict[int, tuple[State, np.ndarray]] = {}
        """Each fold's state and values, at all rows."""
        moments = list(
            for_each(
                lambda f: Moments.of(columns.values, columns.targets, f.validation), self.folds
            )
        )
        held_out = cross_fit(partial(self._predict, moments), self.folds)
        behaviour, self.value, self.drift = held_out.values()
        self.behaviour = as_rare_as_logged(behaviour, columns.regions, rows)

    @cached_property
    def follow_up(self) -> np.ndarray:
        """A first row's chance of not being cut off at once, as where an outcome is missing."""
        rows = self.rows
        if rows.decided[rows.is_start].all():
            return np.ones(len(rows))

        def predict(number: int) -> dict[str, np.ndarray]:
            fold, inputs = self.folds[number], self.fitted[number][0].inputs
            starts = np.flatnonzero(fold.trains & rows.is_start)
            chances = logistic_regression(inputs, rows.decided.astype(int), starts, 2, _PENALTY)
            return {"chance": chances[fold.held_out, 1]}

        return cross_fit(predict, self.folds)["chance"].clip(min=0.01)

    @cached_property
    def strongest_feature(self) -> tuple[str, float]:
        """The one that would bias most if it were unrecorded, and that bias. It may be none."""
        bias = bias_if_unrecorded(self.columns, np.flatnonzero(self.rows.decided))
        name = self.feature_names[int(bias.argmax())] if self.feature_names and bias.any() else ""
        return name, float(bias.max())

    @cached_property
    def return_scale(self) -> float:
        rows = self.rows
        return max(rows.to_come(rows.reward).std(), np.abs(rows.reward).mean(), 1e-12)

    def _predict(self, moments: list[Moments], number: int) -> dict[str, np.ndarray]:
        fold = self.folds[number]
        blocks = [m for m, f in zip(moments, self.folds, strict=True) if f.repeat == fold.repeat]
        inputs = fit_inputs(self.columns, blocks, fold)
        state, value, drift = self._fit_values(inputs, fold, blocks)
        self.fitted[number] = state, value
        return {
            "behaviour": self._behaviour.fit_predict(inputs, self._for_trees, fold),
            "value": value[fold.held_out],
            "drift": drift[fold.held_out],
        }

    def _fit_values(
        self, inputs: Inputs, fold: Fold, blocks: list[Moments]
    ) -> tuple[State, np.ndarray, np.ndarray]:
        """The state, V and the drift."""
        rows, training, scale = self.rows, fold.training, self.return_scale
        doses, present = self.columns.targets[:, DOSES], ~inputs.holds_trends
        state = State.of(with_prognosis(inputs.values, fold, present), doses, fold, present)
        basis = Basis.of(state)
        flow = basis.flow(fold, self.settings.average_reward)
        prior = np.full(flow.shape[1], _VALUE_PRIOR)
        prior[:2] = 1e3, 3
        reward = rows.reward[training] / scale
        slopes = instrumented_ridge(basis.instruments[training], flow, reward, prior)
        value = scale * (basis.values @ slopes).astype(float)
        error = rows.td_error(value) / scale
        drift = np.zeros(len(rows))
        if state.denoised is not state.inputs:
            # A value that sees through noise expects a noisy reading to fall back.
            noise = np.hstack(
                [state.inputs - state.denoised, state.inputs * (rows.step == 0)[:, None]]
            )
            drift += noise @ ridge_regression(noise[training], error[training], _PENALTY)
        drift += undersmoothed(self.columns, pooled(blocks, [fold.held]), error - drift, fold)
        return state, value, drift * scale
