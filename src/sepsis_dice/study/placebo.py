"""The placebo test: does the policy seem to change what was measured before the dose?

Each `placebo_*` column holds a value that was measured before the dose and is not in the state,
such as a result still in the laboratory. It is a negative control outcome (Lipsitch et al. 2010):
any gain on it comes from how patients were chosen for treatment, and none from the treatment.
"""

import numpy as np
import polars as pl

from sepsis_dice.evaluation.checks.check import Check
from sepsis_dice.study.chart_outcomes import (
    change_in_chances,
    gain_on,
    slopes_of_survival,
    standardised,
    state_of,
    unforeseen,
)

MARGIN = 0.002  # of survival; a smaller false gain could not turn a verdict
_FEWEST_VALUES = 50


def placebo_check(
    rows: pl.DataFrame, behaviour: np.ndarray, policy: np.ndarray, against: np.ndarray | None = None
) -> Check | None:
    """None where the rows hold too few such values."""
    outcome = _unseen_prognosis(rows)
    if outcome is None:
        return None
    # Two biases can cancel in one policy's placebo gain and not in its estimate. Giving nothing
    # contrasts every dose with none, and so shows them most plainly.
    nothing = np.eye(behaviour.shape[1])[0] - behaviour
    changes = change_in_chances(behaviour, policy, against), nothing
    gains = [gain_on(outcome, rows, behaviour, change) for change in changes]
    passed = all(gain.lower <= MARGIN and gain.upper >= -MARGIN for gain in gains)
    seems = (
        "On what happened before each dose, which the dose cannot have changed, the policy seems "
        f"to gain {gains[0]}, and giving nothing {gains[1]}."
    )
    meaning = (
        "That is within what chance or a negligible bias would give."
        if passed
        else "So the treated and the untreated differed already, in ways that the state misses."
    )
    return Check(name="placebo", label="Placebo test", passed=passed, detail=f"{seems} {meaning}")


def _unseen_prognosis(rows: pl.DataFrame) -> np.ndarray | None:
    """How far the placebo values would move each decision's chance of survival."""
    signals = [c for c in rows if c.name.startswith("placebo_") and c.count() >= _FEWEST_VALUES]
    if not signals:
        return None
    state, unseen = state_of(rows), np.zeros((len(rows), len(signals)))
    for column, values in enumerate(signals):
        given = values.is_not_null().to_numpy()
        scaled = standardised(values.drop_nulls().to_frame())[:, 0]
        unseen[given, column] = unforeseen(scaled, state[given])
    return unseen @ slopes_of_survival(np.hstack([state, unseen]), rows)[-len(signals) :]
