"""Runs estimators on transitions and reports them, with the verdict, as plain data."""

import logging
from collections.abc import Sequence
from dataclasses import asdict, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from sepsis_dice.evaluation import verdict
from sepsis_dice.evaluation.episodes import to_transitions
from sepsis_dice.evaluation.estimate import Estimate, FitError, return_range
from sepsis_dice.evaluation.fits import Fits
from sepsis_dice.evaluation.settings import IMPORTANCE, Settings
from sepsis_dice.evaluation.transitions import Transitions

logger = logging.getLogger(__name__)
_RANGE_SLACK = 0.05


class _Outcome(NamedTuple):
    estimate: Estimate | None = None
    difference: Estimate | None = None
    failure: str | None = None


def evaluate_transitions(
    transitions: Transitions, estimators: Sequence[str] | None, settings: Settings
) -> dict[str, Any]:
    """Every estimate asked for; the comparison and its support belong to the first."""
    with Fits(transitions, settings) as fits:
        return _result(transitions, fits, fits.choose(estimators))


def _result(transitions: Transitions, fits: Fits, names: list[str]) -> dict[str, Any]:
    settings = fits.settings
    limits = return_range(transitions, settings.gamma, settings.average_reward)
    outcomes = [_outcome(fits, name, limits) for name in names]
    entries = [
        {
            "estimator": name,
            **_summary(estimate, settings, limits),
            "difference": _summary(difference, settings),
            "unsupported": fits.fit_for(name).unsupported,
            "failure": failure,
            "diagnostics": estimate.diagnostics if estimate else {},
        }
        for name, (estimate, difference, failure) in zip(names, outcomes, strict=True)
    ]

    (first, difference, failure), entry = outcomes[0], entries[0]
    support = verdict.measure_support(fits.data, first.weights if first else None)
    difference = difference if settings.intervals else None
    doubt = first.doubt if first else f"the fit failed: {failure}"
    decision, reason = verdict.decide(difference, doubt, support, entry["unsupported"])
    baseline = _summary(fits.logged(names[0]), settings, limits)
    survival = settings.gamma == 1 and not settings.average_reward and limits == (0, 1)
    return {
        "estimates": entries,
        "logged": baseline,
        "difference": entry["difference"],
        "verdict": decision,
        "unsupported": entry["unsupported"],
        "reason": reason,
        "gamma": settings.gamma,
        "support": asdict(support) | {"worst_case": _worst_case(entry, limits)},
        "confounding": _confounding(entry["difference"], baseline["value"] if survival else None),
        "notes": _notes(transitions, names, entry["unsupported"]),
    }


def fit_weights(transitions: Transitions, name: str, settings: Settings) -> np.ndarray:
    """Each transition's weight, padding aside, under the named DICE estimator, or FitError."""
    with Fits(transitions, replace(settings, intervals=False)) as fits:
        weights = fits.estimate(name).weights
    assert weights is not None
    return weights


def _outcome(fits: Fits, name: str, limits: tuple[float, float]) -> _Outcome:
    logger.info("Fitting %s", name)
    try:
        estimate = fits.estimate(name)
        if not np.isfinite(estimate.value):
            raise FitError("the fit diverged")
        if name != "sis":  # which is unbiased only as it is, even outside the range
            estimate = _within(limits, estimate, fits.data)
    except FitError as error:
        return _Outcome(failure=str(error))
    if (logged := fits.logged(name)) is None:
        return _Outcome(estimate)
    gain, deferred = estimate.minus(logged), fits.fit_for(name).deferred_share
    return _Outcome(
        estimate.allowing_for(deferred, gain.value), gain.allowing_for(deferred, gain.value)
    )


def _within(limits: tuple[float, float], estimate: Estimate, data: Transitions) -> Estimate:
    inside = float(np.clip(estimate.value, *limits))
    if abs(inside - estimate.value) > _RANGE_SLACK * max(abs(inside), np.abs(data.reward).max()):
        raise FitError(
            f"the value lies outside the possible returns, {limits[0]:g} to {limits[1]:g}"
        )
    return replace(estimate, value=inside)


def _summary(
    estimate: Estimate | None, settings: Settings, limits: tuple[float, float] | None = None
) -> dict[str, Any]:
    interval = estimate.interval() if estimate and settings.intervals else None
    numbers = [estimate.value if estimate else None, *(interval or (None, None))]
    low, high = limits or (-np.inf, np.inf)
    if estimate:  # `sis` may lie outside
        low, high = min(low, estimate.value), max(high, estimate.value)
    kept = [None if x is None else float(np.clip(x, low, high)) for x in numbers]
    return dict(zip(("value", "lower", "upper"), kept, strict=True))


