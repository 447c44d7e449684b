"""The workflow's settings: every area's sections, validated once."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import BaseModel, Field, field_validator, model_validator

from sepsis_dice.amsterdam.settings import AmsterdamConfig
from sepsis_dice.section import Section, validated
from sepsis_dice.study.settings import StudyConfig
from sepsis_dice.validation.settings import ValidationConfig


class SourceConfig(Section):
    seed: int = Field(0, ge=0, lt=2**31, description="Seeds every random step.")
    raw: str | None = Field(
        None,
        description="AmsterdamUMCdb or MIMIC-IV as downloaded: a folder or a zip. "
        "With neither raw nor table, a synthetic extract is generated.",
    )
    table: str | None = Field(
        None, description="Your own table, with one row per decision, mapped by `columns`."
    )

    @field_validator("raw", "table", mode="before")
    @classmethod
    def _as_path(cls, value: object) -> str | None:
        # The shell leaves the ~ in raw=~/extract alone, and raw=2024 arrives as a number.
        return None if value is None else str(Path(str(value)).expanduser())

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        if self.raw is not None and self.table is not None:
            raise ValueError("set raw or table, not both")
        return self

    @property
    def source_kind(self) -> Literal["synthetic", "raw", "table"]:
        return "raw" if self.raw else "table" if self.table else "synthetic"

    @property
    def source_path(self) -> str | None:
        return self.raw or self.table


# Pydantic lists the last base's fields first.
class Config(ValidationConfig, StudyConfig, AmsterdamConfig, SourceConfig):
    """All settings of the workflow."""

    @model_validator(mode="after")
    def _table_is_mapped(self) -> Self:
        if self.table is not None and self.columns is None:
            raise ValueError("table needs a `columns:` mapping, given with --configfile FILE")
        if self.table is not None and self.columns and not self.columns.outcome.is_survival:
            raise ValueError(
                "the study is about survival, so columns.outcome needs survived and died. "
                "`sepsis-dice evaluate` takes a numeric outcome"
            )
        return self


def load_config(given: Mapping[str, Any]) -> Config:
    """Validate overrides laid on the defaults, at any depth."""
    return validated(Config, _on_defaults(Config(), given))


def _on_defaults(defaults: BaseModel, given: Mapping[str, Any]) -> dict[str, Any]:
    """Sections keep the defaults of their place. A mapping with the user's own keys is theirs."""
    merged = {name: getattr(defaults, name) for name in defaults.model_fields_set}
    for name, value in given.items():
        default = getattr(defaults, name) if name in type(defaults).model_fields else None
        if isinstance(default, BaseModel | Mapping) and value is None:
            continue  # a heading with nothing under it
        if isinstance(default, BaseModel) and isinstance(value, Mapping):
            value = _on_defaults(default, value)
        merged[name] = value
    return merged
