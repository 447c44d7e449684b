"""Run the study through Slurm, cancel a job midway, resume, and compare with a local run."""

import argparse
import os
import subprocess
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.system.runs import TINY, assert_same_tables, command, finish, start, tables


def running_jobs():
    query = ["squeue", "--noheader", "--states", "RUNNING", "--format", "%i"]
    return subprocess.check_output(query, text=True).split()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--demo", action="store_true", help="the demo's size, not a tiny one")
    config = None if parser.parse_args().demo else TINY
    on_slurm = ["--profile", "profiles/slurm", "--cores", str(os.cpu_count())]
    on_slurm += ["--seconds-between-status-checks", "1"]

    with TemporaryDirectory() as scratch:
        local, cluster = Path(scratch, "local"), Path(scratch, "cluster")
        # Without this, the profile would retry the cancelled job by itself.
        process = start(command(*on_slurm, "--retries", "0", config=config), cluster)
        while not (
            (cluster / "results/cohort/steps.parquet").exists() and (jobs := running_jobs())
        ):
            assert process.poll() is None, (cluster / "output.txt").read_text()[-4000:]
            time.sleep(0.2)
        time.sleep(2)
        subprocess.run(["scancel", jobs[0]], check=True)
        assert process.wait() != 0, "the cancelled job went unnoticed"
        assert not (cluster / "results/report.html").exists()
        print(f"cancelled job {jobs[0]}; the run stopped with {len(tables(cluster))} tables")

        assert "Verdict: " in finish(command(*on_slurm, config=config), cluster)
        submitted = max(cluster.glob(".snakemake/log/*")).read_text().count("has been submitted")
        assert submitted and (cluster / "results/report.html").exists()
        print(f"resumed and finished, with {submitted} more Slurm jobs", flush=True)

        finish(command(config=config), local)
        assert_same_tables(cluster, local)
        print(f"all {len(tables(local))} tables equal the local run's")


if __name__ == "__main__":
    main()
