"""A source written event by event. Every stay is septic from admission; times are in hours."""

import numpy as np
import polars as pl

from sepsis_dice.icu import events
from sepsis_dice.icu.cohort import build_cohort
from sepsis_dice.icu.concepts import shared_concepts
from sepsis_dice.icu.events import HOUR, Source
from sepsis_dice.icu.settings import CohortSettings
from sepsis_dice.icu.treatment import treatment_of


def ms(hours):
    return None if hours is None else round(hours * HOUR)


class Bedside:
    """Rows go to the stay admitted last."""

    def __init__(self):
        self.admissions, self.observed, self.given = [], [], []

    def admit(self, hours=200, died=False, **fields):
        stay = len(self.admissions)
        known = {"stay": stay, "patient": stay, "admitted": 0, "discharged": ms(hours)}
        self.admissions.append(known | {"died": died} | fields)
        return self

    def observe(self, concept, hour, value, known=None):
        row = {"concept": concept, "time": ms(hour), "known": ms(known), "value": float(value)}
        self.observed.append(row | {"stay": len(self.admissions) - 1})
        return self

    def give(self, concept, value, hour, until=None, **fields):
        row = {"concept": concept, "start": ms(hour), "stop": ms(until or hour)}
        self.given.append(row | {"stay": len(self.admissions) - 1, "value": float(value)} | fields)
        return self

    def steroid(self, mg, hours, **fields):
        for hour in hours:
            self.give("corticosteroid", mg, hour, **fields)
        return self

    def source(self):
        return Source(
            "The ward",
            pl.DataFrame(self.admissions, events.STAYS),
            shared_concepts(),
            lambda: [pl.DataFrame(self.observed, events.OBSERVATIONS)],
            lambda: [pl.DataFrame(self.given, events.ADMINISTRATIONS)],
            lambda chart: np.zeros(len(chart.ids)),
        )

    def decisions(self, treatment="steroid", **settings):
        settings = CohortSettings(**settings)
        cohort = build_cohort(self.source(), settings, treatment_of(treatment, settings))
        return cohort.stays.with_columns(hour=(pl.col("time") / HOUR).round(6))
