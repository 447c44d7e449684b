"""Faults in a question that show before any data is read."""

import difflib
from collections.abc import Callable, Sequence

from sepsis_dice.errors import InputError
from sepsis_dice.policies.catalogue import Catalogue
from sepsis_dice.policies.definitions import CLINICIANS
from sepsis_dice.study.question import Question
lazy from sepsis_dice.cohort.conditions import Condition
lazy from sepsis_dice.policies.functions import function_file
lazy from sepsis_dice.policies.protocols import Protocols
lazy from sepsis_dice.policies.saved import saved_folder


def check_question(
    question: Question,
    catalogue: Catalogue,
    columns: Callable[[], Sequence[str]],
    labels: Sequence[str] | None,
) -> None:
    """`columns` gives the steps' columns. `labels` are the actions', where they are known."""
    _check_names(question, catalogue)
    texts = {
        "cohort.include": question.include,
        "split.test_where": question.test_where,
        **{f"comparison.subgroups.{name}": text for name, text in question.subgroups.items()},
        **{f"policies.{name}.when": each.when for name, each in catalogue.definitions.items()},
    }
    for setting, text in texts.items():
        if text is not None:
            Condition(text, setting).check_ahead(columns())
    if catalogue.definitions:
        _check_definitions(catalogue, labels, evenly_spaced=not question.extract)


def _check_names(question: Question, catalogue: Catalogue) -> None:
    for key, name in zip(("policy", "against"), question.sides, strict=True):
        if name == "guideline" and name not in catalogue.names:
            raise InputError(f"comparison.{key} is guideline, which needs columns.shock.")
        if name not in (known := [*catalogue.names, CLINICIANS]):
            guesses = difflib.get_close_matches(name, known, n=1)
            hint = f"Did you mean {guesses[0]}?" if guesses else f"Known: {', '.join(known)}."
            raise InputError(f"Setting comparison.{key}: there is no policy {name!r}. {hint}")


def _check_definitions(
    catalogue: Catalogue, labels: Sequence[str] | None, evenly_spaced: bool
) -> None:
    for name, defined in catalogue.definitions.items():
        if labels is not None:
            Protocols(catalogue, labels).check(name)
        if defined.function is not None:
            function_file(defined.function, f"policies.{name}.function")
        if defined.saved is not None:
            saved_folder(defined.saved, f"policies.{name}.saved")
        for key in ("for_hours", "first_hours"):
            hours = getattr(defined, key) or 0
            steps = hours / catalogue.step_hours
            if evenly_spaced and abs(steps - round(steps)) > 1e-9:
                raise InputError(
                    f"Setting policies.{name}.{key} is {hours:g}, but the table's rows lie "
                    f"{catalogue.step_hours:g} hours apart. Give a multiple of that, or set "
                    "columns.step_hours."
                )
