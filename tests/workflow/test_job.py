import logging
import os
import stat
from pathlib import Path
from types import SimpleNamespace

import pytest
from snakemake.iocontainers import OutputFiles

from sepsis_dice.errors import InputError
from sepsis_dice.job import job
from sepsis_dice.pipeline.display import Display
from sepsis_dice.pipeline.folder import CURRENT_RUN, RUN, recorded_failures
from sepsis_dice.pipeline.launcher import BRIEF

OUTPUTS = {"rows": "results/rows.parquet", "figure": "results/figures/a.png"}


@pytest.fixture
def rule(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("results/figures").mkdir(parents=True)
    usual = os.umask(0o022)
    output = OutputFiles(fromdict=OUTPUTS)
    yield SimpleNamespace(rule="draw", log=["draw.log"], output=output, resources={})
    os.umask(usual)


def files():
    return {str(path) for path in Path("results").rglob("*") if path.is_file()}


def test_outputs_appear_at_the_end_and_only_figures_are_shared(rule, capsys):
    with job(rule) as output:
        output.rows.write_text("rows")
        output.figure.write_text("figure")
        print("printed")
        logging.getLogger("sepsis_dice.x").warning("no rows of lactate")
        assert files() == set()
    assert files() == set(OUTPUTS.values())
    modes = [stat.S_IMODE(Path(path).stat().st_mode) for path in [*OUTPUTS.values(), "draw.log"]]
    assert modes == [0o600, 0o644, 0o600]
    assert "printed" in Path("draw.log").read_text()
    assert capsys.readouterr() == ("", "Warning: no rows of lactate\n")


@pytest.mark.parametrize(
    ("error", "message"),
    [
        (InputError("Too few rows."), "draw: Too few rows."),
        (KeyError("x"), "draw: KeyError: 'x' (traceback in draw.log)"),
        (None, "draw: FileNotFoundError: the script did not write results/figures/a.png"),
    ],
)
def test_a_failure_gives_one_line_and_leaves_nothing(error, message, rule):
    with pytest.raises(SystemExit) as stop, job(rule) as output:
        output.rows.write_text("half")
        if error:
            raise error
    assert stop.value.code.startswith(message)
    assert recorded_failures() == [stop.value.code]
    assert files() == set()
    assert "Traceback" in Path("draw.log").read_text()


def test_under_a_progress_bar_warnings_and_unexplained_errors_reach_the_user(
    rule, monkeypatch, capsys
):
    monkeypatch.setenv(BRIEF, "1")
    display = Display()

    def is_shown(level, **fields):
        return display.filter(logging.makeLogRecord({"levelno": level, "msg": "", **fields}))

    with display.running():
        assert not is_shown(logging.INFO, event="run_info", stats={"total": 2})
        assert is_shown(logging.WARNING) and is_shown(logging.ERROR)
        with pytest.raises(SystemExit), job(rule):
            logging.getLogger("sepsis_dice.x").warning("no rows of lactate")
            raise InputError("Too few rows.")
        assert not is_shown(logging.ERROR, event="job_error", rule_name="draw")
        assert is_shown(logging.ERROR, event="job_error", rule_name="killed_for_memory")
    assert capsys.readouterr().err == "Warning: no rows of lactate\n"


def test_a_killed_run_s_job_that_starts_after_the_next_run_touches_nothing(rule, monkeypatch):
    CURRENT_RUN.parent.mkdir()
    CURRENT_RUN.write_text("the next")
    Path("draw.log").write_text("its twin's log")
    monkeypatch.setenv(RUN, "the killed")
    with pytest.raises(SystemExit, match="interrupted run"), job(rule) as output:
        output.rows.write_text("rows")
    assert (files(), recorded_failures()) == (set(), [])
    assert Path("draw.log").read_text() == "its twin's log"
