"""Discrete states: k-means on the training rows, and the nearest centre for any row."""

from typing import NamedTuple

import numpy as np
import polars as pl
from sklearn.cluster import KMeans
from sklearn.metrics import pairwise_distances_argmin
from threadpoolctl import threadpool_limits

from sepsis_dice.cohort.encoding import encode, fit_encoding
from sepsis_dice.cohort.settings import Clusters
from sepsis_dice.errors import InputError

_SAMPLE_ROWS, _ROWS_PER_CLUSTER = 20_000, 50
_REFINING_ROUNDS = 60


class Clustering(NamedTuple):
    encoding: pl.DataFrame
    centres: pl.DataFrame  # a row per state, and a column per row of `encoding`

    def states(self, steps: pl.DataFrame) -> np.ndarray:
        points = encode(steps, self.encoding).astype(float)
        return pairwise_distances_argmin(points, self.centres.to_numpy())

    def apply(self, steps: pl.DataFrame) -> pl.DataFrame:
        """The steps with a `state` in place of their features."""
        return steps.drop(pl.selectors.starts_with("x_")).with_columns(state=self.states(steps))


def fit_clusters(train: pl.DataFrame, settings: Clusters, seed: int) -> Clustering:
    encoding = fit_encoding(train, settings.features or "wide", flag_missing=False)
    points = encode(train, encoding).astype(float)
    distinct = pl.DataFrame(points, orient="row").n_unique()
    if settings.count > distinct:
        rows = f"{len(points)} rows" + (f", {distinct} distinct" if distinct < len(points) else "")
        raise InputError(
            f"clusters.count is {settings.count}, but the training patients have only {rows}. "
            "Lower it, as in --config 'clusters={count: 16}'."
        )
    # Threads add up centres in the order in which they finish: one seed could give two results.
    with threadpool_limits(1):
        centres = _k_means(points, settings, seed)
    names = encoding.select(pl.concat_str("feature", "level", separator="=", ignore_nulls=True))
    return Clustering(encoding, pl.DataFrame(centres, names.to_series().to_list(), orient="row"))


def _k_means(points: np.ndarray, settings: Clusters, seed: int) -> np.ndarray:
    """Runs take more rounds as rows grow, so they compete on a sample; all rows refine the best."""
    search = KMeans(settings.count, n_init=settings.restarts, random_state=seed)
    size = max(_SAMPLE_ROWS, _ROWS_PER_CLUSTER * settings.count)
    if len(points) <= size:
        return search.fit(points).cluster_centers_
    best = search.fit(np.random.default_rng(seed).choice(points, size, replace=False))
    refined = KMeans(settings.count, init=best.cluster_centers_, max_iter=_REFINING_ROUNDS)
    return refined.fit(points).cluster_centers_
