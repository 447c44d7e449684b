"""An actor-critic on the unclustered training data, after Bologheanu et al. (2023).

The critic learns the clinicians' state values by TD(λ), and the actor follows the policy gradient
of its temporal-difference errors. Records cannot be explored, so the actor does not start from
nothing: it tilts a model of the clinicians, by a bounded amount. That keeps it where the records
can still tell what it is worth.
"""

import copy
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import polars as pl
import torch
from torch import Tensor, nn
from torch.nn import functional

from sepsis_dice.cohort.encoding import encode, fit_encoding
from sepsis_dice.errors import InputError
from sepsis_dice.policies.actor import Actor, FeaturePolicy, Network, tilted
from sepsis_dice.policies.settings import ActorCritic
from sepsis_dice.policies.summary import summary_matrix

_TRACE = 0.5  # λ of the actor's errors: less is less noisy, more sees slower effects
_CRITIC_TRACE = 0.9
_WEIGHT_DECAY = 1e-3
_ACTOR_DECAY = 0.1
_CHECK_EVERY, _PATIENCE = 25, 4


class _Days(NamedTuple):
    """Rows in order of stay and step. `decided` lists those that were followed by something."""

    inputs: Tensor
    action: Tensor
    decided: Tensor
    reward: np.ndarray
    terminal: np.ndarray
    layers: list[np.ndarray]  # the decided rows of each step, the latest step first


def train_actor_critic(
    train: pl.DataFrame, validation: pl.DataFrame, n_actions: int, settings: ActorCritic, seed: int
) -> FeaturePolicy:
    """The validation stays decide when the critic and the model of the clinicians stop learning."""
    encoding = fit_encoding(train, settings.features)
    summary = summary_matrix(encode(train, encoding), _foretold(train, n_actions), settings.inputs)
    days, held_out = (_days(rows, encoding, summary) for rows in (train, validation))
    if not days.layers:
        raise InputError("Every training stay is one cut-off row, so there is nothing to learn.")
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(seed)
        actor = Actor(torch.from_numpy(summary), settings.hidden, n_actions)
        _imitate(actor.clinicians, days, held_out, settings)
        _improve(actor, days, _critic_errors(days, held_out, settings), settings)
    return FeaturePolicy(encoding, actor)


def _foretold(train: pl.DataFrame, n_actions: int) -> np.ndarray:
    """What the networks' inputs should tell: the action, and how the stay ended."""
    actions = train["action"].to_numpy()[:, None] > np.arange(n_actions - 1)
    died = pl.col("terminal") & (pl.col("reward") <= 0)
    outcomes = train.select(died=died.any().over("episode"), today=died).fill_null(False)
    return np.hstack([actions, outcomes.to_numpy()]).astype(float)


def _days(steps: pl.DataFrame, encoding: pl.DataFrame, summary: np.ndarray) -> _Days:
    steps = steps.sort("episode", "step").with_row_index()
    followed = pl.col("terminal") | (pl.col("step") < pl.max("step").over("episode"))
    decided = steps.filter(followed).select("step", pl.col("index").cast(pl.Int64))
    layers = decided.sort("step", "index", descending=True).partition_by("step")
    return _Days(
        torch.from_numpy(encode(steps, encoding) @ summary),
        torch.tensor(steps["action"].fill_null(0).to_numpy(), dtype=torch.int64),
        torch.tensor(decided["index"].to_numpy()),
        steps["reward"].fill_null(0).to_numpy(),
        steps["terminal"].to_numpy(),
        [layer["index"].to_numpy() for layer in layers],
    )


def _imitate(network: Network, days: _Days, held_out: _Days, settings: ActorCritic) -> None:
    def loss(of: _Days, rows: Tensor) -> Tensor:
        return functional.cross_entropy(network(of.inputs[rows]), of.action[rows])

    def check() -> Tensor | None:
        return loss(held_out, held_out.decided) if held_out.layers else None

    # An action that nobody took starts, and stays, next to impossible.
    counts = torch.bincount(days.action[days.decided], minlength=len(network.linear.bias))
    network.linear.bias.data = (counts / counts.sum() + 1e-9).log()
    _descend(network, lambda rows: loss(days, rows), days.decided, settings, check)


