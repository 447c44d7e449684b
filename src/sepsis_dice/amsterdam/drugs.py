"""Drug and process rows as administrations, in the concepts' units."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from sepsis_dice.amsterdam.clocks import Clocks, passing
from sepsis_dice.amsterdam.concepts import Concepts
from sepsis_dice.amsterdam.items import Items
from sepsis_dice.amsterdam.reading.vocabulary import MILLIGRAMS, MINUTES, USUAL_WEIGHT
from sepsis_dice.amsterdam.records import SCHEMAS, Records, name_code
from sepsis_dice.icu import tally as fates
from sepsis_dice.icu.tally import Tally

_IDLE_PUMP = 0.1  # ml/h: keeps the line open, and delivers no drug to speak of
_UNITS = {"IE": 1.0, "E": 1.0}
# The concepts that add up others, with each one's weight.
SUMS: dict[str, dict[str, float]] = {
    "vasopressor": {"noradrenaline": 1, "adrenaline": 1, "dopamine": 0.01},
    "fluid": dict.fromkeys(
        ("crystalloid", "colloid", "red_cells", "plasma", "platelet_transfusion"), 1
    ),
}


class Drugs:
    """`antibiotics` is complete once the administrations have been read."""

    def __init__(
        self, records: Records, concepts: Concepts, names: pl.Enum, clocks: Clocks, tally: Tally
    ) -> None:
        self.records, self.names, self.clocks, self.tally = records, names, clocks, tally
        self.items = items = Items(concepts.drugs)
        self.processes = Items(concepts.processes)
        self.sums = {
            name: parts for name, parts in SUMS.items() if name not in dict(concepts.all())
        }
        self.concept = pl.Series(items.concepts, dtype=names)
        self.kind = items.each(lambda concept, _: concept.kind, str)
        self.factor = items.each(lambda _, item: item.factor)
        self.low, self.high = items.each(lambda concept, _: concept.range).T
        self.rank = items.each(lambda _, item: item.rank, int) * items.of("antibiotic")
        self.prophylaxis = pl.Series(
            [item.prophylaxis for _, item in items.entries], dtype=pl.String
        )
        self.routes = {
            code: category.route
            for category_id, category in concepts.categories.items()
            for code in (category_id, name_code(category.name))
        }
        self.weight = clocks.admissions["weight"].fill_null(USUAL_WEIGHT).to_numpy()
        # The ranked ones: stay, start and stop (from admission), item, rank, prophylaxis, mg,
        # intravenous.
        self.antibiotics = self._converted(pl.DataFrame(schema=SCHEMAS["drugs"]))[1]

    def administrations(self) -> Iterator[pl.DataFrame]:
        for batch in self.records.batches("drugs"):
            # Of all rows: filtering by item first would lose fluid.
            used = passing(self.clocks.locate_intervals(batch)[3])
            fluid = batch.filter(used, pl.col("fluid_in").is_finite(), pl.col("fluid_in") != 0)
            yield fluid.select("stay", "start", "stop", self._named("fluid_in"), value="fluid_in")
            rows, antibiotics = self._converted(batch)
            self.antibiotics = pl.concat([self.antibiotics, antibiotics])
            yield rows
            for name, parts in self.sums.items():
                for part, weight in parts.items():
                    own = rows.filter(pl.col("concept") == part)
                    yield own.with_columns(self._named(name), pl.col("value") * weight)
        for batch in self.records.batches("processes"):
            yield self._processes(batch)

    def _named(self, concept: str) -> pl.Expr:
        return pl.lit(concept, self.names).alias("concept")

    def _converted(self, rows: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
        """A batch's administrations, and its ranked antibiotics."""
        item = self.items.find(rows["item"])
        self.tally.rows[fates.NO_CONCEPT, "drug rows"] += int((item < 0).sum())
        rows, item = rows.filter(item >= 0), item[item >= 0]
        stay, start, stop, checks = self.clocks.locate_intervals(rows)
        measured = self._measured(rows, self.kind[item], self.weight[stay])
        value = np.round(measured["value"].to_numpy() * self.factor[item], 6)
        checks[fates.SET_ASIDE] = measured["counts"].to_numpy()
        checks[fates.NO_VALUE] = measured["stated"].to_numpy()
        if (odd := passing(checks) & np.isnan(value)).any():
            self.tally.note_units(self.items.concepts, item[odd], measured["unit"].filter(odd))
        checks[fates.UNKNOWN_UNIT] = ~np.isnan(value)
        checks[fates.OUT_OF_RANGE] = (value >= self.low[item]) & (value <= self.high[item])
        used = self.tally.sift(self.items.concepts, item, checks)
        given = rows.select(
            "stay", "start", "stop", concept=self.concept.gather(item), value=value, drug=item
        )
        antibiotics = measured.select(
            "mg",
            "intravenous",
            stay=rows["stay"],
            start=start,
            stop=stop,
            item=item,
            rank=self.rank[item],
            prophylaxis=self.prophylaxis.gather(item),
        )
        return given.filter(used), antibiotics.filter(used & (self.rank[item] > 0))

    def _measured(self, rows: pl.DataFrame, kinds: np.ndarray, weight: np.ndarray) -> pl.DataFrame:
        """Each row's `value` in its concept's unit; null where the row's own unit is unknown."""

        def scale(unit: str, factors: dict[str, float]) -> pl.Expr:
            return pl.col(unit).replace_strict(factors, default=None, return_dtype=pl.Float64)

        def by_kind(otherwise: pl.Expr, **kinds: pl.Expr) -> pl.Expr:
            for kind, value in kinds.items():
                otherwise = pl.when(pl.col("kind") == kind).then(value).otherwise(otherwise)
            return otherwise

        amount, route = pl.col("amount"), pl.col("route")
        per_minute = (
            pl.col("dose") * scale("dose_unit", MILLIGRAMS) / scale("dose_time_unit", MINUTES)
        )
        millilitres = pl.coalesce("fluid_in", amount * scale("amount_unit", {"ml": 1.0}))
        return rows.with_columns(
            kind=pl.Series(kinds, dtype=pl.String),
            route=pl.col("category").replace_strict(self.routes, default="other"),
            mg=amount * scale("amount_unit", MILLIGRAMS),
            per_kg=pl.when("dose_per_kg").then(1.0).otherwise(pl.Series(weight)),
        ).select(
            "mg",
            intravenous=route.is_in(["intravenous", "pump"]),
            counts=by_kind(
                route != "local", rate=(route == "pump") & (pl.col("pump_rate") > _IDLE_PUMP)
            ).fill_null(False),
            stated=by_kind(
                amount.is_not_null(),
                rate=pl.col("dose").is_not_null(),
                volume=pl.coalesce("fluid_in", amount).is_not_null(),
                count=pl.lit(True),
            ),
            unit=by_kind(
                pl.col("amount_unit"),
                rate=pl.concat_str("dose_unit", "dose_time_unit", separator="/", ignore_nulls=True),
            ),
            value=by_kind(
                pl.col("mg"),
                units=amount * scale("amount_unit", _UNITS),
                volume=millilitres,
                rate=1000 * per_minute / pl.col("per_kg"),
                count=pl.lit(1.0),
            ),
        )

    def _processes(self, batch: pl.DataFrame) -> pl.DataFrame:
        item = self.processes.find(batch["item"])
        self.tally.rows[fates.NO_CONCEPT, "process rows"] += int((item < 0).sum())
        rows, item = batch.filter(item >= 0), item[item >= 0]
        checks = self.clocks.locate_intervals(rows)[3]
        concept = pl.Series(self.processes.concepts, dtype=self.names).gather(item)
        used = self.tally.sift(self.processes.concepts, item, checks)
        return rows.select("stay", "start", "stop", concept=concept).filter(used)
