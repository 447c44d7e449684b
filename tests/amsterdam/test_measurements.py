"""From rows to features: clocks, signs, units, duplicates and the other traps of the database."""

import numpy as np
import pytest
from pytest import approx

from sepsis_dice.icu.quality import warn_about_gaps
from sepsis_dice.icu.treatment import treatment_of
from tests.amsterdam.handmade import (
    CREATININE,
    HEART_RATE,
    HOUR,
    HYDROCORTISONE,
    NORADRENALINE,
    PLATELETS,
    URINE,
)

PAO2, FIO2, SPECIMEN = 9996, 12279, 11646


def coma_score(icu, hour, eyes=1, motor=1, verbal=1, **fields):
    for item, choice in ((6732, eyes), (6734, motor), (6735, verbal)):
        icu.choice(item, hour, choice, **fields)
    return icu


def test_a_readmissions_clock_starts_at_its_own_admission(icu):
    icu.septic(admitted=864_000_000).number(HEART_RATE, 0, 111, measuredat=954_000_000)
    stays = icu.stays()
    assert stays["x_heart_rate_mean"].to_list() == [None, 111, None, None]
    assert stays["time"][0] == 864_000_000 + 86_400_000


def test_statistics_match_numpy(icu):
    values = [61.5, 80, 143, 97.25]
    icu.septic()
    for hour, value in enumerate(values):
        icu.number(HEART_RATE, hour, value)
    row = icu.stays().select("^x_heart_rate_.*$").row(0)
    assert row == approx([f(values) for f in (np.mean, np.min, np.max, np.std)])


def test_the_sign_is_stored_in_the_tag(icu):
    icu.septic().number(9994, 1, 6, tag="-")
    icu.septic().number(9994, 1, 6, tag="<")
    icu.septic().number(9994, 1, 6, tag=" -")
    assert icu.first("base_excess_mean") == [-6, 6, -6]


def test_one_test_under_several_ids_and_unit_labels(icu):
    icu.septic().number(6836, 1, 180, unitid=56, unit="µmol")
    icu.number(CREATININE, 2, 120, unitid=99, unit="µmol/l")
    assert icu.stays().select("x_creatinine_max", "x_sofa_renal").row(0) == (180, 2)


def test_venous_gas_and_mistyped_fio2(icu):
    icu.septic().number(FIO2, 8, 40).number(FIO2, 8 + 1 / 3, 5).number(PAO2, 8.5, 90)
    icu.number(PAO2, 8 + 2 / 3, 55).text(SPECIMEN, 8 + 2 / 3, "Veneus")
    row = icu.stays().select("x_pf_ratio_min", "x_sofa_respiration", "x_pao2_min").row(0)
    assert row == (225, 2, 90)


def test_a_gas_in_two_units_counts_once(icu):
    icu.septic().number(PAO2, 1, 75).number(21214, 1, 10.1).number(21214, 2, 20)
    icu.text(SPECIMEN, 1, "ART.")
    assert icu.first("pao2_mean") == approx([(75 + 150.0124) / 2])


def test_which_fio2_goes_with_a_gas(icu):
    def gas(hour=8):
        return icu.septic().number(PAO2, hour, 84)

    gas().number(FIO2, 7, 40).number(FIO2, 8.01, 80)  # earlier beats nearer
    gas().number(FIO2, 7.2, 80).number(FIO2, 7.6, 60)  # then the nearest
    gas().number(FIO2, 8.25, 70).number(8845, 7.9, 2).choice(8189, 7.9, 7)  # the ventilator first
    gas().number(FIO2, 6.9, 40).number(FIO2, 8.3, 40)  # both too far: room air
    gas().number(8845, 7.9, 7).choice(8189, 7.9, 7)  # nasal
    gas().number(8845, 7.9, 7).choice(8189, 7.9, 17)  # reservoir, which is no support
    gas(23.9).number(FIO2, 24.05, 100)  # settled after the decision
    icu.septic().number(PAO2, 8, 49)
    assert icu.first("pf_ratio_min") == [210, 140, 120, 400, 240, 120, None, None]
    assert icu.first("sofa_respiration") == [2, 3, 3, 0, 2, 2, None, None]


