"""The OMOP release (v1.5.0, CDM 5.4) as the same typed tables as the legacy one.

Its concept ids merge items, so items, units, categories and choices are known by their source
names, through `records.name_code`.
"""

import logging
from datetime import datetime
from functools import partial

import polars as pl

from sepsis_dice.amsterdam.reading import vocabulary
from sepsis_dice.amsterdam.reading.csv_blocks import Layout, RowFault
from sepsis_dice.amsterdam.reading.pipeline import KEPT, Pipeline
from sepsis_dice.amsterdam.reading.sources import OPTIONAL
from sepsis_dice.amsterdam.reading.vocabulary import trimmed
from sepsis_dice.amsterdam.records import SENTINEL_TIME, name_code

logger = logging.getLogger(__name__)

EARLY_ANCHOR, RECENT_ANCHOR = datetime(2006, 1, 1), datetime(2013, 1, 1)
MALE, FEMALE = 8507, 8532
FLUID_IN = "Fluid In:"
WEIGHT = "weight"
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
        f"{kind}_datetime": pl.String,
        f"{kind}_source_value": pl.String,
        "value_as_number": pl.Float64,
        "value_source_value": pl.String,
        "unit_source_value": pl.String,
    }
    return Layout(columns | more, optional=tuple(more))


def _spans(start: str, stop: str, name: str) -> Layout:
    return Layout({_VISIT: pl.Int64, start: pl.String, stop: pl.String, name: pl.String})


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
            "visit_start_datetime": pl.String,
            "visit_end_datetime": pl.String,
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
    "death": Layout({"person_id": pl.Int64, "death_datetime": pl.String}),
    "measurement": _events("measurement", measurement_event_id=pl.Int64),
    "observation": _events("observation"),
    "drug_exposure": Layout(
        {
            _VISIT: pl.Int64,
            "drug_exposure_id": pl.Int64,
            "drug_concept_id": pl.Int64,
            "drug_exposure_start_datetime": pl.String,
            "drug_exposure_end_datetime": pl.String,
            "drug_source_value": pl.String,
            "quantity": pl.Float64,
            "dose_unit_source_value": pl.String,
            "sig": pl.String,
        },
        optional=("drug_concept_id",),
    ),
    **{name: _spans(*columns) for name, columns in SPANS.items()},
}


def read(pipeline: Pipeline) -> None:
    if absent := [f"{name}.csv" for name in OPTIONAL["omop"] if name not in pipeline.sources]:
        logger.warning("The extract has no %s; what they hold is unknown.", ", ".join(absent))
    admissions = _admissions(pipeline)
    anchors = admissions.select(_VISIT, "anchor")
    for name, columns in SPANS.items():
        pipeline.stream(name, partial(_processes, anchors, columns))
    # Weights and the drugs' fluid are filed as measurements, so their tables are finished last.
    extras = pl.concat(
        [
            pl.DataFrame(schema={"stay": pl.Int64, "event": pl.Int64, "value": pl.Float64}),
            *pipeline.stream(
                "observation", partial(_measurements, anchors, pipeline.unit_names, "observation")
            ),
            *pipeline.stream(
                "measurement", partial(_measurements, anchors, pipeline.unit_names, "measurement")
            ),
        ]
    )
    weights = extras.filter(pl.col("event").is_null()).group_by("stay")
    admissions = admissions.join(weights.agg(weight=pl.col("value").median()), "stay", "left")
    pipeline.save("admissions", admissions)
    if drugs := pipeline.stream("drug_exposure", partial(_drugs, anchors)):
        fluids = extras.drop_nulls("event").group_by("event").agg(fluid_in=pl.col("value").max())
        # Duplicates share their stay, so a share of the stays at a time bounds the memory.
        for share in range(8):
            rows = pl.concat(block.filter(pl.col("stay") % 8 == share) for block in drugs)
            rows = rows.join(fluids, "event", "left", maintain_order="left")
            pipeline.save("drugs", _one_row_per_dose(rows), label=str(share))


def _epoch(text: pl.Series) -> pl.Series:
    """Milliseconds since 1970. Exports end their times with nothing, `+00:00` or ` UTC`."""
    plain = text.to_frame().select(trimmed(text.name).str.head(19)).to_series()
    times = plain.str.to_datetime("%Y-%m-%d %H:%M:%S", time_unit="ms", strict=False)
    if times.null_count() > plain.null_count():
        iso = plain.str.to_datetime("%Y-%m-%dT%H:%M:%S", time_unit="ms", strict=False)
        times = times.fill_null(iso)
        if len(faulty := (times.is_null() & plain.is_not_null()).arg_true()):
            raise RowFault(faulty[0], f"its {text.name} is not like 2013-01-31 08:00:00")
    return times.cast(pl.Int64)


