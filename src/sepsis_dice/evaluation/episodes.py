"""The evaluation table: its checks, and its conversion into transitions."""

import re

import numpy as np
import polars as pl

from sepsis_dice.errors import InputError
from sepsis_dice.evaluation.transitions import Transitions
from sepsis_dice.files.cells import feature, flags, label_codes, numbers, refuse, whole_numbers
from sepsis_dice.files.limits import MAX_CELLS, MAX_COLUMNS, check_limit, check_size
from sepsis_dice.files.names import require_columns

ID_COLUMNS = ("episode", "patient", "state")
MAX_ACTIONS = 1_000
MAX_STATES = 1_000_000
MAX_PAIRS = 50_000_000
MAX_LABELS = 1_000  # Of one text feature.
FLOAT32_MAX = float(np.finfo(np.float32).max)


def to_transitions(frame: pl.DataFrame, n_actions: int | None = None) -> Transitions:
    """Check an evaluation table and convert it. With `n_actions`, it needs no policy.

    The order of rows and columns, and the spelling of ids and states, have no effect on the
    result. Its episodes and states are therefore not in the order of their labels.
    """
    needed = ["episode", "step", "action", "reward", "terminal"]
    require_columns(frame.columns, needed if n_actions else [*needed, "pi_0"])
    if frame.is_empty():
        raise InputError("The table has no rows.")
    check_size(frame.height, frame.width)
    policy = as_logged(frame.height, n_actions) if n_actions else read_policy(frame)
    state = _states(frame)
    check_limit("The table", policy.shape[1], "actions", MAX_ACTIONS)
    if state is not None:
        check_limit(
            "The table", (state.max() + 1) * policy.shape[1], "state-action pairs", MAX_PAIRS
        )
    features, names, labelled = _features(frame)
    if state is None and features is None:
        raise InputError("Column 'state' is missing, and so are features x_*. One is needed.")

    patient = "patient" if "patient" in frame.columns else None
    order, first, unit = _episode_order(frame, "episode", "step", patient)
    terminal = flags(frame, "terminal").to_numpy()
    last = np.empty(frame.height, bool)
    last[order] = np.roll(first, -1)
    refuse(frame["terminal"], terminal & ~last, "false, because the episode has later rows")
    # The last row of an episode that was cut off is only a successor.
    decided = terminal | ~last
    if not decided.any():
        raise InputError("Column 'terminal': every episode is one cut-off row, with no decision.")
    action = _actions(frame, decided, policy.shape[1])
    reward = _finite(frame, "reward", decided)
    behavior = _behavior(frame, decided)

    order, first = _by_content(order, first, action + np.pi * reward, state, features)
    row = np.flatnonzero(decided[order])
    source, start_row = order[row], np.flatnonzero(first)
    episode, ends = (np.cumsum(first) - 1)[row], terminal[source]
    start_unit = _in_order_of_appearance(unit[order[start_row]])
    return Transitions(
        policy=policy if n_actions else np.ascontiguousarray(policy[order]),
        row=row,
        action=action[source],
        reward=reward[source],
        terminal=ends,
        next_row=row + ~ends,
        start_row=start_row,
        state=None if state is None else _in_order_of_appearance(state[order]),
        features=None if features is None else features.T.take(order, axis=1).T,
        unit=start_unit[episode],
        start_unit=start_unit,
        episode=episode,
        behavior_prob=None if behavior is None else behavior[source],
        source_row=order,
        feature_names=names,
        labelled=labelled,
    )


def as_logged(rows: int, n_actions: int) -> np.ndarray:
    """The policy that leaves every decision to whoever logged it."""
    return np.broadcast_to(np.nan, (rows, n_actions))


def order_episodes(
    frame: pl.DataFrame, *, episode: str, step: str, patient: str | None = None
) -> pl.DataFrame:
    """Sort by episode and step. Refuse empty ids, a repeated or missing step, or two patients."""
    order, _, _ = _episode_order(frame, episode, step, patient)
    return frame.with_columns(whole_numbers(frame, step))[order]


