"""Drugs, fluids and processes per window. A row is shared between windows by overlap."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from sepsis_dice.amsterdam.concepts import Concepts
from sepsis_dice.amsterdam.grid import Grid
from sepsis_dice.amsterdam.items import Items
from sepsis_dice.amsterdam.reading.vocabulary import MILLIGRAMS, MINUTES
from sepsis_dice.amsterdam.records import HOUR, MINUTE, SCHEMAS, Records, name_code
from sepsis_dice.icu import tally as fates
from sepsis_dice.icu.tally import Tally

_IDLE_PUMP = 0.1  # ml/h: keeps the line open, and delivers no drug to speak of
_UNITS = {"IE": 1.0, "E": 1.0}


@dataclass(frozen=True)
class Treatments:
    values: dict[str, np.ndarray]  # per window
    # Ranked antibiotics: stay (position), start, stop, item, rank, prophylaxis, mg, intravenous.
    antibiotics: pl.DataFrame


def summarise_treatments(
    records: Records, concepts: Concepts, grid: Grid, tally: Tally
) -> Treatments:
    drugs = _Drugs(concepts, grid, tally)
    antibiotics = [drugs.add(batch) for batch in records.batches("drugs")]
    antibiotics = antibiotics or [drugs.add(pl.DataFrame(schema=SCHEMAS["drugs"]))]
    values = drugs.values() | _process_hours(records, concepts, grid, tally)
    return Treatments(values, pl.concat(antibiotics))


def _intervals(
    rows: pl.DataFrame, grid: Grid
) -> tuple[np.ndarray, np.ndarray, np.ndarray, dict[str, np.ndarray]]:
    """Stay, start and stop on the stay's clock, and the checks that every interval must pass."""
    stay, start, timed = grid.locate(rows, "start")
    duration = (rows["stop"] - rows["start"]).fill_null(0).to_numpy()
    # A bolus is recorded as lasting a minute, and belongs wholly to the window in which it starts.
    stop = start + np.where(duration > MINUTE, duration, 1)
    checks = {
        fates.NO_STAY: stay >= 0,
        fates.NO_TIME: timed & (duration >= 0),
        fates.OUTSIDE: (stop > 0) & (start < grid.length[stay]),
    }
    return stay, start, stop, checks


class _Drugs:
    def __init__(self, concepts: Concepts, grid: Grid, tally: Tally) -> None:
        self.concepts, self.grid, self.tally = concepts.drugs, grid, tally
        self.items = items = Items(self.concepts)
        self.series = np.array([list(self.concepts).index(name) for name in items.concepts])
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
        self.sums = np.zeros((len(self.concepts), grid.size))
        self.peaks = np.zeros((len(self.concepts), grid.size))
        self.given = np.zeros((len(items.entries), grid.size), bool)
        self.fluid_in = np.zeros(grid.size)

    def add(self, rows: pl.DataFrame) -> pl.DataFrame:
        """Add a batch of drug rows, and return its ranked antibiotics."""
        self._add_fluid(rows)
        item = self.items.find(rows["item"])
        self.tally.rows[fates.NO_CONCEPT, "drug rows"] += int((item < 0).sum())
        rows, item = rows.filter(item >= 0), item[item >= 0]
        stay, start, stop, checks = _intervals(rows, self.grid)
        rows = self._measured(rows, self.kind[item], self.grid.weight[stay])
        value = np.round(rows["value"].to_numpy() * self.factor[item], 6)
        checks |= {
            fates.SET_ASIDE: rows["counts"].to_numpy(),
            fates.NO_VALUE: rows["stated"].to_numpy(),
            fates.UNKNOWN_UNIT: ~np.isnan(value),
            fates.OUT_OF_RANGE: (value >= self.low[item]) & (value <= self.high[item]),
        }
        used = self.tally.sift(self.items.concepts, item, checks)
        odd = np.logical_and.reduce(list(checks.values())[:-2]) & np.isnan(value)
        if odd.any():
            self.tally.note_units(self.items.concepts, item[odd], rows["unit"].filter(odd))

        kept = np.flatnonzero(used)
        row, window, shared = self.grid.spread(stay[kept], start[kept], stop[kept])
        row = kept[row]
        share = np.where(self.kind[item] == "rate", 1 / MINUTE, 1 / (stop - start))[row] * shared
        np.add.at(self.sums, (self.series[item[row]], window), value[row] * share)
        np.maximum.at(self.peaks, (self.series[item[row]], window), value[row])
        self.given[item[row], window] = True
        return rows.select(
            "mg",
            "intravenous",
            stay=stay,
            start=start,
            stop=stop,
            item=item,
            rank=self.rank[item],
            prophylaxis=self.prophylaxis.gather(item),
        ).filter(used & (self.rank[item] > 0))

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

    def _add_fluid(self, rows: pl.DataFrame) -> None:
        # Of all rows: filtering by item first would lose fluid.
        stay, start, stop, checks = _intervals(rows, self.grid)
        flow = rows["fluid_in"].to_numpy() / (stop - start)
        kept = np.flatnonzero(np.logical_and.reduce([*checks.values(), np.isfinite(flow)]))
        row, window, shared = self.grid.spread(stay[kept], start[kept], stop[kept])
        np.add.at(self.fluid_in, window, flow[kept[row]] * shared)

    def values(self) -> dict[str, np.ndarray]:
        values = {"fluid_in": self.fluid_in}
        for series, (name, concept) in enumerate(self.concepts.items()):
            if concept.kind == "count":
                values[f"{name}_count"] = self.given[self.series == series].sum(axis=0)
            else:
                values[f"{name}_sum"] = self.sums[series]
            if concept.kind == "rate":
                values[f"{name}_max"] = self.peaks[series]
        return values


def _process_hours(
    records: Records, concepts: Concepts, grid: Grid, tally: Tally
) -> dict[str, np.ndarray]:
    items = Items(concepts.processes)
    names = list(concepts.processes)
    series = np.array([names.index(name) for name in items.concepts])
    shared_ms = np.zeros((len(names), grid.size), np.int64)
    for batch in records.batches("processes"):
        item = items.find(batch["item"])
        tally.rows[fates.NO_CONCEPT, "process rows"] += int((item < 0).sum())
        rows, item = batch.filter(item >= 0), item[item >= 0]
        stay, start, stop, checks = _intervals(rows, grid)
        used = tally.sift(items.concepts, item, checks)
        row, window, shared = grid.spread(stay[used], start[used], stop[used])
        np.add.at(shared_ms, (series[item[used][row]], window), shared)
    hours = np.minimum(shared_ms, grid.width) / HOUR
    return {f"{name}_hours": row for name, row in zip(names, hours, strict=True)}