@pytest.mark.parametrize("order", [1, -1])
def test_a_form_saved_twice(icu, order):
    icu.septic()
    for choice, saved in [(4, 0.1), (1, 0.2)][::order]:
        icu.choice(6732, 3, choice, saved, registeredby="ICV_IC-Verpleegkundig")
    assert icu.stays().select("x_gcs_eyes_min", "x_gcs_eyes_max").row(0) == (4, 4)


def test_coma_score(icu):
    coma_score(icu.septic(), 3, verbal=8, value="Geïntubeerd")
    coma_score(icu.septic(), 3, eyes=2, registeredby="ICV_Medisch Staflid")
    coma_score(icu, 3, eyes=3, saved=1, registeredby="ICV_Medisch")
    coma_score(coma_score(icu.septic(), 3), 3, eyes=4, saved=30)  # corrected after the decision
    icu.septic().choice(6732, 3, 4).choice(6734, 3, 6).choice(6735, 4, 5)  # never whole
    coma_score(icu.septic(), 0, eyes=4, measuredat=-1899)
    assert icu.first("gcs_min") == [11, 14, 15, None, None]


def test_steroid_is_what_was_given_in_its_own_unit(icu):
    icu.septic().drug(HYDROCORTISONE, 30, 0.05, "g", dose=100, doseunit="mg").drug(6922, 31, 10)
    icu.drug(10582, 32, 5, category=69).drug(HYDROCORTISONE, 33, 2, "ml")
    cohort = icu.cohort()
    assert cohort.stays["x_previous_dose"].to_list() == [0, 90, 0, 0]
    assert cohort.stays["action"].to_list() == [1, 0, 0, 0]
    assert icu.source.tally.units == {("corticosteroid", "ml"): 1}


def test_an_infusion_is_shared_between_days(icu):
    icu.septic().drug(HYDROCORTISONE, 42, 360, category=65, minutes=36 * 60, fluidin=72)
    stays = icu.stays()
    assert stays["x_previous_dose"].to_list() == [0, 60, 240, 60]
    assert stays["x_fluid_in"].to_list() == [0, 12, 48, 12]


def test_rate_units_and_an_idling_pump(icu):
    icu.septic().pump(NORADRENALINE, 2, 0.9)
    icu.septic().pump(NORADRENALINE, 2, 0.05, "µg", "min", doserateperkg=1)
    icu.septic().pump(NORADRENALINE, 2, 0.9, rate=0.1)
    icu.septic().pump(NORADRENALINE, 2, 0.45)  # exactly 0.1
    icu.septic(weightgroup="").pump(NORADRENALINE, 2, 0.48)
    icu.septic().drug(NORADRENALINE, 2, 1, category=29, dose=9, doseunit="mg", rate=2)
    assert icu.first("noradrenaline_max") == approx([0.2, 0.05, 0, 0.1, 0.1, 0])
    assert icu.first("noradrenaline_sum") == approx([12, 3, 0, 6, 6, 0])
    assert icu.first("sofa_circulation") == [4, 3, 0, 3, 3, 0]


def test_fluid_balance_takes_rows_outside_every_concept(icu):
    icu.septic().drug(1, 2, 1, fluidin=1000).number(2, 3, 150, fluidout=150)
    icu.drug(1, 4, 1, fluidin=5, solutionadministered=100).number(URINE, 5, 600, fluidout=600)
    icu.number(8671, 6, 900, fluidout=0)
    assert icu.first("fluid_balance") == [350]


def test_urine(icu):
    icu.septic().number(URINE, 2, 3000).number(8798, 3, 150)  # a tenfold slip
    icu.septic(hours=26).number(URINE, 2, 2500).number(URINE, 25, 30)
    cohort = icu.cohort()
    assert cohort.stays.filter(step=0)["x_urine_sum", "x_sofa_renal"].rows() == [
        (450, 3),
        (2500, 0),
    ]
    assert icu.state(12, 24)["x_sofa_renal"].to_list() == [0, 3]  # not over part of a day


def test_the_monitors_breathing_rate_only_fills_gaps(icu):
    icu.septic().number(12266, 1, 20).number(8874, 2, 9).number(8874, 30, 14)
    assert icu.stays()["x_resp_rate_min"].to_list() == [20, 14, None, None]


