"""Off-policy evaluation of any number of policies on one set of logged rows."""

import logging
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from sepsis_dice.errors import InputError
from sepsis_dice.evaluation import result
from sepsis_dice.evaluation.checks.check import Check
from sepsis_dice.evaluation.comparison import Comparison, Side
from sepsis_dice.evaluation.episodes import to_transitions
from sepsis_dice.evaluation.estimators.registry import choose
from sepsis_dice.evaluation.fits import Fits, Log
from sepsis_dice.evaluation.inference import Estimate
from sepsis_dice.evaluation.settings import NEURAL, Settings
from sepsis_dice.evaluation.subgroups import subgroup
from sepsis_dice.evaluation.transitions import Transitions

logger = logging.getLogger(__name__)

type Policy = np.ndarray | None
"""(rows, actions) chances. A row of NaN, or None for all rows, means as the log has it."""


class Evaluation:
    """`rows` is an evaluation table without `pi_*`. Every array here follows its order of rows."""

    def __init__(self, rows: pl.DataFrame, n_actions: int, settings: Settings) -> None:
        self.rows, self.n_actions, self.settings = rows, n_actions, settings
        self._log = Log(to_transitions(rows, n_actions), settings)

    def compare(
        self,
        policy: Policy,
        against: Policy = None,
        estimators: Sequence[str] | None = None,
        subgroups: Mapping[str, np.ndarray] | None = None,
        checks: Sequence[Check] = (),
    ) -> dict[str, Any]:
        """The result that docs/evaluate.md describes. `subgroups` are masks of the rows, read at
        each episode's first. `checks` were made elsewhere, and can withhold the verdict too."""
        comparisons = self._comparisons(policy, against, estimators)
        parts = [
            subgroup(comparisons[0], name, np.asarray(inside, bool)[self._first_rows])
            for name, inside in (subgroups or {}).items()
        ]
        return result.describe(comparisons, checks) | {"subgroups": parts}

    def difference(
        self, policy: Policy, against: Policy = None, estimator: str | None = None
    ) -> Estimate | None:
        return self._comparisons(policy, against, [estimator] if estimator else None)[0].difference

    def influence(
        self, policy: Policy, against: Policy = None, estimator: str | None = None
    ) -> pl.DataFrame:
        """How far the difference would fall without each `patient`, to first order."""
        difference = self.difference(policy, against, estimator)
        ids = self.rows["patient" if "patient" in self.rows.columns else "episode"]
        influence = None if difference is None else difference.influence
        rows = np.zeros(self._log.data.n_units, int)
        rows[self._log.data.units[1]] = self._first_rows
        patients = ids.gather(rows)
        return pl.DataFrame(
            {"patient": patients, "influence": influence},
            schema_overrides={"influence": pl.Float64},
        )

    @property
    def behaviour(self) -> np.ndarray:
        """(rows, actions): the logged behaviour's held-out propensities, from the features."""
        return self._by_source_row(self._log.on_features.behaviour)

    @property
    def value(self) -> np.ndarray:
        """The logged behaviour's held-out state values."""
        return self._by_source_row(self._log.on_features.value)

    @property
    def advantage(self) -> np.ndarray:
        """r + γ·V(s′) − V(s), less the part that the history foretells. NaN at a cut-off."""
        fit = self._log.on_features
        error = fit.rows.td_error(fit.value) - fit.drift
        return self._by_source_row(np.where(fit.rows.decided, error, np.nan))

    @property
    def _first_rows(self) -> np.ndarray:
        """Each episode's first row in the table."""
        assert self._log.data.source_row is not None
        return self._log.data.source_row[self._log.data.start_row]

    def _by_source_row(self, values: np.ndarray) -> np.ndarray:
        ordered = np.full((len(self.rows), *values.shape[1:]), np.nan)
        ordered[self._log.data.source_row] = values
        return ordered

    def _comparisons(
        self, policy: Policy, against: Policy, estimators: Sequence[str] | None
    ) -> list[Comparison]:
        return _comparisons(self._log, self._fits(policy), self._fits(against), estimators)

    def _fits(self, policy: Policy) -> Fits | None:
        if policy is None or np.isnan(policy).all():
            return None
        if policy.shape != (len(self.rows), self.n_actions):
            raise InputError(
                f"The policy gives {policy.shape} chances, not {len(self.rows), self.n_actions}."
            )
        return self._log.under(policy)


def _comparisons(
    log: Log, policy: Fits | None, against: Fits | None, estimators: Sequence[str] | None
) -> list[Comparison]:
    comparisons = []
    for name in choose(estimators, log):
        logger.info("Fitting %s", name)
        comparisons.append(Comparison(Side(log, policy, name), Side(log, against, name)))
        _ = comparisons[-1].difference
    return comparisons


def evaluate_transitions(
    transitions: Transitions, estimators: Sequence[str] | None, settings: Settings
) -> dict[str, Any]:
    """The policy that the transitions carry, against the logged behaviour."""
    log = Log(transitions, settings)
    comparisons = _comparisons(log, Fits(log, log.data, settings), None, estimators)
    return result.describe(comparisons, ()) | {"subgroups": []}


def evaluate_networks(
    transitions: Transitions, settings: Settings, networks: Iterable[tuple[int, int]]
) -> Iterator[dict[str, Any]]:
    """The neural DICE estimators at each (width, seed) of the hidden layer. All else is shared."""
    log = Log(transitions, settings)
    shared = Fits(log, log.data, settings).on_features
    for hidden, seed in networks:
        fits = Fits(log, log.data, replace(settings, hidden=hidden, seed=seed))
        fits.on_features = shared
        yield result.describe(_comparisons(log, fits, None, NEURAL), ())


def fit_weights(
    transitions: Transitions, names: Sequence[str], settings: Settings
) -> dict[str, Estimate | str | None]:
    """Each named DICE estimate, with a weight per transition (padding aside), or why it failed."""
    log = Log(transitions, replace(settings, intervals=False))
    fits = Fits(log, log.data, log.settings)
    return {name: Side(log, fits, name).outcome for name in names}
