"""A few numbers in place of hundreds of features, which a thousand stays could not weigh."""

import numpy as np

from sepsis_dice.policies.terms import forward_selection

_LEAST_VARIANCE = 1e-4  # of a standardised feature: below it, nothing new is left


def summary_matrix(features: np.ndarray, targets: np.ndarray, size: int) -> np.ndarray:
    """(features, at most `size`): the features that best foretell the targets, as they are, and
    the leading principal components, which average many noisy readings of one cause."""
    width = features.shape[1]
    if width <= size:
        return np.eye(width, dtype=np.float32)
    centred = features - features.mean(axis=0, dtype=float)
    covariance = centred.T @ centred / len(centred)
    variances, directions = (part[..., -(size // 2) :] for part in np.linalg.eigh(covariance))
    useful = variances > _LEAST_VARIANCE
    components = directions[:, useful] / np.sqrt(variances[useful])
    scaled = targets / np.maximum(targets.std(axis=0), _LEAST_VARIANCE)
    basis = np.column_stack([np.ones(len(centred)), centred])
    chosen = forward_selection(basis, scaled, size - size // 2)[1:] - 1
    return np.hstack([components, np.eye(width)[:, chosen]]).astype(np.float32)
