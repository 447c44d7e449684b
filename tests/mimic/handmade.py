"""Small downloads of MIMIC-IV, written row by row with nothing of the generator."""

import csv
import tempfile
from datetime import datetime, timedelta
from pathlib import Path

import polars as pl

from sepsis_dice.icu.cohort import build_cohort
from sepsis_dice.icu.settings import CohortSettings
from sepsis_dice.icu.treatment import treatment_of
from sepsis_dice.mimic.files import LAYOUTS, PATHS
from sepsis_dice.mimic.ingest import ingest
from sepsis_dice.mimic.items import load_items
from sepsis_dice.mimic.source import open_source, read_events

HOUR = 3_600_000
PLATELETS, CREATININE, HEART_RATE, FOLEY = 51265, 50912, 220045, 226559


def read(raw, scratch, concepts=None):
    folder = Path(tempfile.mkdtemp(dir=scratch)) / "records"
    ingest(raw, folder, load_items(concepts))
    return folder


def cohort_of(records, treatment="steroid", **settings):
    settings = CohortSettings(**settings)
    return build_cohort(open_source(records), settings, treatment_of(treatment, settings))


def quality_of(records):
    source, settings = open_source(records), CohortSettings()
    return source.quality(build_cohort(source, settings).flow)


def events(records, table):
    """With times in hours."""
    rows = pl.concat(read_events(records, table))
    return rows.with_columns(pl.col("^(time|known|start|stop|every)$").truediv(HOUR).round(6))


class Handmade:
    """Rows go to the stay admitted last. Times are hours since its admission, at noon."""

    def __init__(self, folder):
        self.folder = folder / "raw"
        self.rows = {name: [] for name in LAYOUTS}
        for table, items in load_items().model_dump(exclude={"concepts"}).items():
            dictionary = self.rows["d_labitems" if table == "labevents" else "d_items"]
            dictionary += [{"itemid": i, "label": item["label"]} for i, item in items.items()]

    def admit(self, hours=100, death=None, dod=None, **fields):
        self.stay, self.admitted = len(self.rows["icustays"]) + 1, datetime(2150, 1, 1, 12)
        self._add("icustays", intime=self.at(0), outtime=self.at(hours))
        left = self.at(death or hours + 100)
        died = {"deathtime": left, "hospital_expire_flag": 1} if death else {}
        self._add("admissions", **{"dischtime": left, "hospital_expire_flag": 0} | died)
        usual = {"gender": "F", "anchor_age": 60, "anchor_year": 2147, "dod": dod}
        return self._add("patients", **usual | {"anchor_year_group": "2011 - 2013"} | fields)

    def septic(self, hours=100, **fields):
        """SOFA 2, a culture and an antibiotic, all known by hour 1."""
        return self.admit(hours, **fields).lab(PLATELETS, 0, 90).culture(0).order("Cefepime", 1)

    def at(self, hour):
        return None if hour is None else self.admitted + timedelta(hours=hour)

    def lab(self, item, hour, number, stored=None, table="labevents", **fields):
        times = {"charttime": self.at(hour), "storetime": self.at(stored)}
        return self._add(table, itemid=item, valuenum=number, **times | fields)

    def chart(self, item, hour, number=None, stored=None, **fields):
        return self.lab(item, hour, number, stored, "chartevents", **fields)

    def output(self, item, hour, ml):
        return self._add("outputevents", itemid=item, charttime=self.at(hour), value=ml)

    def infuse(self, item, hour, until, category="01-Drips", **fields):
        times = {"starttime": self.at(hour), "endtime": self.at(until)}
        usual = {"itemid": item, "ordercategoryname": category, "patientweight": 80}
        return self._add("inputevents", **usual | times | fields)

    def culture(self, hour, timed=True):
        taken = self.at(hour)
        return self._add(
            "microbiologyevents", chartdate=taken.date(), charttime=timed and taken or ""
        )

    def order(self, drug, hour, until=None, dose=1, daily=1, **fields):
        usual = {
            "drug_type": "MAIN",
            "route": "IV",
            "dose_unit_rx": "mg",
            "doses_per_24_hrs": daily,
        }
        times = {"starttime": self.at(hour), "stoptime": self.at(until)}
        return self._add("prescriptions", drug=drug, dose_val_rx=dose, **usual | times | fields)

    def give(self, drug, hour, *tablets, event="Administered", **fields):
        key = {"emar_id": f"{self.stay}-{len(self.rows['emar'])}"}
        for mg in tablets:
            self._add("emar_detail", dose_given=mg, dose_given_unit="mg", **key)
        return self._add(
            "emar", medication=drug, charttime=self.at(hour), event_txt=event, **key | fields
        )

    def _add(self, table, **fields):
        self.rows[table].append(
            dict.fromkeys(["subject_id", "hadm_id", "stay_id"], self.stay) | fields
        )
        return self

    def write(self):
        for name, rows in self.rows.items():
            path = self.folder / PATHS[name].removesuffix(".gz")
            path.parent.mkdir(parents=True, exist_ok=True)
            with path.open("w", encoding="utf-8", newline="") as file:
                writer = csv.DictWriter(file, LAYOUTS[name].columns, extrasaction="ignore")
                writer.writeheader()
                writer.writerows(rows)
        return self.folder

    def records(self, concepts=None):
        return read(self.write(), self.folder.parent, concepts)
