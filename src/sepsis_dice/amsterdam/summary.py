"""One pass over an extract's typed tables: all that was recorded in each window of a grid."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from sepsis_dice.amsterdam import sofa
from sepsis_dice.amsterdam.concepts import Concepts
from sepsis_dice.amsterdam.grid import Grid
from sepsis_dice.amsterdam.measurements import summarise_measurements
from sepsis_dice.amsterdam.records import Records
from sepsis_dice.amsterdam.scales import summarise_scales
from sepsis_dice.amsterdam.treatments import summarise_treatments
from sepsis_dice.icu.tally import Tally


@dataclass(frozen=True)
class Summary:
    grid: Grid
    values: dict[str, np.ndarray]  # per window, from that window's rows; SOFA from 24 hours
    antibiotics: pl.DataFrame
    surgical: np.ndarray
    tally: Tally


def summarise(records: Records, concepts: Concepts, grid: Grid) -> Summary:
    tally = Tally()
    scales = summarise_scales(records, concepts, grid, tally)
    measured = summarise_measurements(records, concepts, grid, tally, scales.venous)
    treated = summarise_treatments(records, concepts, grid, tally)
    values = measured.values | scales.values | treated.values
    values |= sofa.oxygenation(measured.readings, scales.o2_devices, grid)
    values = sofa.score(values, grid) | values
    del values["respiration"]
    values["fluid_balance"] = values["fluid_in"] - values["fluid_out"]
    return Summary(grid, values, treated.antibiotics, scales.surgical, tally)
