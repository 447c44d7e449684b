"""The concepts file, validated: which items mean what, in which unit and range."""

import re
from collections.abc import Iterator, Mapping
from functools import cache
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import Field, StringConstraints, model_validator

from sepsis_dice.errors import InputError
from sepsis_dice.files.settings import read_settings
from sepsis_dice.icu import concepts as icu
from sepsis_dice.section import Section, validated

BUILT_IN = Path(__file__).with_name("concepts.yaml")
Name = Annotated[str, StringConstraints(pattern=r"^[a-z][a-z0-9_]*$")]
Range = tuple[float, float]
# Concepts of these names would overwrite features that the cohort derives.
_DERIVED = ("gcs", "pf_ratio", "admission")
# The reader makes these of others, unless a user's file defines them.
_MADE = ("gcs", "gcs_physician", "treatment_limit", "vasopressor", "fluid", "fluid_in", "fluid_out")


def fallback_of(concept: str) -> str:
    return f"{concept} (fallback)"


class Item(Section):
    name: str


class Category(Item):
    route: Literal["intravenous", "pump", "enteral", "local", "other"]


class MeasuredItem(Item):
    unit: int | None = None
    factor: float = Field(1.0, gt=0)
    fallback: bool = False


class Measurement(Section):
    unit: str = ""
    range: Range = (-1e30, 1e30)
    kind: Literal["bedside", "laboratory", "arterial", "output"] = "bedside"
    absent: float | None = None
    tenfold_above: float | None = None
    items: dict[int, MeasuredItem]


class ScaleItem(Item):
    choices: dict[int, tuple[str, float]] = Field(default_factory=dict)
    any_choice: float | None = None


class Scale(Section):
    form: bool = True
    items: dict[int, ScaleItem]


class MarkerItem(Item):
    choice_ids: tuple[int, int] | None = None


class Marker(Section):
    items: dict[int, MarkerItem]


class Process(Section):
    items: dict[int, Item]


class DrugItem(Item):
    factor: float = Field(1.0, gt=0)
    rank: int = Field(0, ge=0, le=9)
    prophylaxis: Literal["first_four_days", "low_dose", "cardiac_surgery"] | None = None


class Drug(Section):
    kind: Literal["mass", "units", "volume", "rate", "count"]
    range: Range = (0.0, 1e30)
    items: dict[int, DrugItem]


Concept = Measurement | Scale | Marker | Process | Drug


class Concepts(Section):
    units: dict[int, str]
    categories: dict[int, Category]
    measurements: dict[Name, Measurement]
    scales: dict[Name, Scale]
    markers: dict[Name, Marker]
    processes: dict[Name, Process]
    drugs: dict[Name, Drug]

    def all(self) -> Iterator[tuple[str, Concept]]:
        for group in (self.measurements, self.scales, self.markers, self.processes, self.drugs):
            yield from group.items()

    def shared(self) -> dict[str, icu.Concept]:
        """The same concepts without their items."""
        found = {}
        for name, m in self.measurements.items():
            fallback = fallback_of(name) if any(i.fallback for i in m.items.values()) else None
            found[name] = icu.Concept(
                kind=m.kind, unit=m.unit, range=m.range, absent=m.absent, fallback=fallback
            )
            found |= {fallback: icu.Concept(kind="auxiliary")} if fallback else {}
        found |= dict.fromkeys(self.scales, icu.Concept(kind="bedside"))
        found |= {name: icu.Concept(kind=d.kind, range=d.range) for name, d in self.drugs.items()}
        found |= dict.fromkeys(self.processes, icu.Concept(kind="process"))
        return found | {name: icu.shared_concepts()[name] for name in _MADE if name not in found}

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        names = set(_DERIVED)
        owners: dict[int, str] = {}
        for name, concept in self.all():
            if name in names:
                raise ValueError(f"the name {name} is taken")
            names.add(name)
            if isinstance(concept, Measurement | Drug) and concept.range[0] > concept.range[1]:
                raise ValueError(f"the range of {name} runs backwards")
            # A marker only steers a rule, so its items may be features as well.
            for item_id in () if isinstance(concept, Marker) else concept.items:
                if owners.setdefault(item_id, name) != name:
                    raise ValueError(f"item {item_id} is in both {owners[item_id]} and {name}")
        return self


def load_concepts(extension: str | Path | None = None) -> Concepts:
    """The built-in concepts, with the entries of the file `extension` laid over them."""
    if extension is None:
        return _built_in()
    path = Path(extension).expanduser()
    changes = {} if _says_nothing(path) else read_settings(path)
    try:
        concepts = validated(Concepts, _amended(_listed(), changes))
        _keep_kinds(concepts)
        return concepts
    except InputError as error:
        raise InputError(f"Concepts file {path}: {' '.join(str(error).split())}") from None


def _says_nothing(path: Path) -> bool:
    return path.is_file() and not re.sub(rb"#.*", b"", path.read_bytes()).strip()


def _keep_kinds(concepts: Concepts) -> None:
    """The kind decides a concept's columns, which SOFA and the feature sets rely on."""
    kinds = {name: getattr(concept, "kind", None) for name, concept in concepts.all()}
    for name, concept in _built_in().all():
        if kinds[name] != getattr(concept, "kind", None):
            raise InputError(f"the kind of the built-in concept {name} cannot change.")


@cache
def _built_in() -> Concepts:
    return Concepts.model_validate(_listed())


def _listed() -> dict[str, Any]:
    """The built-in file, with each concept's shared kind, unit and range."""
    listed = read_settings(BUILT_IN)
    for group, model in (("measurements", Measurement), ("drugs", Drug)):
        for name, entry in listed[group].items():
            shared = icu.shared_concepts()[name]
            entry |= shared.model_dump(include=set(model.model_fields), exclude_unset=True)
    return listed


def _amended(base: Any, changes: Any) -> Any:
    """Mappings merge at any depth. Null removes an item, or resets a key to its default."""
    if not (isinstance(base, Mapping) and isinstance(changes, Mapping)):
        return changes
    merged = dict(base)
    for given, change in changes.items():
        key = int(given) if str(given).isdecimal() else given
        if change is None and (isinstance(key, int) or not isinstance(base.get(key), Mapping)):
            merged.pop(key, None)
        else:
            merged[key] = _amended(base.get(key), change)
    return merged
