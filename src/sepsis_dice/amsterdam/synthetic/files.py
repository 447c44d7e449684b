"""Writes a synthetic extract in a real release's format."""

from pathlib import Path

from sepsis_dice.amsterdam.synthetic.extract import simulate
from sepsis_dice.amsterdam.synthetic.legacy_files import write_legacy
from sepsis_dice.amsterdam.synthetic.omop_files import write_omop
from sepsis_dice.amsterdam.synthetic.packing import pack_twice
from sepsis_dice.icu.patients.settings import SyntheticSettings
from sepsis_dice.icu.reading.download import mark_synthetic


def write_extract(
    settings: SyntheticSettings, seed: int, folder: Path, *, packed: bool = True
) -> None:
    """Fill `folder` with a release's files and a marker that says they are made up.

    Unless `packed`, the legacy release's largest table stays a plain CSV file.
    """
    mark_synthetic(folder, f"Seed {seed}, {settings}.")
    extract = simulate(settings, seed)
    write = {"legacy": write_legacy, "omop": write_omop}[settings.release]
    write(extract.admissions, extract.chunks(), folder)
    if packed and settings.release == "legacy":
        pack_twice(folder / "numericitems.csv")
