"""Numeric rows: cleaned, converted and summarised per window, one batch at a time."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import polars as pl

from sepsis_dice.amsterdam.concepts import Concepts
from sepsis_dice.amsterdam.grid import Grid
from sepsis_dice.amsterdam.items import Items
from sepsis_dice.amsterdam.records import Records, name_code
from sepsis_dice.amsterdam.statistics import Statistics
from sepsis_dice.icu import tally as fates
from sepsis_dice.icu.feature_sets import STATISTICS
from sepsis_dice.icu.tally import Tally

# The respiration score pairs single readings of these.
PAIRED = ("pao2", "fio2", "o2_flow")
_READING = {"item": pl.Int32, "moment": pl.Int64, "value": pl.Float32}
_NO_UNIT = 0
_ROWS_PER_SORT = 1_000_000


@dataclass(frozen=True)
class Measurements:
    values: dict[str, np.ndarray]  # per window
    readings: dict[str, pl.DataFrame]  # of the paired concepts: moment, value; one per moment


def summarise_measurements(
    records: Records, concepts: Concepts, grid: Grid, tally: Tally, venous: np.ndarray
) -> Measurements:
    summary = _Summary(concepts, grid, tally)
    summary.unit_names |= {name_code(name): name for name in records.unit_names}
    for batch in records.batches("numbers"):
        summary.add(batch, has_fluid_column=records.release == "legacy")
    readings = summary.settle_readings(venous)
    return Measurements(summary.values(), readings)


class _Summary:
    def __init__(self, concepts: Concepts, grid: Grid, tally: Tally) -> None:
        self.concepts, self.grid, self.tally = concepts.measurements, grid, tally
        self.items = items = Items(self.concepts)
        self.factor = items.each(lambda _, item: item.factor, np.float32)
        self.low, self.high = items.each(lambda concept, _: concept.range, np.float32).T
        self.tenfold = items.each(lambda concept, _: concept.tenfold_above or np.inf, np.float32)
        self.unit = items.each(lambda _, item: item.unit or _NO_UNIT, np.int64)
        self.unit_code = np.array([name_code(concepts.units.get(u, "")) for u in self.unit])
        self.any_unit = items.each(lambda _, item: item.unit is None, bool)
        self.unit_names = dict(concepts.units)
        self.is_output = items.each(lambda concept, _: concept.kind == "output", bool)
        self.is_arterial = items.each(lambda concept, _: concept.kind == "arterial", bool)
        self.is_held = self.is_arterial | items.of(*PAIRED)
        # A fallback item is summarised apart, and fills the windows that the others leave empty.
        keys = [(n, i.fallback) for n, (_, i) in zip(items.concepts, items.entries, strict=True)]
        firsts = [(name, False) for name in self.concepts]
        self.series_of = {key: index for index, key in enumerate(dict.fromkeys(firsts + keys))}
        self.series = np.array([self.series_of[key] for key in keys])
        self.statistics = Statistics(len(self.series_of), grid.size)
        self.fluid_out = np.zeros(grid.size)
        self.held = [pl.DataFrame(schema=_READING)]

    def add(self, batch: pl.DataFrame, *, has_fluid_column: bool) -> None:
        item = self.items.find(batch["item"])
        if has_fluid_column:
            # Of all rows: filtering by item first would lose fluid.
            self._add_fluid(batch.filter(pl.col("fluid_out") != 0), "fluid_out")
        else:
            self._add_fluid(batch.filter((item >= 0) & self.is_output[item]), "value")
        known = item >= 0
        self.tally.rows[fates.NO_CONCEPT, "numeric rows"] += int((~known).sum())
        rows, item = batch.drop("item", "fluid_out").filter(known), item[known].astype(np.intp)
        stay, time, timed = self.grid.locate(rows, "time")
        value = rows["value"].to_numpy() * self.factor[item]
        value = np.where(value > self.tenfold[item], value / 10, value)
        checks = {
            fates.UNKNOWN_UNIT: self._in_known_unit(item, rows["unit"]),
            fates.NO_STAY: stay >= 0,
            fates.NO_TIME: timed,
            fates.OUTSIDE: self.grid.holds(stay, time),
            fates.NO_VALUE: ~np.isnan(value),
            fates.OUT_OF_RANGE: (value >= self.low[item]) & (value <= self.high[item]),
        }
        used = self.tally.sift(self.items.concepts, item, checks)
        held = np.flatnonzero(used & self.is_held[item])
        moment = self.grid.moment(stay[held], time[held])
        self.held.append(pl.DataFrame([item[held], moment, value[held]], _READING, orient="col"))
        used &= ~self.is_arterial[item]
        window = self.grid.window(stay, time)
        self.statistics.add(self.series[item[used]], window[used], value[used])

    def _in_known_unit(self, item: np.ndarray, units: pl.Series) -> np.ndarray:
        unit = units.fill_null(_NO_UNIT).to_numpy()
        known = unit == self.unit[item]
        other = np.flatnonzero(~known)
        unstated = np.isin(unit[other], [_NO_UNIT, name_code("None")]) | self.any_unit[item[other]]
        known[other] = unstated | (unit[other] == self.unit_code[item[other]])
        if not known.all():
            odd = units.filter(~known)
            labels = odd.replace_strict(self.unit_names, default=odd.cast(pl.String))
            self.tally.note_units(self.items.concepts, item[~known], labels)
        return known

    def _add_fluid(self, rows: pl.DataFrame, column: str) -> None:
        stay, time, timed = self.grid.locate(rows, "time")
        volume = rows[column].to_numpy().astype(float)
        used = timed & self.grid.holds(stay, time) & np.isfinite(volume)
        np.add.at(self.fluid_out, self.grid.window(stay[used], time[used]), volume[used])

    def settle_readings(self, venous: np.ndarray) -> dict[str, pl.DataFrame]:
        """Summarise the arterial samples, once each, and return the paired concepts' readings."""
        arterial = [name for name, concept in self.concepts.items() if concept.kind == "arterial"]
        readings = {}
        for name in dict.fromkeys([*arterial, *PAIRED]):
            own = pl.col("item").is_in(np.flatnonzero(self.items.of(name)).tolist())
            rows = pl.concat(self.held).filter(own)
            single = self._one_per_moment(rows)
            if name in arterial:
                single = single.filter(~pl.col("moment").is_in(pl.Series(venous).implode()))
                self.tally.set_aside(name, len(rows) - len(single))
                item, moment, value = (column.to_numpy() for column in single)
                self.statistics.add(self.series[item], self.grid.window_at(moment), value)
            readings[name] = single.drop("item")
        return {name: readings[name] for name in PAIRED}

    def _one_per_moment(self, rows: pl.DataFrame) -> pl.DataFrame:
        """Sorted. The item listed first wins: a gas may be filed in mmHg and in kPa."""
        # Ventilators log millions of rows, and sorting them at once takes gigabytes.
        stays = np.linspace(0, len(self.grid.ids), len(rows) // _ROWS_PER_SORT + 2).astype(int)
        moment = pl.col("moment")
        return pl.concat(
            rows.filter(moment >= low, moment < high)
            .sort("moment", "item", "value")
            .filter((moment.diff() != 0).fill_null(True))
            for low, high in pairwise(self.grid.moment(stays, 0 * stays))
        )

    def values(self) -> dict[str, np.ndarray]:
        values = {"fluid_out": self.fluid_out}
        for name, concept in self.concepts.items():
            series = self.series_of[name, False]
            if concept.kind == "output":
                charted = self.statistics.count[series] > 0
                values[f"{name}_sum"] = np.where(charted, self.statistics.sum[series], np.nan)
                continue
            found = self.statistics.of(series)
            if (name, True) in self.series_of:
                fallback = self.statistics.of(self.series_of[name, True])
                found = np.where(np.isnan(found), fallback, found)
            values |= {f"{name}_{kind}": row for kind, row in zip(STATISTICS, found, strict=True)}
        return values
