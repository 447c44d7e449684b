"""A researcher's Python function as a policy."""

import runpy
import sys
import traceback
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from sepsis_dice.cohort.conditions import known_at_decision
from sepsis_dice.errors import InputError
from sepsis_dice.policies.definitions import CLINICIANS
from sepsis_dice.policies.policy import action_number

_ROUNDING = 1e-4  # models in single precision answer a little differently in batches of other sizes


def function_file(reference: str, setting: str) -> Path:
    file, _, name = reference.rpartition(":")
    if not (file and name.isidentifier()):
        raise InputError(f"Setting {setting} is {reference!r}, but must be FILE.py:NAME.")
    if not (path := Path(file).expanduser()).is_file():
        raise InputError(f"Setting {setting}: {file} does not exist.")
    return path


def load_function(reference: str, setting: str) -> Callable[[pl.DataFrame], Any]:
    path, name = function_file(reference, setting), reference.rpartition(":")[2]
    sys.path.append(str(path.resolve().parent))  # for the modules that lie beside it
    function = _calling(setting, runpy.run_path, str(path), None, path.stem).get(name)
    if not callable(function):
        raise InputError(f"Setting {setting}: {path} defines no function {name}.")
    return function


@dataclass(frozen=True)
class FunctionPolicy:
    """Hands the function what was known at each decision, ordered by stay and step."""

    function: Callable[[pl.DataFrame], Any]
    labels: Sequence[str]
    setting: str = "function"

    def __call__(self, rows: pl.DataFrame) -> np.ndarray:
        order = rows.select(pl.arg_sort_by("episode", "step")).to_series().to_numpy()
        known = known_at_decision(rows)[order]
        chances = self.ask(known)
        self._refuse_hindsight(known, chances)
        return chances[np.argsort(order)]

    def _refuse_hindsight(self, known: pl.DataFrame, chances: np.ndarray) -> None:
        """Even its number of rows tells how a stay ended, so ask again with stays cut short."""
        stay = known["episode"].rle_id()
        position = known.select(pl.int_range(pl.len()).over("episode")).to_series()
        kept = (position <= stay % 7).to_numpy() & (stay % 3 != 2).to_numpy()
        again = self.ask(known.filter(kept))
        if not np.allclose(again, chances[kept], atol=_ROUNDING, equal_nan=True):
            raise InputError(
                f"Setting {self.setting}: the function's answer for a decision changes when later "
                "rows or other patients are left out. It may use that stay's rows so far, and "
                "must return probabilities in place of random draws."
            )

    def ask(self, known: pl.DataFrame) -> np.ndarray:
        """The function's answer for these rows, as checked (rows, actions) probabilities."""
        answer = _calling(self.setting, self.function, known)
        try:
            chances = self._as_chances(answer)
        except InputError:
            raise
        except TypeError, ValueError:
            chances = np.empty(0)
        if chances.shape != (len(known), len(self.labels)):
            raise InputError(
                f"Setting {self.setting}: for each row, the function must return an action or "
                f"{len(self.labels)} probabilities."
            )
        decided = chances[~np.isnan(chances).all(axis=1)]
        if not ((decided >= 0).all() and np.allclose(decided.sum(axis=1), 1, atol=_ROUNDING)):
            raise InputError(
                f"Setting {self.setting}: a row's probabilities must add up to 1, with none "
                "negative, or all be empty."
            )
        return chances / chances.sum(axis=1, keepdims=True)

    def _as_chances(self, answer: Any) -> np.ndarray:
        answer = np.asarray(answer, dtype=object if isinstance(answer, list) else None)
        if answer.ndim == 2 and answer.shape[1] > 1:
            return answer.astype(float)
        choices = answer.ravel().tolist()
        numbers = {choice: self._number(choice) for choice in set(choices) if choice == choice}
        options = np.vstack([np.eye(len(self.labels)), np.full(len(self.labels), np.nan)])
        return options[[numbers.get(choice, -1) for choice in choices]]

    def _number(self, choice: Any) -> int:
        if choice is None or choice == CLINICIANS:
            return -1
        if choice in range(len(self.labels)):
            return int(choice)
        label = choice if isinstance(choice, str) else f"{choice:g}"
        return action_number(label, self.labels, f"{self.setting}: an answer of the function")


def _calling(setting: str, function: Callable[..., Any], *arguments: Any) -> Any:
    try:
        return function(*arguments)
    except Exception as error:
        cause = traceback.format_exception_only(error)[-1].strip().splitlines()[0]
        raise InputError(f"Setting {setting}: your code raised {cause}") from error
