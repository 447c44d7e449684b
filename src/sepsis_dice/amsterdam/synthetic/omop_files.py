"""Typed tables as the OMOP release's files, with the columns that carry the legacy data."""

from collections import Counter
from collections.abc import Iterable, Mapping
from pathlib import Path

import polars as pl

from sepsis_dice.amsterdam.reading import omop
from sepsis_dice.amsterdam.reading.vocabulary import MILLIGRAMS
from sepsis_dice.amsterdam.synthetic import csv_files

_VISIT = "visit_occurrence_id"
_OBSERVED = [8189, 8671, 8774, 6776, 10751, 13116]  # items without a standard concept
_DEVICES = [12634, 12635]
_SEVERAL_CONCEPTS = [8268, 8429, 7367, 7369]
_TABLET_MG = 5
_DOUBLED_UNITS = ["ml", "l", "l/min", "g/l", "INR"]


def write_omop(
    admissions: pl.DataFrame, chunks: Iterable[Mapping[str, pl.DataFrame]], folder: Path
) -> None:
    def append(name: str, frame: pl.DataFrame) -> None:
        key, first = f"{name}_id", written[name]
        written[name] += len(frame)
        if key not in frame.columns:
            frame = frame.with_columns((pl.int_range(pl.len()) + first).alias(key))
        columns = [key, *omop.LAYOUTS[name].columns, *({"person_id"} & {*frame.columns})]
        csv_files.append(folder / f"{name}.csv", frame, list(dict.fromkeys(columns)), "utf-8")

    written: Counter[str] = Counter()
    providers: dict[str, int] = {}

    def provider(names: pl.Series) -> pl.Series:
        for name in names.unique().drop_nulls().sort():
            providers.setdefault(name, len(providers) + 1)
        return names.replace_strict(providers, default=None, return_dtype=pl.Int64)

    anchor = pl.when("recent_era").then(omop.RECENT_ANCHOR).otherwise(omop.EARLY_ANCHOR)
    visits = admissions.with_columns(
        pl.col("stay").alias(_VISIT),
        anchor=anchor,
        person_id="patient",
        provider_id=provider(admissions["specialty"]),
    )
    for name, frame in _people(visits).items():
        append(name, frame)
    weights = visits.drop_nulls("weight").with_columns(
        name=pl.lit(omop.WEIGHT), time="admitted", value="weight", unit_source_value=pl.lit("kg")
    )
    append("measurement", _events(weights, "measurement"))
    append("observation", _events(_admission_types(visits), "observation"))
    keys, drug_rows = visits.select("stay", _VISIT, "person_id", "anchor"), 0
    for chunk in chunks:
        tables = {
            table: frame.join(keys, "stay", maintain_order="left").with_columns(
                name=csv_files.item_name()
            )
            for table, frame in chunk.items()
        }
        numbers = _doubled(tables["numbers"].with_columns(unit_source_value=csv_files.unit_name()))
        choices = tables["choices"].with_columns(
            value_source_value=csv_files.choice_text(),
            provider_id=provider(tables["choices"]["author"]),
        )
        of_blood = pl.col("item").is_in([omop.BLOOD_SOURCE, omop.SAMPLING_SITE])
        append("specimen", _specimens(choices.filter(of_blood)))
        choices = choices.filter(~of_blood)
        observed = pl.col("item").is_in(_OBSERVED)
        for rows in (numbers, choices.with_columns(value=None)):
            append("measurement", _events(rows.filter(~observed), "measurement"))
            append("observation", _events(rows.filter(observed), "observation"))
        drugs = tables["drugs"].with_columns(event=pl.int_range(pl.len()) + drug_rows)
        drug_rows += len(drugs)
        append("drug_exposure", _drugs(drugs))
        append("measurement", _events(_fluids(drugs), "measurement"))
        device = pl.col("item").is_in(_DEVICES)
        for name, own in (("procedure_occurrence", ~device), ("device_exposure", device)):
            start, stop, source = omop.SPANS[name]
            spans = {start: _when("start"), stop: _when("stop"), source: pl.col("name")}
            append(name, tables["processes"].filter(own).with_columns(**spans))
    listed = {"provider_id": list(providers.values()), "provider_source_value": list(providers)}
    append("provider", pl.DataFrame(listed))


