"""Do the weights balance the flow of patients whom they were not fitted on?"""

import numpy as np

from sepsis_dice.evaluation.checks.check import Check
lazy from sepsis_dice.evaluation.policy_fit import PolicyFit

FLOW = "The policy stays within the records"
_TOLERANCE = 0.75  # standard deviations per episode
_CHANCE = 4.0  # standard errors
_TESTED_COMPONENTS = 6


def flow_check(fit: PolicyFit, weights: np.ndarray) -> Check:
    _, passed = flow_imbalance(fit, weights)
    detail = (
        "The weighted records follow the course that patients would take under the policy."
        if passed
        else "Too little overlap: the policy would lead patients to states that the records "
        "hardly show, so no weighting of the records follows their course."
    )
    return Check(name="flow", label=FLOW, passed=passed, detail=detail)


def flow_imbalance(fit: PolicyFit, weights: np.ndarray) -> tuple[float, bool]:
    """The flow equation's largest residual per episode, and whether chance can explain all.

    The test functions are the constant, the leading components and their sizes.
    """
    data, settings = fit.data, fit.logged.settings
    leading = fit.logged.columns.components[:, :_TESTED_COMPONENTS].T.astype(float)
    tests = [(x - x.mean()) / (x.std() + 1e-6) for x in (*leading, *np.abs(leading))]
    size, entering = (len(data), 0) if settings.average_reward else (data.n_starts, 1)
    discount, largest, passed = data.continuation(settings.gamma), 0.0, True
    for test in (np.ones(len(fit.rows)), *tests):
        moved = weights * (discount * test[data.next_row] - test[data.row])
        by_unit = data.sum_by_unit(moved, entering * test[data.start_row]) / size
        imbalance, noise = abs(by_unit.sum()), np.sqrt(len(by_unit)) * by_unit.std()
        largest = max(largest, float(imbalance))
        passed &= bool(imbalance - _CHANCE * noise <= _TOLERANCE)
    return largest, passed
