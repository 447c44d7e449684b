"""Rows of inputevents and procedureevents as administrations in the shared units."""

import polars as pl

from sepsis_dice.icu import tally as fates
from sepsis_dice.icu.events import HOUR, MINUTE
from sepsis_dice.icu.reading.csv_rows import trimmed
from sepsis_dice.icu.tally import Tally
from sepsis_dice.mimic.sifting import placed, sift
from sepsis_dice.mimic.stays import by_stay

MILLIGRAMS = {"grams": 1000.0, "g": 1000.0, "mg": 1.0, "mcg": 0.001}
_MILLILITRES = {"l": 1000.0, "ounces": 29.57, "ml": 1.0, "cm3": 1.0, "ul": 0.001}
_UNITS = {"units": 1.0, "international units": 1.0}
# Fluid that is given for its own sake. Carriers of a drug would tie the fluid to the vasopressor.
_AS_FLUID = ["02", "03", "04", "07"]
_FLUIDS = ["crystalloid", "colloid", "red_cells", "plasma", "platelet_transfusion"]
_LINE_KEPT_OPEN = 10.5  # ml/h; a drip of 5 or 10 only keeps a line open
_CARRIER_BAG = 100  # ml; among the crystalloids, such bags carry potassium or magnesium
_RESTARTED_WITHIN = 2 * MINUTE
_GIVEN_ELSEWHERE = "16"
_COLUMNS = ("stay", "concept", "start", "stop", "value")
_TIMES = {"start": "starttime", "stop": "endtime"}
_VALUE = pl.col("value")


def infusions(
    rows: pl.DataFrame, items: pl.DataFrame, stays: pl.DataFrame, tally: Tally
) -> pl.DataFrame:
    """Each drug's rows, and those of `vasopressor`, `fluid` and `fluid_in`."""
    rows = by_stay(rows, stays, **_TIMES).with_columns(
        *(trimmed(unit).str.to_lowercase() for unit in ("amountuom", "rateuom")),
        category=trimmed("ordercategoryname").str.head(2),
    )
    rows = rows.join(items, "itemid", "left", maintain_order="left")
    concept, category, by_rate = pl.col("concept"), pl.col("category"), pl.col("kind") == "rate"
    amounts = {"mass": MILLIGRAMS, "units": _UNITS, "volume": _MILLILITRES}
    amount = pl.coalesce(pl.when(kind=kind).then(_amount(units)) for kind, units in amounts.items())

    def derive(name: str, which: pl.Expr, value: pl.Expr, column: str) -> pl.DataFrame:
        return rows.filter(which).select(
            "stay",
            "start",
            "stop",
            "discharged",
            "category",
            drug="itemid",
            concept=pl.lit(name, items.schema["concept"]) if name else concept,
            value=value,
            stated=column,
            stated_unit=f"{column}uom",
        )

    hourly = _amount(_MILLILITRES) * HOUR / (pl.col("stop") - pl.col("start"))
    is_fluid = concept.is_in(_FLUIDS) & category.is_in(_AS_FLUID) & (hourly > _LINE_KEPT_OPEN)
    is_fluid &= ~((category == "02") & (pl.col("totalamount") <= _CARRIER_BAG)).fill_null(False)
    equivalent = pl.col("equivalent")
    derived = [
        derive("", by_rate, _rate() * pl.col("factor"), "rate"),
        derive("", ~by_rate, amount * pl.col("factor"), "amount"),
        derive("vasopressor", equivalent.is_not_null(), _rate() * equivalent, "rate"),
        derive("fluid", is_fluid, _amount(_MILLILITRES), "amount"),
        derive("fluid_in", _amount(_MILLILITRES).is_not_null(), _amount(_MILLILITRES), "amount"),
    ]
    checks = placed("start", "stop") | {
        fates.SET_ASIDE: category.ne_missing(_GIVEN_ELSEWHERE),
        fates.NO_VALUE: pl.col("stated").is_not_null(),
        fates.UNKNOWN_UNIT: _VALUE.is_not_null(),
        fates.OUT_OF_RANGE: (_VALUE > 0) & _VALUE.is_finite(),
    }
    tally.rows[fates.NO_CONCEPT, "inputevents"] += rows["concept"].null_count()
    return sift(pl.concat(derived), checks, tally, *_COLUMNS, "drug")


def without_restarts(pumps: pl.DataFrame) -> pl.DataFrame:
    """An order that is entered anew leaves a gap of a minute or two, in which the pump ran on."""
    same = ("stay", "concept", "drug")
    rows, following = pumps.sort(*same, "start", "stop", "value"), pl.col("start").shift(-1)
    goes_on = pl.all_horizontal(pl.col(name) == pl.col(name).shift(-1) for name in same)
    gap = (following - pl.col("stop")).is_between(0, _RESTARTED_WITHIN)
    return rows.with_columns(stop=pl.when(goes_on & gap).then(following).otherwise("stop"))


def procedures(
    rows: pl.DataFrame, items: pl.DataFrame, stays: pl.DataFrame, tally: Tally
) -> pl.DataFrame:
    rows = by_stay(rows, stays, **_TIMES).join(items, "itemid", maintain_order="left")
    return sift(rows.with_columns(value=1.0), placed("start", "stop"), tally, *_COLUMNS)


def _amount(units: dict[str, float]) -> pl.Expr:
    return pl.col("amount") * pl.col("amountuom").replace_strict(units, default=None)


def _rate() -> pl.Expr:
    """µg/kg/min, or units a minute."""
    weight = pl.col("patientweight")
    scales = {
        "mcg/kg/min": pl.lit(1.0),
        # With a weight of 1, the number is in µg already.
        "mg/kg/min": pl.when(weight == 1).then(1.0).otherwise(1000.0),
        "mcg/min": pl.when(weight > 1).then(1 / weight),
        "units/min": pl.lit(1.0),
        "units/hour": pl.lit(1 / 60),
    }
    return pl.col("rate") * pl.coalesce(pl.when(rateuom=u).then(s) for u, s in scales.items())
