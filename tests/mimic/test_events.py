"""Worked rows of MIMIC-IV, and what they must become."""

import polars as pl
import pytest
from pytest import approx

from sepsis_dice.icu.chart import whole_chart
from sepsis_dice.icu.state import states
from sepsis_dice.mimic.source import open_source
from tests.mimic.handmade import (
    CREATININE,
    FOLEY,
    HEART_RATE,
    HOUR,
    PLATELETS,
    cohort_of,
    events,
    quality_of,
)

EYES, VERBAL, MOTOR, DEVICE, FIO2 = 220739, 223900, 223901, 226732, 223835
HYDROCORTISONE = "Hydrocortisone Na Succ."


def observed(records, concept, *columns):
    rows = events(records, "observations").filter(concept=concept).sort("stay", "time")
    return rows.select(*columns or ["value"]).to_numpy().squeeze().tolist()


def given(records, concept, *columns):
    rows = events(records, "administrations").filter(concept=concept).sort("stay", "start")
    return rows.select(columns).rows()


def state_at(records, *hours):
    at = (HOUR * pl.Series(hours)).cast(pl.Int64).to_numpy()
    return states(whole_chart(open_source(records)), 0 * at, at, 24)


def test_units_are_converted_and_an_unknown_one_is_counted(icu):
    icu.septic().chart(223761, 1, 98.6, valueuom="°F").chart(223762, 2, 38.5)
    icu.chart(FIO2, 1, 0.4).chart(FIO2, 2, 50).chart(FIO2, 3, 5)
    icu.lab(CREATININE, 1, 1.2, value="___", valueuom=" MG/dl").lab(CREATININE, 2, 9, valueuom="mM")
    records = icu.records()
    assert observed(records, "temperature") == approx([37, 38.5], abs=1e-3)
    assert observed(records, "fio2") == approx([40, 50])
    assert observed(records, "creatinine") == approx(106.08)
    assert open_source(records).tally.units == {("creatinine", "mM"): 1}
    assert state_at(records, 3)["x_sofa_renal"].item() == 1


def test_a_value_counts_from_when_it_was_stored_but_not_before_its_time(icu):
    icu.septic().chart(HEART_RATE, 2, 80, stored=1).chart(HEART_RATE, 3, 120, stored=5)
    icu.lab(CREATININE, 2, 5, stored=4)
    state = state_at(icu.records(), 1.5, 3.5, 4.5, 5.5)
    assert state["x_heart_rate_last"].to_list() == [None, 80, 80, 120]
    assert state["x_sofa"].to_list() == [2, 2, 6, 6]


@pytest.mark.parametrize(
    ("culture", "timed", "antibiotic", "platelets_stored", "known"),
    [
        (-20, True, 50, 0, 50),
        (-20, True, 53, 0, None),  # the culture is too old
        (20, True, 1, 0, 20),
        (26, True, 1, 0, None),
        (0, True, -1, 0, None),  # the order began before the stay
        (0, True, 1, 6.5, 7),
        (0, True, 1, 25, None),  # SOFA rose over a day after the suspicion
        (0, False, 1, 0, 12),  # a date is certain only at midnight
    ],
)
def test_sepsis_is_known_when_its_last_part_is(
    icu, culture, timed, antibiotic, platelets_stored, known
):
    icu.admit().lab(PLATELETS, 0, 90, stored=platelets_stored).culture(culture, timed)
    icu.order("CefTRIAXone", antibiotic).order("Erythromycin 0.5% Ophth Oint", 2, route="OU")
    icu.order("Vancomycin", 2, drug_type="BASE").septic()
    cohort = cohort_of(icu.records())
    assert dict(cohort.onsets.rows()).get(1) == (known and known * HOUR)
    assert all(time >= known * HOUR for time in cohort.stays.filter(episode=1)["time"])


def test_the_coma_score_is_15_while_intubated_and_borrows_missing_parts(icu):
    icu.septic().chart(EYES, 1, 1).chart(MOTOR, 1, 4).chart(VERBAL, 1, 1, value="No Response-ETT")
    icu.chart(EYES, 2, 2)
    icu.chart(EYES, 3, 3).chart(MOTOR, 3, 5).chart(VERBAL, 3, 1, value="No Response", stored=5)
    icu.chart(EYES, 4, 4).chart(MOTOR, 11, 5)
    records = icu.records()
    assert observed(records, "gcs") == [15, 15, 9, 10, 14]
    assert observed(records, "gcs", "known")[2:4] == [5, 5]


def test_only_arterial_gases_count_and_only_a_tube_scores_above_2(icu):
    icu.septic().chart(FIO2, 1, 100).chart(DEVICE, 1, value="Bipap mask ")
    icu.chart(DEVICE, 3, value="Endotracheal tube").chart(DEVICE, 7, value="Endotracheal tube")
    for hour, po2, vessel in ((1, 30, "VEN."), (2, 90, "ART."), (4, 150, "ART."), (6, 60, "ART.")):
        icu.lab(50821, hour, po2, specimen_id=hour).lab(
            52033, hour, None, value=vessel, specimen_id=hour
        )
    records = icu.records()
    state = state_at(records, 2.5, 4.5, 6.5)
    # The last gas has no FiO2 within four hours.
    assert state["x_pf_ratio_min", "x_sofa_respiration"].rows() == [(90, 2), (90, 3), (90, 3)]
    assert given(records, "ventilation", "start", "stop") == [(3, 21)]


def test_limits_on_treatment(icu):
    icu.septic().chart(223758, 2, value="DNR / DNI").chart(223758, 4, value="Comfort measures only")
    assert state_at(icu.records(), 1, 3, 5)["x_treatment_limit"].to_list() == [0, 1, 2]


