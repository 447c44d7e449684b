"""What the clinicians do in an hour. They dose by the chart, and by `hidden` where there is one."""

import numpy as np

from sepsis_dice.icu.patients.body import lactate
from sepsis_dice.icu.patients.settings import SyntheticSettings
from sepsis_dice.icu.patients.state import COMFORT_CARE, Patients, clock, sigmoid
from sepsis_dice.icu.patients.steroid import order_steroid

BOLUS_MINUTES = 30
_ROUND = 10  # o'clock
_DRIPS = np.array([0, 0, 20, 40, 40, 80, 125], np.float32)  # ml/h
_LOWEST_RATE, _HIGHEST_RATE = 0.03, 2.0  # µg/kg/min


def attend(patients: Patients, luck: Patients, settings: SyntheticSettings) -> None:
    """Order tests, read the chart, and set each drug."""
    _draw_blood(patients, luck, settings)
    _assess(patients)
    if "reacting" in settings.habits:
        attention = np.where(clock(patients) == _ROUND, 0.2, 0.8 / 23)
    else:
        attention = (clock(patients) == _ROUND) * 1.0
    # Each shift has its own idea of the right pressure.
    new_shift = (clock(patients) % 8 == 7) | (patients["hour"] == 0)
    aim = 65 + 4 * luck["target"] + 3 * patients["hidden"]
    patients["target"] = np.where(new_shift, aim, patients["target"])
    patients["rate_before"], patients["drip_before"] = patients["noradrenaline"], patients["drip"]
    titrate(patients, luck, settings)
    order_steroid(patients, luck, attention, settings)


def titrate(patients: Patients, luck: Patients, settings: SyntheticSettings) -> None:
    """Set noradrenaline and fluid, starting from the rates that ran before this hour."""
    at_bedside = "reacting" in settings.habits or patients["hour"] % 4 == 0
    _set_noradrenaline(patients, luck, at_bedside, settings)
    _give_fluid(patients, luck, at_bedside, settings)


def infusion_rate(patients: Patients) -> np.ndarray:
    """The ml/h of fluid just after the hour's orders, while any bolus runs."""
    return patients["drip"] + (patients["fluid"] - patients["drip"]) * (60 / BOLUS_MINUTES)


def _draw_blood(patients: Patients, luck: Patients, settings: SyntheticSettings) -> None:
    """`gas` is the lactate of this hour's blood gas, or 0; `lactate` the last that was reported."""
    drawn = (patients["hour"] == 0) | (clock(patients) % 12 == 6)
    if "tests_on_worry" in settings.habits:
        # A patient who looks worse is tested before the monitor shows it.
        looks = 0.8 * patients["worry"] + 0.5 * patients["severity"] + 0.3 * patients["momentum"]
        drawn |= luck["test"] < 0.4 * sigmoid(looks - 3.2)
    gas = lactate(patients, luck) * (drawn & (patients["limit"] < COMFORT_CARE))
    reported = patients["gas"] if "late_results" in settings.habits else gas
    patients["lactate"] = np.where(reported > 0, reported, patients["lactate"])
    patients["gas"] = gas


def _assess(patients: Patients) -> None:
    """`worry` is about the latest values, and `worsening` about their course over some hours."""
    signs = (patients["pulse"] - 95) / 20 + (72 - patients["pressure"]) / 12
    patients["worry"] = np.clip(signs + np.log(patients["lactate"] / 1.5), -3, 3)
    now = patients["worry"] + np.log1p(patients["noradrenaline"] / 0.1)
    earlier = np.where(patients["hour"] == 0, now, patients["earlier"])
    patients["worsening"] = np.clip(now - earlier, -2, 2)
    patients["earlier"] = earlier + (now - earlier) / 8


def _set_noradrenaline(
    patients: Patients, luck: Patients, at_bedside: np.ndarray | bool, settings: SyntheticSettings
) -> None:
    short = patients["target"] - patients["pressure"]
    if "trends" in settings.habits:
        short += 2 * patients["worsening"]
    rate = patients["rate_before"]
    raised = luck["pump"] < 0.75 * sigmoid((short - 5 * (rate == 0)) / 2)
    lowered = 1 - luck["pump"] < 0.6 * sigmoid((-short - 7) / 2.5)
    step = 1.15 + 0.6 * luck["step"] + np.maximum(short, 0) / 20
    wanted = np.where(raised, np.maximum(rate, _LOWEST_RATE) * step, rate / step)
    wanted = np.round(np.minimum(wanted, _HIGHEST_RATE) * (wanted >= _LOWEST_RATE), 3)
    rate = np.where(at_bedside & (raised | lowered), wanted, rate)
    patients["noradrenaline"] = rate * (patients["limit"] < COMFORT_CARE)


def _give_fluid(
    patients: Patients, luck: Patients, at_bedside: np.ndarray | bool, settings: SyntheticSettings
) -> None:
    """`fluid` is the hour's ml: the running `drip`, and perhaps a bolus."""
    need = 0.8 * patients["worry"] + 0.6 * patients["hidden"]
    if "trends" in settings.habits:
        need += 0.4 * patients["worsening"]
    reviewed = at_bedside & ((luck["drip"] < 0.07) | (patients["hour"] == 0))
    level = (len(_DRIPS) - 0.01) * luck["volume"] ** np.exp(-0.3 * need)
    treated = patients["limit"] < COMFORT_CARE
    patients["drip"] = (
        np.where(reviewed, _DRIPS[level.astype(int)], patients["drip_before"]) * treated
    )
    resuscitating = np.abs(patients["hour"] - patients["onset"]) < 12
    bolus = at_bedside & treated & (luck["bolus"] < 0.5 * sigmoid(need - 2.4 + 1.2 * resuscitating))
    patients["fluid"] = patients["drip"] + bolus * np.where(luck["volume"] < 0.5, 250, 500).astype(
        np.float32
    )
