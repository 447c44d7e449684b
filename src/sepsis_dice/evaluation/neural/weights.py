"""DICE weights for each fold, and the rule that sets their weight decay.

Too strong a decay shows in the weights themselves: they give up normalisation to obey it. So a
ladder pairs each decay with the shortfall that it may leave, and the first to pass is used.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from torch import Tensor

from sepsis_dice.evaluation.estimate import FitError
from sepsis_dice.evaluation.neural.newton import Problem, weights_from
from sepsis_dice.evaluation.neural.representation import Representation, array
from sepsis_dice.evaluation.settings import GRADIENT

Ladder = tuple[tuple[float, float], ...]
# Beside a Q, steady weights do best; a value from weights alone inherits all their bias.
STEADY: Ladder = ((25.0, 0.2), (2.0, 0.02), (0.02, np.inf))
BALANCED: Ladder = ((1.0, 0.015), (0.02, np.inf))
# Far from the log there are false solutions; shorter horizons lead to the true one.
_SHORTER = (0.8, 0.96)


@dataclass(frozen=True)
class Weights:
    by_fold: np.ndarray
    """(folds, transitions): each fold's fit, read at every transition."""
    thetas: list[Tensor]
    decay: float

    def held_out(self, fold: np.ndarray) -> np.ndarray:
        """Truncated at √n times the mean (Ionides, 2008): unseen rows can get any weight."""
        limit = np.sqrt(len(fold)) * self.trained(fold).mean()
        return self.by_fold[fold, np.arange(len(fold))].clip(max=limit)

    def trained(self, fold: np.ndarray) -> np.ndarray:
        """The mean over the folds that were fitted on each transition."""
        if len(self.by_fold) == 1:
            return self.by_fold[0]
        own = fold != np.arange(len(self.by_fold))[:, None]
        return self.by_fold.mean(axis=0, where=own)


def climb(shared: Representation, ladder: Ladder, start: Weights | None = None) -> Weights:
    """GradientDICE's weights at the first decay that passes, judged on the first fold."""
    # The test must not depend on how hard the user's λ enforces what it measures.
    problem_settings = replace(shared.settings, lam=1.0)
    starts: Sequence[Tensor | None] = start.thetas if start else [None] * shared.n_folds
    design, ratio = shared.fold_design(0), shared.fold_ratio(0)
    for rung, (decay, shortfall) in enumerate(ladder):
        problem = Problem(GRADIENT, design, ratio, problem_settings, decay)
        try:
            theta = problem.solve(_lead_in(shared, 0, decay) if rung else starts[0])
        except FitError:
            continue
        mass = float(problem.at(theta).weight @ design.flow.leaving / design.inflow[0])
        if abs(mass - 1) <= shortfall:
            break
    else:
        raise FitError("no weights balance the flow: the policy may lead where the records do not")
    later: list[Tensor | None] = [
        _lead_in(shared, fold, decay) if rung else starts[fold] for fold in range(1, shared.n_folds)
    ]
    return solve_weights(shared, GRADIENT, decay, [theta, *later])


def solve_weights(
    shared: Representation,
    name: str,
    decay: float,
    starts: Sequence[Tensor | None],
    unit_weight: np.ndarray | None = None,
) -> Weights:
    ratio, rows, thetas = shared.tensor(shared.bounded_ratio), [], []
    for fold, start in enumerate(starts):
        design, own = shared.fold_design(fold, unit_weight), shared.fold_ratio(fold, unit_weight)
        thetas.append(Problem(name, design, own, shared.settings, decay).solve(start))
        score = shared.instruments[fold].table(thetas[-1])[shared.row, shared.action]
        # Beyond the rows it was fitted on, an exponential must not be extrapolated.
        fitted = score[shared.index(shared.training(fold)[0])][own > 0]
        rows.append(array(weights_from(ratio, score.clamp(max=float(fitted.max())))))
    return Weights(np.stack(rows), thetas, decay)


def _lead_in(shared: Representation, fold: int, decay: float) -> Tensor | None:
    theta, design, ratio = None, shared.fold_design(fold), shared.fold_ratio(fold)
    for share in () if shared.settings.average_reward else _SHORTER:
        problem = Problem(GRADIENT, design.shortened(share), ratio, shared.settings, 5 * decay)
        theta = problem.solve(theta)
    return theta