def _with_anchor(rows: pl.DataFrame, anchors: pl.DataFrame) -> pl.DataFrame:
    # A row without a visit keeps an id, so that the quality table counts it.
    joined = rows.join(anchors, _VISIT, "left", maintain_order="left")
    return joined.with_columns(stay=pl.col(_VISIT).fill_null(-1))


def _codes(names: pl.Series) -> pl.Series:
    known = {name: name_code(name) for name in names.unique().drop_nulls()}
    return names.replace_strict(known, default=None, return_dtype=pl.Int64).cast(pl.Int64)


def _load_with_times(pipeline: Pipeline, name: str, *times: str) -> pl.DataFrame:
    def convert(rows: pl.DataFrame) -> pl.DataFrame:
        return rows.with_columns(_epoch(rows[column]) for column in times)

    return pipeline.load(name, convert)


def _admissions(pipeline: Pipeline) -> pl.DataFrame:
    start, end = "visit_start_datetime", "visit_end_datetime"
    visits = _load_with_times(pipeline, "visit_occurrence", start, end)
    vocabulary.check_stays(visits[_VISIT], pipeline.sources["visit_occurrence"].name)
    for table, key in [
        (pipeline.load("person"), "person_id"),
        (pipeline.load("provider"), "provider_id"),
        (_load_with_times(pipeline, "death", "death_datetime"), "person_id"),
    ]:
        visits = visits.join(table.unique(key, keep="first"), key, "left")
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
        start=_epoch(rows[start]) - rows["anchor"],
        stop=_epoch(rows[stop]) - rows["anchor"],
    )
    return {"processes": processes}


def _measurements(
    anchors: pl.DataFrame, unit_names: set[str], kind: str, rows: pl.DataFrame
) -> dict[str, pl.DataFrame]:
    names = (f"{kind}_source_value", "unit_source_value")
    rows = _with_anchor(rows, anchors).with_columns(map(trimmed, names))
    unit_names.update(rows["unit_source_value"].unique().drop_nulls())
    name, time = rows[f"{kind}_source_value"], pl.col("time")
    rows = rows.select(
        "stay",
        item=_codes(name),
        time=_epoch(rows[f"{kind}_datetime"]) - rows["anchor"],
        value="value_as_number",
        unit=_codes(rows["unit_source_value"]),
        text=trimmed("value_source_value"),
        event=rows.get_column("measurement_event_id", default=pl.lit(None, pl.Int64)),
        is_weight=name == WEIGHT,
        is_fluid=name.str.starts_with(FLUID_IN),
    ).with_columns(
        # Rounded to whole seconds, one way or the other.
        time=pl.when(time.is_between(-2000, -1000)).then(SENTINEL_TIME).otherwise(time),
        event=pl.when("is_fluid").then("event"),
        is_choice=pl.col("text").is_not_null()
        & pl.col("text").cast(pl.Float64, strict=False).is_null(),
    )
    choices = rows.filter("is_choice")
    extras = rows.filter(pl.col("is_weight") | pl.col("event").is_not_null())
    return {
        "numbers": rows.filter(pl.col("value").is_not_null() | ~pl.col("is_choice")),
        "choices": choices.with_columns(choice=_codes(choices["text"])),
        KEPT: extras.select("stay", "event", "value"),
    }


def _drugs(anchors: pl.DataFrame, rows: pl.DataFrame) -> dict[str, pl.DataFrame]:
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
    drugs = rows.select(
        "stay",
        "dose",
        "pump_rate",
        "drug_concept_id",
        pl.col("dose_unit", "dose_time_unit").cast(pl.Categorical),
        event="drug_exposure_id",
        item=_codes(rows["name"].fill_null(rows["drug_source_value"])),
        category=_codes(rows["route"]),
        start=_epoch(rows["drug_exposure_start_datetime"]) - rows["anchor"],
        stop=_epoch(rows["drug_exposure_end_datetime"]) - rows["anchor"],
        amount=pl.when(by_mouth).then("sig_amount").otherwise("quantity"),
        amount_unit=pl.when(by_mouth).then("sig_unit").otherwise(converted).cast(pl.Categorical),
        dose_per_kg=pl.col("per_kg").is_not_null(),
    )
    return {KEPT: drugs}


def _one_row_per_dose(drugs: pl.DataFrame) -> pl.DataFrame:
    """A drug that maps to several concepts has a row for each. Two equal doses are still two."""
    dose = ("stay", "item", "category", "start", "stop", "amount")
    concept = pl.col("drug_concept_id")
    return drugs.with_columns(pl.col("fluid_in").max().over(dose)).filter(
        concept.eq_missing(concept.min().over(dose))
    )
