"""Where the data come from: its label and its checks."""

from functools import cache
from pathlib import Path
from typing import Any

from sepsis_dice.config import Config
from sepsis_dice.errors import InputError
from sepsis_dice.icu.reading.download import SYNTHETIC_MARKER
lazy from sepsis_dice.pipeline.databases import Database, identify

SYNTHETIC_FOLDER = Path("data/synthetic")
SYNTHETIC_LABEL = "Synthetic extract, not real patients"
RESULTS = Path("results")


@cache
def _database(raw: Path) -> Database:
    return identify(raw)


def is_synthetic(config: Config) -> bool:
    """True also of a generated extract that was passed as `raw`."""
    return _database(Path(config.raw)).synthetic if config.raw else config.table is None


def source_label(config: Config) -> str:
    if is_synthetic(config):
        return SYNTHETIC_LABEL
    if config.raw is not None:
        raw = Path(config.raw)
        return f"{_database(raw).name}-format extract {raw.resolve().name}"
    return f"Table {Path(str(config.table)).name}"


def shareable_config(config: Config) -> dict[str, Any]:
    """The study's settings, without those that it did not use or the folders of this machine."""
    unused = {"validation", "calibration", *(["synthetic"] if config.source_path else [])}
    settings = config.model_dump(mode="json", exclude=unused)
    if config.table is not None:
        settings["cohort"] = {"include": settings["cohort"].get("include")}
        settings.pop("treatment", None)
    paths = [(settings, "raw"), (settings, "table"), (settings["cohort"], "concepts")]
    for policy in settings.get("policies", {}).values():
        paths += [(policy, "function"), (policy, "saved")]
    for section, name in paths:
        if section.get(name):
            section[name] = Path(section[name]).name
    return settings


def check_source(config: Config) -> None:
    if config.source_path is None:
        if (
            any(path.suffix in (".csv", ".zip") for path in SYNTHETIC_FOLDER.glob("*"))
            and not (SYNTHETIC_FOLDER / SYNTHETIC_MARKER).exists()
        ):
            raise InputError(
                f"{SYNTHETIC_FOLDER} holds files that were not generated here, and the demo "
                "would overwrite them. Move them, and name their new place with --config raw=PATH."
            )
        return
    path = Path(config.source_path)
    if not path.exists():
        raise InputError(f"Setting {config.source_kind}: {path} does not exist.")
    if path.resolve().is_relative_to(RESULTS.resolve()):
        raise InputError(
            f"Setting {config.source_kind}: {path} lies in results/, which the workflow "
            "overwrites. Copy it to data/."
        )


def source_stamp(config: Config) -> list[str]:
    """Changes with the user's files, even when they are replaced by older ones."""
    if config.source_path is None:
        return []
    path = Path(config.source_path)
    files = {
        file: file.stat() for file in (sorted(_database(path).paths) if config.raw else [path])
    }
    return [f"{file.name} {stat.st_size} {stat.st_mtime_ns}" for file, stat in files.items()]
