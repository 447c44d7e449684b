"""Simulators counted from clustered stays, and the tables that keep them and their policies."""

from dataclasses import replace

import numpy as np
import polars as pl

from sepsis_dice.environments.rollouts import with_probabilities
from sepsis_dice.evaluation.episodes import to_transitions
from sepsis_dice.evaluation.mdp import FiniteMDP
from sepsis_dice.evaluation.states.model import CountModel, fit_model

_COLUMNS = ("episode", "step", "action", "reward", "terminal")


def count_model(
    steps: pl.DataFrame, n_states: int, n_actions: int, min_count: int = 1
) -> CountModel:
    """The `n_states` clusters keep their numbers; deceased and recovered follow them."""
    # An evaluation table's states are renumbered, whereas its features stay as they are.
    table = steps.select(*_COLUMNS, x_state="state")
    uniform = np.full((len(table), n_actions), 1 / n_actions)
    transitions = to_transitions(with_probabilities(table, uniform))
    assert transitions.features is not None
    numbered = replace(transitions, state=transitions.features[:, 0].astype(np.int64))
    return fit_model(numbered, min_count, n_states=n_states)


def simulator_table(model: CountModel) -> pl.DataFrame:
    """A row per state and action, with lists of its successors, their chances and rewards."""
    mdp, moves = model.mdp, model.mdp.transition
    state, action = np.divmod(np.arange(moves.shape[0]), mdp.n_actions)
    lists = {"successor": moves.indices, "chance": moves.data, "reward": mdp.move_reward}
    return pl.DataFrame(
        {
            "state": state,
            "action": action,
            "starts": np.rint(mdp.start * model.n_starts)[state],
            "terminal": mdp.terminal[state],
            "pooled": model.pooled[state],
            "count": model.counts.ravel(),
            "behaviour": model.behaviour.ravel(),
            **{name: np.split(values, moves.indptr[1:-1]) for name, values in lists.items()},
        }
    )


def simulator_from_table(table: pl.DataFrame) -> CountModel:
    """The model, with the clinicians' behaviour as its policy."""
    states = table.filter(pl.col("action") == 0)
    start, terminal, pooled = (states[name].to_numpy() for name in ("starts", "terminal", "pooled"))
    counts, behaviour = (
        table[name].to_numpy().reshape(len(states), -1) for name in ("count", "behaviour")
    )
    lists = ("successor", "chance", "reward")
    moves = table.filter(pl.col("successor").list.len() > 0).select("state", "action", *lists)
    mdp = FiniteMDP.from_moves(
        *(column.to_numpy() for column in moves.explode(lists)),
        start=start,
        terminal=terminal,
        n_actions=counts.shape[1],
    )
    return CountModel(mdp, counts, behaviour, behaviour, pooled, float(start.sum()))
