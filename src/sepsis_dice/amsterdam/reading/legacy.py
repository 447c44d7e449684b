"""The legacy release (v1.0 to v1.0.2) as typed tables."""

from collections.abc import Mapping
from pathlib import Path

import polars as pl

from sepsis_dice.amsterdam.reading import vocabulary
from sepsis_dice.amsterdam.reading.typed_tables import convert_file, save
from sepsis_dice.errors import InputError
from sepsis_dice.icu.reading.csv_rows import Layout, check_unique, trimmed
from sepsis_dice.icu.reading.reader import Reader

ENCODING = "cp1252"
ERAS = {"2003-2009": False, "2010-2016": True}
SEXES = {"Man": False, "Vrouw": True}


def _items(encoding: str | None = ENCODING, **columns: type[pl.DataType]) -> Layout:
    keys = {"admissionid": pl.Int64, "itemid": pl.Int64}
    return Layout(keys | columns, keys=tuple(keys), encoding=encoding)


LAYOUTS = {
    "admissions": Layout(
        {
            "patientid": pl.Int64,
            "admissionid": pl.Int64,
            "admissioncount": pl.Int64,
            "location": pl.String,
            "urgency": pl.Int64,
            "admittedat": pl.Int64,
            "admissionyeargroup": pl.String,
            "dischargedat": pl.Int64,
            "destination": pl.String,
            "gender": pl.String,
            "agegroup": pl.String,
            "dateofdeath": pl.Int64,
            "weightgroup": pl.String,
            "specialty": pl.String,
        },
        keys=("patientid", "admissionid"),
        encoding=ENCODING,
    ),
    # Its only text in use is the ASCII tag, so the largest file needs no decoding.
    "numericitems": _items(
        None,
        tag=pl.Binary,
        value=pl.Float32,
        unitid=pl.Int64,
        measuredat=pl.Int64,
        registeredat=pl.Int64,
        islabresult=pl.Float32,
        fluidout=pl.Float32,
    ),
    "listitems": _items(
        valueid=pl.Int64,
        value=pl.String,
        measuredat=pl.Int64,
        registeredby=pl.String,
        updatedat=pl.Int64,
    ),
    "freetextitems": _items(
        value=pl.String, measuredat=pl.Int64, registeredby=pl.String, updatedat=pl.Int64
    ),
    "drugitems": _items(
        ordercategoryid=pl.Int64,
        rate=pl.Float64,
        doserateperkg=pl.Int64,
        dose=pl.Float64,
        doseunit=pl.String,
        doserateunit=pl.String,
        doseunitid=pl.Int64,
        doserateunitid=pl.Int64,
        administered=pl.Float64,
        administeredunit=pl.String,
        administeredunitid=pl.Int64,
        start=pl.Int64,
        stop=pl.Int64,
        duration=pl.Float64,
        solutionadministered=pl.Float64,
        fluidin=pl.Float64,
    ),
    "processitems": _items(start=pl.Int64, stop=pl.Int64),
}
_KEY = {"stay": pl.col("admissionid"), "item": pl.col("itemid")}


def read(reader: Reader, folder: Path) -> set[str]:
    """Fill `folder`, and return the units that it holds only as codes of their names: none."""
    admissions = _admissions(reader.load("admissions"), reader.files["admissions"].name)
    save(folder, "admissions", admissions)
    for name, convert in {
        "processitems": lambda rows: {"processes": rows.with_columns(**_KEY)},
        "freetextitems": lambda rows: {"choices": _choices(rows)},
        "drugitems": lambda rows: {"drugs": _drugs(rows)},
        "listitems": lambda rows: {"choices": _choices(rows)},
        "numericitems": lambda rows: {"numbers": _numbers(rows)},
    }.items():
        convert_file(reader, name, folder, convert)
    return set()


def _admissions(rows: pl.DataFrame, file: str) -> pl.DataFrame:
    def meaning(column: str, known: Mapping[str, object]) -> pl.Series:
        text = rows.select(trimmed(column)).to_series()
        if len(unknown := (~text.is_in(list(known))).arg_true()):
            raise InputError(
                f"{file}, row {unknown[0] + 1:,} after the header: its {column} is none of "
                f"{', '.join(known)}."
            )
        return text.replace_strict(known, default=None)

    check_unique(rows["admissionid"], file)
    return rows.select(
        stay="admissionid",
        patient="patientid",
        admission_count="admissioncount",
        admitted="admittedat",
        discharged="dischargedat",
        died=vocabulary.died_in_icu("destination"),
        death_time="dateofdeath",
        urgent=pl.col("urgency") == 1,
        location=trimmed("location"),
        specialty=trimmed("specialty"),
        recent_era=meaning("admissionyeargroup", ERAS),
        female=meaning("gender", SEXES),
        age=meaning("agegroup", vocabulary.AGES),
        weight=meaning("weightgroup", vocabulary.WEIGHTS),
    )


def _numbers(rows: pl.DataFrame) -> pl.DataFrame:
    value = pl.col("value")
    # Comparing is several times quicker than trimming a billion tags.
    negative = pl.any_horizontal(pl.col("tag") == sign for sign in (b"-", b" -", b"- ", b" - "))
    return rows.select(
        **_KEY,
        time="measuredat",
        # The sign is stored apart from the value.
        value=pl.when(negative).then(-value).otherwise(value),
        unit="unitid",
        fluid_out="fluidout",
        reported=pl.when(pl.col("islabresult") == 1).then("registeredat"),
    )


def _choices(rows: pl.DataFrame) -> pl.DataFrame:
    names = {"measuredat": "time", "valueid": "choice", "updatedat": "updated"}
    return rows.rename(names, strict=False).with_columns(
        **_KEY, text=trimmed("value"), author=trimmed("registeredby")
    )


def _drugs(rows: pl.DataFrame) -> pl.DataFrame:
    def unit(column: str, known: dict[int, str]) -> pl.Expr:
        return pl.col(f"{column}id").replace_strict(known, default=trimmed(column))

    solvent = pl.col("solutionadministered")
    is_bolus = (pl.col("duration") == 1) & (pl.col("rate").fill_null(0) == 0)
    return rows.select(
        "start",
        "stop",
        "dose",
        **_KEY,
        category="ordercategoryid",
        amount="administered",
        amount_unit=unit("administeredunit", vocabulary.DRUG_UNITS),
        dose_unit=unit("doseunit", vocabulary.DRUG_UNITS),
        dose_time_unit=unit("doserateunit", vocabulary.TIME_UNITS),
        dose_per_kg=pl.col("doserateperkg") == 1,
        pump_rate="rate",
        fluid_in=pl.when(is_bolus & (solvent > 0)).then(solvent).otherwise("fluidin"),
    )