def test_laboratory_results_are_carried_within_a_stay_only(icu):
    icu.septic().number(9965, 30, 17).number(12284, 1, 12)
    icu.septic(hours=30)
    stays = icu.stays()
    assert stays["x_leukocytes_max"].to_list() == [None, 17, 17, 17, None]
    assert stays["x_peep_max"].to_list() == [12, 0, 0, 0, 0]
    assert stays["x_sofa"].to_list() == [2, 0, 0, 0, 2]


def test_every_dropped_row_is_counted(icu):
    icu.septic().number(PLATELETS, 1, 9999).number(PLATELETS, 1, "").number(PLATELETS, -5, 10)
    icu.number(PLATELETS, 1, 10, unitid=63).number(PLATELETS, 0, 10, measuredat=-1899)
    icu.number(PLATELETS, 1, 10, admissionid=77).number(PLATELETS, 101, 10)
    cohort = icu.cohort()
    rows = icu.source.tally.rows
    assert {fate: count for (name, fate), count in rows.items() if name == "platelets"} == {
        "used": 1,
        "out of range": 1,
        "no value": 1,
        "outside the stay": 2,
        "unknown unit": 1,
        "time unknown": 1,
        "stay unknown": 1,
    }
    assert cohort.stays["x_platelets_min"][0] == 90


def test_a_concept_that_matches_nothing_is_named_and_not_zero(icu, tmp_path, caplog):
    concepts = tmp_path / "mine.yaml"
    concepts.write_text("drugs: {noradrenaline: {items: {7229: null, 8676: {name: Norepi}}}}")
    icu.septic().pump(NORADRENALINE, 2, 0.9)
    cohort = icu.cohort(concepts=str(concepts))
    warn_about_gaps(cohort, icu.source.tally, treatment_of())
    assert "noradrenaline" in caplog.text
    assert cohort.stays["x_noradrenaline_max"].is_null().all()
    assert "noradrenaline" not in icu.cohort().unmatched


def test_total_and_shock(icu):
    for lactate in (2, 2.1):
        icu.septic().number(9945, 1, 33).pump(7178, 2, 1).number(10053, 3, lactate)
    icu.septic().number(10053, 3, 9).number(6679, 4, 69)
    assert icu.first("sofa") == [6, 6, 3]
    assert icu.first("shock") == [0, 1, 0]


def test_a_physicians_coma_score_outweighs_a_nurses(icu):
    coma_score(icu.septic(), 2, eyes=4, motor=6, verbal=5, registeredby="ICV_IC-Verpleegkundig")
    coma_score(icu, 9, registeredby="ICV_Medisch")
    assert icu.state(8, 10)["x_sofa_brain", "x_gcs_min"].rows() == [(4, 3), (0, 3)]


def test_a_correction_counts_from_when_it_was_saved(icu):
    coma_score(icu.septic(), 3, eyes=4, motor=6, verbal=5, saved=1)
    icu.choice(6734, 3, 1, saved=5)
    rows = icu.state(3.5, 6, 9)["x_gcs_min", "x_gcs_max", "x_gcs_last"].rows()
    assert rows == [(None, None, None), (3, 3, 3), (8, 8, 8)]


def test_a_result_counts_from_when_it_was_reported(icu):
    icu.septic().number(10053, 2, 6, registeredat=5 * HOUR, islabresult=1)
    icu.number(10053, 3, 4, registeredat=7 * HOUR // 2, islabresult=1)
    rows = icu.state(3, 4, 6)["x_lactate_last", "x_lactate_max"].rows()
    assert rows == [(None, None), (4, 4), (4, 6)]  # the slow result is of the older sample


def test_limits_on_treatment_stand_until_they_change(icu):
    icu.septic().choice(10673, 2, 2, value="II").choice(10673, 60, 3, value="III")
    assert icu.state(1, 50, 61)["x_treatment_limit"].to_list() == [0, 1, 2]


def test_a_list_item_marks_venous_gases_too(icu):
    icu.septic().number(PAO2, 1, 55).choice(7432, 1, 2, value="Centrale lijn")
    icu.number(PAO2, 2, 90).choice(7432, 2, 1, value="Arterieel")
    assert icu.first("pao2_min") == [90]


def test_vasopressors_add_up_in_noradrenaline_equivalents(icu):
    icu.septic().pump(NORADRENALINE, 2, 0.9).pump(7179, 2, 45)  # 10 µg/kg/min of dopamine
    assert icu.state(2.5, 4)["x_vasopressor_last"].to_list() == approx([0.3, 0])
