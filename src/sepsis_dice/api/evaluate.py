"""From a user's table to its estimates: the one path of the command line and of Python callers."""

import logging
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from importlib import import_module
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from sepsis_dice.api import decisions, policies
from sepsis_dice.api.policies import Chances
from sepsis_dice.api.question import PolicyChoice, Question
from sepsis_dice.errors import InputError
from sepsis_dice.evaluation.settings import Settings, check_estimators
from sepsis_dice.files import cells
from sepsis_dice.files.names import column_name, listed, require_columns
from sepsis_dice.files.tables import from_frame, read_header, read_table
from sepsis_dice.report.result import Result

logger = logging.getLogger(__name__)
_PARTS = ("train", "validation", "test")


class Inputs(NamedTuple):
    """What `Evaluation` takes, and an account of where it came from."""

    rows: pl.DataFrame
    n_actions: int
    policy: np.ndarray | None
    against: np.ndarray | None
    account: dict[str, Any]


def evaluate_table(
    table: Any,
    estimators: str | Sequence[str] | None,
    settings: Settings,
    question: Question,
    influence: bool = True,
) -> Result:
    names = None if estimators is None else _one_or_several(estimators)
    check_estimators(names or ())
    # Importing the estimators takes as long as reading a large table, so the two overlap.
    with ThreadPoolExecutor(max_workers=1) as helper:
        estimation = helper.submit(import_module, "sepsis_dice.evaluation.evaluate")
        rows, n_actions, policy, against, account = read_inputs(table, question)
    logger.info("Estimating from %s rows", f"{len(rows):,}")
    evaluation = estimation.result().Evaluation(rows, n_actions, settings)
    result = evaluation.compare(policy, against, names)
    has_interval = (result["difference"] or {}).get("lower") is not None
    return Result(
        result | {"input": account, "notes": [*_notes(account), *result["notes"]]},
        settings,
        f"Table {Path(table).name}" if isinstance(table, str | PathLike) else "A data frame",
        evaluation.influence(policy, against, result["estimates"][0]["estimator"])
        if influence and has_interval
        else None,
    )


def read_inputs(source: Any, question: Question) -> Inputs:
    mapping = None if question.columns is None else decisions.read_mapping(question.columns)
    ids, expected = (
        (mapping.id_columns, mapping.mapped) if mapping else (decisions.IDS, decisions.ROLES)
    )
    is_file = isinstance(source, str | PathLike)
    whole = read_table(source, ids, expected) if is_file else from_frame(source, ids)
    ignore = [column_name(str(name)) for name in _one_or_several(question.ignore or ())]
    require_columns(whole.columns, ignore)
    table = whole.select(whole[name] for name in whole.columns if name not in ignore)

    choices = {"policy": question.policy, "against": question.against}
    prefixes = {name: policies.prefix_of(each, table.columns) for name, each in choices.items()}
    asked = {p: policies.prefixed_columns(p, table.columns) for p in prefixes.values() if p}
    rows, labels, used = (
        decisions.mapped_decisions(table, mapping, asked)
        if mapping
        else decisions.named_decisions(table, asked)
    )

    answers = {
        setting: choice(_as_given(source, whole, expected))
        for setting, choice in choices.items()
        if callable(choice)
    }
    if not (mapping or asked):  # a function may know of actions that nobody was given
        widths = [
            each.shape[1] for each in answers.values() if len(getattr(each, "shape", ())) == 2
        ]
        labels = list(map(str, range(max([len(labels), *widths]))))

    def chances(setting: str, choice: PolicyChoice) -> Chances:
        if callable(choice):
            return policies.from_answer(choice, answers[setting], rows, labels, setting)
        if prefix := prefixes[setting]:
            return policies.from_columns(table, prefix, len(labels))
        if policies.is_logged(choice):
            return Chances(None, policies.LOGGED)
        return policies.constant(choice, labels, len(rows), setting)

    policy, against = (chances(*each) for each in choices.items())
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
        return table.rename(dict(zip(table.columns, read_header(Path(source), expected), strict=True)))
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


def _notes(account: dict[str, Any]) -> list[str]:
    rows, kept = account["rows"], account["rows_used"]
    part = f", and kept {kept:,} by their split" if kept < rows else ""
    return [
        f"Read {rows:,} rows{part}. Columns used: {listed(account['used'])}. "
        f"Ignored: {listed(account['ignored']) or 'none'}.",
        account["outcome"],
    ]


def _one_or_several(given: Any) -> list[Any]:
    return list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]
