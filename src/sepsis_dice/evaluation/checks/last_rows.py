"""Does a finding rest on last rows whose dose was cut short?

A row that sums a day's doses shows less when the patient died or left early in it. That row also
carries the outcome. Low last doses can be real too, so they only prompt a second analysis, in
which each last row is folded into the one before.
"""

from dataclasses import replace

import numpy as np

from sepsis_dice.evaluation.checks.check import Check
from sepsis_dice.evaluation.inference import Estimate, z_score
from sepsis_dice.evaluation.predictions import Doses
from sepsis_dice.evaluation.transitions import Transitions

_LOW_OVERALL, _LOW_IN_EACH = 3.0, 1.0  # standard errors
_FEWEST_LAST_ROWS = 20
_LABEL = "The finding does not rest on cut-short last rows"


def has_low_last_doses(data: Transitions, doses: Doses) -> bool:
    """Before good and bad endings alike. A drug that works would move the two apart."""
    surprise, reward = doses.surprise[data.terminal, 0], data.reward[data.terminal]
    if len(surprise) < _FEWEST_LAST_ROWS:
        return False
    good = reward > reward.mean()
    each = min(z_score(-surprise[good]), z_score(-surprise[~good]))
    return z_score(-surprise) > _LOW_OVERALL and each > _LOW_IN_EACH


def folded(data: Transitions, gamma: float) -> Transitions:
    """Each last row's outcome goes to the decision before. Stays of one row are left out."""
    last = np.flatnonzero(data.terminal & (data.step > 0))
    reward, terminal = data.reward.copy(), data.terminal.copy()
    reward[last - 1] += gamma * reward[last]
    terminal[last - 1] = True
    kept = np.ones(len(data.policy), bool)
    kept[data.row[data.terminal]] = False
    return replace(data, reward=reward, terminal=terminal).keep_rows(kept)


def last_rows_check(difference: Estimate, refit: Estimate | None, applies: bool) -> Check:
    """`refit` is the difference with folded rows, where last doses are low."""
    passed: bool | None = True
    if not applies:
        passed, detail = None, "This check needs stays of several decisions, and an interval."
    elif refit is None:
        detail = "Doses are no lower than expected just before patients die or leave."
    else:
        passed = difference.sign() in (0, refit.sign())
        detail = (
            "Doses are low just before patients die or leave, as when the last step is cut short. "
            + (
                "The interval therefore also spans the result without those doses."
                if passed
                else "Without those doses the finding disappears."
            )
        )
    return Check(name="last_rows", label=_LABEL, passed=passed, detail=detail)
