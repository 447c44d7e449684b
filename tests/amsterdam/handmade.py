"""Small legacy extracts, written row by row with nothing of the generator but its headers."""

import csv
import tempfile
from pathlib import Path

import numpy as np

from sepsis_dice.amsterdam.concepts import load_concepts
from sepsis_dice.amsterdam.reading.ingest import ingest
from sepsis_dice.amsterdam.records import open_records
from sepsis_dice.amsterdam.source import source_of
from sepsis_dice.amsterdam.synthetic.legacy_files import COLUMNS
from sepsis_dice.icu.chart import whole_chart
from sepsis_dice.icu.cohort import build_cohort
from sepsis_dice.icu.settings import CohortSettings
from sepsis_dice.icu.state import states
from sepsis_dice.icu.treatment import treatment_of

HOUR = 3_600_000
PLATELETS, CREATININE, PRESSURE, HEART_RATE, URINE = 9964, 9941, 6642, 6640, 8794
CEFTRIAXONE, HYDROCORTISONE, NORADRENALINE = 9133, 7106, 7229


def read(raw, scratch):
    folder = Path(tempfile.mkdtemp(dir=scratch)) / "records"
    ingest(raw, folder)
    return open_records(folder)


def cohort_of(raw, scratch, **settings):
    settings = CohortSettings(**settings)
    return build_cohort(source_of(read(raw, scratch), load_concepts(settings.concepts)), settings)


class Handmade:
    """Rows go to the stay admitted last. Times are hours since its admission."""

    def __init__(self, folder):
        self.folder = folder / "raw"
        self.rows = {name: [] for name in COLUMNS}

    def admit(self, hours=100, admitted=0, **fields):
        self.stay, self.admitted = len(self.rows["admissions"]) + 1, admitted
        usual = {
            "patientid": self.stay,
            "admissioncount": 1,
            "location": "IC",
            "urgency": 1,
            "admittedat": admitted,
            "admissionyeargroup": "2010-2016",
            "dischargedat": self.at(hours),
            "destination": "15",
            "gender": "Man",
            "agegroup": "60-69",
            "weightgroup": "70-79",
        }
        return self._add("admissions", usual | fields)

    def scored(self, hours=100, platelets=200, **fields):
        """A stay with three SOFA components on day 0, of which only platelets can score."""
        self.admit(hours, **fields).number(PLATELETS, 0.1, platelets)
        return self.number(CREATININE, 0.1, 80).number(PRESSURE, 0.1, 90)

    def septic(self, hours=100, **fields):
        """SOFA 2 and a first antibiotic on day 0."""
        return self.scored(hours, platelets=90, **fields).drug(CEFTRIAXONE, 0.2, 2000, category=15)

    def at(self, hour):
        return self.admitted + round(hour * HOUR)

    def number(self, item, hour, value, **fields):
        row = {"itemid": item, "measuredat": self.at(hour), "value": value, "tag": "NUL"}
        return self._add("numericitems", row | fields)

    def choice(self, item, hour, valueid, saved=0, **fields):
        times = {"measuredat": self.at(hour), "updatedat": self.at(hour + saved)}
        return self._add("listitems", {"itemid": item, "valueid": valueid} | times | fields)

    def text(self, item, hour, value):
        row = {"itemid": item, "measuredat": self.at(hour), "value": value}
        return self._add("freetextitems", row)

    def drug(self, item, hour, amount, unit="mg", category=67, minutes=1, **fields):
        row = {
            "itemid": item,
            "ordercategoryid": category,
            "administered": amount,
            "administeredunit": unit,
            "start": self.at(hour),
            "stop": self.at(hour + minutes / 60),
            "duration": minutes,
        }
        return self._add("drugitems", row | fields)

    def pump(self, item, hour, dose, unit="mg", per="uur", rate=2, **fields):
        prescribed = {"dose": dose, "doseunit": unit, "doserateunit": per, "rate": rate}
        return self.drug(item, hour, 1, category=65, minutes=60, **prescribed, **fields)

    def _add(self, table, row):
        self.rows[table].append({"admissionid": self.stay} | row)
        return self

    def write(self):
        self.folder.mkdir(exist_ok=True)
        for name, rows in self.rows.items():
            with (self.folder / f"{name}.csv").open("w", encoding="cp1252", newline="") as file:
                writer = csv.DictWriter(file, COLUMNS[name].split())
                writer.writeheader()
                writer.writerows(rows)
        return self.folder

    def cohort(self, file_rows=None, treatment="steroid", **settings):
        """In the thesis' whole days unless `cut` says otherwise, since those are easy to add up."""
        settings = CohortSettings(**{"cut": "thesis"} | settings)
        records = read(self.write(), self.folder.parent)
        self.source = source_of(records, load_concepts(settings.concepts), file_rows)
        return build_cohort(self.source, settings, treatment_of(treatment, settings))

    def state(self, *hours, step_hours=24):
        """The first stay's state at these hours."""
        records = read(self.write(), self.folder.parent)
        chart = whole_chart(source_of(records, load_concepts()))
        at = np.round(np.array(hours) * HOUR).astype(int)
        return states(chart, np.zeros(len(at), int), at, step_hours)

    def stays(self, **settings):
        return self.cohort(**settings).stays

    def first(self, feature, **settings):
        """A feature at each stay's first decision."""
        return self.stays(**settings).filter(step=0)[f"x_{feature}"].to_list()

    def first_decisions(self, **settings):
        """The hour of each cohort stay's first decision."""
        starts = self.stays(**settings).filter(step=0)
        return dict(zip(starts["episode"], starts["x_day"] * 24, strict=True))
