"""Both sides of every threshold."""

import numpy as np
import pytest

from sepsis_dice.icu import sofa

NAN = float("nan")


def scores(component, *columns):
    return component(*np.broadcast_arrays(*columns)).tolist()


def test_respiration():
    ratios = [400, 399.9, 300, 299.9, 200, 199.9, 100, 99.9]
    assert scores(sofa.respiration, ratios, ratios) == [0, 1, 1, 2, 2, 3, 3, 4]
    assert scores(sofa.respiration, ratios, NAN) == [0, 1, 1, 2, 2, 2, 2, 2]


def test_coagulation():
    assert scores(sofa.coagulation, [150, 149, 100, 99, 50, 49, 20, 19]) == [0, 1, 1, 2, 2, 3, 3, 4]


def test_liver():
    values = [19.9, 20, 32.9, 33, 101.9, 102, 203.9, 204]
    assert scores(sofa.liver, values) == [0, 1, 1, 2, 2, 3, 3, 4]


def test_brain():
    assert scores(sofa.brain, [15, 14, 13, 12, 10, 9, 6, 5, 3]) == [0, 1, 1, 2, 2, 3, 3, 4, 4]


def test_circulation():
    assert scores(sofa.circulation, [70, 69.9], 0, 0, 0) == [0, 1]
    assert scores(sofa.circulation, 90, [0.1, 5, 5.1, 15, 15.1], 0, 0) == [2, 2, 3, 3, 4]
    assert scores(sofa.circulation, 60, 0, [0.1, 30], 0) == [2, 2]
    assert scores(sofa.circulation, NAN, 0, 0, [0.001, 0.1, 0.101]) == [3, 3, 4]


def test_renal():
    creatinine = [109, 110, 170, 171, 299, 300, 440, 441]
    assert scores(sofa.renal, creatinine, NAN) == [0, 1, 1, 2, 2, 3, 3, 4]
    assert scores(sofa.renal, NAN, [500, 499, 200, 199]) == [0, 3, 3, 4]
    assert scores(sofa.renal, [441, 110], [2000, 199]) == [4, 4]


@pytest.mark.parametrize(
    ("component", "arguments"),
    [
        (sofa.respiration, (NAN, NAN)),
        (sofa.coagulation, (NAN,)),
        (sofa.liver, (NAN,)),
        (sofa.brain, (NAN,)),
        (sofa.circulation, (NAN, 0, 0, 0)),
        (sofa.renal, (NAN, NAN)),
    ],
)
def test_nothing_measured_is_no_score(component, arguments):
    assert np.isnan(scores(component, *arguments))


def test_a_value_charted_on_a_converted_limit_reaches_it():
    limits = [88.4 * mg for mg in (1.2, 2, 3.5, 5)]
    charted = np.float32([1.1, 1.2, 2, 3.5, 5]) * np.float32(88.4)
    assert sofa.renal(charted, np.full(5, NAN), limits).tolist() == [0, 1, 2, 3, 4]
