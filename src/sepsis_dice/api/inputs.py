"""A table and a question, as what `Evaluation` takes."""

from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from sepsis_dice.api import decisions, policies
from sepsis_dice.api.question import Question, one_or_several
from sepsis_dice.errors import InputError
from sepsis_dice.files import cells
from sepsis_dice.files.names import column_name, require_columns
from sepsis_dice.files.tables import from_frame, read_header, read_table

_PARTS = ("train", "validation", "test")


class Inputs(NamedTuple):
    """What `Evaluation` takes, and an account of where it came from."""

    rows: pl.DataFrame
    n_actions: int
    policy: np.ndarray | None
    against: np.ndarray | None
    account: dict[str, Any]


def read_inputs(source: Any, question: Question) -> Inputs:
    mapping = None if question.columns is None else decisions.read_mapping(question.columns)
    ids, expected = (
        (mapping.id_columns, mapping.mapped) if mapping else (decisions.IDS, decisions.ROLES)
    )
    is_file = isinstance(source, str | PathLike)
    whole = read_table(source, ids, expected) if is_file else from_frame(source, ids)
    ignore = [column_name(str(name)) for name in one_or_several(question.ignore or ())]
    require_columns(whole.columns, ignore)
    table = whole.select(whole[name] for name in whole.columns if name not in ignore)

    choices = {"policy": question.policy, "against": question.against}
    asked = policies.columns_by_prefix(choices.values(), table.columns)
    rows, labels, used = (
        decisions.mapped_decisions(table, mapping, asked)
        if mapping
        else decisions.named_decisions(table, asked)
    )

    given = _as_given(source, whole, expected) if any(map(callable, choices.values())) else None
    answers = {setting: each(given) for setting, each in choices.items() if callable(each)}
    if not (mapping or asked):
        labels = policies.with_unlogged_actions(labels, answers.values())
    policy, against = (
        policies.from_answer(choice, answers[setting], rows, labels, setting)
        if callable(choice)
        else policies.from_name(choice, table, labels, setting)
        for setting, choice in choices.items()
    )
    survival = (
        (mapping.outcome.name or "survival") if mapping and mapping.outcome.is_survival else None
    )
    rows, outcome = _facing_up(rows, survival is not None, question.lower_is_better)
    arrays = [policy.array, against.array]
    may_be_learned = bool(asked or answers)
    if (kept := _chosen_part(table, question.split, may_be_learned)) is not None:
        rows, arrays = rows.filter(kept), [each if each is None else each[kept] for each in arrays]
        used = [*used, "split"]
    account = {
        "rows": len(whole),
        "rows_used": len(rows),
        "used": sorted(set(used)),
        "ignored": sorted(set(whole.columns) - set(used)),
        "outcome": outcome,
        "survival": survival,
        "policy": policy.words,
        "against": against.words,
    }
    return Inputs(rows, len(labels), arrays[0], arrays[1], account)


def _as_given(source: Any, table: pl.DataFrame, expected: Sequence[str]) -> Any:
    """The rows for a user's function: their own frame, or the file under its own names."""
    if isinstance(source, str | PathLike):
        return table.rename(
            dict(zip(table.columns, read_header(Path(source), expected), strict=True))
        )
    if hasattr(source, "columns") and not isinstance(source, pl.LazyFrame):
        if len(source) != len(table):
            raise InputError("A policy that is a function needs a table without empty rows.")
        return source
    return pl.DataFrame(source.collect() if isinstance(source, pl.LazyFrame) else source)


def _facing_up(
    rows: pl.DataFrame, is_survival: bool, lower_is_better: bool
) -> tuple[pl.DataFrame, str]:
    """The rows with a reward of which more is better, and a sentence that says so."""
    if is_survival:
        if lower_is_better:
            raise InputError("The mapping says who survived, so lower_is_better does not apply.")
        return rows, "Survival, as the mapping spells it, counts as 1 and is the good outcome."
    reward = cells.numbers(rows, "reward").cast(pl.Float64)
    ended = cells.flags(rows, "terminal")
    is_binary = ((reward == 0) | ((reward == 1) & ended)).all()
    if not lower_is_better:
        good = (
            "A reward of 1 is taken as the good outcome" if is_binary else "More reward is better"
        )
        bad = "1 means death" if is_binary else "less is better"
        return rows, f"{good}; if {bad}, pass --lower-is-better (in Python, lower_is_better=True)."
    if is_binary:
        turned = rows.with_columns(reward=pl.when(ended).then(1 - reward).otherwise(reward))
        return turned, "A reward of 1 is taken as the bad outcome; values are the chance of 0."
    return rows.with_columns(reward=-reward), "Less reward is better; values are minus the reward."


def _chosen_part(table: pl.DataFrame, part: str | None, may_be_learned: bool) -> np.ndarray | None:
    """Which rows to keep of a table that has a study's `split`; None for all."""
    if part == "all" or (part is None and "split" not in table.columns):
        return None
    require_columns(table.columns, ["split"])
    parts = cells.labels(table["split"]).cast(pl.String)
    if part is not None:
        kept = (parts == str(part).lower()).fill_null(False)
        if not kept.any():
            raise InputError(f"No row has {part!r} in column 'split'. Write test, or all.")
        return kept.to_numpy()
    if may_be_learned and (seen := parts.is_in(_PARTS[:2]).sum()):
        raise InputError(
            f"Column 'split' marks {seen:,} rows as train or validation, and a policy flatters "
            "itself on rows that it learned from. Pass --split test, or --split all if it never "
            "saw them (in Python, split=...)."
        )
    return None
