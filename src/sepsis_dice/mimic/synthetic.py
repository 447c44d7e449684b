"""The patient model's stays, written as a download of MIMIC-IV with that database's traps."""

from collections.abc import Iterable
from datetime import datetime
from pathlib import Path

import polars as pl
from isal import igzip

from sepsis_dice.amsterdam.concepts import load_concepts
from sepsis_dice.amsterdam.source import source_of
from sepsis_dice.amsterdam.synthetic.extract import SyntheticExtract, simulate
from sepsis_dice.icu.events import ADMINISTRATIONS, DAY, HOUR, MINUTE, OBSERVATIONS, conform
from sepsis_dice.icu.patients.settings import SyntheticSettings
from sepsis_dice.icu.patients.state import NEVER
from sepsis_dice.icu.reading.download import mark_synthetic
from sepsis_dice.icu.reading.parquet import writing
from sepsis_dice.mimic.files import LAYOUTS, PATHS
from sepsis_dice.mimic.items import Items, load_items

Files = dict[str, pl.DataFrame]
_FIRST_ADMISSION = datetime(2150, 1, 1)
_IDS = {"subject_id": 10_000_000, "hadm_id": 20_000_000, "stay_id": 30_000_000}
_TEXTS = {
    "o2_device": {0: "None", 1: "Nasal cannula", 2: "Venti mask ", 3: "Non-rebreather"},
    "treatment_limit": {0: "Full code", 1: "DNR / DNI", 2: "Comfort measures only"},
}
_SPECIMEN, _DEVICE, _WEIGHT, _SALINE, _GLUCOSE_5, _DRAIN = (
    52033,
    226732,
    226512,
    225158,
    220949,
    226599,
)
_CONCEPT, _VALUE, _STAY = pl.col("concept"), pl.col("value"), pl.col("stay")


def write_mimic(settings: SyntheticSettings, seed: int, folder: Path) -> None:
    """Fill `folder` with hosp/, icu/ and a marker that says they are made up."""
    mark_synthetic(folder, f"Seed {seed}, {settings}.")
    extract = simulate(settings, seed)
    source, items = source_of(extract.records(), load_concepts()), load_items()
    stays = _stays(source.stays.filter(pl.col("died").is_not_null()), extract)
    keys = stays.select("stay", "patient", *_IDS, "weight", "discharged", "infected")

    def joined(batches: Iterable[pl.DataFrame], schema: dict) -> pl.DataFrame:
        rows = pl.concat(conform(schema, batch) for batch in batches)
        return rows.join(keys, "stay", maintain_order="left")

    observed = joined(source.observations(), dict(OBSERVATIONS))
    observed = observed.filter(pl.col("replaced").is_null())
    given = joined(source.administrations(), dict(ADMINISTRATIONS))
    files = _people(stays) | _dictionaries(items) | _results(observed, given, stays, items)
    files |= _inputs(given, items) | _medicines(given, stays)
    for name, rows in files.items():
        _write(folder / PATHS[name], rows.select(*LAYOUTS[name].columns))