def _when(column: str) -> pl.Expr:
    return pl.col("anchor") + pl.duration(seconds=(pl.col(column) / 1000).cast(pl.Int64))


def _people(visits: pl.DataFrame) -> dict[str, pl.DataFrame]:
    visits = visits.with_columns(
        visit_start_datetime=_when("admitted"),
        visit_end_datetime=_when("discharged"),
        visit_source_value="location",
        discharged_to_source_value=csv_files.destination(),
        year_of_birth=pl.col("anchor").dt.year() - pl.col("age").cast(pl.Int64),
        gender_concept_id=pl.col("female").replace_strict(
            {False: omop.MALE, True: omop.FEMALE}, default=0
        ),
        death_datetime=_when("death_time"),
    )
    people = visits.unique("person_id", keep="first", maintain_order=True)
    return {
        "visit_occurrence": visits,
        "person": people,
        "death": people.drop_nulls("death_datetime"),
    }


def _events(rows: pl.DataFrame, kind: str) -> pl.DataFrame:
    named = {f"{kind}_datetime": _when("time"), f"{kind}_source_value": pl.col("name")}
    return rows.with_columns(value_as_number="value", **named)


def _admission_types(visits: pl.DataFrame) -> pl.DataFrame:
    kind = pl.when("urgent").then(pl.lit("Medisch")).otherwise(pl.lit(omop.PLANNED))
    return visits.drop_nulls("urgent").with_columns(
        name=pl.lit(omop.ADMISSION_TYPE), time="admitted", value=None, value_source_value=kind
    )


def _doubled(numbers: pl.DataFrame) -> pl.DataFrame:
    """The conversion lists some units twice, and so writes their rows twice."""
    return pl.concat([numbers, numbers.filter(pl.col("unit_source_value").is_in(_DOUBLED_UNITS))])


def _specimens(rows: pl.DataFrame) -> pl.DataFrame:
    answer = pl.coalesce(pl.col("choice").cast(pl.String), "text")
    return rows.select(
        "person_id",
        specimen_datetime=_when("time"),
        specimen_source_value=pl.format("{}-{}", "item", answer),
    )


def _fluids(drugs: pl.DataFrame) -> pl.DataFrame:
    return drugs.filter(pl.col("fluid_in") > 0).with_columns(
        name=pl.lit(f"{omop.FLUID_IN} ") + pl.col("name"),
        time="start",
        value="fluid_in",
        unit_source_value=pl.lit("ml"),
        measurement_event_id=2 * pl.col("event"),
    )


def _drugs(rows: pl.DataFrame) -> pl.DataFrame:
    amount = pl.col("amount") * pl.col("amount_unit").replace_strict(MILLIGRAMS, default=1.0)
    per_kg = pl.when("dose_per_kg").then(pl.lit("/kg")).otherwise(pl.lit(""))
    parts = (
        pl.format("{} {}", "amount", "amount_unit"),
        pl.format("@ {} {}{}/{}", "dose", "dose_unit", per_kg, "dose_time_unit"),
        pl.format("= {} ml/uur", "pump_rate"),
    )
    rows = rows.with_columns(
        drug_exposure_id=2 * pl.col("event"),
        drug_concept_id=0,
        drug_exposure_start_datetime=_when("start"),
        drug_exposure_end_datetime=_when("stop"),
        drug_source_value=pl.format("{} ({})", "name", csv_files.category_name()),
        quantity=pl.when(pl.col("category") == 71).then(amount / _TABLET_MG).otherwise(amount),
        dose_unit_source_value="amount_unit",
        sig=pl.concat_str(parts, separator=" ", ignore_nulls=True),
    )
    again = rows.filter(pl.col("item").is_in(_SEVERAL_CONCEPTS))
    return pl.concat([rows, again.with_columns(pl.col("drug_exposure_id", "drug_concept_id") + 1)])
