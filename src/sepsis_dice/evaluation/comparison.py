"""One policy against another, by one estimator: the estimates, and the checks on their gap."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from sepsis_dice.evaluation.checks import hidden_cause, last_rows
from sepsis_dice.evaluation.checks.check import Check
from sepsis_dice.evaluation.checks.flow import FLOW, flow_check
from sepsis_dice.evaluation.estimators import importance
from sepsis_dice.evaluation.estimators.registry import REGISTRY
from sepsis_dice.evaluation.fits import Fits, Log
from sepsis_dice.evaluation.inference import Estimate, FitError
from sepsis_dice.evaluation.states.fit import StateFit
from sepsis_dice.evaluation.thesis.error_bounds import residual_bounds
lazy from sepsis_dice.evaluation.policy_fit import PolicyFit

_RANGE_SLACK = 0.05
_MOST_DEFERRED = 0.9


@dataclass
class Side:
    """A policy's value by the estimator `name`. Without `fits`, it is the logged behaviour's."""

    log: Log
    fits: Fits | None
    name: str

    @property
    def fit(self) -> StateFit | PolicyFit:
        return (self.fits or self.log.as_logged).serving(REGISTRY[self.name].needs)

    @property
    def unsupported(self) -> float:
        return self.fit.unsupported if self.fits else 0.0

    @cached_property
    def outcome(self) -> Estimate | str | None:
        """The estimate, the reason for its failure, or None for the return of independent draws."""
        try:
            return self._estimate(self.fits) if self.fits else self._logged()
        except FitError as error:
            return str(error)

    @property
    def estimate(self) -> Estimate | None:
        return self.outcome if isinstance(self.outcome, Estimate) else None

    def _estimate(self, fits: Fits) -> Estimate:
        estimator, settings = REGISTRY[self.name], fits.settings
        estimate = estimator.function(fits)
        if not np.isfinite(estimate.value):
            raise FitError("the fit diverged")
        if estimate.critic and estimate.weights is not None and not settings.average_reward:
            fit = self.fit
            bounds = residual_bounds(
                fit.data, fit.cells, estimate.critic, estimate.weights, settings.gamma
            )
            estimate = replace(estimate, diagnostics=estimate.diagnostics | bounds)
        limits = self.log.return_range
        inside = float(np.clip(estimate.value, *limits)) if estimator.is_bounded else estimate.value
        slack = _RANGE_SLACK * max(abs(inside), np.abs(fits.data.reward).max())
        if abs(inside - estimate.value) > slack:
            raise FitError(
                f"the value lies outside the possible returns, {limits[0]:g} to {limits[1]:g}"
            )
        return replace(estimate, value=inside)

    def _logged(self) -> Estimate | None:
        data, settings = self.log.data, self.log.settings
        if settings.average_reward:
            return importance.mean_reward(data)
        if data.episode is None:
            return None
        if not data.has_cut_offs:
            returns = importance.episode_returns(data, settings.gamma)
            return importance.weighted_mean(data, returns, np.ones(data.n_starts))
        estimate = self.fit.doubly_robust
        limits = self.log.return_range
        return replace(estimate, value=float(np.clip(estimate.value, *limits)))

    def deferral_margin(self) -> float:
        """What the policy defers may do as much good, or harm, in proportion, as the rest does."""
        if self.fits is None or not (share := min(self.fit.deferred_share, _MOST_DEFERRED)):
            return 0.0
        logged = Side(self.log, None, self.name).estimate
        gain = self.estimate.value - logged.value if self.estimate and logged else 0.0
        return abs(gain) * share / (1 - share)

    def with_interval(self) -> Estimate | None:
        margin = self.deferral_margin()
        return self.estimate and self.estimate.widened(margin, margin)


@dataclass
class Comparison:
    policy: Side
    against: Side

    @cached_property
    def difference(self) -> Estimate | None:
        if self.policy.estimate is None or self.against.estimate is None:
            return None
        difference = self.policy.estimate.minus(self.against.estimate)
        return difference.widened(self.deferral_margin, self.deferral_margin)

    @cached_property
    def deferral_margin(self) -> float:
        return self.policy.deferral_margin() + self.against.deferral_margin()

    def on(self, log: Log) -> Comparison:
        """The same question, asked of a part of the records."""
        sides = (self.policy, self.against)
        return Comparison(*(Side(log, s.fits and s.fits.on(log), s.name) for s in sides))

    @cached_property
    def folded(self) -> Estimate | None:
        """The difference without last rows, if their doses look cut short."""
        log = self.policy.log
        if not self._has_courses or not last_rows.has_low_last_doses(
            log.data, self.decided_sides[0].fit.doses
        ):
            return None
        return self.on(log.folded).difference or Estimate(0.0)

    def checks(self) -> list[Check]:
        """Whichever estimator gives the verdict, these rest on the doubly robust one's fits."""
        if self.difference is None or not self.decided_sides:
            return []
        try:
            found = [
                flow_check(side.fit, side.fit.visits * side.fit.predictions.ratio)
                for side in self.decided_sides
                if not isinstance(side.fit, StateFit) and side.log.data.episode is not None
            ]
            traces = self._traces() if self._has_courses else None
        except FitError as error:
            return [
                Check(name="flow", label=FLOW, passed=False, detail=f"Too little overlap: {error}.")
            ]
        return [
            *sorted(found, key=lambda check: bool(check["passed"]))[:1],
            hidden_cause.hidden_cause_check(traces, self.difference),
            last_rows.last_rows_check(self.difference, self.folded, self._has_courses),
        ]

    @property
    def decided_sides(self) -> list[Side]:
        return [side for side in (self.policy, self.against) if side.fits]

    @property
    def _has_courses(self) -> bool:
        if not (self.decided_sides and self.difference and self.difference.interval()):
            return False
        return self.policy.log.has_past and bool(self.policy.log.data.step.any())

    def _traces(self) -> hidden_cause.Traces:
        fit = self.decided_sides[0].fit
        moved = sum(
            sign * side.fit.visits[:, None] * side.fit.doses.shift
            for sign, side in ((1, self.policy), (-1, self.against))
            if side.fits
        )
        return hidden_cause.find_traces(fit.data, fit.doses, fit.residual, np.asarray(moved))