def _episode_order(
    frame: pl.DataFrame, episode: str, step: str, patient: str | None
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The sorting order, which sorted rows open an episode, and each unsorted row's patient."""
    codes = _ids(frame[episode])
    steps = whole_numbers(frame, step)
    refuse(frame[step], steps.is_null(), "a whole number")
    order = _consecutive_order(codes, steps.to_numpy())
    if order is None:
        raise InputError(_step_fault(frame[episode], steps, codes))
    first = np.diff(codes[order], prepend=-1) != 0
    if patient is None:
        return order, first, codes
    unit = _ids(frame[patient])
    changed = np.zeros(frame.height, bool)
    changed[order[1:]] = (np.diff(unit[order]) != 0) & ~first[1:]
    refuse(frame[patient], changed, "the patient of the episode's earlier rows")
    return order, first, unit


def _consecutive_order(episode: np.ndarray, step: np.ndarray) -> np.ndarray | None:
    """Consecutive steps tell each row's place, so nothing is sorted. None if they are not so."""
    lengths = np.bincount(episode)
    first_step = np.full(len(lengths), step.max())
    np.minimum.at(first_step, episode, step)
    place = step - first_step[episode]
    if place.min() < 0 or (place >= lengths[episode]).any():
        return None
    place += (np.cumsum(lengths) - lengths)[episode]
    order = np.full(len(step), -1)
    order[place] = np.arange(len(step))
    return order if order.min() >= 0 else None


def _step_fault(episodes: pl.Series, steps: pl.Series, codes: np.ndarray) -> str:
    step = steps.to_numpy()
    order = np.lexsort((step, codes))
    jump = np.argmax((np.diff(step[order]) != 1) & (np.diff(codes[order]) == 0))
    before, after = order[jump : jump + 2].tolist()
    repeated = step[before] == step[after]
    fault = f"has step {step[after]} twice" if repeated else f"is missing step {step[before] + 1}"
    remedy = "" if repeated else " Add a row for it, with the action given and empty features."
    return (
        f"Column {steps.name!r}, rows {before + 1} and {after + 1}: episode {episodes[after]!r} "
        f"{fault}. Its steps must be consecutive, without repeats.{remedy}"
    )


def _by_content(
    order: np.ndarray,
    first: np.ndarray,
    events: np.ndarray,
    state: np.ndarray | None,
    features: np.ndarray | None,
) -> tuple[np.ndarray, np.ndarray]:
    """Rearrange whole episodes by what they hold, so that new ids or units give the same folds."""
    starts = np.flatnonzero(first)
    lengths = np.diff(starts, append=len(order))
    position = np.arange(len(order)) - np.repeat(starts, lengths)
    emphasis = np.sqrt(position + np.e)
    keys = [np.add.reduceat((events[order] + 1) * emphasis, starts)]
    if features is not None:
        keys.extend(features[order[starts], :8].T)
    if state is not None:
        # A state's label is arbitrary; how often it occurs, and how early, is not.
        visited = state[order]
        traits = np.sqrt(np.bincount(visited) + np.e * np.bincount(visited, position))
        keys.append(np.add.reduceat(traits[visited] * emphasis, starts))
    ranking = np.lexsort(keys[::-1])
    starts, lengths = starts[ranking], lengths[ranking]
    moved = np.arange(len(order)) + np.repeat(starts - (np.cumsum(lengths) - lengths), lengths)
    return order[moved], first[moved]


def _in_order_of_appearance(codes: np.ndarray) -> np.ndarray:
    first_seen = np.full(codes.max() + 1, len(codes))
    np.minimum.at(first_seen, codes, np.arange(len(codes)))
    return np.argsort(np.argsort(first_seen))[codes]


def _ids(column: pl.Series) -> np.ndarray:
    codes = label_codes(column)
    refuse(column, codes.is_null(), "an id")
    return codes.to_numpy()


def _states(frame: pl.DataFrame) -> np.ndarray | None:
    if "state" not in frame.columns:
        return None
    state = _ids(frame["state"])
    check_limit("Column 'state'", state.max() + 1, "distinct states", MAX_STATES)
    return state


def _finite(frame: pl.DataFrame, name: str, needed: np.ndarray) -> np.ndarray:
    """A column that must be finite where it is needed. Elsewhere it is zero."""
    values = numbers(frame, name).cast(pl.Float64).to_numpy()
    refuse(frame[name], ~(np.abs(values) <= FLOAT32_MAX) & needed, "a finite number")
    return np.where(needed, values, 0.0)


def read_policy(frame: pl.DataFrame, prefix: str = "pi_") -> np.ndarray:
    """The columns `pi_*` as (rows, actions). A row that is wholly empty becomes NaN."""
    n_actions = sum(bool(re.fullmatch(rf"{re.escape(prefix)}\d+", name)) for name in frame.columns)
    check_limit("The table", n_actions, f"actions (columns {prefix}*)", MAX_ACTIONS)
    names = [f"{prefix}{action}" for action in range(max(n_actions, 1))]
    require_columns(frame.columns, names)
    policy = _matrix([numbers(frame, name) for name in names])
    if not policy.min() >= 0:
        left = np.isnan(policy).all(axis=1)
        for name, values in zip(names, policy.T, strict=True):
            refuse(frame[name], ~(values >= -1e-6) & ~left, "a probability from 0 to 1")
        policy.clip(min=0, out=policy)
    total = policy @ np.ones(n_actions)
    # Allow for float32, and for each probability being rounded to four decimals.
    wrong = np.flatnonzero(np.abs(total - 1) > 1e-6 + min(5e-5 * n_actions, 2e-3))
    if len(wrong):
        raise InputError(
            f"Columns {names[0]!r} to {names[-1]!r}, row {wrong[0] + 1}: the probabilities sum to "
            f"{total[wrong[0]]:.6g}, not 1."
        )
    policy /= total[:, None]
    return policy


def _actions(frame: pl.DataFrame, decided: np.ndarray, n_actions: int) -> np.ndarray:
    action = whole_numbers(frame, "action").fill_null(-1).to_numpy()
    expected = f"an action from 0 to {n_actions - 1}"
    refuse(frame["action"], ((action < 0) | (action >= n_actions)) & decided, expected)
    return np.where(decided, action, 0)


def _behavior(frame: pl.DataFrame, decided: np.ndarray) -> np.ndarray | None:
    name = "behavior_prob"
    if name not in frame.columns or frame[name].null_count() == frame.height:
        return None
    chance = _finite(frame, name, decided)
    faulty = ((chance <= 0) | (chance > 1 + 1e-6)) & decided
    refuse(frame[name], faulty, "a probability above 0 and at most 1")
    return chance.clip(max=1)


def _features(frame: pl.DataFrame) -> tuple[np.ndarray | None, tuple[str, ...], tuple[int, ...]]:
    """Numbers as they are and labels as codes, with NaN for missing; names; which are labels."""
    names = sorted(name for name in frame.columns if name.startswith("x_"))
    columns, labelled, width = [frame[name] for name in names], [], len(names)
    for index, name in enumerate(names):
        values = columns[index] = (
            frame[name] if frame[name].dtype.is_float() else feature(frame, name)
        )
        if values.dtype.is_numeric():
            continue
        columns[index] = label_codes(values)
        count = columns[index].drop_nulls().n_unique()
        check_limit(f"Text feature {name!r}", count, "distinct labels", MAX_LABELS)
        labelled.append(index)
        width += count - 1
    check_limit("The table", width, "features, counting each text label", MAX_COLUMNS)
    check_limit("The table", width * frame.height, "feature values", MAX_CELLS)
    if not names:
        return None, (), ()
    # An extract's features are single precision, and are most of the memory.
    is_single = all(column.dtype == pl.Float32 for column in columns)
    features = _matrix(columns, pl.Float32 if is_single else pl.Float64)
    largest = np.fmax(np.fmax.reduce(features), -np.fmin.reduce(features))
    for index in np.flatnonzero(largest > FLOAT32_MAX).tolist():
        huge = np.abs(features[:, index]) > FLOAT32_MAX
        refuse(frame[names[index]], huge, "a finite number or an empty cell")
    return features, tuple(names), tuple(labelled)


def _matrix(columns: list[pl.Series], precision: type[pl.DataType] = pl.Float64) -> np.ndarray:
    frame = pl.DataFrame({str(index): column for index, column in enumerate(columns)})
    return frame.cast(precision).to_numpy(order="fortran", writable=True)
