"""Which fit serves a table. Each is made once, when first needed."""

from dataclasses import replace
from functools import cached_property

import numpy as np
import polars as pl

from sepsis_dice.errors import InputError
from sepsis_dice.evaluation.checks.last_rows import folded
from sepsis_dice.evaluation.episodes import MAX_LABELS, as_logged
from sepsis_dice.evaluation.inference import return_range
from sepsis_dice.evaluation.settings import Settings
from sepsis_dice.evaluation.states.fit import StateFit
from sepsis_dice.evaluation.thesis.endings import looped, without_padding
from sepsis_dice.evaluation.transitions import FEWEST_UNITS_TO_SPLIT, Transitions
lazy from sepsis_dice.evaluation.logged_fit import LoggedFit
lazy from sepsis_dice.evaluation.neural_fit import NeuralFit
lazy from sepsis_dice.evaluation.policy_fit import PolicyFit
lazy from sepsis_dice.evaluation.thesis.device import find_device

_FEW_PATTERNS, _ROWS_PER_PATTERN = 16, 100
_KEPT_POLICIES = 4


class Log:
    """A table's transitions, with the work on them that needs no policy."""

    def __init__(self, data: Transitions, settings: Settings) -> None:
        if settings.gamma == 1 and not settings.average_reward and not data.terminal.any():
            raise InputError(
                "No episode ends (column 'terminal' is never true), so the return at gamma = 1 is "
                "undefined. Use a gamma below 1, or --average-reward for a continuing task."
            )
        if settings.device != "cpu":
            find_device(settings.device)
        self._has_states, self.has_cut_offs = data.state is not None, data.has_cut_offs
        self._policies: list[Fits] = []
        if data.source_row is None:
            data = replace(data, source_row=np.arange(len(data.policy)))
        self.data, self.settings = looped(data) if settings.average_reward else data, settings
        if data.features is not None and data.state is None:
            # Too few patients to hold any out: a few repeated rows can still be counted.
            if data.n_units < FEWEST_UNITS_TO_SPLIT and self.has_few_patterns:
                self.data = replace(self.data, state=_patterns(data.features))
            elif settings.gamma < 1:
                self.data = without_padding(data, _patterns(data.features), settings.gamma)

    def has(self, field: str) -> bool:
        return self._has_states if field == "state" else getattr(self.data, field) is not None

    @property
    def has_past(self) -> bool:
        """Whether the transitions form episodes that each have a return."""
        return self.data.episode is not None and not self.settings.average_reward

    @cached_property
    def return_range(self) -> tuple[float, float]:
        return return_range(self.data, self.settings.gamma, self.settings.average_reward)

    @cached_property
    def has_few_patterns(self) -> bool:
        features, most = self.data.features, max(_FEW_PATTERNS, len(self.data) / _ROWS_PER_PATTERN)
        assert features is not None
        # The first rows of continuous features settle it, without hashing them all.
        return all(_patterns(rows).max() < most for rows in (features[: 4 * int(most)], features))

    @cached_property
    def is_discrete(self) -> bool:
        """Whether the states tell all that the features do."""
        state, features = self.data.state, self.data.features
        if state is None or features is None:
            return state is not None
        patterns, pattern_of = _patterns(features), np.zeros(state.max() + 1, int)
        pattern_of[state] = patterns
        return bool((pattern_of[state] == patterns).all())

    @cached_property
    def on_features(self) -> LoggedFit:
        data = self.data
        if data.state is not None and not self.is_discrete and data.state.max() < MAX_LABELS:
            assert data.features is not None
            data = replace(
                data,
                features=np.column_stack([data.features, data.state]),
                feature_names=(*data.feature_names, "state"),
                labelled=(*data.labelled, data.features.shape[1]),
            )
        return LoggedFit(data.with_own_rows(), self.settings, self.has_past)

    @cached_property
    def as_logged(self) -> Fits:
        policy = as_logged(*self.data.policy.shape)
        return Fits(self, replace(self.data, policy=policy), replace(self.settings, min_count=1))

    def under(self, policy: np.ndarray) -> Fits:
        """`policy` has a row for each row of the user's table. The last few are remembered."""
        own = np.asarray(policy, float)[self.data.source_row]
        for fits in self._policies:
            if np.array_equal(fits.data.policy, own, equal_nan=True):
                return fits
        fits = Fits(self, replace(self.data, policy=own), self.settings)
        self._policies = [fits, *self._policies][:_KEPT_POLICIES]
        return fits

    @cached_property
    def folded(self) -> Log:
        data = folded(self.data, self.settings.gamma)
        return Log(data if self._has_states else replace(data, state=None), self.settings)


class Fits:
    """What is fitted for one policy."""

    def __init__(self, log: Log, data: Transitions, settings: Settings) -> None:
        self.log, self.data, self.settings = log, data, settings

    def on(self, part: Log) -> Fits:
        """The same policy, on some of the log's rows."""
        assert self.data.source_row is not None
        policy = np.empty((self.data.source_row.max() + 1, self.data.n_actions))
        policy[self.data.source_row] = self.data.policy
        return part.under(policy)

    @cached_property
    def on_states(self) -> StateFit:
        return StateFit(self.data, self.settings)

    @cached_property
    def on_features(self) -> PolicyFit:
        return PolicyFit(self.log.on_features, self.data.with_own_rows())

    @cached_property
    def neural(self) -> NeuralFit:
        # One-hot states and control tasks, whose rewards run on, are the thesis' own setting.
        data = self.data
        assert data.features is not None
        is_control = data.reward[~data.terminal].any() and data.features.shape[1] <= _FEW_PATTERNS
        is_markov = bool(self.log.has_few_patterns or (is_control and self.settings.gamma < 1))
        return NeuralFit(self.on_features, self.settings, is_markov)

    @property
    def default(self) -> StateFit | PolicyFit:
        return self.on_states if self.log.is_discrete else self.on_features

    def serving(self, needs: str | None) -> StateFit | PolicyFit:
        if needs == "features":
            return self.on_features
        return self.on_states if needs == "state" else self.default


def _patterns(features: np.ndarray) -> np.ndarray:
    """A code from 0 for each distinct row."""
    hashes = pl.DataFrame(features, orient="row").hash_rows().to_numpy()
    return np.unique(hashes, return_inverse=True)[1]
