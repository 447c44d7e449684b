"""The OMOP release (v1.5.0, CDM 5.4) as the same typed tables as the legacy one.

Its concept ids merge items, so items, units, categories and choices are known by their source
names, through `records.name_code`.
"""

import logging
from datetime import datetime
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl

from sepsis_dice.amsterdam.reading import vocabulary
from sepsis_dice.amsterdam.reading.sources import OPTIONAL
from sepsis_dice.amsterdam.reading.typed_tables import convert_file, save, store
from sepsis_dice.amsterdam.records import SENTINEL_TIME, name_code
from sepsis_dice.icu.reading.csv_rows import Layout, check_unique, trimmed
from sepsis_dice.icu.reading.parquet import Shares, Tables
from sepsis_dice.icu.reading.reader import Reader

logger = logging.getLogger(__name__)

EARLY_ANCHOR, RECENT_ANCHOR = datetime(2006, 1, 1), datetime(2013, 1, 1)
MALE, FEMALE = 8507, 8532
FLUID_IN = "Fluid In:"
WEIGHT = "weight"
ADMISSION_TYPE, PLANNED = "NICE Opname type", "Geplande chirurgie"
# A specimen's source value is one of these item ids, a dash, and the text or the choice's id.
BLOOD_SOURCE, SAMPLING_SITE = 11646, 7432
SAMPLING_SITES = {1: "Arterieel", 2: "Centrale lijn", 3: "PAP", 4: "Perifeer veneus", 5: "Overig"}
_BYTES_PER_SHARE = 100_000_000  # gzipped, that is about 10 million rows
_MOST_SHARES = 256
_VISIT = "visit_occurrence_id"
_NUMBER = r"[-+.\deE]+"
# "1.2 mg @ 0.6 mg/uur = 3 ml/uur", "0.4 mg @ 0.05 µg/kg/min" or, for a bolus, "100 mg".
_SIG = (
    rf"^\s*(?:(?P<sig_amount>{_NUMBER})\s*(?P<sig_unit>[^\s@=]+))?[^@=]*"
    rf"(?:@\s*(?P<dose>{_NUMBER})\s*(?P<dose_unit>[^\s/]+)(?P<per_kg>/kg)?/(?P<dose_time_unit>\w+))?"
    rf"[^=]*(?:=\s*(?P<pump_rate>{_NUMBER}))?"
)


def _events(kind: str, **more: type[pl.DataType]) -> Layout:
    columns = {
        _VISIT: pl.Int64,
        f"{kind}_datetime": pl.Datetime,
        f"{kind}_source_value": pl.String,
        "value_as_number": pl.Float64,
        "value_source_value": pl.String,
        "unit_source_value": pl.String,
        "provider_id": pl.Int64,
    }
    return Layout(columns | more, optional=("provider_id", *more))


def _spans(start: str, stop: str, name: str) -> Layout:
    return Layout({_VISIT: pl.Int64, start: pl.Datetime, stop: pl.Datetime, name: pl.String})


SPANS = {
    "procedure_occurrence": (
        "procedure_datetime",
        "procedure_end_datetime",
        "procedure_source_value",
    ),
    "device_exposure": (
        "device_exposure_start_datetime",
        "device_exposure_end_datetime",
        "device_source_value",
    ),
}
LAYOUTS = {
    "visit_occurrence": Layout(
        {
            _VISIT: pl.Int64,
            "person_id": pl.Int64,
            "visit_start_datetime": pl.Datetime,
            "visit_end_datetime": pl.Datetime,
            "visit_source_value": pl.String,
            "discharged_to_source_value": pl.String,
            "provider_id": pl.Int64,
        },
        keys=(_VISIT, "person_id"),
    ),
    "person": Layout(
        {"person_id": pl.Int64, "year_of_birth": pl.Int64, "gender_concept_id": pl.Int64},
        keys=("person_id",),
    ),
    "provider": Layout({"provider_id": pl.Int64, "provider_source_value": pl.String}),
    "death": Layout({"person_id": pl.Int64, "death_datetime": pl.Datetime}),
    "specimen": Layout(
        {
            "person_id": pl.Int64,
            "specimen_datetime": pl.Datetime,
            "specimen_source_value": pl.String,
        }
    ),
    "measurement": _events("measurement", measurement_event_id=pl.Int64),
    "observation": _events("observation"),
    "drug_exposure": Layout(
        {
            _VISIT: pl.Int64,
            "drug_exposure_id": pl.Int64,
            "drug_concept_id": pl.Int64,
            "drug_exposure_start_datetime": pl.Datetime,
            "drug_exposure_end_datetime": pl.Datetime,
            "drug_source_value": pl.String,
            "quantity": pl.Float64,
            "dose_unit_source_value": pl.String,
            "sig": pl.String,
        },
        optional=("drug_concept_id",),
    ),
    **{name: _spans(*columns) for name, columns in SPANS.items()},
}


