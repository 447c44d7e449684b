"""Each blood gas paired with the oxygen that the patient was breathing."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from sepsis_dice.icu.events import Conventions
from sepsis_dice.icu.series import Administrations, Observations

_ROOM_AIR = 21.0
# Percent oxygen by the device's score (room air, nasal, mask, reservoir) and whole litres a minute.
_OXYGEN = np.array(
    [
        [21, 21, 21, 21, 21, 21, 21, 21, 21, 21, 21],
        [21, 22, 25, 27, 30, 35, 35, 35, 35, 35, 35],
        [21, 22, 25, 27, 30, 35, 40, 45, 50, 50, 50],
        [21, 21, 21, 21, 21, 21, 60, 70, 80, 85, 90],
    ]
)


class Oxygenation(NamedTuple):
    """PaO2/FiO2 ratios."""

    all: Observations
    supported: Observations


def oxygenation(
    observed: Callable[[str], Observations], ventilation: Administrations, conventions: Conventions
) -> Oxygenation:
    gases = observed("pao2")
    arterial = gases.value >= conventions.lowest_pao2
    sampled, pao2 = gases.sampled[arterial], gases.value[arterial].astype(float)
    # The ratio is settled once no FiO2 can follow.
    known = np.maximum(gases.known[arterial], sampled + conventions.fio2_after)
    reach = conventions.fio2_before, conventions.fio2_after
    own = _paired(sampled, known, observed("fio2_gas"), 0, 0)
    fio2 = np.where(np.isnan(own), _paired(sampled, known, observed("fio2"), *reach), own)
    supported = ~np.isnan(fio2)
    if conventions.supported_by == "ventilation":
        moments, index = np.unique(sampled, return_inverse=True)
        supported = ventilation.running(moments, np.ones(len(ventilation)))[index] > 0
    if conventions.room_air:
        estimate = _paired(sampled, known, _by_device(observed), *reach)
        fio2 = np.where(np.isnan(fio2), np.nan_to_num(estimate, nan=_ROOM_AIR), fio2)
    ratio = np.round(100 * pao2 / fio2, 3)
    paired = ~np.isnan(ratio)
    return Oxygenation(
        *(
            Observations.ordered(known[k], sampled[k], ratio[k])
            for k in (paired, paired & supported)
        )
    )


def _by_device(observed: Callable[[str], Observations]) -> Observations:
    """The oxygen that each charted device gives at the flow charted with it."""
    device, flow = observed("o2_device"), observed("o2_flow")
    litres = _paired(device.sampled, device.known, flow, 0, 0)
    both = ~np.isnan(litres)
    row, column = (
        np.clip(values[both], 0, size - 1).astype(int)
        for values, size in zip((device.value, litres), _OXYGEN.shape, strict=True)
    )
    return Observations(device.known[both], device.sampled[both], _OXYGEN[row, column])


def _paired(
    sampled: np.ndarray, known: np.ndarray, readings: Observations, before: int, after: int
) -> np.ndarray:
    """Of the readings on record by `known`, the last shortly before, else the first after."""
    order = np.argsort(readings.sampled, kind="stable")
    taken = readings.sampled[order]
    found = np.full(len(sampled), np.nan)
    split = np.searchsorted(taken, sampled, side="right")
    for row, step in ((split - 1, -1), (split, 1)):
        gas = np.flatnonzero(np.isnan(found))
        while len(gas := gas[(row[gas] >= 0) & (row[gas] < len(taken))]):
            lag = taken[row[gas]] - sampled[gas]
            gas = gas[(lag >= -before) & (lag <= after)]
            on_record = readings.known[order[row[gas]]] <= known[gas]
            found[gas[on_record]] = readings.value[order[row[gas[on_record]]]]
            gas = gas[~on_record]
            row[gas] += step
    return found
