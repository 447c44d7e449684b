"""What is studied: one or two dosed drugs, their levels, and the actions that those make."""

import logging
from collections.abc import Mapping, Sequence
from itertools import product
from math import prod
from typing import Literal

import numpy as np
import polars as pl
from pydantic import Field

from sepsis_dice.actions import bin_doses, dose_labels
from sepsis_dice.errors import InputError
from sepsis_dice.icu.concepts import STEROID, Concept, shared_concepts
from sepsis_dice.icu.settings import CohortSettings, Cut
from sepsis_dice.section import Section

logger = logging.getLogger(__name__)
Dosing = Literal["courses", "titrated"]
_UNITS = {"mass": "mg", "units": "IU", "volume": "ml", "rate": "µg/kg/min"}


class OwnTreatment(Section):
    """A treatment made of the extract's drug concepts."""

    drugs: list[str] = Field(min_length=1, max_length=2, description="One or two drug concepts.")
    dosing: Dosing | None = Field(
        None,
        description="courses: boluses on a schedule. titrated: a rate that is set by the hour. "
        "Empty takes titrated for a rate or a volume, and otherwise courses.",
    )
    levels: int = Field(5, ge=2, le=8, description="Levels of each drug, counting none as one.")


class Factor(Section):
    """One dosed drug. Without edges, its levels are none and the quantiles of the rest."""

    name: str
    concept: str
    unit: str
    edges: list[float] | None = None
    quantiles: int = 4

    @property
    def levels(self) -> int:
        return self.quantiles + 1 if self.edges is None else len(self.edges) + 1

    @property
    def column(self) -> str:
        return f"dose_{self.name}"


class Treatment(Section):
    name: str
    noun: str
    factors: list[Factor]
    dosing: Dosing
    step_hours: int
    hours: int | None = None  # after which the clinicians take over
    cut: Cut = "matched"

    @property
    def n_actions(self) -> int:
        """Action 0 is the lowest level of every factor. The first factor counts slowest."""
        return prod(factor.levels for factor in self.factors)

    @property
    def courses(self) -> list[str]:
        return [factor.concept for factor in self.factors if self.dosing == "courses"]

    @property
    def intervention(self) -> str:
        """Exactly what it means that a policy is followed."""
        every = f"every {self.step_hours} hours"
        if self.cut == "thesis":
            text = f"The policy sets the {self.noun} given over each step, {every}"
        elif self.dosing == "courses":
            text = (
                f"The policy sets the daily dose of {self.noun} at a review {every}, and whenever "
                "the clinicians would start, change or stop a course. That dose runs until the "
                "next such moment. The first review comes within "
                f"{self.step_hours / 3:.3g} hours of sepsis being known"
            )
        else:
            text = (
                f"The policy sets the rates of {self.noun} {every}, from when sepsis is known. "
                "In between, the clinicians titrate on from those rates"
            )
        return text + (f", and after {self.hours} hours they take over." if self.hours else ".")

    @property
    def caveat(self) -> str | None:
        if self.cut == "matched":
            return None
        return (
            "Stays are cut into fixed steps, as in the thesis. A step's dose then depends on what "
            "happened within it and on whether the patient left, so a useless drug can seem to "
            "save lives. Base no clinical conclusion on this cut."
        )


TREATMENTS = {
    "steroid": Treatment(
        name="steroid",
        noun="steroid",
        factors=[Factor(name="steroid", concept=STEROID, unit="mg", edges=[0, 100, 200, 300])],
        dosing="courses",
        step_hours=24,
    ),
    "fluids-vasopressors": Treatment(
        name="fluids-vasopressors",
        noun="fluids and vasopressors",
        factors=[
            Factor(name="fluid", concept="fluid", unit="ml"),
            Factor(name="vasopressor", concept="vasopressor", unit="µg/kg/min"),
        ],
        dosing="titrated",
        step_hours=4,
        hours=72,
    ),
}


def treatment_of(
    choice: str | OwnTreatment = "steroid",
    settings: CohortSettings = CohortSettings(),  # noqa: B008
    concepts: Mapping[str, Concept] | None = None,
) -> Treatment:
    """The setting `treatment`, with the cohort's step, edges and cut laid over it."""
    if isinstance(choice, OwnTreatment):
        chosen = _own(choice, concepts or shared_concepts())
    elif choice in TREATMENTS:
        chosen = TREATMENTS[choice]
    else:
        raise InputError(
            f"Setting treatment: {choice!r} is unknown. Choose {' or '.join(TREATMENTS)}, "
            "or name your own drugs, as in {drugs: [furosemide]}."
        )
    edges = _edges_by_factor(settings.dose_edges, [factor.name for factor in chosen.factors])
    factors = [f.model_copy(update={"edges": edges.get(f.name, f.edges)}) for f in chosen.factors]
    step_hours = settings.step_hours or chosen.step_hours
    return chosen.model_copy(
        update={"factors": factors, "step_hours": step_hours, "cut": settings.cut}
    )


