"""The estimators on features."""

from dataclasses import replace
from functools import cached_property

import numpy as np
import torch
from torch import Tensor

from sepsis_dice.evaluation.coin import with_coin_bounds
from sepsis_dice.evaluation.estimate import Estimate, FitError, lagrangian
from sepsis_dice.evaluation.model import deferred_share
from sepsis_dice.evaluation.neural import descent_ascent, robust
from sepsis_dice.evaluation.neural.basis import solve
from sepsis_dice.evaluation.neural.checks import check_flow, check_normalisation
from sepsis_dice.evaluation.neural.design import Design
from sepsis_dice.evaluation.neural.representation import Representation, array
from sepsis_dice.evaluation.neural.weights import BALANCED, STEADY, Weights, climb, solve_weights
from sepsis_dice.evaluation.settings import GRADIENT, Settings
from sepsis_dice.evaluation.transitions import Transitions

# A value from Q alone inherits all its bias, so it is shrunk little.
_FQE_RIDGE = (1.0, 1.0)


class FeatureFit:
    """Learns the representation once and serves every estimator that works on features."""

    def __init__(self, data: Transitions, settings: Settings, exact: bool) -> None:
        self.data, self.settings = data, settings
        self.shared = Representation(data, settings, exact)
        self.ratio = self.shared.ratio
        if data.behavior_prob is None and self.ratio.any():
            # A true π/b averages 1. A fitted one misses a little, which a product compounds.
            self.ratio = self.ratio / self.ratio.mean()

    @cached_property
    def cells(self) -> np.ndarray:
        """Deciles of the leading input, on which residuals are averaged."""
        leading = self.shared.inputs[:, 0]
        return np.digitize(leading, np.quantile(leading, np.arange(1, 10) / 10))

    @cached_property
    def unsupported(self) -> float:
        """Fitted evaluation of the chance to meet an unseen action, stopping at the first."""
        data, shared = self.data, self.shared
        meets = (data.policy * ~shared.seen).sum(axis=1)
        if self.settings.average_reward or meets.mean() < 1e-6:
            return float(meets.mean())
        gamma = 1.0 if data.terminal.any() else self.settings.gamma
        design = shared.design(None, data.policy * shared.seen, gamma)
        target = design.taken.total(shared.tensor(data.continuation(gamma) * meets[data.next_row]))
        try:
            later = design.inflow @ solve(self._system(design), target)
        except FitError:
            return 1.0
        first = meets[data.start_row].mean()
        return float(np.clip(first + float(later) / data.n_starts, first, 1))

    @cached_property
    def deferred_share(self) -> float:
        return deferred_share(self.data.policy, self.shared.seen, self.shared.behaviour)

    def doubly_robust(self) -> Estimate:
        estimate = self._robust[0]
        if self.settings.intervals:
            estimate = replace(estimate, bias=self._fitting_error)
        try:
            check_flow(self.shared, self._steady.held_out(self.shared.fold))
        except FitError as error:
            # Q may still carry the estimate, but nothing would tell if it did not.
            return replace(estimate, doubt=f"too little overlap: {error}")
        return estimate

    def coin(self) -> Estimate:
        """The cross-fitted Lagrangian, with both last layers solved again for each reweighting."""
        shared, steady, size = self.shared, self._steady, self.data.starts_per_unit

        def refit(unit_weight: np.ndarray) -> Estimate:
            weights = solve_weights(shared, GRADIENT, steady.decay, steady.thetas, unit_weight)
            estimate, _ = robust.doubly_robust(shared, weights, self._robust[1:], unit_weight)
            assert estimate.influence is not None
            shift = unit_weight @ estimate.influence * size.sum() / (unit_weight @ size)
            return replace(estimate, value=estimate.value + float(shift))

        centre = self.doubly_robust()
        if not self.settings.intervals:
            return centre
        inflation = 1 + (centre.bias / (centre.standard_error + 1e-12)) ** 2
        return with_coin_bounds(centre, refit, inflation)

    def fqe(self) -> Estimate:
        """The fixed point of fitted Q iteration on the last layer, solved in one step."""
        data = self.data
        values, _ = self.completion(data.start_row, np.ones(data.n_starts), logged=False)
        value = float(values.mean())
        if not self.settings.intervals:
            return Estimate(value)
        # Q's own residuals cannot show its bias. Its distance from the doubly robust one can.
        robust_estimate = self._robust[0]
        return replace(robust_estimate, value=value, bias=value - robust_estimate.value)

    def completion(
        self, rows: np.ndarray, mass: np.ndarray, logged: bool
    ) -> tuple[np.ndarray, ...]:
        """The fitted value at `rows`, and each transition's effect on their `mass`-weighted sum."""
        shared, basis = self.shared, self.shared.bases[0]
        policy = shared.behaviour if logged else shared.policy
        design = shared.design(None, policy, self.settings.gamma)
        system, reward = self._system(design), shared.tensor(self.data.reward)
        if not logged:
            regression = design.taken.second_moment + basis.ridge(*_FQE_RIDGE)
            growth = 1 - torch.linalg.eigvals(solve(regression, system))
            if growth.abs().max() >= 1:
                raise FitError("fitted Q iteration diverges on these data")
        theta = solve(system, design.taken.total(reward))
        adjoint = solve(system.T, shared.inflow(basis, rows, mass, policy))
        effect = (design.taken @ adjoint) * (reward - design.flow @ theta)
        return (array(basis.table(theta))[rows] * policy[rows]).sum(axis=1), array(effect)

    def dice(self, name: str) -> Estimate:
        data, shared, settings = self.data, self.shared, self.settings
        if settings.solver == "descent-ascent":
            weights = held_out = self._descent_ascent(name)
        else:
            fitted = self._balanced
            if name != GRADIENT:
                fitted = solve_weights(shared, name, fitted.decay, fitted.thetas)
            weights, held_out = fitted.trained(shared.fold), fitted.held_out(shared.fold)
        mass = check_normalisation(shared, weights)
        simple = self._simple(weights)
        diagnostics: dict[str, float | str | None] = {
            "solver": settings.solver,
            "simple": simple,
            "weighted": simple / mass,
            "normalisation": mass,
            "held_out_flow": check_flow(shared, held_out),
        }
        estimate = Estimate(simple, weights=weights)
        # The plain solver's own noise is unknown, so an interval around it would not cover.
        if settings.intervals and settings.solver == "default":
            critic = self._robust[0].critic
            assert critic is not None
            estimate = lagrangian(data, critic, weights, settings.average_reward)
            estimate = replace(estimate, bias=self._fitting_error)
        value = simple / mass if settings.weighted else simple
        return replace(estimate, value=value, diagnostics=diagnostics)

    @cached_property
    def _fitting_error(self) -> float:
        """The gap between two estimates with the same influence: it is all due to the fitting."""
        try:
            weights = self._balanced.trained(self.shared.fold)
            mass = check_normalisation(self.shared, weights)
        except FitError:
            return self._robust[0].standard_error
        return self._simple(weights) / mass - self._robust[0].value

    def _simple(self, weights: np.ndarray) -> float:
        size = len(self.data) if self.settings.average_reward else self.data.n_starts
        return float(weights @ self.data.reward) / size

    @cached_property
    def _steady(self) -> Weights:
        return climb(self.shared, STEADY)

    @cached_property
    def _balanced(self) -> Weights:
        """GradientDICE is the best conditioned, so the others start from its solution."""
        steady = self._steady
        return steady if steady.decay == BALANCED[-1][0] else climb(self.shared, BALANCED, steady)

    @cached_property
    def _robust(self) -> tuple[Estimate, robust.Ridge]:
        return robust.doubly_robust(self.shared, self._steady)

    def _descent_ascent(self, name: str) -> np.ndarray:
        settings = self.settings
        schedule = descent_ascent.Schedule(
            hidden=settings.hidden or 32,
            optimizer="adam",
            decay=0.1,
            log_every=500,
            p=settings.p,
            average_reward=settings.average_reward,
            device=settings.device,
        )
        run = descent_ascent.Run(settings.gamma, lam=settings.lam, seed=settings.seed)
        deferred = replace(self.data, policy=self.shared.policy)
        fit = descent_ascent.train(deferred, name, [run], schedule)
        if fit.failures[0]:
            raise FitError(fit.failures[0])
        return fit.weights[0]

    def _system(self, design: Design) -> Tensor:
        return design.taken.cross(design.flow).T + self.shared.bases[0].ridge(*_FQE_RIDGE)
