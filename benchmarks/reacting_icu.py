"""An ICU that shares nothing with the patient model, where steroid and noradrenaline are useless.

Clinicians go by the latest pulse and pressure, at any hour, and give steroid six-hourly.
A death or discharge is entered up to three hours after the chart has ended.
"""

import numpy as np
import polars as pl
from scipy.special import expit

from sepsis_dice.icu.cohort import build_cohort
from sepsis_dice.icu.concepts import shared_concepts
from sepsis_dice.icu.events import HOUR, MINUTE, Source
from sepsis_dice.icu.settings import CohortSettings
from sepsis_dice.icu.treatment import treatment_of

CONCEPTS = ("heart_rate", "abp_mean", "lactate", "corticosteroid", "vasopressor", "fluid")


def reacting_icu(stays, seed):
    rng = np.random.default_rng(seed)
    stay, illness = np.arange(stays), rng.normal(0.3, 0.8, stays)
    left, died = np.full(stays, 400 * HOUR), np.zeros(stays, bool)
    due, rate, observed, given = np.full(stays, -1), np.zeros(stays), [], []

    def rows(concept, which, **columns):
        picked = {name: v[which] if np.ndim(v) else v for name, v in columns.items()}
        return pl.DataFrame({"stay": stay[which], "concept": concept} | picked)

    for hour in range(400):
        now, count, everyone = hour * HOUR, len(stay), slice(None)
        illness += -0.008 * (illness + 0.4) + 0.14 * rng.normal(size=count)
        pulse, pressure, lactate = illness + 0.4 * rng.normal(size=(3, count))
        observed += [
            rows("heart_rate", everyone, time=now, known=now, value=90 + 15 * pulse),
            rows("abp_mean", everyone, time=now, known=now, value=75 - 10 * pressure),
            rows("lactate", (stay + hour) % 4 == 0, time=now, known=now + 3 * HOUR, value=lactate),
        ]
        worry, luck = (pulse + pressure) / 2, rng.random((3, count))
        starts = (due < hour) & (luck[0] < 0.06 * expit(2.5 * worry - 4))
        dosed = starts | ((due == hour) & (luck[0] > 0.4 * expit(-2 * worry - 0.5)))
        due = np.where(dosed, hour + 6, due)
        wanted = np.maximum(np.round(0.1 * (worry + 0.4 * rng.normal(size=count)), 2), 0)
        rate = np.where(luck[1] < 0.4, wanted, rate)
        order = now + 10 * MINUTE
        given += [
            rows("corticosteroid", dosed, start=order, stop=order, value=np.full(count, 50.0)),
            rows("vasopressor", rate > 0, start=order, stop=order + HOUR, value=rate),
            rows(
                "fluid",
                luck[2] < 0.3 * expit(2 * worry - 2),
                start=order,
                stop=order,
                value=0 * rate + 500,
            ),
        ]
        dies = rng.random(count) < 0.0006 * np.exp(1.3 * illness)
        leaves = dies | (rng.random(count) < 0.04 * expit(-2.5 * illness - 2))
        died[stay[dies]] = True
        left[stay[leaves]] = now + rng.integers(1, 3 * HOUR, leaves.sum())
        stay, illness, due, rate = (values[~leaves] for values in (stay, illness, due, rate))

    ids = np.arange(stays)
    admissions = {"stay": ids, "patient": ids, "admitted": 0, "discharged": left, "died": died}
    onset = rng.uniform(1, 6, stays) * HOUR // 1
    return Source(
        "A reacting ICU",
        pl.DataFrame(admissions),
        {name: shared_concepts()[name] for name in CONCEPTS},
        lambda: [pl.concat(observed, how="vertical_relaxed")],
        lambda: [pl.concat(given, how="vertical_relaxed")],
        lambda chart: onset[chart.ids],
    )


def decisions(source, treatment="steroid", **settings):
    settings = CohortSettings(**settings)
    return build_cohort(source, settings, treatment_of(treatment, settings)).stays
