"""Every estimator by name: what it needs, and how its number comes from the fits."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Literal

from sepsis_dice.errors import InputError
from sepsis_dice.evaluation import settings
from sepsis_dice.evaluation.estimators import importance, neural
from sepsis_dice.evaluation.fits import Fits, Log
from sepsis_dice.evaluation.inference import Estimate, FitError
from sepsis_dice.evaluation.states.fit import StateFit

Need = Literal["state", "features", "episode"]
_NEEDS = {
    "state": "needs the column 'state'",
    "features": "needs features: columns named x_*",
    "episode": "needs whole episodes",
}


@dataclass(frozen=True)
class Estimator:
    function: Callable[[Fits], Estimate]
    needs: Need | None = None
    """The field of `Transitions` without which it cannot run."""
    is_bounded: bool = True
    """Whether a value outside the possible returns is a fault."""


def _fqe(fits: Fits) -> Estimate:
    if isinstance(fits.default, StateFit):
        return fits.default.fqe()
    value = float(fits.default.predictions.value[fits.default.data.start_row].mean())
    # Q's own residuals cannot show its bias. Its distance from the doubly robust estimate can.
    robust = fits.default.doubly_robust
    bias = math.hypot(value - robust.value, robust.bias)
    return replace(robust, value=value, bias=bias, diagnostics={})


def _importance_sampling(fits: Fits, normalise: bool) -> Estimate:
    data, fit = fits.data, fits.default
    value = fit.predictions.value if data.has_cut_offs else None
    returns = importance.episode_returns(data, fits.settings.gamma, value)
    estimate = importance.importance_sampling(data, returns, fit.ratio, normalise)
    if estimate.influence is None or not fits.settings.intervals:
        return estimate
    try:
        # A sample that lacks the rare heavy episodes looks precise, but lies apart.
        return replace(estimate, bias=estimate.value - fits.default.doubly_robust.value)
    except FitError:
        return replace(estimate, influence=None)


def _tabular(fits: Fits, name: str) -> Estimate:
    return fits.on_states.dice(name)


REGISTRY = {
    settings.DEFAULT_ESTIMATOR: Estimator(lambda fits: fits.default.doubly_robust),
    **{name: Estimator(partial(_tabular, name=name), "state") for name in settings.TABULAR},
    **{name: Estimator(partial(neural.dice, name=name), "features") for name in settings.NEURAL},
    "tabular-coin-dice": Estimator(lambda fits: fits.on_states.coin(), "state"),
    "neural-coin-dice": Estimator(neural.coin_dice, "features"),
    "fqe": Estimator(_fqe),
    # It is unbiased only as it is, even outside the range.
    "sis": Estimator(partial(_importance_sampling, normalise=False), "episode", is_bounded=False),
    "wis": Estimator(partial(_importance_sampling, normalise=True), "episode"),
}


def choose(asked: Sequence[str] | None, log: Log) -> list[str]:
    """The estimators to run, in the order asked for."""
    settings.check_estimators(asked or ())
    fitting = [name for name in REGISTRY if not _obstacle(name, log)]
    if not asked:
        return [
            name
            for name in (settings.DEFAULT_ESTIMATOR, *settings.AVERAGE_REWARD)
            if name in fitting
        ][:1]
    names = [each for name in asked for each in (fitting if name == "all" else [name])]
    for name in names:
        if obstacle := _obstacle(name, log):
            raise InputError(f"The estimator {name} {obstacle}.")
    return list(dict.fromkeys(names))


def _obstacle(name: str, log: Log) -> str | None:
    needs = REGISTRY[name].needs
    if needs and not log.has(needs):
        return _NEEDS[needs]
    if log.settings.average_reward and name not in settings.AVERAGE_REWARD:
        return f"has no average-reward form; choose from {', '.join(settings.AVERAGE_REWARD)}"
    return None