def _edges_by_factor(
    given: list[float] | dict[str, list[float]] | None, names: Sequence[str]
) -> dict[str, list[float]]:
    if isinstance(given, list) and len(names) == 1:
        return {names[0]: given}
    if isinstance(given, list) or set(given or ()) - set(names):
        example = ", ".join(f"{name}: [0, ...]" for name in names)
        raise InputError(
            f"Setting cohort.dose_edges must name this treatment's drugs, as in {{{example}}}, "
            "or be left empty."
        )
    return given or {}


def _own(own: OwnTreatment, concepts: Mapping[str, Concept]) -> Treatment:
    dosed = {name: concept.kind for name, concept in concepts.items() if concept.kind in _UNITS}
    if unknown := [drug for drug in own.drugs if drug not in dosed]:
        raise InputError(
            f"Setting treatment.drugs: {unknown[0]} is no drug concept with a dose. "
            f"Known: {', '.join(dosed)}."
        )
    if len(set(own.drugs)) < len(own.drugs):
        raise InputError(f"Setting treatment.drugs names {own.drugs[0]} twice.")
    kinds = {dosed[drug] for drug in own.drugs}
    dosing = own.dosing or ("titrated" if kinds & {"rate", "volume"} else "courses")
    if dosing == "courses" and "rate" in kinds:
        raise InputError("Setting treatment.dosing: a drug given as a rate must be titrated.")
    like = TREATMENTS["steroid" if dosing == "courses" else "fluids-vasopressors"]
    factors = [
        Factor(name=drug, concept=drug, unit=_UNITS[dosed[drug]], quantiles=own.levels - 1)
        for drug in own.drugs
    ]
    noun = " and ".join(own.drugs).replace("_", " ")
    return like.model_copy(update={"name": "-".join(own.drugs), "noun": noun, "factors": factors})


def bin_actions(
    rows: pl.DataFrame, treatment: Treatment, fitting: pl.DataFrame
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The rows with their `action`, and the table of actions. Open edges come from `fitting`."""
    action, labels = np.zeros(len(rows), np.int64), {}
    for factor in treatment.factors:
        edges = factor.edges or _quantile_edges(fitting[factor.column], factor.quantiles)
        action = action * factor.levels + bin_doses(rows[factor.column].to_numpy(), edges)
        labels[factor.name] = dose_labels(edges, factor.unit)
    dosed = pl.col(treatment.factors[0].column).is_not_null()
    rows = rows.with_columns(action=pl.when(dosed).then(pl.Series(action)))
    levels = np.array(list(product(*(range(factor.levels) for factor in treatment.factors))))
    columns: dict[str, list] = {}
    for name, level in zip(labels, levels.T.tolist(), strict=True):
        columns |= {f"level_{name}": level, f"label_{name}": [labels[name][i] for i in level]}
    named = (pl.lit(f"{name} " * (len(labels) > 1)) + pl.col(f"label_{name}") for name in labels)
    counts = np.bincount(rows["action"].drop_nulls().to_numpy(), minlength=len(levels))
    return rows, pl.DataFrame(columns).select(
        pl.int_range(pl.len()).alias("action"),
        pl.concat_str(named, separator=", ").alias("label"),
        pl.all(),
        pl.Series("decisions", counts),
    )


def assign_actions(steps: pl.DataFrame, treatment: Treatment) -> tuple[pl.DataFrame, pl.DataFrame]:
    """`bin_actions` by the training patients' edges, with a warning of bins that nobody got."""
    steps, actions = bin_actions(steps, treatment, steps.filter(split="train"))
    if empty := actions.filter(decisions=0)["label"].to_list():
        logger.warning(
            "Nobody was given %d of the %d doses, so no policy can be tested on them: %s.",
            len(empty),
            len(actions),
            "; ".join(empty),
        )
    return steps, actions


def significant(doses: np.ndarray) -> np.ndarray:
    """To three digits, so that one pump setting is one dose whatever the chart's rounding."""
    scale = 10 ** (2 - np.floor(np.log10(np.where(doses > 0, doses, 1))))
    return np.round(np.round(doses * scale) / scale, 9)


def _quantile_edges(doses: pl.Series, bins: int) -> list[float]:
    """0 and the quantiles of the doses above it. After a tie, the higher bins share the rest."""
    given, edges = np.sort(doses.drop_nulls().to_numpy()), [0.0]
    for left in range(bins, 1, -1):
        given = given[given > edges[-1]]
        if len(given):
            # Rates of 0.05 and 0.0501 are one pump setting, and belong in one bin.
            edges.append(float(given[given <= 1.02 * given[(len(given) - 1) // left]][-1]))
        else:
            edges.append(2 * edges[-1] or 1.0)
    return edges
