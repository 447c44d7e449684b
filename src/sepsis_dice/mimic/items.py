"""The item mapping, validated, and checked against a download's dictionaries."""

from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Annotated, Any, Self

import polars as pl
from pydantic import Field, StringConstraints, model_validator

from sepsis_dice.errors import InputError
from sepsis_dice.files.settings import read_settings
from sepsis_dice.icu.concepts import Concept, shared_concepts
from sepsis_dice.section import Section, validated

BUILT_IN = Path(__file__).with_name("items.yaml")
# Read to derive other concepts, and no features themselves.
HELPERS = {
    "specimen": Concept(kind="auxiliary"),
    "ventilator_setting": Concept(kind="auxiliary"),
    "admission_weight": Concept(kind="auxiliary", unit="kg", range=(25, 350)),
}
_OBSERVED = ("bedside", "laboratory", "arterial", "status", "auxiliary")
_KINDS = {
    "chartevents": _OBSERVED,
    "labevents": _OBSERVED,
    "outputevents": ("output",),
    "inputevents": ("mass", "units", "volume", "rate"),
    "procedureevents": ("process",),
}
_DERIVED = (
    *("gcs", "urine_daily", "fluid_out", "ventilation", "ventilation_noninvasive", "tube"),
    *("corticosteroid", "antibiotic", "antiviral", "antifungal"),
    *("vasopressor", "fluid", "fluid_in"),
)


class Item(Section):
    concept: str
    label: str
    unit: str | None = None
    factor: float = 1.0
    zero: float = 0.0
    equivalent: float | None = None


class Items(Section):
    """The items of each table, and any concepts that the shared ones lack."""

    chartevents: dict[int, Item]
    labevents: dict[int, Item]
    outputevents: dict[int, Item]
    inputevents: dict[int, Item]
    procedureevents: dict[int, Item]
    concepts: dict[Annotated[str, StringConstraints(pattern=r"^[a-z][a-z0-9_]*$")], Concept] = (
        Field(default_factory=dict)
    )

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if taken := self.concepts.keys() & (shared_concepts() | HELPERS):
            raise ValueError(f"the name {min(taken)} is taken")
        known = shared_concepts() | HELPERS | self.concepts
        for table, kinds in _KINDS.items():
            for number, item in getattr(self, table).items():
                if item.concept not in known or known[item.concept].kind not in kinds:
                    raise ValueError(
                        f"item {number} of {table} needs a concept of kind {' or '.join(kinds)}, "
                        f"which {item.concept} is not. Define it under `concepts`"
                    )
        return self

    def used_concepts(self) -> dict[str, Concept]:
        """Every concept that the source has, its helpers included."""
        used = {item.concept for table in _KINDS for item in getattr(self, table).values()}
        known = shared_concepts() | HELPERS | self.concepts
        return {name: c for name, c in known.items() if name in used or name in _DERIVED}

    def frame(self, table: str) -> pl.DataFrame:
        """A row an item: `itemid`, its own fields, and its concept's `kind`, `low` and `high`."""
        concepts = self.used_concepts()
        schema: dict[str, Any] = {
            "itemid": pl.Int64,
            "concept": pl.Enum(list(concepts)),
            "unit": pl.String,
            "kind": pl.Categorical,
            **dict.fromkeys(("factor", "zero", "equivalent", "low", "high"), pl.Float64),
        }
        rows = [
            (number, i.concept, i.unit, c.kind, i.factor, i.zero, i.equivalent, *c.range)
            for number, i in getattr(self, table).items()
            for c in [concepts[i.concept]]
        ]
        return pl.DataFrame(rows, schema, orient="row")


def load_items(extension: str | Path | None = None) -> Items:
    """The built-in mapping, with the file `extension` laid over it. Null removes an item."""
    if extension is None:
        return _built_in()
    path = Path(extension).expanduser()
    merged = read_settings(BUILT_IN)
    for table, changes in read_settings(path).items():
        merged[table] = _amended(merged.get(table, {}), changes)
    try:
        return validated(Items, merged)
    except InputError as error:
        raise InputError(f"Concepts file {path}, for MIMIC-IV: {error}") from None


def check_labels(items: Items, dictionary: pl.DataFrame, file: str, *tables: str) -> None:
    """Item ids have changed their meaning between versions, as the laboratory's did in 3.0."""
    labels = dict(dictionary.select("itemid", "label").iter_rows())
    for table in tables:
        for number, item in getattr(items, table).items():
            found = labels.get(number) or ""
            if found.strip().casefold() != item.label.casefold():
                state = f"is labelled {found!r}" if found else "is missing"
                raise InputError(
                    f"{file}: item {number} {state}, where MIMIC-IV 2.2 has {item.label!r}. Use "
                    "version 2.2 or 3.1, or restate the item in a file named by cohort.concepts."
                )


@cache
def _built_in() -> Items:
    return Items.model_validate(read_settings(BUILT_IN))


def _amended(entries: dict[Any, Any], changes: Any) -> Any:
    if not isinstance(changes, Mapping):
        return entries if changes is None else changes
    for given, change in changes.items():
        key = int(given) if str(given).isdecimal() else given
        entries[key] = entries.get(key, {}) | change if isinstance(change, dict) else change
    return {key: entry for key, entry in entries.items() if entry is not None}
