"""What a caller of `evaluate` asks, checked before the table is read."""

import difflib
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from numbers import Integral, Real
from os import PathLike
from typing import Any, get_args, get_type_hints

import numpy as np

from sepsis_dice.errors import InputError
from sepsis_dice.evaluation.settings import Settings

PolicyChoice = str | int | Callable[[Any], Any]
_KINDS: dict[type, tuple[Any, str]] = {
    bool: ((bool, np.bool_), "true or false"),
    int: (Integral, "a whole number"),
    float: (Real, "a number"),
}


@dataclass(frozen=True)
class Question:
    """The arguments of `sepsis_dice.evaluate` that say what is compared, and on which cells."""

    policy: PolicyChoice = "pi_"
    against: PolicyChoice = "logged"
    columns: str | PathLike[str] | Mapping[str, Any] | None = None
    lower_is_better: bool = False
    split: str | None = None
    ignore: Sequence[str] = ()

    def __post_init__(self) -> None:
        for name, choice in (("policy", self.policy), ("against", self.against)):
            if not (isinstance(choice, str | Real) or callable(choice)):
                raise InputError(
                    f"{name} must be an action, a column prefix, 'logged' or a function of the "
                    f"rows, not {type(choice).__name__}."
                )
        _typed("lower_is_better", self.lower_is_better, bool)


def checked_settings(given: Mapping[str, Any]) -> Settings:
    """Settings from a Python caller's keywords, which no argument parser has typed."""
    hints = get_type_hints(Settings)
    for name in given.keys() - hints.keys():
        known = [*hints, *get_type_hints(Question), "estimators"]
        guess = difflib.get_close_matches(name, known, n=1)
        hint = f"Did you mean {guess[0]}?" if guess else f"Known: {', '.join(known)}."
        raise InputError(f"Unknown setting {name}. {hint}")
    return Settings(**{name: _typed(name, value, hints[name]) for name, value in given.items()})


def _typed(name: str, value: Any, hint: Any) -> Any:
    kinds = (hint, *get_args(hint))
    if value is None and type(None) in kinds:
        return None
    kind = next((each for each in _KINDS if each in kinds), str)
    accepted, expected = _KINDS.get(kind, (str, "text"))
    if not isinstance(value, accepted):
        raise InputError(f"{name} must be {expected}, not {value!r}.")
    return kind(value)


def one_or_several(given: Any) -> list[Any]:
    return list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]
