"""One progress bar in place of Snakemake's account of every job, which stays in its log."""

import logging
import shutil
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

lazy from tqdm import tqdm

from sepsis_dice.pipeline import folder

_BAR = "{percentage:3.0f}% |{bar:20}| {n} of {total} jobs, {remaining} left: {desc}"
_LINES_WITHOUT_TERMINAL = 10
_TICK_SECONDS = 1


class Display(logging.Filter):
    """A filter for Snakemake's terminal handler. Outside a run it lets all but chatter through."""

    def __init__(self) -> None:
        super().__init__()
        self.is_running = False
        self.bar: Any = None
        self.jobs: dict[int, str] = {}
        self.warnings_shown = 0
        self.lock = threading.RLock()

    @contextmanager
    def running(self) -> Iterator[None]:
        done = threading.Event()

        def tick() -> None:
            while not done.wait(_TICK_SECONDS):
                self._refresh()

        threading.Thread(target=tick, daemon=True).start()
        self.is_running = True
        try:
            yield
        finally:
            done.set()
            with self.lock:
                self._refresh()
                self.is_running = False
                if self.bar is not None:
                    self.bar.close()

    def filter(self, record: logging.LogRecord) -> bool:
        message = str(record.msg)
        if not self.is_running:
            return not message.startswith("Assuming unrestricted")
        with self.lock:
            self._follow(str(getattr(record, "event", "")), vars(record))
            if record.levelno < logging.WARNING:
                return message.startswith("Nothing to be done")
            if record.levelno >= logging.ERROR and self._is_explained(vars(record)):
                return False
            if self.bar is not None:
                self.bar.clear()
            return True

    def _is_explained(self, record: dict[str, Any]) -> bool:
        """Whether a job has given the cause in one line, which the run's end will show."""
        rule = record.get("rule_name") or ""
        return any(failure.startswith(rule) for failure in folder.recorded_failures())

    def _follow(self, event: str, record: dict[str, Any]) -> None:
        if event == "run_info" and self.bar is None:
            self.bar = tqdm(
                total=record["stats"]["total"],
                bar_format=_BAR,
                smoothing=0,
                ncols=shutil.get_terminal_size().columns - 1,
                nrows=2,
                leave=False,
                disable=None,
            )
        elif event == "job_info":
            self.jobs[record["jobid"]] = record["rule_name"].replace("_", " ")
        elif event in ("job_finished", "job_error"):
            stage = self.jobs.pop(record.get("job_id", record.get("jobid", -1)), "")
            if event == "job_finished":
                self._advance(stage)
        self._refresh()

    def _advance(self, stage: str) -> None:
        bar = self.bar
        bar.n += 1
        before, now = (n * _LINES_WITHOUT_TERMINAL // bar.total for n in (bar.n - 1, bar.n))
        if bar.disable and before < now and bar.n < bar.total:
            print(f"{bar.n} of {bar.total} jobs done: {stage}", file=sys.stderr)

    def _refresh(self) -> None:
        with self.lock:
            if self.bar is None or not self.is_running:
                return
            for warning in folder.recorded_warnings()[self.warnings_shown :]:
                self.bar.write(f"Warning: {warning}", file=sys.stderr)
                self.warnings_shown += 1
            self.bar.set_description_str(", ".join(dict.fromkeys(self.jobs.values())))
