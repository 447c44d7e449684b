"""What every policy is: a function from rows to chances, or to "as the clinicians do"."""

from collections.abc import Callable, Sequence

import numpy as np
import polars as pl

from sepsis_dice.errors import InputError
from sepsis_dice.policies.definitions import CLINICIANS

Policy = Callable[[pl.DataFrame], np.ndarray]
"""Takes whole stays so far, in any order, with `episode`, `step`, `action` and the features.
Gives (rows, actions) probabilities; a row of NaN leaves that decision to the clinicians."""


def constant(chances: Sequence[float] | np.ndarray) -> Policy:
    return lambda rows: np.tile(np.asarray(chances, dtype=float), (len(rows), 1))


def as_clinicians(n_actions: int) -> Policy:
    return constant([np.nan] * n_actions)


def always(action: int, n_actions: int) -> Policy:
    return constant(np.eye(n_actions)[action])


def action_number(choice: int | str, labels: Sequence[str], setting: str) -> int:
    """The action that a number or a label stands for. Text is first read as a label."""
    word = _plain(choice)
    readings = [[_plain(label) for label in labels], list(map(str, range(len(labels))))]
    found = [spellings.index(word) for spellings in readings if word in spellings]
    if isinstance(choice, int) and len(set(found)) > 1:
        raise InputError(
            f"Setting {setting} is {choice}, which is both a label and the number of the action "
            f"“{labels[choice]}”. Write the label that you mean in quotation marks."
        )
    if found:
        return found[0]
    known = "; ".join(f"{number} for “{label}”" for number, label in enumerate(labels))
    if readings[0] == readings[1]:
        known = f"0 to {len(labels) - 1}"
    raise InputError(
        f"Setting {setting} is {choice!r}, which is no action. Write {known}; or {CLINICIANS}."
    )


def is_label(choice: int | str, labels: Sequence[str]) -> bool:
    return _plain(choice) in map(_plain, labels)


def _plain(label: int | str) -> str:
    return "".join(str(label).lower().split())
