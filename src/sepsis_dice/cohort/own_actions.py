"""The one or two action columns of a user's table, as numbered actions."""

from itertools import product

import polars as pl

from sepsis_dice.actions import action_table, bin_doses, dose_labels
from sepsis_dice.cohort.columns import Columns
from sepsis_dice.errors import InputError
from sepsis_dice.files.cells import is_text_feature, numbers, refuse
from sepsis_dice.files.coding import coded, meaning
from sepsis_dice.files.names import column_name

# More distinct values than this are a dose that someone forgot to bin.
_MOST_UNLABELLED_ACTIONS = 100
_NO_YES = ("no", "yes")


def read_actions(table: pl.DataFrame, columns: Columns) -> tuple[pl.Series, pl.DataFrame]:
    """Each row's action, and the table of actions. The second column's level changes fastest."""
    factors = {
        name: _levels(table, name, columns) for name in map(column_name, columns.action_columns)
    }
    if len(factors) == 1:
        ((action, labels),) = factors.values()
        return action, action_table(labels)
    (first, (row, row_labels)), (second, (column, column_labels)) = factors.items()
    for name, level, other in ((first, row, column), (second, column, row)):
        remedy = "Write 0 where none was given."
        refuse(table[name], level.is_null() & other.is_not_null(), "an action", remedy)
    pairs = list(product(enumerate(row_labels), enumerate(column_labels)))
    actions = action_table([f"{first} {a}, {second} {b}" for (_, a), (_, b) in pairs])
    for place, name in enumerate(factors):
        levels, names = zip(*(pair[place] for pair in pairs), strict=True)
        actions = actions.with_columns(
            pl.Series(f"level_{name}", levels), pl.Series(f"label_{name}", names)
        )
    return row * len(column_labels) + column, actions


def actions_as_before(table: pl.DataFrame, columns: Columns, actions: pl.DataFrame) -> pl.Series:
    """The actions of new rows, which may show only a few of the `actions` that a study found."""
    names = list(map(column_name, columns.action_columns))
    known = {
        name: columns.labels_of(name)
        or actions[f"label_{name}" if names[1:] else "label"].unique(maintain_order=True).to_list()
        for name in names
        if not columns.edges_of(name)
    }
    return read_actions(table, columns.model_copy(update={"action_labels": known}))[0]


def _levels(table: pl.DataFrame, name: str, columns: Columns) -> tuple[pl.Series, list[str]]:
    cells = table[name]
    if listed := columns.labels_of(name):
        # YAML reads no and yes as false and true.
        labels = [_NO_YES[each] if isinstance(each, bool) else str(each) for each in listed]
        return coded(cells, listed, f"one of {', '.join(labels)}"), labels
    edges = columns.edges_of(name)
    if not edges and is_text_feature(table, name):
        meanings = {meaning(word) for word in cells.drop_nulls().unique()}
        if any(isinstance(word, str) for word in meanings):
            raise InputError(
                f"Column {name!r} holds text. List its values, from no treatment to most, "
                "in columns.action_labels."
            )
        if (
            meanings <= {0, 1}
            and cells.cast(pl.String).cast(pl.Float64, strict=False).is_null().all()
        ):
            return coded(cells, [0, 1], "yes or no"), list(_NO_YES)
    doses = numbers(table, name).cast(pl.Float64)
    refuse(cells, (doses < 0) | doses.is_infinite(), "an action or a dose of 0 or more")
    if edges:
        labels = dose_labels(edges)
    else:
        edges = doses.drop_nulls().unique().sort().to_list()
        labels = [f"{dose:.15g}" for dose in edges]
        if not 2 <= len(edges) <= _MOST_UNLABELLED_ACTIONS:
            advice = "Bin it with columns.action_edges" if edges[1:] else "At least two are needed"
            raise InputError(f"Column {name!r} has {len(edges)} distinct actions. {advice}.")
    return pl.Series(bin_doses(doses.to_numpy(), edges)).set(doses.is_null(), None), labels
