"""Neural DICE's weights: a trained hidden layer, and last layers solved on it."""

import warnings
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPRegressor

from sepsis_dice.evaluation.crossfit import cross_fit, for_each
from sepsis_dice.evaluation.nuisances.basis import Basis, State, expand
from sepsis_dice.evaluation.nuisances.dice import Objective
from sepsis_dice.evaluation.nuisances.weights import FlowEquation
from sepsis_dice.evaluation.policy_fit import PolicyFit
from sepsis_dice.evaluation.settings import GRADIENT, Settings
from sepsis_dice.evaluation.thesis.scaling import standardise

_TRAINING_ROWS, _BATCH = 30_000, 256
_MOVES = 4
_HIDDEN_SCALE = 0.5
_DECAY, _MARKOV_DECAY = 0.3, 1e-4
_SHORTER = (0.8, 0.96)


@dataclass(frozen=True)
class Weights:
    """Per transition: w from the folds that trained on it, and from the one that did not."""

    trained: np.ndarray
    held_out: np.ndarray
    state_ratio: np.ndarray


@dataclass(frozen=True)
class _Layers:
    basis: Basis
    actions: np.ndarray
    """Functions of the logged action whose mean under the policy is 0."""


class NeuralFit:
    """With `is_markov`, the features are taken as the whole state, as in the thesis. No history
    or step then joins them, and nothing in them is noise to be shrunk away."""

    def __init__(self, fit: PolicyFit, settings: Settings, is_markov: bool) -> None:
        self.fit, self.settings, self.is_markov = fit, settings, is_markov
        self.folds = [fold for fold in fit.logged.folds if fold.repeat == 0]
        self.discount = np.ones(len(fit.rows)) if is_markov else fit.discount

    def weights(self, name: str, unit_weight: np.ndarray | None = None) -> Weights:
        """With each unit counted `unit_weight` times in the fit."""
        rows, starts = self.fit.rows, self._gradient_dice
        mass = np.ones(len(rows)) if unit_weight is None else unit_weight[rows.unit]
        trained = np.zeros((len(self.folds), len(rows)))

        def predict(number: int) -> dict[str, np.ndarray]:
            fold, layers = self.folds[number], self._layers[number]
            objective = self._objective(name, number, mass)
            theta = starts[number]
            if name != GRADIENT or unit_weight is not None:
                theta = objective.minimise(theta)
            trained[number, fold.training] = objective.equation.weights(theta)
            held = fold.held_out
            states, actions = layers.basis.instruments[held], layers.actions[held]
            weights, state_ratio = (
                self.discount[held] * objective.equation.predict(theta, np.hstack([states, each]))
                for each in (actions, 0 * actions)
            )
            return {"weights": self.fit.support.ratio[held] * weights, "state_ratio": state_ratio}

        held_out = cross_fit(predict, self.folds)
        mean = trained.sum(axis=0) / max(len(self.folds) - 1, 1)
        return Weights(*(x[self.fit.data.row] for x in (mean, *held_out.values())))

    @cached_property
    def _gradient_dice(self) -> list[np.ndarray]:
        """Each fold's θ. This objective is the best conditioned, so the others start from it."""

        def solve(number: int) -> np.ndarray:
            theta, ones = None, np.ones(len(self.fit.rows))
            # Far from the log the objectives have false minima; shorter horizons lead past them.
            for share in _SHORTER if self.is_markov and not self.settings.average_reward else ():
                shorter = self._objective(GRADIENT, number, ones, share)
                theta = shorter.minimise(
                    shorter.equation.start() if theta is None else theta, rough=True
                )
            objective = self._objective(GRADIENT, number, ones)
            return objective.minimise(objective.equation.start() if theta is None else theta)

        return list(for_each(solve, range(len(self._layers))))

    def _objective(self, name: str, number: int, mass: np.ndarray, share: float = 1) -> Objective:
        """With this `share` of each discount."""
        fold, layers = self.folds[number], self._layers[number]
        own, basis, average = fold.training, layers.basis, self.settings.average_reward
        actions, flow = layers.actions[own], basis.flow(fold, average)
        if share < 1:
            flow = share * flow + (1 - share) * basis.values[own]
        equation = FlowEquation(
            np.hstack([basis.instruments[own], actions]),
            np.hstack([flow, actions]),
            (self.fit.support.ratio * self.discount * mass)[own].astype(np.float32),
            np.append(basis.inflow(fold, mass, average), np.zeros(actions.shape[1])),
        )
        critic = np.hstack([basis.values[own], actions])
        # The noise in the flow, and so the decay that suits it, shrinks with the size of a move.
        pace = np.square(flow[:, 1:]).sum() / (np.square(critic[:, 1:]).sum() + 1e-9)
        decay = (_MARKOV_DECAY if self.is_markov else _DECAY) * float(np.clip(pace, 1e-4, 1))
        return Objective(name, equation, critic, self.settings, decay)

    @cached_property
    def _layers(self) -> list[_Layers]:
        return list(for_each(self._fold_layers, range(len(self.folds))))

    def _fold_layers(self, number: int) -> _Layers:
        data, contrast = self.fit.data, self.fit.contrasts[0]
        if self.is_markov:
            assert data.features is not None
            inputs = np.hstack([self.fit.choice[:, :1], standardise(data.features, data.labelled)])
            state, quadratic = State(inputs, inputs), expand(inputs)
            basis = Basis(quadratic, quadratic)
        else:
            state, basis = self.fit.logged.fitted[number][0], self.fit.basis(number)
        read, denoised = self._hidden_layer(state, number)
        basis = Basis(np.hstack([basis.values, read]), np.hstack([basis.instruments, denoised]))
        return _Layers(basis, np.hstack([contrast, contrast[:, :1] * state.inputs]))

    def _hidden_layer(self, state: State, number: int) -> list[np.ndarray]:
        """It learns to predict the return, the ending, the dose and the move. These are ordinary
        regressions, so nothing can diverge."""
        logged, own = self.fit.logged, self.folds[number].training
        rng = np.random.default_rng([self.settings.seed, number])
        drawn = rng.choice(own, max(_TRAINING_ROWS, min(2 * len(own), 5 * _TRAINING_ROWS)))
        moves = (state.inputs[logged.rows.next[drawn]] - state.inputs[drawn])[:, :_MOVES]
        network = MLPRegressor(
            hidden_layer_sizes=self.settings.hidden or int(np.clip(0.4 * len(own) ** 0.5, 16, 96)),
            alpha=0.1,
            batch_size=_BATCH,
            learning_rate_init=0.01,
            max_iter=1,
            shuffle=False,
            random_state=int(rng.integers(2**31)),
        )
        warnings.filterwarnings("ignore", category=ConvergenceWarning, module="sklearn.neural")
        network.fit(state.inputs[drawn], np.hstack([logged.columns.targets[drawn], moves]))
        read, denoised = (
            np.maximum(inputs @ network.coefs_[0] + network.intercepts_[0], 0)
            for inputs in (state.inputs, state.denoised)
        )
        centre, scale = read.mean(axis=0), _HIDDEN_SCALE / (read.std(axis=0).mean() + 1e-6)
        return [((layer - centre) * scale).astype(np.float32) for layer in (read, denoised)]
