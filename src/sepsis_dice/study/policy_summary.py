"""Whom a policy treats differently, how, how often and on which features: aggregates alone."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl
from scipy.stats import rankdata

from sepsis_dice.cohort.encoding import encode, fit_encoding, is_missing, labels
from sepsis_dice.policies.terms import forward_selection
from sepsis_dice.study.disclosure import SMALLEST_CELL, cells_to_hide, is_small

LEFT, OTHER = "As the clinicians do", "Other choices"
STEP = "x_ step"  # no feature's name starts with a space
_CHOICES = 5
_FEATURES = 4
_TELLING = 0.02  # of the variation in the policy's choice, that a further feature must explain
_RANKED_ROWS = 20_000


def summarise_policy(
    rows: pl.DataFrame, chances: np.ndarray, actions: Sequence[str], levels: np.ndarray, seed: int
) -> dict[str, Any]:
    """A share or a median is None where fewer than 10 patients stand behind it or its rest.

    Of a policy that draws its doses, one draw at each decision is described.
    """
    decided = rows["action"].is_not_null().to_numpy()
    rows, chances = rows.filter(decided), chances[decided]
    left, given = np.isnan(chances[:, 0]), rows["action"].to_numpy()
    luck = np.random.default_rng(seed).random((len(rows), 1))
    choice = np.where(left, given, (chances.cumsum(axis=1)[:, :-1] < luck).sum(axis=1))
    change = np.sign(levels[choice] - levels[given])
    more, less = (change > 0).any(axis=1), (change < 0).any(axis=1)
    kinds = {
        "left": left,
        "same": ~left & ~more & ~less,
        "more": more & ~less,
        "less": less & ~more,
    }
    kinds["mixed"] = more & less
    patient = rows["patient"].rank("dense").to_numpy()
    changed = len(np.unique(patient[more | less]))
    groups = _groups(np.where(left, -1, choice), patient, actions)
    features = _telling_features(rows, list(groups.values()))
    return {
        "draws": bool((chances[~left].max(axis=1) < 1).any()),
        "shares": dict(zip(kinds, _shares(list(kinds.values()), patient), strict=True)),
        "patients_changed": None
        if is_small(changed) or is_small(patient.max() - changed)
        else changed / patient.max(),
        "features": [_heading(rows, column) for column in features],
        "choices": [
            {
                "choice": name,
                "share": among.mean(),
                "names_a_dose": name != LEFT,
                "agreed": None
                if name == LEFT
                else _shares([among & kinds["same"], among & ~kinds["same"]], patient)[0],
                "features": [_typical(rows, column, among, patient) for column in features],
            }
            for name, among in groups.items()
        ],
    }


def _patients(among: np.ndarray, patient: np.ndarray) -> int:
    return len(np.unique(patient[among]))


def _shares(parts: Sequence[np.ndarray], patient: np.ndarray) -> list[float | None]:
    """Of their sum. A hidden part is never alone, or the others would give it away."""
    sizes = np.array([_patients(part, patient) for part in parts])
    total = np.sum(parts)
    return [
        None if hidden else float(part.sum() / total)
        for part, hidden in zip(parts, cells_to_hide(sizes), strict=True)
    ]


def _groups(
    choice: np.ndarray, patient: np.ndarray, actions: Sequence[str]
) -> dict[str, np.ndarray]:
    """The rows of the commonest choices. The rest are pooled, until they are enough to show."""
    found, counts = np.unique(choice, return_counts=True)
    common = found[np.argsort(-counts, kind="stable")]
    shown = [each for each in common if _patients(choice == each, patient) >= SMALLEST_CELL]
    shown = shown[:_CHOICES]
    if is_small(_patients(~np.isin(choice, shown), patient)):
        shown = shown[:-1]
    groups = {LEFT if each < 0 else actions[each]: choice == each for each in sorted(shown)}
    if shown and (rest := ~np.isin(choice, shown)).any():
        groups[OTHER] = rest
    return groups


def _telling_features(rows: pl.DataFrame, groups: list[np.ndarray]) -> list[dict[str, Any]]:
    """The encoded columns that together best tell the groups apart, most telling first."""
    if len(groups) < 2:
        return []
    every = -(-len(rows) // _RANKED_ROWS)
    sample = rows.gather_every(every).with_columns(pl.col("step").alias(STEP))
    encoding = fit_encoding(sample)
    ranks = rankdata(encode(sample, encoding), axis=0) / len(sample) - 0.5
    basis = np.column_stack([np.ones(len(sample)), ranks]).astype(np.float32)
    targets = np.column_stack(groups)[::every].astype(np.float32)
    chosen = forward_selection(basis, targets, _FEATURES, _TELLING)[1:]
    return encoding[chosen - 1].to_dicts()


def _values(rows: pl.DataFrame, column: dict[str, Any]) -> pl.Series:
    """The numbers, or else whether each row has the label, the flag or the gap."""
    values = rows["step" if column["feature"] == STEP else column["feature"]]
    if column["kind"] == "missing":
        return is_missing(values)
    if column["kind"] == "level":
        return labels(values).eq_missing(column["level"])
    values = values.cast(pl.Float64).fill_nan(None)
    return values == 1 if values.drop_nulls().is_in([0.0, 1.0]).all() else values


def _heading(rows: pl.DataFrame, column: dict[str, Any]) -> str:
    name, values = column["feature"].removeprefix("x_").strip(), _values(rows, column)
    if column["kind"] == "level":
        rare = rows["patient"].filter(values).n_unique() < SMALLEST_CELL
        return f"{name} is {'a rare label' if rare else column['level']}"
    if column["kind"] == "missing":
        return f"{name} is empty"
    return f"{name} is 1" if values.dtype == pl.Boolean else f"{name}, median"


def _typical(
    rows: pl.DataFrame, column: dict[str, Any], among: np.ndarray, patient: np.ndarray
) -> str | None:
    values = _values(rows, column)
    among = among & values.is_not_null().to_numpy()
    if _patients(among, patient) < SMALLEST_CELL:
        return None
    if values.dtype == pl.Boolean:
        met = values.fill_null(False).to_numpy()
        share = _shares([among & met, among & ~met], patient)[0]
        return None if share is None else f"{share:.0%}"
    middle = np.median(values.to_numpy()[among])
    return np.format_float_positional(middle, 3, fractional=False, trim="-")
