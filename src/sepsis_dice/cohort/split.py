"""The split of patients into training, validation and test parts."""

import numpy as np
import polars as pl

from sepsis_dice.cohort.settings import Split
from sepsis_dice.errors import InputError

PARTS = ("train", "validation", "test")


def split_by_patient(stays: pl.DataFrame, shares: Split, seed: int) -> pl.DataFrame:
    """Add `split`. It depends on the patients' ids and the seed alone, never on row order."""
    patients = stays["patient"].unique().sort()
    ends = np.rint(np.cumsum([shares.train, shares.validation]) * len(patients)).astype(int)
    if ends[0] == 0 or ends[1] == len(patients):
        raise InputError(
            f"The cohort has {len(patients)} patients, too few for a training share of "
            f"{shares.train} and a test share of {shares.test}."
        )
    rank = np.random.default_rng(seed).permutation(len(patients))
    part = np.array(PARTS)[np.searchsorted(ends, rank, side="right")]
    steps = stays.join(pl.DataFrame({"patient": patients, "split": part}), on="patient")
    first = ("episode", "patient", "split")
    return steps.select(*first, pl.exclude(first)).sort("episode", "step")


def part(steps: pl.DataFrame, name: str) -> pl.DataFrame:
    return steps.filter(pl.col("split") == name)
