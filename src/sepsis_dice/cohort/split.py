"""Who is eligible, and the split of patients into training, validation and test parts."""

import numpy as np
import polars as pl

from sepsis_dice.cohort.conditions import Condition
from sepsis_dice.cohort.settings import Split
from sepsis_dice.errors import InputError

PARTS = ("train", "validation", "test")


def select_and_split(
    stays: pl.DataFrame, flow: pl.DataFrame, include: str | None, shares: Split, seed: int
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The eligible stays' steps with `split`, and the flow with the stays that this leaves out.

    The split comes first, so that a test patient stays one under any other eligibility.
    """
    steps = split_by_patient(stays, shares, seed)
    first, losses = first_decisions(steps), {}
    if include is not None:
        condition = Condition(include, "cohort.include")
        condition.require_met(first, "stay's first decision")
        eligible = condition.truth(first)
        losses[f"Does not meet {include}"] = eligible.eq_missing(False)
        losses[f"Not known whether {include}"] = eligible.is_null()
    if shares.test_where is not None:
        elsewhere = ~Condition(shares.test_where).holds(first)
        reason = f"A test patient's other stay, without {shares.test_where}"
        losses[reason] = (first["split"] == "test") & pl.Series(elsewhere)
    kept, rows = np.ones(len(first), dtype=bool), []
    for reason, lost in losses.items():
        if count := int((kept & lost.to_numpy()).sum()):
            kept &= ~lost.to_numpy()
            rows.append((reason, count, int(kept.sum())))
    steps = steps.join(first.filter(kept), on="episode", how="semi", maintain_order="left")
    for name in ("train", "test"):
        if part(steps, name).is_empty():
            raise InputError(
                f'Setting cohort.include is "{include}", which leaves {kept.sum():,} stays, and '
                f"none in the {name} part."
            )
    return steps, pl.concat([flow, pl.DataFrame(rows, flow.schema, orient="row")])


def split_by_patient(stays: pl.DataFrame, shares: Split, seed: int) -> pl.DataFrame:
    """Add `split`. It depends on the patients' ids and the seed alone, never on row order."""
    patients = stays["patient"].unique().sort()
    rank = np.random.default_rng(seed).permutation(len(patients))
    ends = np.rint(np.cumsum([shares.train, shares.validation]) * len(patients)).astype(int)
    if shares.test_where is not None:
        tested = patients.is_in(_tested(stays, shares.test_where).implode()).to_numpy()
        rank = np.argsort(np.argsort(rank + tested * len(patients)))
        others = np.sum(~tested)
        ends = np.array([np.ceil(others * shares.train / (1 - shares.test)), others]).clip(
            0, others
        )
    if ends[0] == 0 or ends[1] == len(patients):
        raise InputError(
            f"The cohort has {len(patients)} patients, too few for a training share of "
            f"{shares.train} and a test share of {shares.test}."
        )
    part = np.array(PARTS)[np.searchsorted(ends, rank, side="right")]
    steps = stays.join(pl.DataFrame({"patient": patients, "split": part}), on="patient")
    first = ("episode", "patient", "split")
    return steps.select(*first, pl.exclude(first)).sort("episode", "step")


def _tested(stays: pl.DataFrame, test_where: str) -> pl.Series:
    """The patients with a stay that meets the condition at its first decision."""
    condition, first = Condition(test_where, "split.test_where"), first_decisions(stays)
    condition.require_met(first, "stay's first decision")
    patients = first.filter(condition.holds(first))["patient"].unique()
    if len(patients) == first["patient"].n_unique():
        raise InputError(
            f'Setting split.test_where is "{test_where}", but every patient meets it, which '
            "leaves none to learn from."
        )
    return patients


def first_decisions(steps: pl.DataFrame) -> pl.DataFrame:
    return steps.filter(pl.col("step") == pl.col("step").min().over("episode"))


def part[Steps: (pl.DataFrame, pl.LazyFrame)](steps: Steps, name: str) -> Steps:
    return steps.filter(pl.col("split") == name)


def development[Steps: (pl.DataFrame, pl.LazyFrame)](steps: Steps) -> Steps:
    """The training and validation patients: all that a policy may learn from."""
    return steps.filter(pl.col("split") != "test")


def evaluated(steps: pl.DataFrame, population: str) -> pl.DataFrame:
    return steps if population == "all" else part(steps, population)
