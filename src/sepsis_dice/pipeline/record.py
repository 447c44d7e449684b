"""results/source.txt, which keeps that folder to one data source and one format of results."""

import os
import shutil
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from sepsis_dice.config import Config
from sepsis_dice.errors import InputError
from sepsis_dice.pipeline.source import RESULTS, SYNTHETIC_LABEL, source_label

EARLIER = Path("results-earlier")
RECORD = RESULTS / "source.txt"
# Raise it when the same data and settings no longer give the same trained policies.
FORMAT = "Format 2"
OUTDATED = "an earlier version made them"


def refuse_forgotten_source(config: Config) -> None:
    label, path, *_ = _recorded() or (SYNTHETIC_LABEL, "")
    if config.source_path is None and label != SYNTHETIC_LABEL:
        setting = "table" if label.startswith("Table") else "raw"
        raise InputError(
            f"results/ holds the results of real data ({label}), but this command names no data "
            f"source. Name it again, with --config {setting}={path} and its settings, or run the "
            "synthetic demo in another folder. Nothing was changed."
        )


def why_results_are_stale(config: Config) -> str | None:
    recorded = _recorded()
    if not recorded:
        has_cohort = any((RESULTS / "cohort").glob("*.parquet"))
        return f"{RECORD} is gone, so their data source is unknown" if has_cohort else None
    if recorded[:2] != _record(config)[:2]:
        return "the data source has changed"
    return None if recorded[-1] == FORMAT else OUTDATED


def set_aside(stays: Callable[[str], bool]) -> Path:
    """Move all that does not stay to a new folder, deleting nothing."""
    EARLIER.mkdir(mode=0o700, exist_ok=True)
    while (shelf := EARLIER / time.strftime("%Y-%m-%d_%H-%M-%S")).exists():
        time.sleep(1)
    # The record goes last, so that an interrupted move is taken up again.
    for path in sorted(_movable(RESULTS, stays), key=RECORD.__eq__):
        target = shelf / path.relative_to(RESULTS)
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.move(path, target)
    return shelf


def write_record(config: Config) -> None:
    if _recorded() != _record(config):
        RESULTS.mkdir(exist_ok=True)
        arriving = RESULTS / ".source.partial"
        arriving.write_text("\n".join(_record(config)) + "\n", encoding="utf-8")
        arriving.replace(RECORD)


def _movable(folder: Path, stays: Callable[[str], bool]) -> Iterator[Path]:
    """Whole folders where it can be: left empty, one would pass for a finished output."""
    for path in folder.iterdir():
        if path.name == ".gitkeep" or stays(str(path)):
            continue
        if path.is_dir() and any(stays(str(inner)) for inner in path.rglob("*")):
            yield from _movable(path, stays)
        else:
            yield path


def _record(config: Config) -> list[str]:
    path = os.path.relpath(config.source_path) if config.source_path else ""
    return [source_label(config), path, FORMAT]


def _recorded() -> list[str]:
    lines = RECORD.read_text(encoding="utf-8").splitlines() if RECORD.exists() else []
    return lines + [""] * (len(lines) == 1)
