"""Kill the workflow at random moments. The same command must finish it, with the same numbers."""

import argparse
import os
import random
import shutil
import signal
import subprocess
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.system.runs import assert_same_tables, command, finish, start, tables

WAYS = {
    "SIGKILL to all": lambda pid: os.killpg(pid, signal.SIGKILL),
    "SIGKILL to Snakemake alone, whose jobs live on": lambda pid: os.kill(pid, signal.SIGKILL),
    "SIGTERM to all": lambda pid: os.killpg(pid, signal.SIGTERM),
    "Ctrl-C": lambda pid: os.killpg(pid, signal.SIGINT),
}


def killed_after(seconds, way, line, folder):
    """False if the run ended first."""
    process = start(line, folder)
    try:
        process.wait(seconds)
    except subprocess.TimeoutExpired:
        WAYS[way](process.pid)
        process.wait()
        return True
    assert process.returncode == 0, (folder / "output.txt").read_text()[-4000:]
    return False


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=20)
    parser.add_argument("--in-a-row", type=int, default=1, help="kills before a run may finish")
    parser.add_argument("--cores", default="2")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--target", default="all")
    options = parser.parse_args()
    chance, line = random.Random(options.seed), command(options.target, "--cores", options.cores)

    with TemporaryDirectory() as scratch:
        reference, folder = Path(scratch, "undisturbed"), Path(scratch, "disturbed")
        began = time.monotonic()
        finish(line, reference)
        longest = (time.monotonic() - began) * min(1, 2 / options.in_a_row)
        kills = 0
        while kills < options.kills:
            for _ in range(min(options.in_a_row, options.kills - kills)):
                seconds, way = chance.uniform(0, longest), list(WAYS)[kills % len(WAYS)]
                if not killed_after(seconds, way, line, folder):
                    break
                kills += 1
                # Whatever looks finished must be.
                assert_same_tables(folder, reference, left := tables(folder))
                print(f"kill {kills}: {way} at {seconds:.1f} s left {len(left)} tables", flush=True)
            finish(line, folder)
            assert_same_tables(folder, reference)
            assert not [*folder.rglob("*.partial"), *folder.glob(".snakemake/partial/*")]
            print(f"  finished; all {len(tables(folder))} tables equal the undisturbed run's")
            shutil.rmtree(folder)


if __name__ == "__main__":
    main()
