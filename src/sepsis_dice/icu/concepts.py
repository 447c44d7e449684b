"""The concepts that all sources share: their names, kinds, units and plausible ranges."""

from functools import cache
from pathlib import Path
from typing import Literal

import yaml

from sepsis_dice.section import Section

STEROID = "corticosteroid"
Observed = Literal["bedside", "laboratory", "arterial", "output", "status", "auxiliary"]
Administered = Literal["mass", "units", "volume", "rate", "count", "process"]


class Concept(Section):
    """The kind decides which features a concept has. An `auxiliary` one has none of its own."""

    kind: Observed | Administered
    unit: str = ""
    range: tuple[float, float] = (-1e30, 1e30)
    absent: float | None = None  # the value when nothing is charted
    fallback: str | None = None  # an auxiliary concept that stands in where this one is missing


@cache
def shared_concepts() -> dict[str, Concept]:
    listed = yaml.load(Path(__file__).with_suffix(".yaml").read_bytes(), yaml.CSafeLoader)
    return {name: Concept(**entry) for name, entry in listed.items()}
