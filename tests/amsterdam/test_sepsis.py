"""Who enters the cohort, and when."""

import pytest

from tests.amsterdam.handmade import CEFTRIAXONE, HOUR, PLATELETS

MEROPENEM, CIPROFLOXACIN, METRONIDAZOLE = 8127, 6948, 7187
CEFOTAXIME, VANCOMYCIN, ERYTHROMYCIN = 6919, 7064, 7208


def given(icu, item, *days, mg=1000, category=15):
    for day in days:
        icu.drug(item, 24 * day + 2, mg, category=category)
    return icu


def test_the_first_decision_waits_for_the_data_that_meet_the_rule(icu):
    given(icu.scored(), CEFTRIAXONE, 1).number(PLATELETS, 30, 90)  # over days 0 and 1
    given(icu.scored(), CEFTRIAXONE, 1).number(PLATELETS, 50, 90)  # over days 1 and 2
    given(icu.scored(), CEFTRIAXONE, 1).number(PLATELETS, 30, 140).number(PLATELETS, 50, 90)
    given(icu.scored(), CEFTRIAXONE, 1).number(PLATELETS, 30, 140)  # a rise of 1
    given(icu.scored(), CEFTRIAXONE, 1).number(PLATELETS, 80, 90)  # too late
    given(icu.scored(hours=70), CEFTRIAXONE, 1).number(PLATELETS, 50, 90)  # gone by then
    assert icu.first_decisions() == {1: 48, 2: 72, 3: 72}


@pytest.mark.parametrize(
    ("doses", "escalated"),
    [
        ([(CEFTRIAXONE, 0, 1, 2)], False),
        ([(CEFTRIAXONE, 0, 2)], True),
        ([(CEFTRIAXONE, 0, 0.5, 2)], False),  # the gap is covered for 12 hours
        ([(CEFTRIAXONE, 0, 1), (MEROPENEM, 2)], True),
        ([(CEFTRIAXONE, 0, 1, 2), (CIPROFLOXACIN, 2)], True),
        ([(CEFTRIAXONE, 0, 1), (CIPROFLOXACIN, 2)], False),
        ([(CEFTRIAXONE, 0, 1, 2), (METRONIDAZOLE, 2)], False),
        ([(7227, 2)], True),  # flucloxacillin
        ([(9152, 2)], False),  # cefazolin
    ],
)
def test_escalation(icu, doses, escalated):
    icu.scored().number(PLATELETS, 50, 90)
    for item, *days in doses:
        given(icu, item, *days)
    assert (1 in icu.septic().first_decisions()) == escalated


def test_prophylaxis_is_no_infection(icu):
    def ill(**fields):
        return icu.scored(hours=200, platelets=90, **fields)

    given(ill(), CEFOTAXIME, 0, 1, 2, 3, 3.8).number(PLATELETS, 100, 10)
    given(ill(), CEFOTAXIME, 0, 1, 2, 3, 4).number(PLATELETS, 100, 10)  # 2: runs on
    given(ill(specialty="Cardiochirurgie"), VANCOMYCIN, 0)
    given(ill(), VANCOMYCIN, 0)  # 4
    given(ill(), ERYTHROMYCIN, 0, mg=250)
    given(ill(), ERYTHROMYCIN, 0, mg=500)  # 6
    given(ill(urgency=0).choice(13121, 1, 1), CEFTRIAXONE, 0)
    given(ill(urgency=1).choice(13121, 1, 1), CEFTRIAXONE, 0)  # 8: an emergency
    given(ill(urgency=0).choice(18669, 1, 26), CEFTRIAXONE, 0)
    given(ill(urgency=0).choice(18669, 1, 27), CEFTRIAXONE, 0)  # 10: not surgical
    given(ill(urgency=0).choice(13121, 30, 1), CEFTRIAXONE, 0)  # 11: not known in time
    given(ill(), CIPROFLOXACIN, 0, category=21)  # by mouth alone
    given(ill(urgency="").choice(13121, 1, 1), CEFTRIAXONE, 0)  # as in the OMOP release
    assert icu.first_decisions() == {2: 120, 4: 24, 6: 24, 8: 24, 10: 24, 11: 24}


def test_a_new_episode_needs_three_days(icu):
    icu.septic(hours=200)
    given(icu, CEFTRIAXONE, 2, 4).number(PLATELETS, 50, 90).number(PLATELETS, 100, 90)
    flow = icu.cohort({"admissions": 23_106}).flow
    ours = {name: count for _, name, whose, count in icu.source.quality(flow) if whose == "ours"}
    assert (ours["Sepsis episodes"], ours["Sepsis at admission"]) == (2, 1)


def test_planned_surgery_shows_in_the_specialty(icu):
    for specialty, urgency in (("Vaatchirurgie", 0), ("Vaatchirurgie", 1), ("Neurologie", 0)):
        icu.septic(specialty=specialty, urgency=urgency).choice(13120, 99, 1)
    assert list(icu.first_decisions()) == [2, 3]


def test_sepsis_is_known_within_an_hour_of_its_last_sign(icu):
    icu.septic()  # at the antibiotic
    given(icu.scored(), CEFTRIAXONE, 0).number(PLATELETS, 6.5, 90)
    given(icu.scored(), CEFTRIAXONE, 0)
    icu.number(PLATELETS, 6.5, 90, registeredat=19 * HOUR // 2, islabresult=1)
    given(icu.scored(), CEFTRIAXONE, 0).number(PLATELETS, 26.5, 90)
    cohort = icu.cohort(cut="matched")
    onset = cohort.onsets["onset"] / HOUR
    assert onset.to_list() == pytest.approx([0.2, 7, 10, 27], abs=1e-3)
    assert (cohort.stays.filter(step=0)["time"] / HOUR - onset).is_between(0, 8).all()