def test_urine_is_net_of_irrigant_and_scaled_to_a_day(icu):
    icu.septic().output(226627, 1, 900).output(227488, 12, 3000).output(227489, 12, 3100)
    icu.output(FOLEY, 4, 100).output(FOLEY, 25, 300).output(226599, 5, 40)
    records = icu.records()
    assert sum(observed(records, "urine")) == 500
    assert sum(observed(records, "fluid_out")) == 540
    assert observed(records, "urine_daily", "time", "value") == [25, 480]


def test_vasopressors_add_up_as_noradrenaline_in_any_unit(icu):
    icu.septic()
    for hour, (item, rate, unit, weight) in enumerate(
        [
            (221906, 0.2, "mcg/kg/min", 80),
            (221906, 0.3, "mg/kg/min", 1),
            (229630, 80, "mcg/min", 80),
            (221662, 5, "mcg/kg/min", 80),
            (222315, 2.4, "units/hour", 80),
            (222315, 0.02, "units/min", 80),
            (221653, 5, "mcg/kg/min", 80),
            (221906, 7, "drops", 80),
        ]
    ):
        icu.infuse(item, hour, 10, rate=rate, rateuom=unit, patientweight=weight)
    records = icu.records()
    assert sum(given(records, "vasopressor", "value"), ()) == approx(
        (0.2, 0.3, 0.1, 0.05, 0.1, 0.05)
    )
    assert state_at(records, 9)["x_vasopressor_last"].item() == approx(0.8)
    assert open_source(records).tally.units["noradrenaline", "drops"] == 1


def test_fluid_is_what_is_given_for_its_own_sake(icu):
    icu.septic().infuse(225828, 1, 1.5, "03-IV Fluid Bolus", amount=1, amountuom="L")
    for ml, category in ((300, "02-Fluids"), (40, "02-Fluids"), (100, "01-Drips"), (900, "16-Pre")):
        icu.infuse(225158, 2, 6, category, amount=ml, amountuom="ml")
    records = icu.infuse(
        225158, 2, 3, "02-Fluids", amount=100, amountuom="ml", totalamount=100
    ).records()
    assert given(records, "fluid", "value") == [(1000,), (300,)]
    assert state_at(records, 7)["x_fluid_in"].item() == approx(1540)


def test_a_pump_runs_on_while_its_order_is_entered_anew(icu):
    icu.septic()
    for start, stop in ((1, 2), (2.02, 3), (3.25, 4)):
        icu.infuse(221906, start, stop, rate=0.2, rateuom="mcg/kg/min")
    assert state_at(icu.records(), 2.01, 3.01)["x_vasopressor_last"].to_list() == approx([0.2, 0])


def test_steroid_goes_by_doses_given_and_else_by_orders(icu):
    icu.septic().order(HYDROCORTISONE, 2, 30, 50, daily=4, pharmacy_id=7)
    icu.give(HYDROCORTISONE, 3, pharmacy_id=7).give(
        HYDROCORTISONE, 9, event="Not Given", pharmacy_id=7
    )
    icu.give("PredniSONE", 20, 20, 20, 10).give("PrednisoLONE Acetate 1% Ophth. Susp.", 21, 1)
    icu.septic().order(HYDROCORTISONE, 2, 20, 50, daily=4).give("Senna", 5)
    icu.septic(hours=30).order("MethylPREDNISolone Sod Succ ", -50, 200, "1,000", daily=1)
    icu.order("Dexamethasone", 5, 6, 7.5, daily=None).order("Dexamethasone", 9, 8, 4)
    icu.order("Fludrocortisone Acetate", 1, 50).order("Hydrocortisone ", 1, 50, route="PR")
    records = icu.records()
    doses = given(records, "corticosteroid", "stay", "start", "value", "every")
    assert [(*dose[:2], round(dose[2]), dose[3]) for dose in doses] == [
        (1, 3, 50, 6),
        (1, 20, 200, None),
        (3, -2, 5000, 24),
        (3, 5, 200, None),
        (3, 22, 5000, 24),
    ]
    notes = quality_of(records)
    assert [stays for *_, stays in notes] == [2, 1, 2, 1]


def test_outcomes_and_what_is_known_at_admission(icu):
    icu.septic(death=97).chart(226531, 1, 200).septic(death=300, gender="M", anchor_year=2150)
    icu.infuse(225158, 1, 2, patientweight=1).infuse(225158, 3, 4, patientweight=70)
    icu.septic(dod="2150-02-01").septic()
    records = icu.records()
    stays = open_source(records).stays
    assert stays["discharged"].to_list() == [97 * HOUR, *[100 * HOUR] * 3]
    assert stays["age", "female", "recent_era"].rows()[:2] == [(63, True, True), (60, False, False)]
    assert stays["weight"].to_list()[:3] == [approx(90.72, abs=0.01), 70, None]
    for outcome, survived in {
        "icu": [0, 1, 1, 1],
        "hospital": [0, 0, 1, 1],
        90: [0, 0, 0, 1],
    }.items():
        last = cohort_of(records, outcome=outcome).stays.filter("terminal")
        assert last["reward"].to_list() == survived


def test_the_courses_of_two_steroids_add_up(icu):
    icu.septic().order("MethylPREDNISolone Sodium Succ", 20, 53, 125, daily=3)
    icu.order("PredniSONE", 50, 236, 40)
    decisions = cohort_of(icu.records()).stays.select(pl.col("time") // HOUR, "dose_steroid")
    changes = decisions.filter(pl.col("dose_steroid").diff() != 0)
    assert changes.rows() == [(20, 1875), (50, 1875 + 160), (60, 160)]
