"""What the learner sees of a row: each feature's rank, and the common causes behind many."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl
from scipy.special import ndtri

from sepsis_dice.cohort.conditions import PREVIOUS_ACTION, known_at_decision
from sepsis_dice.cohort.encoding import encode, fit_encoding, holds_numbers
from sepsis_dice.policies.terms import curve_prior

_QUANTILES = np.linspace(0.02, 0.98, 17)
_MOST_FACTORS = 12
_FITTED_ROWS = 20_000
_MOST_GRADES = 5
_DERIVED = "x_ "  # no feature's name starts with a space
_GRADE = f"{_DERIVED}grade of "


@dataclass(frozen=True)
class Inputs:
    encoding: pl.DataFrame
    levels: np.ndarray  # (actions, drugs)
    knots: np.ndarray  # (encoded columns, quantiles)
    scores: np.ndarray  # the standardised normal score at each knot
    loadings: np.ndarray  # (encoded columns, factors)

    @classmethod
    def fit(cls, rows: pl.DataFrame, features: list[str], levels: np.ndarray) -> Self:
        # The rare top of a scale, such as comfort care, can decide everything. Ranks would hide it.
        numbers = (rows[name] for name in features if holds_numbers(rows[name]))
        scales = [each.name for each in numbers if 2 < each.drop_nulls().n_unique() <= _MOST_GRADES]
        rows = _with_derived(rows, levels, scales)
        derived = [name for name in rows.columns if name.startswith(_DERIVED)]
        encoding = fit_encoding(rows.select(*features, *derived))
        sample = encode(rows.gather_every(-(-len(rows) // _FITTED_ROWS)), encoding)
        knots, scores = map(np.array, zip(*map(_normal_scores, sample.T), strict=True))
        measured = ((encoding["kind"] == "value") & encoding["feature"].is_in(features)).to_numpy()
        found = _factors(_ranked(sample, knots, scores)[:, measured])
        loadings = np.zeros((len(encoding), found.shape[1]))
        loadings[measured] = found
        return cls(encoding, levels, knots, scores, loadings)

    def __call__(self, rows: pl.DataFrame) -> np.ndarray:
        """(rows, encoded columns and then factors), each of about mean 0 and SD 1."""
        graded = {name for name in self.encoding["feature"] if name.startswith(_GRADE)}
        scales = [name.removeprefix(_GRADE) for name in graded]
        encoded = encode(_with_derived(rows, self.levels, scales), self.encoding)
        ranked = _ranked(encoded, self.knots, self.scores)
        return np.hstack([ranked, ranked @ self.loadings.astype(np.float32)])

    @property
    def sources(self) -> list[str]:
        """The feature that each encoded column comes from."""
        return [name.removeprefix(_GRADE) for name in self.encoding["feature"]]

    @property
    def prior(self) -> np.ndarray:
        """Each curve's chance of mattering. The factors together count as much as the features."""
        width, factors = self.loadings.shape
        continuous = [len(set(knots)) > 2 for knots in self.knots] + [True] * factors
        shares = np.repeat([1 / width, 1 / max(factors, 1)], [width, factors])
        return curve_prior(shares, np.array(continuous))


def _with_derived(rows: pl.DataFrame, levels: np.ndarray, scales: list[str]) -> pl.DataFrame:
    """Add the step; and as labels, the `scales` and each drug's last level."""
    known = known_at_decision(rows)
    previous = pl.col(PREVIOUS_ACTION) if PREVIOUS_ACTION in known else pl.lit(None, pl.Int64)
    return known.with_columns(
        pl.col("step").alias(f"{_DERIVED}step"),
        pl.col(scales).cast(pl.Float64).cast(pl.String).name.prefix(_GRADE),
        *(
            previous.replace_strict(
                range(len(level)), level.astype(str).tolist(), default="none"
            ).alias(f"{_DERIVED}previous {drug}")
            for drug, level in enumerate(levels.T)
        ),
    )


def _normal_scores(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Knots and their scores. Ranks undo skew and sentinels; tied values share a middle rank."""
    ordered = np.sort(values)
    knots = ordered[(_QUANTILES * len(values)).astype(int)]
    if knots[0] == knots[-1]:  # a rare flag
        knots = np.linspace(ordered[0], ordered[-1], len(knots))
    below, up_to = (np.searchsorted(ordered, knots, side) for side in ("left", "right"))
    scores = ndtri((below + up_to) / (2 * len(values)))
    ranked = np.interp(ordered, knots, scores)
    return knots, (scores - ranked.mean()) / (ranked.std() or 1)


def _ranked(encoded: np.ndarray, knots: np.ndarray, scores: np.ndarray) -> np.ndarray:
    ranked = np.empty(encoded.shape, np.float32, order="F")
    for column, values in enumerate(encoded.T):
        ranked[:, column] = np.interp(values, knots[column], scores[column])
    return ranked


def _factors(ranked: np.ndarray) -> np.ndarray:
    """Weights of the principal components that stand out from noise, after a varimax rotation
    (Kaiser, 1958), which turns each towards one group of readings."""
    rows, width = ranked.shape
    variances, directions = np.linalg.eigh((ranked.T @ ranked).astype(float) / rows)
    kept = np.flatnonzero(variances > 1.2 * (1 + np.sqrt(width / rows)) ** 2)[-_MOST_FACTORS:]
    loadings, rotation = directions[:, kept] * np.sqrt(variances[kept]), np.eye(len(kept))
    for _ in range(50 if len(kept) > 1 else 0):
        turned = loadings @ rotation
        left, _, right = np.linalg.svd(loadings.T @ (turned**3 - turned * (turned**2).mean(axis=0)))
        rotation = left @ right
    return loadings / variances[kept] @ rotation
