"""Transitions in a basis, as matrices with a row each. Large ones are never held whole.

Products with a vector go through the basis' table of rows and actions. Products of two of them
are summed action by action, where ψ(s, a) is φ(s) over again, which halves the work.
"""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import torch
from torch import Tensor

from sepsis_dice.evaluation.neural.basis import Basis

_CHUNK = 2048  # rows that stay in the processor's cache
_KEPT_ENTRIES = 5_000_000


class Chunk(NamedTuple):
    """Some transitions that share their action."""

    action: int
    members: Tensor


@dataclass(frozen=True)
class Pairs:
    """ψ(s, a)"""

    basis: Basis
    row: Tensor
    action: Tensor

    def __matmul__(self, coefficients: Tensor) -> Tensor:
        return self.basis.table(coefficients)[self.row, self.action]

    def total(self, weight: Tensor) -> Tensor:
        """Σ weightᵢ·ψᵢ"""
        return self.basis.total(self.mass(weight))

    def mass(self, weight: Tensor) -> Tensor:
        """The weight on each row and action."""
        shape = len(self.basis.state), self.basis.n_actions
        return self._cell.bincount(weight.double(), shape[0] * shape[1]).view(shape)

    def cross(self, left: "Pairs | Flow", weight: Tensor | None = None) -> Tensor:
        """Σ weightᵢ·leftᵢ·ψᵢᵀ, with the chunks summed in double precision."""
        basis = self.basis
        total = basis.state.new_zeros(basis.size, basis.size, dtype=torch.float64)
        for chunk in self.chunks:
            state = self.state(chunk)
            if weight is not None:
                state *= weight[chunk.members, None]
            product = left.times(chunk, state)
            total[:, : basis.common] += product
            total[:, basis.slot(chunk.action)] += product[:, : basis.own]
        return total

    def times(self, chunk: Chunk, right: Tensor) -> Tensor:
        """The chunk's rows, transposed, times `right`."""
        basis, product = self.basis, right.new_zeros(self.basis.size, right.shape[1])
        product[: basis.common] = self.state(chunk).T @ right
        product[basis.slot(chunk.action)] = product[: basis.own]
        return product

    def state(self, chunk: Chunk) -> Tensor:
        return self.basis.state.index_select(0, self.row[chunk.members])

    @cached_property
    def second_moment(self) -> Tensor:
        return self.cross(self)

    @cached_property
    def chunks(self) -> list[Chunk]:
        groups = self.action.argsort(stable=True).split(self.action.bincount().tolist())
        return [
            Chunk(action, members)
            for action, group in enumerate(groups)
            for members in group.split(_CHUNK)
            if len(members)
        ]

    @cached_property
    def _cell(self) -> Tensor:
        return self.row * self.basis.n_actions + self.action


@dataclass(frozen=True)
class Flow:
    """ψ(s, a) − γ·c·ψ(s′, π), with `surplus` added to its constant."""

    taken: Pairs
    next_row: Tensor
    discount: Tensor
    policy: Tensor
    surplus: float = 0.0
    _kept: dict[int, Tensor] = field(default_factory=dict, init=False)

    def __matmul__(self, coefficients: Tensor) -> Tensor:
        table = self.taken.basis.table(coefficients)
        ahead = torch.linalg.vecdot(table, self.policy)[self.next_row]
        here = table[self.taken.row, self.taken.action] + self.surplus * float(coefficients[0])
        return here - self.discount * ahead

    def total(self, weight: Tensor) -> Tensor:
        arriving = self.next_row.bincount((weight * self.discount).double(), len(self.policy))
        total = self.taken.basis.total(self.taken.mass(weight) - arriving[:, None] * self.policy)
        total[0] = self.leaving.double() @ weight.double()
        return total

    def times(self, chunk: Chunk, right: Tensor) -> Tensor:
        return self._columns(chunk) @ right

    @cached_property
    def leaving(self) -> Tensor:
        """The first column: what each transition adds to the normalisation."""
        return 1 + self.surplus - self.discount * self.policy.sum(1)[self.next_row]

    @cached_property
    def pace(self) -> float:
        """The mean square of a move in φ, over that of φ."""
        moved = spread = 1e-9
        for chunk in self.taken.chunks:
            spread += float(self.taken.state(chunk)[:, 1:].norm()) ** 2
            moved += float(self._columns(chunk)[1 : self.taken.basis.common].norm()) ** 2
        return moved / spread

    def _columns(self, chunk: Chunk) -> Tensor:
        """The chunk's rows, transposed. Those of a small table are kept."""
        if (key := int(chunk.members[0])) in self._kept:
            return self._kept[key]
        basis, after = self.taken.basis, self.next_row[chunk.members]
        state, ahead = self.taken.state(chunk), basis.state.index_select(0, after)
        chances = self.policy.index_select(0, after).T.contiguous() * -self.discount[chunk.members]
        columns = state.new_empty(basis.size, len(state))
        slots = columns[basis.common :].unflatten(0, (basis.n_actions, basis.own))
        torch.mul(chances[:, None], ahead[:, : basis.own].T.contiguous(), out=slots)
        slots[chunk.action] += state[:, : basis.own].T
        columns[: basis.common] = state.addcmul_(ahead, chances.sum(0)[:, None]).T
        columns[0] = self.leaving[chunk.members]
        if len(self.next_row) * basis.size <= _KEPT_ENTRIES:
            self._kept[key] = columns
        return columns


@dataclass(frozen=True)
class Design:
    """Some transitions and starts. The flow equation is Σ wᵢ·flowᵢ = inflow."""

    instrument: Pairs
    """ψ(s, a) without today's measurement noise."""
    flow: Flow
    inflow: Tensor
    """Σ ψ(s₀, π); its first entry is the number of starts."""

    @property
    def taken(self) -> Pairs:
        return self.flow.taken

    def shortened(self, share: float) -> "Design":
        """With this share of each discount."""
        return replace(self, flow=replace(self.flow, discount=share * self.flow.discount))
