"""Which fit serves which estimator on a given table. Fits are made once, when first needed."""

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from sepsis_dice.errors import InputError
from sepsis_dice.evaluation import returns
from sepsis_dice.evaluation.diagnostics import residual_bounds
from sepsis_dice.evaluation.endings import looped, without_padding
from sepsis_dice.evaluation.estimate import Estimate, FitError
from sepsis_dice.evaluation.neural.inputs import row_codes
from sepsis_dice.evaluation.settings import (
    AVERAGE_REWARD,
    COIN,
    DEFAULT_ESTIMATOR,
    ESTIMATORS,
    IMPORTANCE,
    Settings,
    check_estimators,
)
from sepsis_dice.evaluation.state_fit import StateFit
from sepsis_dice.evaluation.transitions import Transitions

if TYPE_CHECKING:
    from sepsis_dice.evaluation.neural.feature_fit import FeatureFit

_FEW_PATTERNS = 16
_ROWS_PER_PATTERN = 100


class Fits(ExitStack):
    """Use it in a `with`, whose end restores the caller's thread settings."""

    def __init__(self, data: Transitions, settings: Settings) -> None:
        super().__init__()
        if settings.gamma == 1 and not settings.average_reward and not data.terminal.any():
            raise InputError(
                "No episode ends (column 'terminal' is never true), so the return at gamma = 1 is "
                "undefined. Use a gamma below 1, or --average-reward for a continuing task."
            )
        self.data, self.settings = looped(data) if settings.average_reward else data, settings
        self._logged: dict[object, Estimate | None] = {}
        if settings.gamma < 1 and self._state is None:
            self.data = without_padding(data, self._patterns, settings.gamma)

    def choose(self, asked: Sequence[str] | None) -> list[str]:
        """The estimators to run, in the order asked for."""
        check_estimators(asked or ())
        fitting = [name for name in ESTIMATORS if not self._obstacle(name)]
        if not asked:
            order = AVERAGE_REWARD if self.settings.average_reward else (DEFAULT_ESTIMATOR,)
            return [next(name for name in order if name in fitting)]
        names = [each for name in asked for each in (fitting if name == "all" else [name])]
        for name in names:
            if obstacle := self._obstacle(name):
                raise InputError(f"The estimator {name} {obstacle}.")
        return list(dict.fromkeys(names))

    def fit_for(self, name: str) -> "StateFit | FeatureFit":
        if name.startswith("neural"):
            return self._on_features
        return (
            self._on_states if name.startswith("tabular") or self._discrete else self._on_features
        )

    def estimate(self, name: str) -> Estimate:
        data, fit, gamma = self.data, self.fit_for(name), self.settings.gamma
        if name in IMPORTANCE:
            estimate = returns.importance_sampling(data, fit, fit.ratio, gamma, name == "wis")
            if name == "sis" or estimate.influence is None or not self.settings.intervals:
                return estimate
            try:
                # A sample that lacks the rare heavy episodes looks precise, but lies apart.
                return replace(estimate, bias=estimate.value - fit.doubly_robust().value)
            except FitError:
                return replace(estimate, influence=None)
        if name == "fqe":
            return fit.fqe()
        if name in COIN:
            return fit.coin()
        estimate = fit.doubly_robust() if name == DEFAULT_ESTIMATOR else fit.dice(name)
        if self.settings.average_reward or estimate.weights is None or estimate.critic is None:
            return estimate
        bounds = residual_bounds(data, fit.cells, estimate.critic, estimate.weights, gamma)
        return replace(estimate, diagnostics=estimate.diagnostics | bounds)

    def logged(self, name: str) -> Estimate | None:
        """The logged behaviour's value, with cut-off episodes completed by the fit of `name`."""
        fit = self.fit_for(name)
        if fit not in self._logged:
            try:
                self._logged[fit] = returns.logged_value(self.data, fit, self.settings)
            except FitError:
                self._logged[fit] = None
        return self._logged[fit]

    @cached_property
    def _on_states(self) -> StateFit:
        return StateFit(replace(self.data, state=self._state), self.settings)

    @cached_property
    def _on_features(self) -> "FeatureFit":
        # Importing PyTorch takes longer than a whole tabular estimate.
        from sepsis_dice.evaluation.neural.device import threads_for
        from sepsis_dice.evaluation.neural.feature_fit import FeatureFit

        self.enter_context(threads_for(len(self.data)))
        return FeatureFit(self.data, self.settings, exact=self._few_patterns)

    @cached_property
    def _patterns(self) -> np.ndarray:
        assert self.data.features is not None
        return row_codes(self.data.features)

    @cached_property
    def _state(self) -> np.ndarray | None:
        """The table's states, or its features where they only spell out a few states."""
        if self.data.state is not None:
            return self.data.state
        return self._patterns if self._few_patterns else None

    @cached_property
    def _few_patterns(self) -> bool:
        assert self.data.features is not None
        most = max(_FEW_PATTERNS, len(self.data) / _ROWS_PER_PATTERN)
        # The first rows of continuous features settle it, without hashing them all.
        first = self.data.features[: 4 * int(most)]
        return bool(row_codes(first).max() < most and self._patterns.max() < most)

    @cached_property
    def _discrete(self) -> bool:
        """Whether the states tell all that the features do."""
        if self._state is None or self.data.features is None:
            return self._state is not None
        pattern_of = np.zeros(self._state.max() + 1, int)
        pattern_of[self._state] = self._patterns
        return bool((pattern_of[self._state] == self._patterns).all())

    def _obstacle(self, name: str) -> str | None:
        if name.startswith("tabular") and self.data.state is None:
            return "needs the column 'state'"
        if name.startswith("neural") and self.data.features is None:
            return "needs features: columns named x_*"
        if name in IMPORTANCE and self.data.episode is None:
            return "needs whole episodes"
        if self.settings.average_reward and name not in AVERAGE_REWARD:
            return f"has no average-reward form; choose from {', '.join(AVERAGE_REWARD)}"
        return None
