"""Another study's policy, run on this study's patients."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import polars as pl

from sepsis_dice.cohort.split import development
from sepsis_dice.errors import InputError
from sepsis_dice.files.names import listed
from sepsis_dice.policies.policy import Policy
lazy from sepsis_dice.policies.loading import SavedPolicy, study_policy

_ACTIONS, _STEPS = "cohort/actions.parquet", "cohort/steps.parquet"
_MOST_ABSENT = 0.2  # of its features; beyond that it is another policy, or the names differ


def saved_folder(saved: str, setting: str) -> Path:
    folder = Path(saved).expanduser()
    if not (folder / _ACTIONS).is_file():
        raise InputError(f"Setting {setting}: {saved} is not the results folder of a study.")
    if folder.resolve() == Path("results").resolve():
        raise InputError(
            f"Setting {setting}: this run overwrites {saved}. Run the new study in another folder."
        )
    return folder


def saved_policy(saved: str, labels: Sequence[str], setting: str) -> Policy:
    folder = saved_folder(saved, setting)
    theirs = pl.read_parquet(folder / _ACTIONS)["label"].to_list()
    if theirs != list(labels):
        raise InputError(
            f"Setting {setting}: that study's actions are {'; '.join(theirs)}, but this one's are "
            f"{'; '.join(labels)}. Give both the same treatment and dose edges."
        )
    policy = _load(folder)

    def on_our_rows(rows: pl.DataFrame) -> np.ndarray:
        absent = [name for name in policy.features if name not in rows.columns]
        if len(absent) > _MOST_ABSENT * len(policy.features):
            raise InputError(
                f"Setting {setting}: this source lacks {len(absent)} of the {len(policy.features)} "
                f"features that the policy reads: {listed(absent, most=8)}."
            )
        kinds = {"number": pl.Float64, "label": pl.String}
        gaps = {name: pl.lit(None, kinds[policy.features[name]]) for name in absent}
        return policy(rows.with_columns(**gaps))

    return on_our_rows


def gaps_caution(saved: str, columns: Sequence[str]) -> str | None:
    """No two databases record quite the same, and the reader should know what was missed."""
    features = _load(Path(saved)).features
    if not (absent := [name for name in features if name not in columns]):
        return None
    return (
        f"This source lacks {len(absent)} of the {len(features)} features that the saved policy "
        f"reads, so it was run with them as not recorded: {listed(absent, most=8)}."
    )


def _load(folder: Path) -> SavedPolicy:
    return study_policy(folder)


def saved_edges(saved: str) -> dict[str, list[float]]:
    """Each drug's dose edges in that study, read back from labels such as "> 100 to 200 mg"."""
    actions = pl.read_parquet(saved_folder(saved, "policies.*.saved") / _ACTIONS)
    lower_ends = pl.selectors.starts_with("label_").str.extract(r"^> (\S+)").cast(pl.Float64)
    return {
        column.name.removeprefix("label_"): column.drop_nulls().unique().sort().to_list()
        for column in actions.select(lower_ends)
    }


def development_rows(saved: str) -> pl.DataFrame | None:
    """What that study learned from, unless its policy has travelled without its patients."""
    path = Path(saved).expanduser() / _STEPS
    return development(pl.read_parquet(path)) if path.is_file() else None


def refuse_shared_patients(saved: str, rows: pl.DataFrame, setting: str) -> None:
    """A policy looks too good on those it learned from. Ids alone also match across sources."""
    if (theirs := development_rows(saved)) is None:
        return
    shared = [name for name in rows.columns if name.startswith("x_") and name in theirs.columns]
    keys = pl.col("episode", "patient", "action", *shared).cast(pl.String)
    ours, theirs = (each.filter(step=0).select(keys) for each in (rows, theirs))
    again = len(ours.join(theirs, on=ours.columns, how="semi", nulls_equal=True))
    if again > 0.1 * min(len(ours), len(theirs)):
        raise InputError(
            f"Setting {setting}: that policy was learned from {again:,} of the stays that it would "
            "be evaluated on. Leave them out with cohort.include or split.test_where."
        )
