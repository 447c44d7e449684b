"""The thesis' solver: simultaneous stochastic gradient descent-ascent on a DICE objective.

The networks learn weights on the scale at which w = 1 is normalised, and the objective is
divided by the transitions per episode that this scale implies. In a task that never ends these
are exactly the thesis' correction and loss, so its learning rates and λ keep their meaning.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Literal, NamedTuple

import numpy as np
import polars as pl
import torch
from torch import Tensor

from sepsis_dice.errors import InputError
from sepsis_dice.evaluation.settings import DUAL, GEN, GRADIENT, NEURAL
from sepsis_dice.evaluation.thesis import objectives
from sepsis_dice.evaluation.thesis.device import find_device
from sepsis_dice.evaluation.thesis.scaling import standardise
from sepsis_dice.evaluation.thesis.stacked_network import StackedNetwork, initial_parameters
from sepsis_dice.evaluation.transitions import Transitions

DIVERGED = 1e6  # a root mean square weight beyond this is on its way to overflow
STEPS_PER_DRAW = 50  # batches are drawn and gathered this many at a time
CHUNK = 2**18  # hidden activations held at once in a pass over all the data
ADAM_BETA, ADAM_EPSILON = 0.99, 1e-8


@dataclass(frozen=True)
class Run:
    """What may differ between the runs of one batch."""

    gamma: float = 1.0
    learning_rate: float = 1e-3
    lam: float = 1.0
    seed: int = 0


@dataclass(frozen=True)
class Schedule:
    """What the runs of one batch share."""

    steps: int = 10_000
    batch_size: int = 256
    hidden: int = 32
    optimizer: Literal["sgd", "adam"] = "sgd"
    decay: float = 1.0  # the learning rate falls exponentially to this share of its first value
    log_every: int = 100
    tail: float = 0.25  # the weights returned are the mean over this last share of the steps
    p: float = 1.5
    average_reward: bool = False
    device: str = "cpu"


@dataclass(frozen=True)
class Fit:
    """`curves` has a row per run and logged step, up to the run's failure.

    Its columns are `estimator`, `hidden`, `run`, the fields of `Run`, `failed`, `step`, the
    `simple` and `weighted` estimates, `loss`, the Bellman residual `angle` and `weight_mse`.
    """

    curves: pl.DataFrame
    weights: np.ndarray  # (runs, transitions), episodic form; NaN for a run that failed
    failures: tuple[str | None, ...]


def train(
    transitions: Transitions,
    estimator: str,
    runs: Sequence[Run],
    schedule: Schedule,
    exact_weights: Mapping[float, np.ndarray] | None = None,
) -> Fit:
    """Train all runs at once. A run's result does not depend on the others in its batch.

    `exact_weights` maps each γ to the thesis' correction, (rows, actions), for `weight_mse`.
    """
    _check(transitions, estimator, runs, schedule)
    data = _Data(transitions, runs, schedule)
    game = _Game(data, estimator, runs, schedule)
    exact = None
    if exact_weights is not None:
        exact = np.stack(
            [exact_weights[run.gamma][data.pair_row, data.pair_action] for run in runs]
        )

    failures: list[str | None] = [None] * len(runs)
    logs, tail_sum, tail_count = [], np.zeros((len(runs), len(data.pair_count))), 0
    loss_sum, logged_at = torch.zeros(len(runs), device=schedule.device), 0
    for step, sample in enumerate(data.samples(schedule.steps), start=1):
        loss_sum += game.step(sample)
        if step % schedule.log_every and step < schedule.steps:
            continue
        weights, loss = game.pair_weights(), loss_sum.cpu().numpy() / (step - logged_at)
        loss_sum, logged_at = torch.zeros_like(loss_sum), step
        stable = np.isfinite(loss) & (weights**2 @ data.pair_share < DIVERGED**2)
        for index in np.flatnonzero(~stable):
            failures[index] = failures[index] or f"descent-ascent diverged by step {step}"
        failed = np.array([failure is not None for failure in failures])
        weights[failed] = np.nan
        measures = {"loss": loss, "angle": game.angle(sample), **data.measures(weights, exact)}
        logs.append({"run": np.arange(len(runs)), "step": np.full(len(runs), step), **measures})
        if step >= (1 - schedule.tail) * schedule.steps:
            tail_sum, tail_count = tail_sum + weights, tail_count + 1
        if failed.all():
            break

    tail_sum[failed] = np.nan
    scale = transitions.n_starts / len(transitions) / data.leak
    final = tail_sum / max(tail_count, 1) * (1.0 if schedule.average_reward else scale[:, None])
    curves = _curves(logs, estimator, runs, schedule, failed)
    return Fit(curves, final[:, data.pair_of], tuple(failures))


def _check(data: Transitions, estimator: str, runs: Sequence[Run], schedule: Schedule) -> None:
    if estimator not in NEURAL:
        raise InputError(f"descent-ascent solves {DUAL}, {GEN} and {GRADIENT}, not {estimator}")
    if data.features is None:
        raise InputError(f"{estimator} needs features: columns named x_*")
    if not runs or min(schedule.steps, schedule.batch_size, schedule.log_every) < 1:
        raise InputError("descent-ascent needs a run, and positive steps, batch_size and log_every")
    if schedule.average_reward and estimator == DUAL:
        raise InputError(f"{DUAL} has no average-reward form; use {GEN} or {GRADIENT}")
    undiscounted = any(run.gamma == 1 for run in runs)
    if undiscounted and not schedule.average_reward and not data.terminal.any():
        raise InputError("no episode ends, so gamma = 1 needs --average-reward")
    find_device(schedule.device)


def _curves(
    logs: list[dict[str, np.ndarray]],
    estimator: str,
    runs: Sequence[Run],
    schedule: Schedule,
    failed: np.ndarray,
) -> pl.DataFrame:
    """The step at which a run failed keeps a row of nulls, so that every run appears."""
    described = pl.DataFrame([asdict(run) for run in runs]).select(
        estimator=pl.lit(estimator),
        hidden=pl.lit(schedule.hidden, pl.Int64),
        run=pl.int_range(pl.len()),
        gamma=pl.col("gamma").cast(pl.Float64),
        learning_rate=pl.col("learning_rate").cast(pl.Float64),
        lam=pl.col("lam").cast(pl.Float64),
        seed="seed",
        failed=pl.Series(failed),
    )
    logged = pl.DataFrame({name: np.concatenate([log[name] for log in logs]) for name in logs[0]})
    alive = pl.col("simple").is_not_nan()
    logged = logged.filter(alive.shift(fill_value=True).over("run")).with_columns(
        pl.when(alive).then(pl.exclude("run", "step").cast(pl.Float64).fill_nan(None))
    )
    return described.join(logged, on="run").sort("run", "step")


class _Sample(NamedTuple):
    """One batch for each run. `ahead` holds the successors' rows, then the starts'."""

    row: Tensor
    action: Tensor
    discount: Tensor
    ahead: Tensor


class _Data:
    """The transitions as tensors, and their totals by distinct (row, action) pair."""

    def __init__(self, transitions: Transitions, runs: Sequence[Run], schedule: Schedule) -> None:
        assert transitions.features is not None
        self.transitions, self.schedule = transitions, schedule
        self.seeds = [run.seed for run in runs]
        self.n_actions = transitions.n_actions
        features = standardise(transitions.features, transitions.labelled)
        self.inputs = self.tensor(np.pad(features, ((0, 0), (0, 1)), constant_values=1))
        self.policy = self.tensor(transitions.policy)
        self.one_hot = self.tensor(np.eye(self.n_actions))
        self.gamma = np.array([run.gamma for run in runs], dtype=float)[:, None]

        codes = transitions.row.astype(np.int64) * self.n_actions + transitions.action
        pairs, self.pair_of, self.pair_count = np.unique(
            codes, return_inverse=True, return_counts=True
        )
        self.pair_row, self.pair_action = np.divmod(pairs, self.n_actions)
        self.pair_share = self.pair_count / len(codes)
        self.pair_reward = np.bincount(self.pair_of, transitions.reward) / len(codes)
        continuing = np.bincount(self.pair_of, ~transitions.terminal) / len(codes)
        kept = 0.0 if schedule.average_reward else continuing
        self.pair_leak = self.pair_share - self.gamma * kept
        self.leak = self.pair_leak.sum(1)  # 1 − γ in a task that never ends

    def tensor(self, array: np.ndarray, dtype: torch.dtype = torch.float32) -> Tensor:
        return torch.tensor(array, dtype=dtype, device=self.schedule.device).contiguous()

    def samples(self, steps: int) -> Iterator[_Sample]:
        data, size = self.transitions, (STEPS_PER_DRAW, self.schedule.batch_size)
        rngs = {seed: np.random.default_rng([seed, 1]) for seed in self.seeds}

        def draw(n: int) -> np.ndarray:
            drawn = {seed: rng.integers(n, size=size) for seed, rng in rngs.items()}
            return np.stack([drawn[seed] for seed in self.seeds], axis=1)

        for done in range(0, steps, STEPS_PER_DRAW):
            index = draw(len(data))[: steps - done]
            starts = data.start_row[draw(data.n_starts)[: steps - done]]
            ends, ahead = data.terminal[index], data.next_row[index]
            if self.schedule.average_reward:  # an ending leads to a new start
                ahead, discount = np.where(ends, starts, ahead), np.ones(ends.shape)
            else:
                ahead, discount = np.concatenate([ahead, starts], axis=2), self.gamma * ~ends
            yield from map(
                _Sample,
                self.tensor(data.row[index], torch.int64),
                self.tensor(data.action[index], torch.int64),
                self.tensor(discount),
                self.tensor(ahead, torch.int64),
                strict=False,
            )

    def measures(self, weights: np.ndarray, exact: np.ndarray | None) -> dict[str, np.ndarray]:
        reward = weights @ self.pair_reward
        error = weights - (np.nan if exact is None else exact)
        with np.errstate(divide="ignore", invalid="ignore"):
            weighted = reward / (weights * self.pair_leak).sum(1)
        return {
            "simple": reward / self.leak,
            "weighted": weighted,
            "weight_mse": error**2 @ self.pair_share,
        }


class _Game:
    """The weight network against the critic and the multiplier, for all runs."""

    def __init__(
        self, data: _Data, estimator: str, runs: Sequence[Run], schedule: Schedule
    ) -> None:
        self.data, self.estimator, self.schedule = data, estimator, schedule
        shape = (data.inputs.shape[1], data.n_actions, schedule.hidden)
        rngs = [np.random.default_rng([run.seed, 0]) for run in runs]
        weight, critic = (np.stack([initial_parameters(*shape, r) for r in rngs]) for _ in range(2))
        # The thesis starts the multiplier at 1. Adam's bounded steps would take long to undo that.
        multiplier = np.full((len(runs), 1), schedule.optimizer == "sgd")
        self.flat = data.tensor(np.hstack([weight, critic, multiplier]))
        size = weight.shape[1]
        self.weight, self.critic = (
            StackedNetwork(self.flat[:, part], *shape) for part in (slice(size), slice(size, -1))
        )
        self.multiplier = self.flat[:, -1].detach().requires_grad_()
        self.leaves = [*self.weight.leaves, *self.critic.leaves, self.multiplier]

        direction = np.where(np.arange(self.flat.shape[1]) < size, -1, 1)
        self.rate = data.tensor(np.outer([run.learning_rate for run in runs], direction))
        self.leak, self.per_episode = data.tensor(data.leak), data.tensor(1 / data.leak)
        self.lam = data.tensor(np.array([run.lam for run in runs]) / data.leak)
        self.mean_square = torch.zeros_like(self.flat)
        self.steps_done = 0
        # With few distinct rows it is cheaper to evaluate them all and look the batch up.
        few_rows = len(data.inputs) * data.n_actions <= schedule.batch_size
        self.all_inputs = data.inputs.repeat(len(runs), 1, 1) if few_rows else None

    def step(self, sample: _Sample) -> Tensor:
        """Move all players at once. Returns each run's loss."""
        batch = self._evaluate(sample)
        if self.estimator == DUAL:
            objective = objectives.dual_dice(batch, self.schedule.p)
        elif self.estimator == GEN:
            objective = objectives.gen_dice(batch, self.multiplier, self.lam)
        else:
            objective = objectives.gradient_dice(batch, self.multiplier, self.lam)
        gradient = self._gradient(objective, self.leak)
        decayed = self.schedule.decay ** (self.steps_done / self.schedule.steps)
        self.steps_done += 1
        if self.schedule.optimizer == "adam":
            gradient = self._adam(gradient)
        self.flat.addcmul_(self.rate, gradient, value=decayed)
        return objective.detach() * self.leak

    def _adam(self, gradient: Tensor) -> Tensor:
        """Adam without momentum, which would feed the players' circling around the saddle."""
        # torch.optim takes one learning rate per tensor, and here each row has its own.
        self.mean_square.lerp_(gradient.square(), 1 - ADAM_BETA)
        unbiased = self.mean_square / (1 - ADAM_BETA**self.steps_done)
        return gradient.div_(unbiased.sqrt_().add_(ADAM_EPSILON))

    def _evaluate(self, sample: _Sample) -> objectives.Batch:
        data = self.data
        if self.all_inputs is None:
            here = _rows(data.inputs, sample.row), _rows(data.one_hot, sample.action)
            weight, value = self.weight.at(*here), self.critic.at(*here)
            ahead = self.critic.mean(*(_rows(x, sample.ahead) for x in (data.inputs, data.policy)))
        else:
            pair = sample.action.add(sample.row, alpha=data.n_actions)
            values = self.critic.every_action(self.all_inputs)
            weight = self.weight.every_action(self.all_inputs).flatten(1).gather(1, pair)
            value = values.flatten(1).gather(1, pair)
            ahead = (values * data.policy).sum(2).gather(1, sample.ahead)
        next_value, start_value = (
            (ahead, None) if self.schedule.average_reward else ahead.chunk(2, 1)
        )
        return objectives.Batch(
            self._link(weight), value, next_value, sample.discount, start_value, self.per_episode
        )

    def _gradient(self, outputs: Tensor, scale: Tensor) -> Tensor:
        """Of each run's scaled outputs. Runs share nothing, so one pass serves all."""
        slopes = torch.autograd.grad(outputs, self.leaves, scale, materialize_grads=True)
        return torch.cat([slope.reshape(len(slope), -1) for slope in slopes], dim=1)

    def _link(self, output: Tensor) -> Tensor:
        return output.square() if self.estimator == GEN else output

    def angle(self, sample: _Sample) -> np.ndarray:
        """Between the critic's batch gradients of v(s, a) and of v(s', π), in radians."""
        first = self._gradient(self._evaluate(sample).value, torch.ones_like(sample.discount))
        second = self._gradient(self._evaluate(sample).next_value, sample.discount.sign())
        return (
            torch.cosine_similarity(first.double(), second.double())
            .clamp(-1, 1)
            .acos()
            .cpu()
            .numpy()
        )

    @torch.no_grad()
    def pair_weights(self) -> np.ndarray:
        data, n_runs = self.data, len(self.flat)
        size = max(1, CHUNK // (n_runs * self.schedule.hidden))
        rows = data.tensor(data.pair_row, torch.int64).split(size)
        actions = data.tensor(data.pair_action, torch.int64).split(size)
        outputs = [
            self.weight.at(
                _rows(data.inputs, row).expand(n_runs, -1, -1),
                _rows(data.one_hot, action).expand(n_runs, -1, -1),
            )
            for row, action in zip(rows, actions, strict=True)
        ]
        return self._link(torch.cat(outputs, 1).double()).cpu().numpy()


def _rows(table: Tensor, index: Tensor) -> Tensor:
    """`table[index]`, by the faster kernel."""
    return torch.embedding(table, index)