def read(reader: Reader, folder: Path) -> set[str]:
    """Fill `folder`, and return the units that it holds only as codes of their names."""
    if absent := [f"{name}.csv" for name in OPTIONAL["omop"] if name not in reader.files]:
        logger.warning("The extract has no %s; what they hold is unknown.", ", ".join(absent))
    providers = reader.load("provider").unique("provider_id", keep="first")
    admissions = _admissions(reader, providers)
    anchors = admissions.select(_VISIT, "anchor")
    for name, columns in SPANS.items():
        convert_file(reader, name, folder, partial(_processes, anchors, columns))
    convert_file(reader, "specimen", folder, partial(_specimens, admissions))
    # Weight, urgency and the drugs' fluid are filed as measurements, so their tables come last.
    extras, units = _read_measurements(reader, folder, anchors, providers)
    at_admission = (
        extras.filter(pl.col("event").is_null())
        .group_by("stay")
        .agg(weight=pl.col("value").median(), urgent=pl.col("urgent").max())
    )
    save(folder, "admissions", admissions.join(at_admission, "stay", "left"))
    if drugs := reader.stream("drug_exposure", partial(_drugs, anchors)):
        fluids = extras.drop_nulls("event").group_by("event").agg(fluid_in=pl.col("value").max())
        # Duplicates share their stay, so a share of the stays at a time bounds the memory.
        for share in range(8):
            rows = pl.concat(block.filter(pl.col("stay") % 8 == share) for block in drugs)
            rows = rows.join(fluids, "event", "left", maintain_order="left")
            save(folder, "drugs", _one_row_per_dose(rows), label=str(share))
    return units


