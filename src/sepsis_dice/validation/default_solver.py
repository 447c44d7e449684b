"""The neural estimators as users get them: the default solver, with no setting but γ."""

from collections.abc import Mapping, Sequence

import numpy as np
import polars as pl

from sepsis_dice.evaluation.evaluate import fit_weights
from sepsis_dice.evaluation.inference import Estimate
from sepsis_dice.evaluation.settings import AVERAGE_REWARD, NEURAL, Settings
from sepsis_dice.evaluation.transitions import Transitions
from sepsis_dice.validation.references import as_correction, per_step

_SCHEMA = {"estimator": pl.String, "gamma": pl.Float64, "value": pl.Float64, "failure": pl.String}


def default_settings(gamma: float, seed: int) -> Settings:
    """γ = 1 stands for average reward."""
    return Settings(gamma, seed, average_reward=gamma == 1, intervals=False)


def default_estimates(
    data: Transitions,
    gammas: Sequence[float],
    seed: int,
    corrections: Mapping[float, np.ndarray] | None = None,
) -> pl.DataFrame:
    """ρ by estimator and γ; it is null where the fit failed.

    With the exact (rows, actions) `corrections` at each γ, there is a `weight_mse` too.
    """
    rows: list[dict[str, object]] = []
    for gamma in gammas:
        names = [name for name in NEURAL if gamma < 1 or name in AVERAGE_REWARD]
        for name, fit in fit_weights(data, names, default_settings(gamma, seed)).items():
            rows.append({"estimator": name, "gamma": gamma})
            if not isinstance(fit, Estimate):
                rows[-1]["failure"] = fit
                continue
            rows[-1]["value"] = per_step(gamma) * fit.value
            if corrections and fit.weights is not None:
                exact = corrections[gamma][data.row, data.action]
                error = as_correction(fit.weights, data, gamma) - exact
                rows[-1]["weight_mse"] = float(np.mean(error**2))
    return pl.from_dicts(rows, _SCHEMA | ({"weight_mse": pl.Float64} if corrections else {}))
