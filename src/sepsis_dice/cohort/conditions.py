"""Conditions: SQL expressions on what was known at one decision. Parsed, never run as code."""

import difflib
import re
import unicodedata
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
import polars as pl

from sepsis_dice.errors import InputError

KEYS = ("episode", "patient", "step", "time")
PREVIOUS_ACTION = "previous_action"
LONGEST_CONDITION = 2000

_HINDSIGHT = ("dose_", "placebo_", "died_in_", "hours_to_death", "hours_followed")
_TEXT = re.compile(r"'((?:[^']|'')*)'")
_QUOTED = re.compile(rf'{_TEXT.pattern}|"[^"]*"')
# What the parser accepts, but with another meaning than its writer's. A subquery could read files.
_MISREAD = {
    r"\b(select|(?<!distinct )from|with|table|values|columns)\b": "it may not hold a query",
    r"[&|]": "join its parts with AND or OR",
    r"[<>]=?\s*-?[\w.]+\s*[<>]": "write a range as BETWEEN, or as two comparisons joined by AND",
    r"(=|<>)\s*null\b": "ask for an empty value with IS NULL or IS NOT NULL",
}


def known_at_decision(rows: pl.DataFrame) -> pl.DataFrame:
    """The columns that a policy may see: never a row's own action, nor how its stay ended."""
    earlier = []
    if {"action", "episode", "step"} <= set(rows.columns):
        earlier = [pl.col("action").shift().over("episode", order_by="step").alias(PREVIOUS_ACTION)]
    return rows.select(*filter(_is_known, rows.columns), *earlier)


def _is_known(column: str) -> bool:
    return column in KEYS or column.startswith("x_")


@dataclass(frozen=True)
class Condition:
    """`setting` says in messages where the text came from. Letter case does not matter."""

    text: str
    setting: str = "condition"

    def __post_init__(self) -> None:
        if len(self.text) > LONGEST_CONDITION:
            raise InputError(f"Setting {self.setting} has over {LONGEST_CONDITION:,} characters.")
        for pattern, advice in _MISREAD.items():
            if re.search(pattern, _QUOTED.sub("q", _folded(self.text))):
                raise self._fault(advice)
        if not self._expression.meta.eq(self._expression.meta.undo_aliases()):
            raise self._fault(f"it ends in a stray word, {self._expression.meta.output_name()}")
        for name in self.columns:
            if name in ("action", "reward", "terminal") or name.startswith(_HINDSIGHT):
                raise self._fault(f"{name} is not known when the decision is made")

    @property
    def columns(self) -> list[str]:
        return list(dict.fromkeys(self._expression.meta.root_names()))

    def check_ahead(self, columns: Iterable[str]) -> None:
        """Refuse what shows without rows. Their types are not known yet, and may spoil the try."""
        self.check_columns(columns)
        with suppress(pl.exceptions.PolarsError):
            self._refuse_other_rows(pl.Schema(dict.fromkeys(self.columns, pl.Float64)))

    def _refuse_other_rows(self, schema: pl.Schema) -> None:
        if not self._expression.meta.is_row_separable(schema=schema):
            raise self._fault("it may use one row alone, and no aggregate or window")

    def check_columns(self, available: Iterable[str]) -> None:
        known = [*filter(_is_known, available), PREVIOUS_ACTION]
        for name in self.columns:
            if name in known:
                continue
            guesses = difflib.get_close_matches("x_" + name.removeprefix("x_"), known, n=1)
            hint = f"Did you mean {guesses[0]}" if guesses else "Features' names start with x_"
            raise self._fault(f"there is no column {name}. {hint}", "?" if guesses else ".")

    def truth(self, rows: pl.DataFrame) -> pl.Series:
        """For each row true, false, or null where it hangs on an empty value."""
        known = known_at_decision(rows)
        self.check_columns(known.columns)
        # Through text, so that a dose of 0.35 in single precision is not just below 0.35.
        widened = pl.selectors.by_dtype(pl.Float32).cast(pl.String).cast(pl.Float64)
        known = known.select(self.columns or known.columns[:1]).with_columns(widened)
        known = known.with_columns(
            pl.selectors.float().fill_nan(None),
            pl.selectors.string(include_categorical=True)
            .cast(pl.String)
            .str.normalize("NFKC")
            .str.to_lowercase(),
        )
        try:
            self._refuse_other_rows(known.schema)
            met = known.with_columns(met=self._expression)["met"]
        except pl.exceptions.PolarsError as error:
            raise self._fault(_first_line(error)) from None
        if met.dtype != pl.Boolean:
            raise self._fault("it must compare a column with something, as in x_shock = 1")
        return met

    def holds(self, rows: pl.DataFrame) -> np.ndarray:
        """As in SQL, a condition that hangs on an empty value is not met."""
        return self.truth(rows).fill_null(False).to_numpy()

    def require_met(self, rows: pl.DataFrame, whom: str = "decision") -> None:
        """Refuse what is surely a slip: a label that no row has, or a condition that none meets."""
        met = self.holds(rows)
        used = known_at_decision(rows).select(self.columns)
        texts = used.select(pl.selectors.string(include_categorical=True).cast(pl.String))
        labels = {_folded(label) for column in texts for label in column.drop_nulls().unique()}
        if labels and not re.search(r"like|~|\w\(", _QUOTED.sub("q", _folded(self.text))):
            for quoted in _TEXT.findall(_folded(self.text)):
                if (label := quoted.replace("''", "'")) not in labels:
                    guesses = difflib.get_close_matches(label, labels, n=1)
                    hint = f". Did you mean '{guesses[0]}'" if guesses else ""
                    raise self._fault(f"no row has the label '{label}'{hint}", "?" if hint else ".")
        if not met.any():
            raise self._fault(f"no {whom} meets it{''.join(map(_range, used))}")

    @property
    def _expression(self) -> pl.Expr:
        try:
            return pl.sql_expr(_folded(self.text))
        except pl.exceptions.PolarsError as error:
            raise self._fault(f"it is not a SQL condition: {_first_line(error)}") from None

    def _fault(self, cause: str, stop: str = ".") -> InputError:
        return InputError(f'Setting {self.setting} is "{self.text}", but {cause}{stop}')


def _folded(text: str) -> str:
    return unicodedata.normalize("NFKC", text).lower()


def _first_line(error: Exception) -> str:
    return str(error).splitlines()[0].rstrip(".")


def _range(column: pl.Series) -> str:
    if column.null_count() == len(column):
        return f"; {column.name} is empty"
    if not column.dtype.is_numeric() or column.name in ("episode", "patient"):
        return ""
    return f"; {column.name} runs from {column.min():.4g} to {column.max():.4g}"  # type: ignore[str-bytes-safe]
