"""The thesis' network, as a stack of independent copies that train in one batch."""

import numpy as np
import torch
from torch import Tensor

OUTPUT_INIT = 0.003


def initial_parameters(
    n_inputs: int, n_actions: int, hidden: int, rng: np.random.Generator
) -> np.ndarray:
    """One copy's parameters, flat, in the order in which `StackedNetwork` reads them."""
    bound = (n_inputs + n_actions) ** -0.5
    first = rng.uniform(-bound, bound, (n_inputs + n_actions) * hidden)
    return np.concatenate([first, rng.uniform(-OUTPUT_INIT, OUTPUT_INIT, hidden + 1)])


class StackedNetwork:
    """One ReLU layer on the state and the one-hot action, then one output.

    Inputs end in a column of ones, the hidden bias. `parameters` has one row per copy, so an
    optimiser updates all copies with one operation. The `leaves` are views of it, in its order.
    """

    def __init__(self, parameters: Tensor, n_inputs: int, n_actions: int, hidden: int) -> None:
        shapes = (n_inputs, hidden), (n_actions, hidden), (1, hidden), (1, 1)
        parts = parameters.split([rows * columns for rows, columns in shapes], dim=1)
        self.leaves = [
            part.unflatten(1, shape).detach().requires_grad_()
            for part, shape in zip(parts, shapes, strict=True)
        ]
        self._from_state, self._from_action, self._out, self._bias = self.leaves
        self._scratch = parameters.new_empty(0)

    def at(self, inputs: Tensor, action: Tensor) -> Tensor:
        """Inputs (copies, rows, inputs) and one-hot actions to outputs (copies, rows)."""
        layer = torch.bmm(action, self._from_action).baddbmm_(inputs, self._from_state).relu_()
        return torch.baddbmm(self._bias, self._out, layer.mT).flatten(1)

    def every_action(self, inputs: Tensor) -> Tensor:
        """Outputs (copies, rows, actions), from one product with the state for all actions."""
        layer = torch.bmm(inputs, self._from_state).unsqueeze(2) + self._from_action.unsqueeze(1)
        outputs = torch.baddbmm(self._bias, self._out, layer.relu_().flatten(1, 2).mT)
        return outputs.view(layer.shape[:3])

    def mean(self, inputs: Tensor, policy: Tensor) -> Tensor:
        """The (copies, rows) mean of the outputs under a policy's (copies, rows, actions) chances.

        Given which units are active, the layer is linear. Autograd is thus spared its largest
        tensor, which has a unit for each row and action. The next call overwrites that tensor.
        """
        shared = torch.bmm(inputs, self._from_state)
        with torch.no_grad():
            gate = torch.add(shared.unsqueeze(2), self._from_action.unsqueeze(1), out=self._scratch)
            gate.gt_(0).mul_(policy.unsqueeze(3))
        by_state = torch.baddbmm(self._bias, self._out, (gate.sum(2) * shared).mT)
        by_action = (self._from_action * self._out).flatten(1).unsqueeze(1)
        return by_state.baddbmm_(by_action, gate.flatten(2).mT).flatten(1)
