import polars as pl
from polars.testing import assert_frame_equal

from tests.system.runs import command, finish

STAYS = "results/cohort/stays.parquet"


def test_a_generated_download_runs_as_raw_and_stays_synthetic(tmp_path):
    made, given = tmp_path / "made", tmp_path / "given"
    settings = "synthetic={release: mimic-iv, stays: 40}"
    finish(command(STAYS, "--config", settings, config=None), made)
    finish(command(STAYS, "--config", f"raw={made}/data/synthetic", config=None), given)
    stays = pl.read_parquet(given / STAYS)
    assert_frame_equal(stays, pl.read_parquet(made / STAYS))
    assert stays["died_in_hospital"].null_count() == 0
    assert "Synthetic" in (given / "results/source.txt").read_text()
