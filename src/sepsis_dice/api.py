"""From a user's table to its estimates: the one path of the command line and of Python callers."""

import logging
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from os import PathLike
from pathlib import Path
from typing import Any

from sepsis_dice.evaluation.episodes import ID_COLUMNS, to_transitions
from sepsis_dice.evaluation.settings import Settings, check_estimators
from sepsis_dice.evaluation.transitions import Transitions
from sepsis_dice.files.tables import from_frame, read_table

logger = logging.getLogger(__name__)


def evaluate_table(
    table: Any, estimators: str | Sequence[str] | None, settings: Settings
) -> dict[str, Any]:
    names = [estimators] if isinstance(estimators, str) else estimators
    check_estimators(names or ())
    # Importing the estimators takes as long as reading a large table, so the two overlap.
    with ThreadPoolExecutor(max_workers=1) as helper:
        estimation = helper.submit(_load_estimators)
        transitions = _read(table)
    logger.info("Estimating from %s decisions", f"{len(transitions):,}")
    return estimation.result()(transitions, names, settings)


def _load_estimators() -> Callable[..., dict[str, Any]]:
    from sepsis_dice.evaluation.evaluate import evaluate_transitions

    return evaluate_transitions


def _read(table: Any) -> Transitions:
    if isinstance(table, str | PathLike):
        return to_transitions(read_table(Path(table), ID_COLUMNS))
    return to_transitions(from_frame(table, ID_COLUMNS))
