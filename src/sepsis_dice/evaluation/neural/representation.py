"""What the estimators on features share: folds, bases, the behaviour model and deferral."""

import math
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor

from sepsis_dice.evaluation.model import hand_over
from sepsis_dice.evaluation.neural import inputs
from sepsis_dice.evaluation.neural.basis import Basis
from sepsis_dice.evaluation.neural.behaviour import behaviour_probabilities
from sepsis_dice.evaluation.neural.design import Design, Flow, Pairs
from sepsis_dice.evaluation.neural.device import find_device
from sepsis_dice.evaluation.neural.hidden_layer import train_hidden_layers
from sepsis_dice.evaluation.neural.instruments import instruments
from sepsis_dice.evaluation.settings import Settings
from sepsis_dice.evaluation.transitions import Transitions

_MOVES = 4
_UNSEEN_RATIO = 20


class Representation:
    """With `exact`, rows repeat a few patterns: nothing is noise, so next to nothing is shrunk."""

    def __init__(self, data: Transitions, settings: Settings, exact: bool) -> None:
        assert data.features is not None
        self.dtype = torch.float64 if exact else torch.float32
        self.data, self.settings, self.device = data, settings, find_device(settings.device)
        self.row, self.next_row, self.start_row, self.action = (
            torch.tensor(codes, dtype=torch.long, device=self.device)
            for codes in (data.row, data.next_row, data.start_row, data.action)
        )
        unit_fold = data.folds(settings.seed)
        self.fold, self.start_fold = (unit_fold[codes] for codes in data.units)
        self.n_folds = int(unit_fold.max()) + 1
        training = [self.index(self.training(fold)[0]) for fold in range(self.n_folds)]

        outcomes = _outcomes(data)
        taken = np.eye(data.n_actions, dtype=np.float32)[data.action]
        signals = np.column_stack([outcomes, data.action, taken[:, :8]])
        self.inputs = np.hstack(
            [inputs.reduce(data.features, data.row, signals), inputs.policy_axes(data.policy)]
        )
        moves = self.inputs[data.next_row, :_MOVES] - self.inputs[data.row, :_MOVES]
        targets = np.hstack([outcomes, inputs.standardise(moves * ~data.terminal[:, None])])
        width = settings.hidden or int(np.clip(0.4 * math.sqrt(len(data)), 32, 96))
        values = self.tensor(self.inputs)
        layers = train_hidden_layers(
            values, self.row, self.action, self.tensor(targets), training, width, settings.seed
        )
        self.bases = [
            Basis(values, layer, data.n_actions, 1e-6 if exact else 1.0) for layer in layers
        ]

        cleaned = None if exact else instruments(self.inputs, data)
        self.instruments = self.bases
        if cleaned is not None:
            self.instruments = [basis.on(self.tensor(cleaned)) for basis in self.bases]

        row_fold = np.zeros(len(values), int)
        row_fold[data.start_row], row_fold[data.next_row] = self.start_fold, self.fold
        row_fold[data.row] = self.fold
        states = [basis.state for basis in self.bases]
        self.behaviour = array(
            behaviour_probabilities(
                states, self.index(row_fold), self.row, self.action, training, data.n_actions
            )
        )
        # An action is unseen where the log gives it next to no chance, yet the policy relies on it.
        rare = self.behaviour < min(0.02, 0.5 / math.sqrt(len(data)))
        self.seen = ~(rare & (data.policy > _UNSEEN_RATIO * self.behaviour))
        self.policy = hand_over(data.policy, self.seen, self.behaviour)
        logged = (data.row, data.action)
        chance = self.behaviour[logged] if data.behavior_prob is None else data.behavior_prob
        self.ratio = self.policy[logged] / np.maximum(chance, 1e-12)
        # One row in the wrong tail of the behaviour model must not carry a whole estimate.
        self.bounded_ratio = (
            self.ratio if exact else self.ratio.clip(max=max(10, len(data) ** 0.5 / 2))
        )
        self._designs: dict[int, Design] = {}

    def tensor(self, values: np.ndarray) -> Tensor:
        return torch.tensor(values, dtype=self.dtype, device=self.device)

    def index(self, values: np.ndarray) -> Tensor:
        return torch.as_tensor(values, device=self.device)

    def training(self, fold: int | None) -> tuple[np.ndarray, np.ndarray]:
        """The transitions and starts outside `fold`; all, if there is none or only one."""
        left_out = -1 if fold is None or self.n_folds == 1 else fold
        return np.flatnonzero(self.fold != left_out), np.flatnonzero(self.start_fold != left_out)

    def mass(self, transitions: np.ndarray, unit_weight: np.ndarray | None) -> np.ndarray | float:
        return 1.0 if unit_weight is None else unit_weight[self.data.units[0][transitions]]

    def fold_ratio(self, fold: int, unit_weight: np.ndarray | None = None) -> Tensor:
        own = self.training(fold)[0]
        return self.tensor(self.bounded_ratio[own] * self.mass(own, unit_weight))

    def fold_design(self, fold: int, unit_weight: np.ndarray | None = None) -> Design:
        """The evaluated policy's design, with each unit's starts counted `unit_weight` times."""
        if fold not in self._designs:
            self._designs[fold] = self.design(fold, self.policy, self.settings.gamma)
        design = self._designs[fold]
        if unit_weight is None:
            return design
        starts = self.training(fold)[1]
        rows, mass = self.data.start_row[starts], unit_weight[self.data.units[1][starts]]
        return replace(design, inflow=self.inflow(self.bases[fold], rows, mass, self.policy))

    def design(self, fold: int | None, policy: np.ndarray, gamma: float) -> Design:
        """The training part of `fold` in that fold's basis, or everything in the first basis."""
        data, basis, average = self.data, self.bases[fold or 0], self.settings.average_reward
        own, starts = self.training(fold)
        row, action, next_row = (x[self.index(own)] for x in (self.row, self.action, self.next_row))
        taken, discount = Pairs(basis, row, action), self.tensor(data.continuation(gamma)[own])
        # Without discount a constant critic tests nothing; its place goes to mean(w) = 1.
        flow = Flow(taken, next_row, discount, self.tensor(policy), surplus=float(average))
        inflow = self.inflow(basis, data.start_row[starts], np.ones(len(starts)), policy)
        if average:
            inflow = torch.zeros_like(inflow)
            inflow[0] = len(own)
        return Design(replace(taken, basis=self.instruments[fold or 0]), flow, inflow)

    def inflow(
        self, basis: Basis, rows: np.ndarray, mass: np.ndarray, policy: np.ndarray
    ) -> Tensor:
        """Σ mass·ψ(s, π) over `rows`."""
        return basis.total(self.tensor(policy * np.bincount(rows, mass, len(policy))[:, None]))


def array(values: Tensor) -> np.ndarray:
    return values.cpu().numpy().astype(float)


def _outcomes(data: Transitions) -> np.ndarray:
    """The reward, the ending and, within episodes, the rewards still to come."""
    columns = [data.reward, data.terminal]
    if data.episode is not None:
        earned = np.cumsum(data.reward)
        last = np.bincount(data.episode, minlength=data.n_starts).cumsum()[data.episode] - 1
        ahead = earned[last] - earned + data.reward
        # A mean, where rewards run on, so that the time left before a cut-off does not count.
        running = data.reward[~data.terminal].any()
        columns.append(ahead / (last - np.arange(len(data)) + 1) if running else ahead)
    return inputs.standardise(np.column_stack(columns))
