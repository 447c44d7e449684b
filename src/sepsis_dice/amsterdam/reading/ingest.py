"""From a download to typed Parquet tables."""

import json
import logging
from pathlib import Path

from sepsis_dice.amsterdam.reading import legacy, omop
from sepsis_dice.amsterdam.reading.sources import READ, find_extract
from sepsis_dice.amsterdam.records import MANIFEST
from sepsis_dice.icu.reading.download import look_into
from sepsis_dice.icu.reading.parquet import writing
from sepsis_dice.icu.reading.reader import Reader

logger = logging.getLogger(__name__)


def ingest(raw: Path, folder: Path) -> dict[str, int]:
    """Read the extract at `raw` into the new `folder`, and return each file's number of rows."""
    extract = find_extract(look_into(raw, READ, quick=False))
    release = {"legacy": legacy, "omop": omop}[extract.release]
    with Reader(extract.files, release.LAYOUTS) as reader:
        with writing(folder):
            folder.mkdir(parents=True)
        units = release.read(reader, folder)
    with writing(folder / MANIFEST):
        manifest = {"release": extract.release, "rows": reader.rows, "units": sorted(units)}
        (folder / MANIFEST).write_text(json.dumps(manifest, indent=2), encoding="utf-8")
    logger.info("Rows read from the %s release: %s", extract.release, reader.rows)
    return reader.rows
