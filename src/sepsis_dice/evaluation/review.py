"""What a reviewer asks of an adjusted comparison: overlap, calibration, balance and adherence."""

from typing import Any

import numpy as np

lazy from sepsis_dice.evaluation.policy_fit import PolicyFit

_OVERLAP_EDGES = (0, 0.01, 0.02, 0.05, 0.1, 0.2, 0.4, 0.6, 0.8, 1)
_CALIBRATION_GROUPS = 10


def review(fit: PolicyFit) -> dict[str, Any]:
    data, behaviour = fit.data, fit.logged.behaviour
    policy = data.policy[data.row]
    decides = ~np.isnan(policy[:, 0])
    agreed = np.nan_to_num(policy[np.arange(len(data)), data.action], nan=1.0)
    chance = np.einsum("ra,ra->r", policy[decides], behaviour[data.row[decides]])
    counts = np.histogram(chance.clip(0, 1), _OVERLAP_EDGES)[0].tolist()
    stays = None
    if data.episode is not None:
        stays = float(np.exp(np.bincount(data.episode, np.log(agreed + 1e-300))).mean())
    return {
        "features": [fit.logged.feature_names[index] for index in _varying(fit)],
        "overlap": [
            {"lower": lower, "upper": upper, "decisions": count}
            for lower, upper, count in zip(_OVERLAP_EDGES, _OVERLAP_EDGES[1:], counts, strict=False)
        ],
        "calibration": _calibration(1 - behaviour[data.row, 0], data.action > 0),
        "balance": _balance(fit, agreed * decides, decides),
        "followed": {
            "decisions": float(agreed[decides].mean()) if decides.any() else None,
            "stays": stays,
        },
        "left_to_clinicians": float(1 - decides.mean()),
    }


def _varying(fit: PolicyFit) -> np.ndarray:
    feature = fit.logged.columns.feature
    return np.unique(feature[feature >= 0])


def _calibration(predicted: np.ndarray, treated: np.ndarray) -> list[dict[str, Any]]:
    """The chance of any action but the first, against how often one was taken."""
    groups = np.array_split(np.argsort(predicted), min(_CALIBRATION_GROUPS, len(predicted)))
    return [
        {
            "predicted": float(predicted[own].mean()),
            "observed": float(treated[own].mean()),
            "decisions": len(own),
        }
        for own in groups
    ]


def _balance(fit: PolicyFit, agreed: np.ndarray, decides: np.ndarray) -> list[dict[str, Any]]:
    """Decisions that agreed with the policy against all at which it decides, in standard
    deviations, before and after weighting by π / b. A feature is shown by its worst column."""
    columns, row = fit.logged.columns, fit.data.row
    weights = np.zeros((3, len(fit.rows)), np.float32)
    weights[:, row] = decides, agreed, fit.support.ratio[row] * decides
    if not weights.any(axis=1).all():
        return []
    means = (weights / weights.sum(axis=1, keepdims=True)) @ columns.values
    spread = columns.values[:: len(fit.rows) // 50_000 + 1].std(axis=0).clip(min=0.1)
    before, after = (means[1:] - means[0]) / spread
    rows = []
    for index in _varying(fit):
        name = fit.logged.feature_names[index]
        own = np.flatnonzero(columns.feature == index)
        worst = own[np.abs(before[own]).argmax()]
        rows.append({"feature": name, "before": float(before[worst]), "after": float(after[worst])})
    return rows