def _critic_errors(days: _Days, held_out: _Days, settings: ActorCritic) -> Tensor:
    """Fit the clinicians' state values, and give each row's temporal-difference error."""
    critic = Network(days.inputs.shape[1], settings.hidden, 1)
    target = torch.zeros(len(days.inputs))

    def returns(of: _Days, trace: float) -> tuple[Tensor, Tensor]:
        values = critic(of.inputs)[:, 0].sigmoid()
        return values, torch.from_numpy(_lambda_returns(of, values.numpy(), settings.gamma, trace))

    def loss(rows: Tensor) -> Tensor:
        logits = critic(days.inputs[rows])[:, 0]
        return functional.binary_cross_entropy_with_logits(logits, target[rows])

    def refresh_and_check() -> Tensor | None:
        target[:] = returns(days, _CRITIC_TRACE)[1]
        values, observed = returns(held_out, 1.0)
        return (values - observed)[held_out.decided].square().mean() if held_out.layers else None

    _descend(critic, loss, days.decided, settings, refresh_and_check)
    with torch.no_grad():
        values, ahead = returns(days, _TRACE)
    return ahead - values


def _lambda_returns(days: _Days, values: np.ndarray, gamma: float, trace: float) -> np.ndarray:
    """A cut-off stay's last row keeps its value, so the stay counts as neither death nor cure."""
    returns = values.copy()
    for rows in days.layers:
        following = rows + ~days.terminal[rows]
        ahead = (1 - trace) * values[following] + trace * returns[following]
        returns[rows] = days.reward[rows] + gamma * ~days.terminal[rows] * ahead
    return returns


def _improve(actor: Actor, days: _Days, errors: Tensor, settings: ActorCritic) -> None:
    """Ascend the expected error less the divergence, then scale the tilt to the budget."""
    with torch.no_grad():
        log_clinicians = actor.clinicians(days.inputs).log_softmax(1)
    advantage = errors / errors[days.decided].square().mean().sqrt().clamp(min=1e-6)

    def loss(rows: Tensor) -> Tensor:
        log_policy = tilted(log_clinicians[rows], actor.tilt(days.inputs[rows]))
        log_ratio = (log_policy - log_clinicians[rows]).gather(1, days.action[rows, None])[:, 0]
        gain = (log_ratio.expm1() * advantage[rows]).mean()
        return _divergence(log_policy, log_clinicians[rows]) - gain

    _descend(actor.tilt, loss, days.decided, settings, decay=_ACTOR_DECAY)
    with torch.no_grad():
        tilt, low, high = actor.tilt(days.inputs), 0.0, 1000.0
        for _ in range(25):
            middle = (low + high) / 2
            spent = _divergence(tilted(log_clinicians, middle * tilt), log_clinicians)
            low, high = (middle, high) if spent <= settings.divergence else (low, middle)
        actor.strength.fill_(low)


def _divergence(log_policy: Tensor, log_clinicians: Tensor) -> Tensor:
    return (log_policy.exp() * (log_policy - log_clinicians)).sum(1).mean()


def _descend(
    network: nn.Module,
    loss: Callable[[Tensor], Tensor],
    rows: Tensor,
    settings: ActorCritic,
    check: Callable[[], Tensor | None] = lambda: None,
    decay: float = _WEIGHT_DECAY,
) -> None:
    """Adam on batches of `rows`. If `check` gives a score, the network ends at its lowest."""
    weights = [each for each in network.parameters() if each.dim() > 1]
    biases = [each for each in network.parameters() if each.dim() == 1]
    groups: list[dict] = [{"params": weights, "weight_decay": decay}, {"params": biases}]
    optimizer = torch.optim.Adam(groups, settings.learning_rate, fused=True)
    schedule = torch.optim.lr_scheduler.LinearLR(optimizer, 1, 0, settings.steps)
    best, best_state, waited = torch.inf, None, 0
    for step in range(settings.steps + 1):
        with torch.no_grad():
            score = check() if step % _CHECK_EVERY == 0 or step == settings.steps else None
        if score is not None and score < best:
            best, best_state, waited = float(score), copy.deepcopy(network.state_dict()), 0
        elif score is not None and (waited := waited + 1) == _PATIENCE:
            break
        optimizer.zero_grad()
        loss(rows[torch.randint(len(rows), (settings.batch_size,))]).backward()
        optimizer.step()
        schedule.step()
    if best_state:
        network.load_state_dict(best_state)
