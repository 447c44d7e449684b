"""Typed tables as the seven Windows-1252 files of the legacy release."""

from collections.abc import Iterable, Mapping
from pathlib import Path

import polars as pl

from sepsis_dice.amsterdam.concepts import load_concepts
from sepsis_dice.amsterdam.reading import vocabulary
from sepsis_dice.amsterdam.reading.legacy import ENCODING, ERAS, SEXES
from sepsis_dice.amsterdam.records import HOUR, MINUTE
from sepsis_dice.amsterdam.synthetic import csv_files

_CHARTED = "measuredat registeredat registeredby updatedat updatedby islabresult"
COLUMNS = {
    "admissions": "patientid admissionid admissioncount location urgency origin admittedat "
    "admissionyeargroup dischargedat lengthofstay destination gender agegroup dateofdeath "
    "weightgroup weightsource heightgroup heightsource specialty",
    "numericitems": f"admissionid itemid item tag value unitid unit comment {_CHARTED} fluidout",
    "listitems": f"admissionid itemid item valueid value {_CHARTED}",
    "freetextitems": f"admissionid itemid item value comment {_CHARTED}",
    "drugitems": "admissionid orderid ordercategoryid ordercategory itemid item isadditive "
    "isconditional rate rateunit rateunitid ratetimeunitid doserateperkg dose doseunit "
    "doserateunit doseunitid doserateunitid administered administeredunit administeredunitid "
    "action start stop duration solutionitemid solutionitem solutionadministered "
    "solutionadministeredunit fluidin iscontinuous",
    "procedureorderitems": "admissionid orderid ordercategoryid ordercategoryname itemid item "
    "registeredat registeredby",
    "processitems": "admissionid itemid item start stop duration",
}
_DURATION = (pl.col("stop") - pl.col("start")) // MINUTE
# Quotes, a comma, a line break, and bytes that Windows-1252 has but Latin-1 lacks.
_AWKWARD_COMMENT = 'Synthetic “note”: 5 €, "checked"\r\n– geïntubeerd…'


def write_legacy(
    admissions: pl.DataFrame, chunks: Iterable[Mapping[str, pl.DataFrame]], folder: Path
) -> None:
    def append(name: str, frame: pl.DataFrame) -> None:
        csv_files.append(folder / f"{name}.csv", frame, COLUMNS[name].split(), ENCODING)

    append("admissions", _admissions(admissions))
    append("procedureorderitems", _procedure_orders(admissions))
    for tables in chunks:
        append("numericitems", _numbers(tables["numbers"]))
        choices = _choices(tables["choices"])
        append("listitems", choices.filter(pl.col("valueid").is_not_null()))
        append("freetextitems", choices.filter(pl.col("valueid").is_null()))
        append("drugitems", _drugs(tables["drugs"]))
        append("processitems", _with_item(tables["processes"], duration=_DURATION))


def _key_for(column: str, meanings: Mapping) -> pl.Expr:
    return pl.col(column).replace_strict({v: k for k, v in meanings.items()}, default=None)


def _with_item(rows: pl.DataFrame, **columns: pl.Expr | str | int) -> pl.DataFrame:
    return rows.with_columns(
        admissionid="stay", itemid="item", item=csv_files.item_name(), **columns
    )


def _admissions(rows: pl.DataFrame) -> pl.DataFrame:
    return rows.with_columns(
        patientid="patient",
        admissionid="stay",
        admissioncount="admission_count",
        urgency="urgent",
        admittedat="admitted",
        admissionyeargroup=_key_for("recent_era", ERAS),
        dischargedat="discharged",
        lengthofstay=(pl.col("discharged") - pl.col("admitted")) // HOUR,
        destination=csv_files.destination(),
        gender=_key_for("female", SEXES),
        agegroup=_key_for("age", vocabulary.AGES),
        dateofdeath="death_time",
        weightgroup=_key_for("weight", vocabulary.WEIGHTS),
        weightsource=pl.when(pl.col("weight").is_not_null()).then(pl.lit("Geschat")),
        heightgroup=pl.when("female").then(pl.lit("160-169")).otherwise(pl.lit("180-189")),
        heightsource=pl.lit("Anamnestisch"),
    )


