"""The base of every group of settings, and its errors in plain words."""

import difflib
from collections.abc import Iterator, Mapping
from typing import Annotated, Any, get_args

from pydantic import BaseModel, ConfigDict, Field, ValidationError
from pydantic_core import ErrorDetails

from sepsis_dice.errors import InputError

Gamma = Annotated[float, Field(gt=0, le=1)]


class Section(BaseModel):
    """Settings that refuse unknown names, so that a misspelling is never ignored.

    Validation is not strict: YAML's `1e-3` and nested `--config` values arrive as text.
    """

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


def validated[Model: BaseModel](model: type[Model], values: Mapping[str, Any]) -> Model:
    """Build `model`, or raise an `InputError` that names the first faulty setting."""
    try:
        return model.model_validate(values)
    except ValidationError as error:
        # A misspelt name also makes the right one missing; the misspelling is the cause.
        fault = min(error.errors(), key=lambda fault: fault["type"] != "extra_forbidden")
        raise InputError(_explain(model, fault)) from None


def _explain(model: type[BaseModel], fault: ErrorDetails) -> str:
    path = [str(part) for part in fault["loc"]]
    name = ".".join(path)
    if fault["type"] == "extra_forbidden":
        known = list(_setting_names(model))
        parent = name.removesuffix(path[-1])
        siblings = [k.removeprefix(parent) for k in known if k.rpartition(".")[0] == parent[:-1]]
        guesses = [parent + g for g in difflib.get_close_matches(path[-1], siblings, n=1)]
        guesses += [k for k in known if k.endswith(f".{path[-1]}")]
        hint = f"Did you mean {guesses[0]}?" if guesses else f"Known here: {', '.join(siblings)}."
        return f"Unknown setting {name}. {hint}"
    if fault["type"] == "missing":
        return f"Setting {name} is missing."
    cause = fault["msg"].removeprefix("Value error, ").rstrip(".")
    if not isinstance(fault["input"], Mapping | BaseModel):
        cause += f" (got {fault['input']!r})"
    return f"Setting {name}: {cause}." if name else f"Settings: {cause}."


def section_type(annotation: Any) -> type[BaseModel] | None:
    """The group of settings that a field holds, if it holds one, optional or not."""
    kinds = (annotation, *get_args(annotation))
    return next((k for k in kinds if isinstance(k, type) and issubclass(k, BaseModel)), None)


def _setting_names(model: type[BaseModel], prefix: str = "") -> Iterator[str]:
    for name, field in model.model_fields.items():
        yield prefix + name
        if section := section_type(field.annotation):
            yield from _setting_names(section, f"{prefix}{name}.")
