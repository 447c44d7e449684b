"""`policy` and `against`, as each row's chances of the actions."""

import re
from collections.abc import Sequence
from numbers import Integral
from typing import NamedTuple

import numpy as np
import polars as pl

from sepsis_dice.api.question import PolicyChoice
from sepsis_dice.errors import InputError
from sepsis_dice.files.cells import numbers, refuse
from sepsis_dice.files.coding import meaning
from sepsis_dice.files.names import column_name
from sepsis_dice.policies.policy import CLINICIANS, action_number

LOGGED = "the logged behaviour"


class Chances(NamedTuple):
    array: np.ndarray | None
    """(rows, actions). A row of NaN, or None for all, leaves the choice to whoever logged it."""
    words: str


def is_logged(choice: PolicyChoice) -> bool:
    return isinstance(choice, str) and choice.lower() in ("logged", CLINICIANS)


def prefix_of(choice: PolicyChoice, names: Sequence[str]) -> str | None:
    """The prefix that `choice` stands for. `pi_` is one even where its columns are missing."""
    if not isinstance(choice, str) or is_logged(choice) or re.fullmatch(r"[-+.\d]*", choice):
        return None
    prefix = column_name(choice)
    found = (each for each in (prefix, f"{prefix}_") if _count(each, names))
    return next(found, prefix if prefix.endswith("_") else None)


def prefixed_columns(prefix: str, names: Sequence[str]) -> list[str]:
    return [f"{prefix}{action}" for action in range(max(_count(prefix, names), 1))]


def _count(prefix: str, names: Sequence[str]) -> int:
    return sum(bool(re.fullmatch(rf"{re.escape(prefix)}(0|[1-9]\d*)", name)) for name in names)


def constant(choice: PolicyChoice, labels: Sequence[str], n_rows: int, setting: str) -> Chances:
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
    from sepsis_dice.policies.functions import FunctionPolicy

    chances = FunctionPolicy(lambda _: answer, labels, setting).ask(rows)
    name = getattr(function, "__name__", "")
    unnamed = "the policy" if setting == "policy" else "the other policy"
    return Chances(chances, f"the policy {name}" if name.isidentifier() else unnamed)


def from_columns(table: pl.DataFrame, prefix: str, n_actions: int) -> Chances:
    names = prefixed_columns(prefix, table.columns)
    span = f"Columns {names[0]!r} to {names[-1]!r}"
    if len(names) != n_actions:
        raise InputError(
            f"{span} give the chances of {len(names)} actions, but there are {n_actions}. "
            "A mapping lists actions that nobody was given in action_labels."
        )
    cells = pl.DataFrame([numbers(table, name).cast(pl.Float64) for name in names])
    chances = cells.to_numpy(order="c", writable=True)
    if not chances.min() >= 0:
        decided = ~np.isnan(chances).all(axis=1)
        for name, values in zip(names, chances.T, strict=True):
            expected = "a probability from 0 to 1, unless the row's are all empty"
            refuse(table[name], ~(values >= -1e-6) & decided, expected)
        chances.clip(min=0, out=chances)
    total = chances @ np.ones(n_actions)
    # Allow for float32, and for each probability being rounded to four decimals.
    for row in np.flatnonzero(np.abs(total - 1) > 1e-6 + min(5e-5 * n_actions, 2e-3))[:1]:
        raise InputError(
            f"{span}, row {row + 1}: the probabilities sum to {total[row]:.6g}, not 1."
        )
    chances /= total[:, None]
    return Chances(chances, "the policy" if prefix == "pi_" else f"the policy in {prefix}*")
