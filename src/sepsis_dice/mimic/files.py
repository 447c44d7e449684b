"""The files of MIMIC-IV 2.2 and 3.1 that are read, and their columns."""

import polars as pl

from sepsis_dice.icu.reading.csv_rows import Layout
from sepsis_dice.icu.reading.download import Download, File

_ID, _TIME, _NUMBER, _TEXT = pl.Int64, pl.Datetime, pl.Float64, pl.String
_RESULT = {
    "itemid": _ID,
    "charttime": _TIME,
    "storetime": _TIME,
    "value": _TEXT,
    "valuenum": _NUMBER,
    "valueuom": _TEXT,
}
_INTERVAL = {"stay_id": _ID, "itemid": _ID, "starttime": _TIME, "endtime": _TIME}
LAYOUTS = {
    "icustays": Layout(
        {
            "subject_id": _ID,
            "hadm_id": _ID,
            "stay_id": _ID,
            "intime": _TIME,
            "outtime": _TIME,
        },
        keys=("subject_id", "hadm_id", "stay_id"),
    ),
    "patients": Layout(
        {
            "subject_id": _ID,
            "gender": _TEXT,
            "anchor_age": _ID,
            "anchor_year": _ID,
            "anchor_year_group": _TEXT,
            "dod": _TIME,
        },
        keys=("subject_id",),
    ),
    "admissions": Layout(
        {
            "subject_id": _ID,
            "hadm_id": _ID,
            "dischtime": _TIME,
            "deathtime": _TIME,
            "hospital_expire_flag": _ID,
        },
        keys=("subject_id", "hadm_id"),
    ),
    "d_items": Layout({"itemid": _ID, "label": _TEXT}, keys=("itemid",)),
    "d_labitems": Layout({"itemid": _ID, "label": _TEXT}, keys=("itemid",)),
    "chartevents": Layout({"stay_id": _ID, **_RESULT}, keys=("itemid",)),
    "labevents": Layout({"subject_id": _ID, "specimen_id": _ID, **_RESULT}, keys=("itemid",)),
    "outputevents": Layout(
        {"stay_id": _ID, "itemid": _ID, "charttime": _TIME, "storetime": _TIME, "value": _NUMBER},
        keys=("itemid",),
    ),
    "inputevents": Layout(
        {
            **_INTERVAL,
            "amount": _NUMBER,
            "amountuom": _TEXT,
            "rate": _NUMBER,
            "rateuom": _TEXT,
            "ordercategoryname": _TEXT,
            "patientweight": _NUMBER,
            "totalamount": _NUMBER,
        },
        keys=("itemid",),
        optional=("totalamount",),
    ),
    "procedureevents": Layout(_INTERVAL, keys=("itemid",)),
    "prescriptions": Layout(
        {
            "subject_id": _ID,
            "pharmacy_id": _ID,
            "starttime": _TIME,
            "stoptime": _TIME,
            "drug_type": _TEXT,
            "drug": _TEXT,
            "dose_val_rx": _TEXT,
            "dose_unit_rx": _TEXT,
            "doses_per_24_hrs": _NUMBER,
            "route": _TEXT,
        }
    ),
    "microbiologyevents": Layout({"subject_id": _ID, "chartdate": _TIME, "charttime": _TIME}),
    "emar": Layout(
        {
            "subject_id": _ID,
            "emar_id": _TEXT,
            "pharmacy_id": _ID,
            "charttime": _TIME,
            "medication": _TEXT,
            "event_txt": _TEXT,
        }
    ),
    "emar_detail": Layout(
        {"emar_id": _TEXT, "dose_given": _TEXT, "dose_given_unit": _TEXT, "route": _TEXT}
    ),
}
OPTIONAL = ("emar", "emar_detail")
REQUIRED = tuple(table for table in LAYOUTS if table not in OPTIONAL)
_OF_THE_ICU = "icustays d_items chartevents outputevents inputevents procedureevents"
PATHS = {
    name: f"{'icu' if name in _OF_THE_ICU.split() else 'hosp'}/{name}.csv.gz" for name in LAYOUTS
}
MANIFEST = "manifest.json"
READ = {"MIMIC-IV": tuple(LAYOUTS)}


def find_files(download: Download) -> dict[str, File]:
    download.require(REQUIRED, "the hosp and icu tables of MIMIC-IV 2.2 or 3.1")
    return download.tables(LAYOUTS)
