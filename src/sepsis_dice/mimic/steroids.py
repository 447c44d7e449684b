"""Systemic steroid, dose by dose: as given, or as ordered where no doses were recorded."""

from dataclasses import dataclass

import polars as pl

from sepsis_dice.icu import tally as fates
from sepsis_dice.icu.events import DAY, MINUTE
from sepsis_dice.icu.reading.csv_rows import trimmed
from sepsis_dice.icu.reading.reader import Reader
from sepsis_dice.icu.tally import Tally
from sepsis_dice.mimic.inputs import MILLIGRAMS
from sepsis_dice.mimic.medicines import STEROIDS, named, stem
from sepsis_dice.mimic.sifting import placed, sift
from sepsis_dice.mimic.stays import BEFORE_ADMISSION, by_patient, during_stay

_NAMES = list(STEROIDS)
_SYSTEMIC_ROUTE = r"(?i)^(IV|IM|PO|NG|OG|ORAL|[GJ] ?TUBE)\b"
_LOCAL_NAME = ["ophth", "otic", "cream", "oint", "lotion", "rectal", "enema", "suppos", "%"]
_GIVEN = r"(?i)^(delayed |partial )?(administered|started)|^in other location"
_DOSE = ("stay", "discharged", "start", "name", "route", "stated", "stated_unit", "every")
_START = pl.col("start")


@dataclass(frozen=True)
class Steroids:
    doses: pl.DataFrame  # administrations
    recorded: pl.Series  # the stays in which the hospital recorded the doses of any medicine


def read_steroids(
    reader: Reader, orders: pl.DataFrame, stays: pl.DataFrame, concepts: pl.Enum, tally: Tally
) -> Steroids:
    """`orders` are rows of `prescriptions`."""
    daily = pl.col("doses_per_24_hrs")
    orders = orders.filter(named("drug", _NAMES)).with_columns(
        name="drug",
        stated=_number("dose_val_rx"),
        stated_unit="dose_unit_rx",
        every=pl.when(daily > 0).then(DAY / daily).cast(pl.Int64),
    )
    recorded, given = _given(reader, orders, stays)
    ordered = _ordered(orders, stays.filter(~pl.col("stay").is_in(recorded.implode())))
    unit = trimmed("stated_unit").str.to_lowercase().replace_strict(MILLIGRAMS, default=None)
    potency = stem("name", _NAMES).replace_strict(STEROIDS, default=None)
    doses = pl.concat([given, ordered]).with_columns(
        concept=pl.lit("corticosteroid", concepts),
        stop=_START + MINUTE,
        value=pl.col("stated") * unit * potency,
        # Each drug runs a course of its own. A brand and its generic share a potency.
        drug=(100 * potency).cast(pl.Int64),
    )
    by_route = trimmed("route").str.contains(_SYSTEMIC_ROUTE).fill_null(True)
    checks = placed("start") | {
        fates.SET_ASIDE: by_route & ~named("name", _LOCAL_NAME),
        fates.NO_VALUE: pl.col("stated") > 0,
        fates.UNKNOWN_UNIT: pl.col("value").is_not_null(),
    }
    used = sift(doses, checks, tally, "stay", "concept", "start", "stop", "value", "drug", "every")
    return Steroids(used, recorded)


def _number(column: str) -> pl.Expr:
    return trimmed(column).str.replace_all(r",(\d{3})", "$1").cast(pl.Float64, strict=False)


def _ordered(orders: pl.DataFrame, stays: pl.DataFrame) -> pl.DataFrame:
    """A dose at the start and after each interval. An order that stops first was withdrawn."""
    stop, every = pl.col("stop"), pl.col("every")
    rows = by_patient(orders, stays, start="starttime", stop="stoptime")
    rows = rows.with_columns(stop.fill_null(_START)).filter(
        stop >= _START, during_stay("start", "stop")
    )
    skipped = ((-BEFORE_ADMISSION - _START) // every).clip(lower_bound=0).fill_null(0)
    last = pl.min_horizontal(stop - 1, "discharged")
    count = ((last - _START) // every + 1).clip(lower_bound=1).fill_null(1)
    doses = rows.with_columns(number=pl.int_ranges(skipped, count)).explode("number")
    doses = doses.with_columns(start=_START + pl.col("number") * every.fill_null(0))
    return doses.filter(during_stay("start")).select(_DOSE)


def _given(
    reader: Reader, orders: pl.DataFrame, stays: pl.DataFrame
) -> tuple[pl.Series, pl.DataFrame]:
    """The stays with any recorded dose, and their steroid doses."""
    found = [stays["stay"].clear()]

    def steroid_doses(rows: pl.DataFrame) -> pl.DataFrame:
        times = by_patient(rows.select("subject_id", "charttime"), stays, start="charttime")
        found.append(times.filter(_START.is_between(0, "discharged"))["stay"].unique())
        rows = rows.filter(named("medication", _NAMES))
        rows = rows.filter(trimmed("event_txt").str.contains(_GIVEN))
        return by_patient(rows, stays, start="charttime").filter(during_stay("start"))

    doses = reader.load("emar", steroid_doses, only={"subject_id": stays["patient"].unique()})
    recorded = pl.concat(found).unique().sort()
    doses = doses.filter(pl.col("stay").is_in(recorded.implode()))
    # A dose has a row for each tablet or vial, and one above them that may name the route.
    amounts = (
        reader.load("emar_detail", only={"emar_id": doses["emar_id"]})
        .with_columns(amount=_number("dose_given"))
        .group_by("emar_id")
        .agg(
            pl.col("amount").sum(),
            amount_unit=pl.col("dose_given_unit").drop_nulls().first(),
            route_given=pl.col("route").drop_nulls().first(),
        )
    )
    order = orders.unique("pharmacy_id", keep="first").select(
        "pharmacy_id", "route", "stated", "stated_unit", "every"
    )
    measured = pl.when(pl.col("amount") > 0)
    doses = doses.join(amounts, "emar_id", "left", maintain_order="left")
    doses = doses.join(order, "pharmacy_id", "left", maintain_order="left").with_columns(
        name="medication",
        route=pl.coalesce("route_given", "route"),
        stated=measured.then("amount").otherwise("stated"),
        stated_unit=measured.then("amount_unit").otherwise("stated_unit"),
    )
    return recorded, doses.select(_DOSE)
