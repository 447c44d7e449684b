"""What every workflow script runs inside: a log, one-line errors and all-or-nothing outputs."""

import gc
import logging
import os
import resource
import shutil
import sys
import traceback
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from pathlib import Path
from tempfile import TemporaryDirectory
from types import SimpleNamespace
from typing import Any, TextIO

from sepsis_dice.errors import InputError
from sepsis_dice.pipeline.folder import STAGING, WARNINGS, job_running, record_failure
from sepsis_dice.pipeline.launcher import BRIEF

# Aggregates only. Anything else may hold patient rows, and is readable by its owner alone.
SHAREABLE = ("results/figures/*", "results/report.html", "results/estimates.parquet")


@contextmanager
def job(snakemake: Any) -> Iterator[SimpleNamespace]:
    """Yield staging paths under the outputs' names; move them into place if the body succeeds."""
    gc.freeze()  # or the exit would spend half a second searching the imports for cycles
    usual_umask = os.umask(0o077)
    log_path = Path(snakemake.log[0])
    with job_running(), log_path.open("w", encoding="utf-8", buffering=1) as log:
        try:
            STAGING.mkdir(exist_ok=True)
            with TemporaryDirectory(dir=STAGING) as folder, _logging_to(log):
                staged = {path: Path(folder, path) for path in snakemake.output}
                for path in staged.values():
                    path.parent.mkdir(parents=True, exist_ok=True)
                yield _by_name(snakemake.output, staged)
                _publish(staged, usual_umask)
            print(_usage(snakemake), file=log)
        except Exception as error:
            traceback.print_exc(file=log)
            cause = str(error)
            if not isinstance(error, InputError):
                cause = f"{type(error).__name__}: {cause} (traceback in {log_path})"
            message = f"{snakemake.rule}: {cause}"
            record_failure(message)
            sys.exit(1 if os.environ.get(BRIEF) else message)
        finally:
            os.umask(usual_umask)


def _by_name(outputs: Any, staged: dict[str, Path]) -> SimpleNamespace:
    def stage(item: str | list[str]) -> Path | list[Path]:
        return staged[item] if isinstance(item, str) else [staged[path] for path in item]

    return SimpleNamespace(**{name: stage(item) for name, item in outputs.items()})


def _publish(staged: dict[str, Path], usual_umask: int) -> None:
    for name, written in staged.items():
        if not written.exists():
            raise FileNotFoundError(f"the script did not write {name}")
    for name, written in staged.items():
        path = Path(name)
        if any(path.match(pattern) for pattern in SHAREABLE):
            written.chmod(0o666 & ~usual_umask)
        # In two steps, because the first is a slow copy if results/ is on another file system.
        arriving = path.with_name(f".{path.name}.partial")
        shutil.rmtree(arriving, ignore_errors=True)
        shutil.move(written, arriving)
        arriving.replace(path)


def _usage(snakemake: Any) -> str:
    """What the job took beside what it asked for, to size cluster jobs by."""
    used = resource.getrusage(resource.RUSAGE_SELF)
    peak_mb = used.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    asked = snakemake.resources
    return (
        f"{snakemake.rule} used {used.ru_utime + used.ru_stime:.1f} CPU s and {peak_mb:.0f} MB; "
        f"it asked for {asked.get('runtime')} min and {asked.get('mem_mb')} MB"
    )


@contextmanager
def _logging_to(log: TextIO) -> Iterator[None]:
    """Send prints and log records to the log, and warnings to the terminal too."""
    to_log = logging.StreamHandler(log)
    to_terminal: logging.Handler = logging.StreamHandler(sys.stderr)
    to_terminal.setFormatter(logging.Formatter("Warning: %(message)s"))
    if os.environ.get(BRIEF):  # the progress bar shows them, also those of a cluster's nodes
        to_terminal = logging.FileHandler(WARNINGS, encoding="utf-8", delay=True)
    to_log.setFormatter(logging.Formatter("%(asctime)s %(levelname)s %(message)s"))
    to_terminal.setLevel(logging.WARNING)
    loggers = [logging.getLogger(name) for name in ("sepsis_dice", "__main__")]
    for logger in loggers:
        logger.setLevel(logging.INFO)
        logger.handlers = [to_log, to_terminal]
    try:
        with redirect_stdout(log), warnings.catch_warnings():
            warnings.showwarning = _log_warning
            yield
    finally:
        for logger in loggers:
            logger.handlers = []
        to_terminal.close()


def _log_warning(message: Warning | str, category: type[Warning], *_: Any, **__: Any) -> None:
    first_line = str(message).strip().partition("\n")[0]
    logging.getLogger(__name__).warning("%s: %s", category.__name__, first_line)
