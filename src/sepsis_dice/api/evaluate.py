"""From a user's table to its estimates: the one path of the command line and of Python callers."""

import logging
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from importlib import import_module
from os import PathLike
from pathlib import Path
from typing import Any

from sepsis_dice.api.inputs import read_inputs
from sepsis_dice.api.question import Question, one_or_several
from sepsis_dice.evaluation.settings import Settings, check_estimators
from sepsis_dice.files.names import listed
from sepsis_dice.report.result import Result

logger = logging.getLogger(__name__)


def evaluate_table(
    table: Any,
    estimators: str | Sequence[str] | None,
    settings: Settings,
    question: Question,
    influence: bool = True,
) -> Result:
    names = None if estimators is None else one_or_several(estimators)
    check_estimators(names or ())
    # Importing the estimators takes as long as reading a large table, so the two overlap.
    with ThreadPoolExecutor(max_workers=1) as helper:
        estimation = helper.submit(import_module, "sepsis_dice.evaluation.evaluate")
        rows, n_actions, policy, against, account = read_inputs(table, question)
    logger.info("Estimating from %s rows", f"{len(rows):,}")
    evaluation = estimation.result().Evaluation(rows, n_actions, settings)
    result = evaluation.compare(policy, against, names)
    has_interval = (result["difference"] or {}).get("lower") is not None
    return Result(
        result | {"input": account, "notes": [*_notes(account), *result["notes"]]},
        settings,
        f"Table {Path(table).name}" if isinstance(table, str | PathLike) else "A data frame",
        evaluation.influence(policy, against, result["estimates"][0]["estimator"])
        if influence and has_interval
        else None,
    )


def _notes(account: dict[str, Any]) -> list[str]:
    rows, kept = account["rows"], account["rows_used"]
    part = f", and kept {kept:,} by their split" if kept < rows else ""
    return [
        f"Read {rows:,} rows{part}. Columns used: {listed(account['used'])}. "
        f"Ignored: {listed(account['ignored']) or 'none'}.",
        account["outcome"],
    ]
