"""`policy` and `against`, as each row's chances of the actions."""

import re
from collections.abc import Iterable, Sequence
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from sepsis_dice.api.question import PolicyChoice
from sepsis_dice.errors import InputError
from sepsis_dice.evaluation.episodes import read_policy
from sepsis_dice.files.coding import meaning
from sepsis_dice.files.names import column_name
from sepsis_dice.policies.policy import CLINICIANS, action_number
lazy from sepsis_dice.policies.functions import FunctionPolicy

LOGGED = "the logged behaviour"


class Chances(NamedTuple):
    array: np.ndarray | None
    """(rows, actions). A row of NaN, or None for all, leaves the choice to whoever logged it."""
    words: str


def _is_logged(choice: PolicyChoice) -> bool:
    return isinstance(choice, str) and choice.lower() in ("logged", CLINICIANS)


def columns_by_prefix(
    choices: Iterable[PolicyChoice], names: Sequence[str]
) -> dict[str, list[str]]:
    """The columns that the choices need, whether or not the table has them."""
    prefixes = filter(None, (_prefix(choice, names) for choice in choices))
    return {
        prefix: [f"{prefix}{action}" for action in range(max(_count(prefix, names), 1))]
        for prefix in prefixes
    }


def with_unlogged_actions(labels: Sequence[str], answers: Iterable[Any]) -> list[str]:
    """A function's probabilities may be for more actions than anybody was given."""
    shapes = (answer.shape for answer in answers if hasattr(answer, "shape"))
    widths = [shape[1] for shape in shapes if len(shape) == 2]
    return [str(action) for action in range(max([len(labels), *widths]))]


def from_name(
    choice: PolicyChoice, table: pl.DataFrame, labels: Sequence[str], setting: str
) -> Chances:
    if prefix := _prefix(choice, table.columns):
        return _from_columns(table, prefix, len(labels))
    if _is_logged(choice):
        return Chances(None, LOGGED)
    return _constant(choice, labels, len(table), setting)


def _prefix(choice: PolicyChoice, names: Sequence[str]) -> str | None:
    """The prefix that `choice` stands for. `pi_` is one even where its columns are missing."""
    if not isinstance(choice, str) or _is_logged(choice) or re.fullmatch(r"[-+.\d]*", choice):
        return None
    prefix = column_name(choice)
    found = (each for each in (prefix, f"{prefix}_") if _count(each, names))
    return next(found, prefix if prefix.endswith("_") else None)


def _count(prefix: str, names: Sequence[str]) -> int:
    return sum(bool(re.fullmatch(rf"{re.escape(prefix)}\d+", name)) for name in names)


def _constant(choice: PolicyChoice, labels: Sequence[str], n_rows: int, setting: str) -> Chances:
    spelt = next((label for label in labels if meaning(label) == meaning(choice)), str(choice))
    try:
        action = action_number(
            int(choice) if isinstance(choice, Integral) else spelt, labels, setting
        )
    except InputError as error:
        raise InputError(f"{error} Or name a prefix of columns, such as pi_, or logged.") from None
    chances = np.zeros((n_rows, len(labels)))
    chances[:, action] = 1
    numbered = list(labels) == list(map(str, range(len(labels))))
    return Chances(chances, f"always action {action}" if numbered else f"always “{labels[action]}”")


def from_answer(
    function: object, answer: object, rows: pl.DataFrame, labels: Sequence[str], setting: str
) -> Chances:
    chances = FunctionPolicy(lambda _: answer, labels, setting).ask(rows)
    name = getattr(function, "__name__", "")
    unnamed = "the policy" if setting == "policy" else "the other policy"
    return Chances(chances, f"the policy {name}" if name.isidentifier() else unnamed)


def _from_columns(table: pl.DataFrame, prefix: str, n_actions: int) -> Chances:
    if (count := _count(prefix, table.columns)) != n_actions:
        raise InputError(
            f"Columns {prefix}* give the chances of {count} actions, but there are {n_actions}. "
            "A mapping lists actions that nobody was given in action_labels."
        )
    words = "the policy" if prefix == "pi_" else f"the policy in {prefix}*"
    return Chances(read_policy(table, prefix), words)
