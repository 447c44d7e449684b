"""The thesis' network, as a stack of independent copies that train in one batch."""

from typing import NamedTuple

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


class Pass(NamedTuple):
    """A forward pass. `output` is a leaf for autograd, which need not see the network."""

    output: Tensor
    inputs: Tensor
    action: Tensor | None
    layer: Tensor


class StackedNetwork:
    """One ReLU layer on the state and the one-hot action, then one output.

    Inputs end in a column of ones, the hidden bias. `parameters` and `gradient` have one row
    per copy, so an optimiser updates all copies with one operation. The backward pass is
    written out: it works in the hidden layer's own memory, where autograd allocates two more.
    """

    def __init__(
        self, parameters: Tensor, gradient: Tensor, n_inputs: int, n_actions: int, hidden: int
    ) -> None:
        shapes = (n_inputs, hidden), (n_actions, hidden), (1, hidden), (1, 1)

        def views(flat: Tensor) -> list[Tensor]:
            parts = flat.split([rows * columns for rows, columns in shapes], dim=1)
            return [part.unflatten(1, shape) for part, shape in zip(parts, shapes, strict=True)]

        self._from_state, self._from_action, self._out, self._bias = views(parameters)
        self._gradients = views(gradient)
        self._scratch = parameters.new_empty(0)

    def at(self, inputs: Tensor, action: Tensor) -> Pass:
        """Inputs (copies, rows, inputs) and one-hot actions to outputs (copies, rows)."""
        layer = torch.bmm(action, self._from_action).baddbmm_(inputs, self._from_state).relu_()
        return Pass(self._output(layer, layer.shape[:2]), inputs, action, layer)

    def every_action(self, inputs: Tensor) -> Pass:
        """Outputs (copies, rows, actions), from one product with the state for all actions.

        The next call overwrites this pass's layer.
        """
        shared = torch.bmm(inputs, self._from_state).unsqueeze(2)
        layer = torch.add(shared, self._from_action.unsqueeze(1), out=self._scratch).relu_()
        return Pass(self._output(layer.flatten(1, 2), layer.shape[:3]), inputs, None, layer)

    def _output(self, layer: Tensor, shape: torch.Size) -> Tensor:
        return torch.baddbmm(self._bias, self._out, layer.mT).view(shape).requires_grad_()

    def backward(self, forward: Pass, slope: Tensor) -> None:
        """Add to `gradient`, given a loss's slope in `forward.output`. This uses the pass up."""
        from_state, from_action, out, bias = self._gradients
        flat = slope.reshape(len(slope), 1, -1)
        out += torch.bmm(flat, forward.layer.flatten(1, -2))
        bias += flat.sum(2, keepdim=True)
        active = forward.layer.sign_().mul_(slope.unsqueeze(-1))
        if forward.action is None:
            by_action, by_row = active.sum(1), active.sum(2)
        else:
            by_action, by_row = torch.bmm(forward.action.mT, active), active
        from_action.addcmul_(by_action, self._out)
        from_state.addcmul_(torch.bmm(forward.inputs.mT, by_row), self._out)
