"""How much the records support a comparison, and what may be concluded from it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from sepsis_dice.evaluation.checks.check import Check
from sepsis_dice.evaluation.inference import Estimate
from sepsis_dice.evaluation.transitions import Transitions

MIN_PATIENTS = 100
MIN_OUTCOMES = 40
MIN_EFFECTIVE_PATIENTS = 50
MIN_EFFECTIVE_OUTCOMES = 10
MAX_UNSUPPORTED = 0.2


@dataclass(frozen=True)
class Support:
    patients: int
    episodes: int
    transitions: int
    rarer_outcome: int | None
    """Patients with the rarer of the two endings, where the reward is one of two endings."""
    effective_patients: float | None
    largest_weights: list[float]
    """The shares of all weight that the five heaviest patients hold."""


def measure_support(data: Transitions, weights: np.ndarray | None) -> Support:
    rarer, effective, largest = None, None, []
    if len(outcomes := two_outcomes(data)):
        ended, reward = data.units[0][data.terminal], data.reward[data.terminal]
        rarer = min(
            len(np.unique(ended[(reward == outcomes[0]) == side])) for side in (True, False)
        )
    if weights is not None and weights.any():
        size = np.abs(weights) / np.abs(weights).max()
        # Kish's share over decisions; summing by patient first would hide a heavy single day.
        effective = float(data.n_units * size.mean() ** 2 / (size**2).mean())
        share = np.bincount(data.units[0], size) / size.sum()
        largest = np.sort(share)[:-6:-1].tolist()
    return Support(data.n_units, data.n_starts, len(data), rarer, effective, largest)


def two_outcomes(data: Transitions) -> np.ndarray:
    """The final rewards, if they are the only rewards and at most two; otherwise nothing."""
    final = np.unique(data.reward[data.terminal])
    return final if len(final) <= 2 and not data.reward[~data.terminal].any() else final[:0]


class Shortfall(NamedTuple):
    what: str
    have: float
    need: float
    reason: str


def shortfalls(support: Support, unsupported: float) -> list[Shortfall]:
    """The requirements of size and overlap that are not met."""
    rarer, effective = support.rarer_outcome, support.effective_patients
    deaths = None if rarer is None or effective is None else rarer * effective / support.patients
    overlap = "too little overlap: "
    uncovered = (
        f"{unsupported:.0%} of episodes would meet a state or action that the records do not "
        f"cover (the limit is {MAX_UNSUPPORTED:.0%})"
    )
    requirements = [
        ("stays that the records cover", 1 - unsupported, 1 - MAX_UNSUPPORTED, overlap + uncovered),
        ("patients", support.patients, MIN_PATIENTS, "too few patients: fewer than {}"),
        (
            "patients with the rarer outcome",
            rarer,
            MIN_OUTCOMES,
            "too few deaths, or too few survivors: fewer than {}",
        ),
        (
            "effective patients",
            effective,
            MIN_EFFECTIVE_PATIENTS,
            overlap + "fewer than {} effective patients",
        ),
        (
            "effective deaths",
            deaths,
            MIN_EFFECTIVE_OUTCOMES,
            overlap + "fewer than {} effective deaths",
        ),
    ]
    return [
        Shortfall(what, have, need, reason.format(need))
        for what, have, need, reason in requirements
        if have is not None and have < need
    ]


def decide(
    difference: Estimate | None,
    failure: str | None,
    lacking: Sequence[Shortfall],
    checks: Sequence[Check],
) -> tuple[str, str | None]:
    """The verdict, and the reason for a refusal."""
    reasons = [shortfall.reason for shortfall in lacking]
    reasons += [f"the fit failed: {failure}"] if failure else []
    # A reason is a clause within the sentence that gives the verdict.
    failed = (check["detail"].rstrip(".") for check in checks if check["passed"] is False)
    reasons += [detail[0].lower() + detail[1:] for detail in failed]
    if reasons or difference is None or difference.interval() is None:
        return "not evaluable", [*reasons, "this estimate has no interval that can be trusted"][0]
    return ("worse", "inconclusive", "better")[difference.sign() + 1], None