def _read_measurements(
    reader: Reader, folder: Path, anchors: pl.DataFrame, providers: pl.DataFrame
) -> tuple[pl.DataFrame, set[str]]:
    """Store numbers and choices. Returns the rows that belong to other tables, and the units.

    The conversion to OMOP writes every number in ml, l/min, g/l and 15 other units twice. An
    export may part the twins, so the numbers wait in shares of the stays until all are read.
    """
    units: set[str] = set()
    shares = min(reader.files["measurement"].size // _BYTES_PER_SHARE + 1, _MOST_SHARES)

    def use(kind: str, batch: pl.DataFrame) -> pl.DataFrame:
        units.update(batch["unit_source_value"].unique().drop_nulls().str.strip_chars())
        rows = _measurements(anchors, kind, batch)
        choices = rows.filter("is_choice").join(providers, "provider_id", "left")
        author = trimmed("provider_source_value")
        store(
            tables, "choices", choices.with_columns(choice=_codes(choices["text"]), author=author)
        )
        numbers = rows.filter(pl.col("value").is_not_null() | ~pl.col("is_choice"))
        doubled.write(
            numbers.select("stay", "item", "time", "value", "unit", share=pl.col("stay") % shares)
        )
        extra = pl.col("is_weight") | pl.col("event").is_not_null() | pl.col("urgent").is_not_null()
        return rows.filter(extra).select("stay", "event", "value", "urgent")

    with Tables(folder, "measurement") as tables, Shares(folder, "doubled") as doubled:
        extras = [reader.load(kind, partial(use, kind)) for kind in ("observation", "measurement")]
    for path in folder.glob("doubled-*.parquet"):
        save(folder, "numbers", _one_of_each_pair(pl.read_parquet(path, glob=False)), path.stem)
        path.unlink()
    return pl.concat(extras), units


def _one_of_each_pair(numbers: pl.DataFrame) -> pl.DataFrame:
    """Two equal portions of urine that were charted at one time come as four rows."""
    counted = numbers.group_by(pl.all(), maintain_order=True).len()
    return counted[np.repeat(np.arange(len(counted)), (counted["len"] + 1) // 2)]


def _with_anchor(rows: pl.DataFrame, anchors: pl.DataFrame) -> pl.DataFrame:
    # A row without a visit keeps an id, so that the quality table counts it.
    joined = rows.join(anchors, _VISIT, "left", maintain_order="left")
    return joined.with_columns(stay=pl.col(_VISIT).fill_null(-1))


def _codes(names: pl.Series) -> pl.Series:
    known = {name: name_code(name) for name in names.unique().drop_nulls()}
    return names.replace_strict(known, default=None, return_dtype=pl.Int64).cast(pl.Int64)


def _admissions(reader: Reader, providers: pl.DataFrame) -> pl.DataFrame:
    start, end = "visit_start_datetime", "visit_end_datetime"
    visits = reader.load("visit_occurrence")
    check_unique(visits[_VISIT], reader.files["visit_occurrence"].name)
    for table in ("person", "death"):
        visits = visits.join(
            reader.load(table).unique("person_id", keep="first"), "person_id", "left"
        )
    visits = visits.join(providers, "provider_id", "left")
    early, late = (pl.lit(day).dt.epoch("ms") for day in (EARLY_ANCHOR, RECENT_ANCHOR))
    recent = pl.col(start).min().over("person_id") >= late
    anchor = pl.when(recent).then(late).otherwise(early)
    year = pl.when(recent).then(RECENT_ANCHOR.year).otherwise(EARLY_ANCHOR.year)
    sexes = {MALE: False, FEMALE: True}
    return visits.select(
        _VISIT,
        anchor=anchor,
        stay=_VISIT,
        patient="person_id",
        admission_count=pl.col(start).rank("min").over("person_id"),
        admitted=pl.col(start) - anchor,
        discharged=pl.col(end) - anchor,
        died=vocabulary.died_in_icu("discharged_to_source_value"),
        death_time=pl.col("death_datetime") - anchor,
        location=trimmed("visit_source_value"),
        specialty=trimmed("provider_source_value"),
        recent_era=recent,
        female=pl.col("gender_concept_id").replace_strict(sexes, default=None),
        age=year - pl.col("year_of_birth"),
    )


def _processes(
    anchors: pl.DataFrame, columns: tuple[str, str, str], rows: pl.DataFrame
) -> dict[str, pl.DataFrame]:
    start, stop, name = columns
    rows = _with_anchor(rows, anchors)
    processes = rows.select(
        "stay",
        item=_codes(rows[name]),
        start=pl.col(start) - pl.col("anchor"),
        stop=pl.col(stop) - pl.col("anchor"),
    )
    return {"processes": processes}


def _specimens(admissions: pl.DataFrame, rows: pl.DataFrame) -> dict[str, pl.DataFrame]:
    """Where blood was drawn. The table has no visit, so a row goes to the last one begun."""
    visits = admissions.select(
        "stay", "anchor", person_id="patient", began=pl.col("anchor") + pl.col("admitted")
    ).drop_nulls()
    # What was drawn before a first admission belongs to it.
    first = pl.col("began") == pl.col("began").min().over("person_id")
    visits = visits.with_columns(began=pl.when(first).then(0).otherwise("began")).sort("began")
    rows = rows.drop_nulls().sort("specimen_datetime")
    rows = rows.join_asof(
        visits,
        left_on="specimen_datetime",
        right_on="began",
        by="person_id",
        check_sortedness=False,
    )
    parts = trimmed("specimen_source_value").str.splitn("-", 2).struct
    item, text = parts[0].cast(pl.Int64, strict=False), parts[1]
    site = pl.when(item == SAMPLING_SITE).then(text.cast(pl.Int64, strict=False))
    choices = rows.select(
        pl.col("stay").fill_null(-1),
        item=item,
        time=pl.col("specimen_datetime") - pl.col("anchor"),
        choice=site,
        text=site.replace_strict(SAMPLING_SITES, default=text),
    )
    return {"choices": choices.drop_nulls("item")}


def _measurements(anchors: pl.DataFrame, kind: str, rows: pl.DataFrame) -> pl.DataFrame:
    names = (f"{kind}_source_value", "unit_source_value")
    rows = _with_anchor(rows, anchors).with_columns(map(trimmed, names))
    name, time, text = rows[f"{kind}_source_value"], pl.col("time"), trimmed("value_source_value")
    return rows.select(
        "stay",
        "provider_id",
        item=_codes(name),
        time=pl.col(f"{kind}_datetime") - pl.col("anchor"),
        value="value_as_number",
        unit=_codes(rows["unit_source_value"]),
        text=text,
        event=rows.get_column("measurement_event_id", default=pl.lit(None, pl.Int64)),
        is_weight=name == WEIGHT,
        is_fluid=name.str.starts_with(FLUID_IN),
        urgent=pl.when(name == ADMISSION_TYPE).then(text != PLANNED),
    ).with_columns(
        # Rounded to whole seconds, one way or the other.
        time=pl.when(time.is_between(-2000, -1000)).then(SENTINEL_TIME).otherwise(time),
        event=pl.when("is_fluid").then("event"),
        is_choice=pl.col("text").is_not_null()
        & pl.col("text").cast(pl.Float64, strict=False).is_null(),
    )


def _drugs(anchors: pl.DataFrame, rows: pl.DataFrame) -> pl.DataFrame:
    rows = _with_anchor(rows, anchors).with_columns(
        trimmed("drug_source_value")
        .str.extract_groups(r"^(?P<name>.*) \((?P<route>[^()]*)\)$")
        .struct.unnest(),
        pl.col("sig").str.extract_groups(_SIG).struct.unnest(),
    )
    rows = rows.with_columns(pl.col("sig_amount", "dose", "pump_rate").cast(float, strict=False))
    unit = trimmed("dose_unit_source_value")
    # For tablets of fixed strength `quantity` is a count, and only `sig` gives the amount.
    by_mouth = pl.col("route").str.starts_with("Niet iv") & pl.col("sig_amount").is_not_null()
    converted = unit.replace(dict.fromkeys(vocabulary.MILLIGRAMS, "mg"))
    return rows.select(
        "stay",
        "dose",
        "pump_rate",
        "drug_concept_id",
        pl.col("dose_unit", "dose_time_unit").cast(pl.Categorical),
        event="drug_exposure_id",
        item=_codes(rows["name"].fill_null(rows["drug_source_value"])),
        category=_codes(rows["route"]),
        start=pl.col("drug_exposure_start_datetime") - pl.col("anchor"),
        stop=pl.col("drug_exposure_end_datetime") - pl.col("anchor"),
        amount=pl.when(by_mouth).then("sig_amount").otherwise("quantity"),
        amount_unit=pl.when(by_mouth).then("sig_unit").otherwise(converted).cast(pl.Categorical),
        dose_per_kg=pl.col("per_kg").is_not_null(),
    )


def _one_row_per_dose(drugs: pl.DataFrame) -> pl.DataFrame:
    """A drug that maps to several concepts has a row for each. Two equal doses are still two."""
    dose = ("stay", "item", "category", "start", "stop", "amount")
    concept = pl.col("drug_concept_id")
    return drugs.with_columns(pl.col("fluid_in").max().over(dose)).filter(
        concept.eq_missing(concept.min().over(dose))
    )
