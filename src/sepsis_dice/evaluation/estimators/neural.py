"""The neural DICE estimates: the rewards, weighted by a fitted distribution correction."""

from dataclasses import replace

import numpy as np

from sepsis_dice.evaluation.checks.flow import flow_imbalance
from sepsis_dice.evaluation.estimators.coin import with_coin_bounds
from sepsis_dice.evaluation.estimators.doubly_robust import weighted_residuals
from sepsis_dice.evaluation.fits import Fits
from sepsis_dice.evaluation.inference import Critic, Estimate, FitError, lagrangian
from sepsis_dice.evaluation.settings import GRADIENT
lazy from sepsis_dice.evaluation.thesis import descent_ascent

_MASS_TOLERANCE = 0.15


def dice(fits: Fits, name: str) -> Estimate:
    settings, fit = fits.settings, fits.on_features
    data = fit.data
    if settings.solver == "descent-ascent":
        weights = held_out = _descent_ascent(fits, name)
    else:
        fitted = fits.neural.weights(name)
        weights, held_out = fitted.trained, fitted.held_out
    size = len(data) if settings.average_reward else data.n_starts
    leaving = 1 - data.continuation(settings.gamma) + settings.average_reward
    simple, mass = float(weights @ data.reward) / size, float(weights @ leaving) / size
    if not abs(mass - 1) <= _MASS_TOLERANCE:
        raise FitError(f"the weights are not normalised: they sum to {mass:.3g}, not 1")
    imbalance, is_balanced = flow_imbalance(fit, held_out)
    if not is_balanced:
        raise FitError(
            "the weights leave the flow unbalanced on held-out patients: the policy may lead "
            "where the records do not"
        )
    value = simple / mass if settings.weighted else simple
    estimate = Estimate(value, weights=weights)
    # The plain solver's own noise is unknown, so an interval around it would not cover.
    if settings.intervals and settings.solver == "default":
        record = fit.predictions
        critic = Critic(record.value[data.start_row], record.residual)
        estimate = lagrangian(data, critic, weights, settings.average_reward)
        robust = estimate if settings.average_reward else fit.doubly_robust
        estimate = replace(estimate, value=value, bias=simple / mass - robust.value)
    diagnostics: dict[str, float | str | None] = {
        "solver": settings.solver,
        "simple": simple,
        "weighted": simple / mass,
        "normalisation": mass,
        "held_out_flow": imbalance,
    }
    return replace(estimate, diagnostics=diagnostics)


def coin_dice(fits: Fits) -> Estimate:
    """The cross-fitted Lagrangian, with the weights solved again for each reweighting."""
    fit = fits.on_features
    size = fit.data.starts_per_unit

    def refit(unit_weight: np.ndarray | None) -> Estimate:
        weights = fits.neural.weights(GRADIENT, unit_weight)
        estimate = weighted_residuals(fit.predictions, weights.state_ratio, weights.held_out)
        assert estimate.influence is not None
        mass = np.ones(len(size)) if unit_weight is None else unit_weight
        shift = mass @ estimate.influence * size.sum() / (mass @ size)
        return replace(estimate, value=estimate.value + float(shift))

    centre = refit(None)
    if not fits.settings.intervals:
        return centre
    centre = replace(centre, bias=centre.value - fit.doubly_robust.value)
    return with_coin_bounds(centre, refit, 1 + (centre.bias / (centre.standard_error + 1e-12)) ** 2)


def _descent_ascent(fits: Fits, name: str) -> np.ndarray:
    settings, fit = fits.settings, fits.on_features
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
    trained = descent_ascent.train(
        replace(fit.data, policy=fit.support.policy), name, [run], schedule
    )
    if trained.failures[0]:
        raise FitError(trained.failures[0])
    return trained.weights[0]
