"""Running the workflow as a user does, and comparing what two runs made."""

import subprocess
import sys
from pathlib import Path

import polars as pl
from polars.testing import assert_frame_equal

ROOT = Path(__file__).parents[2]
TINY = ROOT / "tests/system/tiny.yaml"
SEPSIS_DICE = Path(sys.executable).with_name("sepsis-dice")
MAIN_FIGURE = "results/figures/medical_tabular.png"


def command(*arguments, config=TINY, program=SEPSIS_DICE):
    return [program, "run", *arguments, *(["--configfile", config] if config else [])]


def attempt(line, folder, **options):
    """Run a command, with both of its streams in `stdout`."""
    folder.mkdir(exist_ok=True)
    return subprocess.run(
        line, cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, **options
    )


def finish(line, folder, **options):
    done = attempt(line, folder, **options)
    assert done.returncode == 0, done.stdout[-4000:]
    return done.stdout


def start(line, folder):
    """Start a command as a process group of its own, writing to `folder`/output.txt."""
    folder.mkdir(exist_ok=True)
    with (folder / "output.txt").open("w") as output:
        return subprocess.Popen(
            line, cwd=folder, stdout=output, stderr=output, start_new_session=True
        )


def tables(folder):
    return sorted(path.relative_to(folder) for path in folder.glob("results/**/*.parquet"))


def assert_same_tables(folder, reference, names=None):
    """The tables in `names`, by default all, hold exactly the reference's numbers."""
    if names is None:
        names = tables(reference)
        assert names and tables(folder) == names, set(names) ^ set(tables(folder))
    for name in names:
        try:
            got, expected = (pl.read_parquet(each / name) for each in (folder, reference))
            assert_frame_equal(got, expected, check_exact=True)
        except AssertionError as difference:
            raise AssertionError(f"{name} differs") from difference
