"""The working folder: one run at a time, and recovery after a killed one.

The locks are the operating system's, so they end with their process, however it ends.
"""

import fcntl
import os
import shutil
import sys
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import TextIO

from sepsis_dice.errors import InputError

STATE = Path(".snakemake")
FAILURES = STATE / "failures.txt"
WARNINGS = STATE / "warnings.txt"
STAGING = STATE / "partial"
CURRENT_RUN = STATE / "run.txt"
RUN = "SEPSIS_DICE_RUN"  # in the environment of a run, and so of its jobs
BUSY = "Another run is using this folder. Wait for it to end, or run in another folder."


def claim_if_free() -> None:
    """Take the folder if no live run has it, and drop the locks that a killed run left.

    A dry run needs no claim, so being refused here is no error.
    """
    if _try_lock(_run_lock()):
        shutil.rmtree(STATE / "locks", ignore_errors=True)
    else:
        print(BUSY, file=sys.stderr)


def start_run() -> None:
    """Insist on the folder, and let the surviving jobs of a killed run end first."""
    if not _try_lock(_run_lock()):
        raise InputError(BUSY)
    with _open_lock("jobs.lock") as jobs:
        if not _try_lock(jobs):
            print("Waiting for the jobs of an interrupted run to end.", file=sys.stderr)
            fcntl.flock(jobs, fcntl.LOCK_EX)
        os.environ[RUN] = uuid.uuid4().hex
        CURRENT_RUN.write_text(os.environ[RUN], encoding="utf-8")
    shutil.rmtree(STAGING, ignore_errors=True)
    for messages in (FAILURES, WARNINGS):
        messages.unlink(missing_ok=True)
    # Messages may name a patient's id.
    Path("logs").mkdir(exist_ok=True)
    for folder in (STATE, Path("logs")):
        folder.chmod(0o700)


@contextmanager
def job_running() -> Iterator[None]:
    """A killed run's job can get here after the next run has begun, and must not race its twin."""
    with _open_lock("jobs.lock") as jobs:
        fcntl.flock(jobs, fcntl.LOCK_SH)
        if RUN in os.environ and os.environ[RUN] != CURRENT_RUN.read_text(encoding="utf-8"):
            sys.exit("This job belongs to an interrupted run.")
        yield


def record_failure(message: str) -> None:
    with FAILURES.open("a", encoding="utf-8") as failures:
        failures.write(" ".join(message.splitlines()) + os.linesep)


def recorded_failures() -> list[str]:
    return _distinct_lines(FAILURES)


def recorded_warnings() -> list[str]:
    return _distinct_lines(WARNINGS)


def _distinct_lines(path: Path) -> list[str]:
    lines = path.read_text(encoding="utf-8").splitlines() if path.exists() else []
    return list(dict.fromkeys(lines))


@cache
def _run_lock() -> TextIO:
    """Open until the process ends."""
    return _open_lock("run.lock")


def _open_lock(name: str) -> TextIO:
    STATE.mkdir(exist_ok=True)
    return (STATE / name).open("a+")


def _try_lock(file: TextIO) -> bool:
    try:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True