def _worst_case(entry: dict[str, Any], limits: tuple[float, float]) -> dict[str, float | None]:
    """The value if every unsupported episode had the worst return, or the best."""
    value, share, (low, high) = entry["value"], entry["unsupported"], limits
    if value is None or (share and np.isinf(high - low)):
        return {"lower": None, "upper": None}
    margin = share and share * (high - low)
    lower, upper = np.clip([value - margin, value + margin], low, high).tolist()
    return {"lower": lower, "upper": upper}


def _confounding(difference: dict[str, Any], logged: float | None) -> dict[str, float | None]:
    point = nearest = None
    if logged is not None and difference["value"] is not None:
        point = verdict.e_value(logged + difference["value"], logged)
        if difference["lower"] is not None:
            least = float(np.clip(0, difference["lower"], difference["upper"]))
            nearest = verdict.e_value(logged + least, logged)
    return {"e_value": point, "e_value_interval": nearest}


def _notes(data: Transitions, names: list[str], unsupported: float) -> list[str]:
    notes = []
    if data.behavior_prob is None and any(not name.startswith("tabular") for name in names):
        users = [name for name in names if name in IMPORTANCE]
        notes.append(
            "The table has no behavior_prob, so the logged behaviour was estimated"
            + (f" for {' and '.join(users)}." if users else ".")
        )
    if unsupported >= 0.005:
        notes.append(
            "Where the records do not cover the policy, it defers to the logged behaviour."
        )
    if data.episode is not None and data.terminal.sum() < data.n_starts:
        notes.append("Cut-off episodes are completed with the fitted value of their last row.")
    return notes


class Evaluation:
    """Logged rows, on which any number of policies can be compared."""

    def __init__(self, rows: pl.DataFrame, n_actions: int, settings: Settings) -> None:
        self.rows, self.n_actions, self.settings = rows, n_actions, settings

    @cached_property
    def _inputs(self) -> np.ndarray:
        from sklearn.preprocessing import OneHotEncoder

        from sepsis_dice.evaluation.episodes import _features
        from sepsis_dice.evaluation.neural.inputs import standardise

        features = _features(self.rows)
        if features is None:
            return OneHotEncoder().fit_transform(self.rows.select("state").to_numpy())
        return standardise(features)

    @cached_property
    def behaviour(self) -> np.ndarray:
        from sklearn.linear_model import LogisticRegression

        known = self.rows["action"].is_not_null().to_numpy()
        action = self.rows["action"].fill_null(0).to_numpy().astype(int)
        model = LogisticRegression(C=0.05).fit(self._inputs[known], action[known])
        chances = np.zeros((len(action), self.n_actions))
        chances[:, model.classes_] = model.predict_proba(self._inputs)
        return chances

    @cached_property
    def advantage(self) -> np.ndarray:
        from sklearn.linear_model import Ridge

        total = self.rows.select(pl.col("reward").sum().over("episode")).to_series()
        value = Ridge(300).fit(self._inputs, total).predict(self._inputs)
        ahead = pl.col("value").shift(-1).over("episode", order_by="step")
        error = pl.when("terminal").then("reward").otherwise(ahead) - pl.col("value")
        return self.rows.with_columns(value=value).select(error.fill_null(0)).to_series().to_numpy()

    def _transitions(self, policy: np.ndarray | None) -> Transitions:
        if policy is None or np.isnan(policy).any():
            policy = np.nan * self.behaviour if policy is None else policy
            policy = np.where(np.isnan(policy), self.behaviour, policy)
        chances = pl.DataFrame(policy, [f"pi_{a}" for a in range(self.n_actions)], orient="row")
        return to_transitions(self.rows.drop("^pi_\\d+$").hstack(chances))

    def _difference(self, policy: np.ndarray | None, against: np.ndarray | None) -> Estimate:
        with Fits(self._transitions(policy), self.settings) as fits:
            first, second = fits.estimate("doubly-robust"), fits.logged("doubly-robust")
        if against is not None:
            with Fits(self._transitions(against), self.settings) as fits:
                second = fits.estimate("doubly-robust")
        assert second is not None
        return first.minus(second)

    def compare(
        self,
        policy: np.ndarray | None,
        against: np.ndarray | None = None,
        estimators: Sequence[str] | None = None,
        subgroups: Any = None,
        checks: Sequence[dict[str, Any]] = (),
    ) -> dict[str, Any]:
        result = evaluate_transitions(self._transitions(policy), estimators, self.settings)
        result |= {"against": result["logged"], "checks": list(checks), "subgroups": []}
        result |= {"smallest_detectable": None, "lacking": [], "review": None}
        result["confounding"] |= dict.fromkeys(("needed", "needed_interval", "strongest_feature"))
        if against is not None:
            other = evaluate_transitions(self._transitions(against), None, self.settings)
            result["against"] = {key: other["estimates"][0][key] for key in result["logged"]}
            result["difference"] = _summary(self._difference(policy, against), self.settings)
        if failed := [check for check in checks if not check["passed"]]:
            result |= {"verdict": "not evaluable", "reason": failed[0]["detail"]}
        return result
