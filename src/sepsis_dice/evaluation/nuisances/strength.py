"""How much each recorded feature could confound, as a yardstick for unrecorded causes."""

import numpy as np

from sepsis_dice.evaluation.nuisances.columns import DOSES, Columns

_SAMPLE_ROWS = 50_000


def bias_if_unrecorded(columns: Columns, decided: np.ndarray) -> np.ndarray:
    """By feature, were it the only one: in units of the outcome's and the dose's spreads."""
    sample = decided[:: len(decided) // _SAMPLE_ROWS + 1]
    values, targets = (
        x[sample] - x[sample].mean(axis=0) for x in (columns.values, columns.targets)
    )
    values, spread = np.asfortranarray(values), np.square(targets).sum(axis=0) + 1e-9
    explained = np.zeros((max(columns.feature.max() + 1, 1), targets.shape[1]))
    for feature in np.unique(columns.feature[columns.feature >= 0]):
        own = values[:, columns.feature == feature]
        cross = own.T @ targets
        slopes = np.linalg.solve(own.T @ own + np.eye(own.shape[1]), cross)
        # Many labels explain something by chance alone.
        explained[feature] = (slopes * cross).sum(axis=0) / spread - own.shape[1] / len(sample)
    explained = explained.clip(0, 1 - 1e-6)
    dose = explained[:, DOSES].max(axis=1)
    return np.sqrt(explained[:, 0] * dose / (1 - dose))
