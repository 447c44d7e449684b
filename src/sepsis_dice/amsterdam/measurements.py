"""Numeric rows as observations: cleaned and converted, one batch at a time."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from sepsis_dice.amsterdam.clocks import Clocks, passing
from sepsis_dice.amsterdam.concepts import Concepts, fallback_of
from sepsis_dice.amsterdam.items import Items
from sepsis_dice.amsterdam.records import Records, name_code
from sepsis_dice.icu import tally as fates
from sepsis_dice.icu.tally import Tally

_NO_UNIT = 0


class Measurements:
    def __init__(
        self, records: Records, concepts: Concepts, names: pl.Enum, clocks: Clocks, tally: Tally
    ) -> None:
        self.records, self.names, self.clocks, self.tally = records, names, clocks, tally
        self.items = items = Items(concepts.measurements)
        self.factor = items.each(lambda _, item: item.factor, np.float32)
        self.low, self.high = items.each(lambda concept, _: concept.range, np.float32).T
        self.tenfold = items.each(lambda concept, _: concept.tenfold_above or np.inf, np.float32)
        self.unit = items.each(lambda _, item: item.unit or _NO_UNIT, np.int64)
        self.unit_code = np.array([name_code(concepts.units.get(u, "")) for u in self.unit])
        self.any_unit = items.each(lambda _, item: item.unit is None, bool)
        self.unit_names = concepts.units | {name_code(name): name for name in records.unit_names}
        self.is_output = items.each(lambda concept, _: concept.kind == "output", bool)
        self.is_arterial = items.each(lambda concept, _: concept.kind == "arterial", bool)
        listed = zip(items.concepts, items.entries, strict=True)
        self.concept = pl.Series(
            [fallback_of(name) if item.fallback else name for name, (_, item) in listed],
            dtype=names,
        )

    def observations(self, venous: pl.DataFrame) -> Iterator[pl.DataFrame]:
        """`venous` has the stay and time of the blood samples that were not arterial."""
        gases = []
        for batch in self.records.batches("numbers"):
            item = self.items.find(batch["item"])
            yield self._fluid_out(batch, item)
            listed = item >= 0
            self.tally.rows[fates.NO_CONCEPT, "numeric rows"] += int((~listed).sum())
            item = item[listed].astype(np.intp)
            rows, used = self._converted(batch.drop("item", "fluid_out").filter(listed), item)
            arterial = used & self.is_arterial[item]
            gases.append(rows.filter(arterial).with_columns(item=item[arterial]))
            yield rows.filter(used & ~arterial)
        if gases:
            yield self._arterial(pl.concat(gases), venous)

    def _converted(self, rows: pl.DataFrame, item: np.ndarray) -> tuple[pl.DataFrame, np.ndarray]:
        value = rows["value"].to_numpy() * self.factor[item]
        value = np.where(value > self.tenfold[item], value / 10, value)
        checks = {
            fates.UNKNOWN_UNIT: self._in_known_unit(item, rows["unit"]),
            **self.clocks.locate(rows, "time")[2],
            fates.NO_VALUE: ~np.isnan(value),
            fates.OUT_OF_RANGE: (value >= self.low[item]) & (value <= self.high[item]),
        }
        observed = rows.select(
            "stay", "time", concept=self.concept.gather(item), known="reported", value=value
        )
        return observed, self.tally.sift(self.items.concepts, item, checks)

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

    def _fluid_out(self, batch: pl.DataFrame, item: np.ndarray) -> pl.DataFrame:
        if self.records.release == "legacy":
            # Of all rows: filtering by item first would lose fluid.
            rows = batch.filter(pl.col("fluid_out") != 0).select("stay", "time", value="fluid_out")
        else:
            rows = batch.filter((item >= 0) & self.is_output[item]).select("stay", "time", "value")
        used = passing(self.clocks.locate(rows, "time")[2]) & np.isfinite(rows["value"].to_numpy())
        return rows.filter(used).with_columns(concept=pl.lit("fluid_out", self.names))

    def _arterial(self, gases: pl.DataFrame, venous: pl.DataFrame) -> pl.DataFrame:
        """Each sample once: a gas may be filed in mmHg and in kPa. The first on record stands."""
        first = (
            gases.sort(pl.coalesce("known", "time"), "item", "value")
            .unique(["stay", "concept", "time"], keep="first")
            .join(venous, ["stay", "time"], "anti")
        )
        read, kept = (
            np.bincount(rows["item"].to_numpy(), minlength=len(self.factor))
            for rows in (gases, first)
        )
        for name, count in zip(self.items.concepts, (read - kept).tolist(), strict=True):
            if count:
                self.tally.set_aside(name, count)
        return first