def _write(path: Path, rows: pl.DataFrame) -> None:
    text = rows.write_csv(datetime_format="%Y-%m-%d %H:%M:%S", float_precision=4)
    with writing(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(igzip.compress(text.encode(), 1, mtime=0))


def _when(time: str | pl.Expr) -> pl.Expr:
    return pl.lit(_FIRST_ADMISSION) + pl.duration(milliseconds=time)


def _stays(stays: pl.DataFrame, extract: SyntheticExtract) -> pl.DataFrame:
    truth = extract.stays
    infected = pl.DataFrame(
        {"stay": truth["stay"], "infected": truth["hour_zero"] + truth["onset"].astype(int) * HOUR}
    ).filter(truth["onset"] != NEVER)
    # The model's dates of death have AmsterdamUMCdb's faults.
    death = pl.when("died").then("discharged").otherwise("death_time")
    return stays.join(infected.cast(pl.Int64), "stay", "left", maintain_order="left").with_columns(
        subject_id=pl.col("patient") + _IDS["subject_id"],
        hadm_id=_STAY + _IDS["hadm_id"],
        stay_id=_STAY + _IDS["stay_id"],
        weight=pl.col("weight").fill_null(80),
        death_time=pl.when(death >= pl.col("discharged")).then(death),
    )


def _people(stays: pl.DataFrame) -> Files:
    death, left = pl.col("death_time"), pl.col("discharged")
    in_hospital = (death <= left + 14 * DAY).fill_null(False)
    stays = stays.with_columns(
        intime=_when("admitted"),
        outtime=_when(left + pl.col("died") * 2 * HOUR),  # the bed is freed later
        dischtime=_when(pl.when(in_hospital).then(death).otherwise(left + 14 * DAY)),
        deathtime=pl.when(in_hospital).then(_when(death)),
        hospital_expire_flag=in_hospital.cast(pl.Int8),
        gender=pl.when("female").then(pl.lit("F")).otherwise(pl.lit("M")),
        anchor_age=pl.col("age").cast(pl.Int64),
        anchor_year=_FIRST_ADMISSION.year,
        anchor_year_group=pl.when("recent_era")
        .then(pl.lit("2017 - 2019"))
        .otherwise(pl.lit("2008 - 2010")),
        dod=_when(death.max().over("patient")).dt.date(),
    )
    patients = stays.unique("patient", keep="first", maintain_order=True)
    return {"icustays": stays, "admissions": stays, "patients": patients}


def _dictionaries(items: Items) -> Files:
    def listed(*tables: dict) -> pl.DataFrame:
        rows = [(number, item.label) for table in tables for number, item in table.items()]
        return pl.DataFrame(rows, ["itemid", "label"], orient="row")

    of_icu = (items.chartevents, items.outputevents, items.inputevents, items.procedureevents)
    return {"d_items": listed(*of_icu), "d_labitems": listed(items.labevents)}


def _as_items(rows: pl.DataFrame, items: Items, table: str) -> pl.DataFrame:
    """The rows that `table` has an item for, in that item's unit."""
    listed = items.frame(table).with_columns(_CONCEPT.cast(pl.String))
    # Nine temperatures in ten are in Fahrenheit.
    listed = listed.sort("zero", descending=True, maintain_order=True).unique(
        "concept", keep="first"
    )
    return rows.join(listed, "concept", maintain_order="left").with_columns(
        value=_VALUE / pl.col("factor") + pl.col("zero")
    )


def _results(
    observed: pl.DataFrame, given: pl.DataFrame, stays: pl.DataFrame, items: Items
) -> Files:
    ventilated = given.filter(concept="ventilation").with_columns(
        time=pl.int_ranges("start", "stop", 4 * HOUR)
    )
    tubes = ventilated.explode("time").select(
        "stay_id", "time", itemid=_DEVICE, text=pl.lit("Endotracheal tube")
    )
    weights = stays.select("stay_id", time="admitted", itemid=_WEIGHT, value="weight")
    text = pl.coalesce(
        *(
            pl.when(concept=c).then(_VALUE.cast(int).replace_strict(t, default=None))
            for c, t in _TEXTS.items()
        ),
        pl.when(concept="gcs_verbal", value=1).then(pl.lit("No Response-ETT")),
    )
    chart = _as_items(observed.filter(_CONCEPT != "glucose"), items, "chartevents").with_columns(
        text=text, value=pl.when(~_CONCEPT.is_in(list(_TEXTS))).then(_VALUE)
    )
    labs = _as_items(observed, items, "labevents").with_columns(
        specimen_id=pl.struct("stay", "time").rank("dense"),
        text=pl.when(pl.int_range(pl.len()) % 17 == 0).then(pl.lit("___")),
    )
    gases = labs.filter(concept="pao2").with_columns(unit=None)
    venous = gases.gather_every(4).with_columns(
        specimen_id=pl.col("specimen_id") + len(labs), value=40.0
    )
    specimens = [
        rows.with_columns(itemid=_SPECIMEN, text=pl.lit(vessel), value=None)
        for rows, vessel in ((gases, "ART."), (venous, "VEN."))
    ]
    output = observed.filter(concept="fluid_out_other").with_columns(itemid=_DRAIN)
    tables = {
        "chartevents": [chart, tubes, weights],
        "labevents": [labs, venous, *specimens],
        "outputevents": [_as_items(observed, items, "outputevents"), output],
    }
    files = {
        name: pl.concat(parts, how="diagonal_relaxed").with_columns(
            charttime=_when("time"),
            storetime=_when(pl.coalesce("known", "time")),
            valuenum="value",
            valueuom="unit",
        )
        for name, parts in tables.items()
    }
    shown = pl.coalesce("text", _VALUE.round(2).cast(pl.String))
    return files | {
        name: files[name].with_columns(value=shown) for name in ("chartevents", "labevents")
    }


def _inputs(given: pl.DataFrame, items: Items) -> Files:
    given = given.with_columns(
        starttime=_when("start"), endtime=_when("stop"), patientweight="weight"
    )
    fluids = given.filter(concept="fluid").with_columns(
        itemid=_SALINE,
        totalamount=1000,
        amount="value",
        amountuom=pl.lit("ml"),
        ordercategoryname=pl.lit("02-Fluids (Crystalloids)"),
    )
    kind, minutes = pl.col("kind").cast(pl.String), (pl.col("stop") - pl.col("start")) / MINUTE
    by_rate = pl.when(kind == "rate")
    drugs = (
        _as_items(given, items, "inputevents")
        .filter(kind != "volume")
        .with_columns(
            amount=by_rate.then(_VALUE * pl.col("weight") * minutes / 1000).otherwise(_VALUE),
            amountuom=kind.replace_strict({"units": "units"}, default="mg"),
            rate=by_rate.then(_VALUE),
            rateuom=by_rate.then(pl.lit("mcg/kg/min")),
            ordercategoryname=pl.lit("01-Drips"),
        )
    )
    carriers = drugs.filter(kind == "rate").with_columns(
        itemid=_GLUCOSE_5,
        amount=pl.col("amount") * 31,
        amountuom=pl.lit("ml"),
        rate=None,
        rateuom=None,
    )
    return {
        "inputevents": pl.concat([fluids, drugs, carriers], how="diagonal_relaxed"),
        "procedureevents": _as_items(given, items, "procedureevents"),
    }


def _medicines(given: pl.DataFrame, stays: pl.DataFrame) -> Files:
    """Doses are recorded in every second stay. The others have only their orders."""
    start = pl.col("start")
    doses = given.filter(concept="corticosteroid").sort("stay", "start")
    gap = (start.shift(-1) - start).over("stay")
    begins = (_STAY.diff() != 0) | (_VALUE.diff() != 0) | (start.diff() > 42 * HOUR)
    doses = doses.with_columns(gap=gap, pharmacy_id=begins.fill_null(True).cum_sum())
    steroid = (
        doses.group_by("pharmacy_id", maintain_order=True)
        .agg(
            pl.first("subject_id", "start", "value"),
            stop=start.max() + HOUR,
            doses_per_24_hrs=(DAY / start.diff().median()).round().clip(1, 6).fill_null(1),
        )
        .with_columns(drug=pl.lit("Hydrocortisone Na Succ."), route=pl.lit("IV"))
    )
    infected = stays.drop_nulls("infected").with_columns(start=pl.col("infected") + 30 * MINUTE)
    antibiotics = infected.with_columns(
        stop=start + 7 * DAY, drug=pl.lit("CefTRIAXone"), route=pl.lit("IV"), value=2000.0
    )
    creams = stays.gather_every(10).with_columns(
        start="admitted",
        stop="discharged",
        drug=pl.lit("Hydrocortisone Cream 2.5%"),
        route=pl.lit("TP"),
        value=1.0,
    )
    orders = pl.concat([steroid, antibiotics, creams], how="diagonal_relaxed").with_columns(
        starttime=_when("start"),
        stoptime=_when("stop"),
        drug_type=pl.lit("MAIN"),
        dose_val_rx="value",
        dose_unit_rx=pl.lit("mg"),
    )
    flushes = stays.with_columns(start="admitted", medication=pl.lit("Sodium Chloride 0.9%  Flush"))
    emar = (
        pl.concat(
            [doses.with_columns(medication=pl.lit("Hydrocortisone Na Succ.")), flushes],
            how="diagonal_relaxed",
        )
        .filter(_STAY % 2 == 0)
        .with_columns(
            emar_id=pl.format("{}-{}", "subject_id", pl.int_range(pl.len())),
            charttime=_when("start"),
            event_txt=pl.lit("Administered"),
            dose_given="value",
            dose_given_unit=pl.lit("mg"),
            route=None,
        )
    )
    cultures = infected.with_columns(
        chartdate=_when("infected").dt.truncate("1d"),
        charttime=pl.when(_STAY % 16 > 0).then(_when("infected")),
    )
    return {
        "prescriptions": orders,
        "emar": emar,
        "emar_detail": emar,
        "microbiologyevents": cultures,
    }