def _procedure_orders(admissions: pl.DataFrame) -> pl.DataFrame:
    """The cohort does not read this file; it is there so that the extract is complete."""
    orders = admissions.with_columns(item=30_000, orderid="stay", registeredat="admitted")
    return _with_item(orders, ordercategoryid=0, ordercategoryname=pl.lit("Synthetic"))


def _numbers(rows: pl.DataFrame) -> pl.DataFrame:
    laboratory = [
        item
        for concept in load_concepts().measurements.values()
        if concept.kind in ("laboratory", "arterial")
        for item in concept.items
    ]
    position, from_laboratory = pl.int_range(pl.len()), pl.col("item").is_in(laboratory)
    # Most rows come straight from a device, and nobody signs for them.
    author = pl.when(from_laboratory).then(pl.lit("Systeem"))
    tag = (
        pl.when(pl.col("value") < 0)
        .then(pl.lit("-"))
        .when(from_laboratory)
        .then(pl.when(position % 499 == 0).then(pl.lit("<")).otherwise(pl.lit(" ")))
        .otherwise(pl.lit("NUL"))
    )
    return _with_item(
        rows,
        tag=tag,
        value=pl.col("value").abs(),
        unitid="unit",
        unit=csv_files.unit_name(),
        comment=pl.when(position % 5003 == 7).then(pl.lit(_AWKWARD_COMMENT)),
        measuredat="time",
        registeredat=pl.coalesce("reported", "time"),
        registeredby=author,
        updatedat=pl.coalesce("reported", "time"),
        updatedby=author,
        islabresult=from_laboratory | pl.col("reported").is_not_null(),
        fluidout=pl.col("fluid_out").fill_null(0),
    )


def _choices(rows: pl.DataFrame) -> pl.DataFrame:
    return _with_item(
        rows,
        valueid="choice",
        value=csv_files.choice_text(),
        measuredat="time",
        registeredat="time",
        registeredby="author",
        updatedat="updated",
        updatedby="author",
        islabresult=pl.col("choice").is_null(),
    )


def _drugs(rows: pl.DataFrame) -> pl.DataFrame:
    pumped = pl.col("pump_rate").is_not_null()
    # Some boluses record their volume only as that of the solvent.
    dissolved = ~pumped & (pl.col("category") == 15)
    additive = pl.col("item") == 7624
    return _with_item(
        rows,
        # An additive shares its carrier's order.
        orderid=pl.col("stay") * 1000 + pl.when(additive).then(7293).otherwise("item") % 1000,
        ordercategoryid="category",
        ordercategory=csv_files.category_name(),
        isadditive=additive,
        isconditional=0,
        rate="pump_rate",
        rateunit=pl.when(pumped).then(pl.lit("ml/uur")),
        rateunitid=pl.when(pumped).then(6),
        ratetimeunitid=pl.when(pumped).then(5),
        doserateperkg=pl.col("dose_per_kg").fill_null(False),
        doseunit="dose_unit",
        doserateunit="dose_time_unit",
        doseunitid=_key_for("dose_unit", vocabulary.DRUG_UNITS),
        doserateunitid=_key_for("dose_time_unit", vocabulary.TIME_UNITS),
        administered="amount",
        administeredunit="amount_unit",
        administeredunitid=_key_for("amount_unit", vocabulary.DRUG_UNITS),
        duration=_DURATION,
        solutionitemid=pl.when(dissolved).then(7293),
        solutionitem=pl.when(dissolved).then(pl.lit("NaCl 0,9 %")),
        solutionadministered=pl.when(dissolved).then("fluid_in"),
        solutionadministeredunit=pl.when(dissolved).then(pl.lit("ml")),
        fluidin=pl.when(dissolved).then(0).otherwise("fluid_in"),
        iscontinuous=pumped,
    )
