"""Linear algebra on the state-to-state matrix of a Markov chain."""

from functools import cached_property

import numpy as np
from scipy import linalg, sparse
from scipy.sparse import csgraph
from scipy.sparse import linalg as sparse_linalg

# A discount this close to 1 turns a resolvent into a projection on the long-run behaviour.
VANISHING_DISCOUNT = 1 - 1e-10
_DIRECT_STATES = 1_100
_DENSE_STATES = 5_000


class Resolvent:
    """Solves (I - γP) x = y and its transpose, for a substochastic P."""

    def __init__(self, chain: sparse.csr_array, gamma: float) -> None:
        self.size = chain.shape[0]
        self.matrix = sparse.eye_array(self.size, format="csr") - gamma * chain
        # Factors of a large, well-mixed chain fill in, but there iteration converges fast.
        self._iterate = self.size > _DIRECT_STATES

    def values(self, reward: np.ndarray) -> np.ndarray:
        """The discounted sum of `reward` ahead of each state."""
        return self._solve(reward, transposed=False)

    def visits(self, start: np.ndarray) -> np.ndarray:
        """The discounted visits to each state from `start`."""
        return self._solve(start, transposed=True)

    def _solve(self, right: np.ndarray, transposed: bool) -> np.ndarray:
        if self._iterate:
            solution = _iterated(self.matrix.T if transposed else self.matrix, right)
            if solution is not None:
                return solution
            self._iterate = False
        if isinstance(self._factors, tuple):
            return linalg.lu_solve(self._factors, right, trans=int(transposed), check_finite=False)
        return self._factors.solve(right, trans="T" if transposed else "N")

    @cached_property
    def _factors(self) -> tuple[np.ndarray, np.ndarray] | sparse_linalg.SuperLU:
        if self.size <= _DENSE_STATES and self.matrix.nnz > 6 * self.size:
            return linalg.lu_factor(self.matrix.toarray(), overwrite_a=True, check_finite=False)
        return sparse_linalg.splu(self.matrix.tocsc())


def _iterated(matrix: sparse.sparray, right: np.ndarray) -> np.ndarray | None:
    solution, failed = sparse_linalg.gmres(matrix, right, rtol=1e-12, restart=60, maxiter=6)
    return None if failed else solution


def reaches(chain: sparse.csr_array, goal: np.ndarray) -> np.ndarray:
    """Which states have a path of positive probability to a `goal` state (or are one)."""
    # A few products settle a well-mixed chain sooner than a graph search is set up.
    for _ in range(8):
        wider = goal | (chain @ goal.astype(float) > 0)
        if (wider == goal).all():
            return wider
        goal = wider
    steps = csgraph.dijkstra(
        (chain > 0).T, indices=np.flatnonzero(goal), unweighted=True, min_only=True
    )
    return np.isfinite(steps)


def scale_rows(matrix: sparse.csr_array, factor: np.ndarray) -> sparse.csr_array:
    return sparse.diags_array(factor.astype(float)) @ matrix


def long_run(chain: sparse.csr_array, start: np.ndarray) -> np.ndarray:
    """The eigenvector nearest eigenvalue 1 that `start` leads to."""
    if len(start) > _DIRECT_STATES and np.allclose(chain.sum(axis=1), 1, rtol=0, atol=1e-12):
        # Singular, but iterates stay in its range, and so take from `start` only what dies out.
        balance = (sparse.eye_array(len(start)) - chain).T
        if (passing := _iterated(balance, balance @ start)) is not None:
            return (start - passing).clip(min=0)
    resolvent = Resolvent(chain, VANISHING_DISCOUNT)
    share = start
    for _ in range(200):
        previous, share = share, resolvent.visits(share)
        share /= share.sum()
        if np.abs(share - previous).sum() < 1e-12:
            break
    return share


def divide(numerator: np.ndarray, denominator: np.ndarray) -> np.ndarray:
    """Elementwise quotient, 0 where the denominator is."""
    shape = np.broadcast_shapes(np.shape(numerator), np.shape(denominator))
    return np.divide(numerator, denominator, out=np.zeros(shape), where=denominator != 0)
