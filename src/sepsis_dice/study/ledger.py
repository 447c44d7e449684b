"""A record of every comparison that gave a verdict here, since trying several voids the 95%."""

import hashlib
import json
from pathlib import Path

import numpy as np
import polars as pl

LEDGER = Path("results/comparisons")


def record_comparison(
    folder: Path, rows: pl.DataFrame, sides: list[np.ndarray], name: str, subgroups: list[str]
) -> dict[str, int]:
    """Count the distinct comparisons on these patients, this one included, and those on others.

    Two are the same if their rows and their policies' choices are, whatever they are called.
    """
    patients = _digest(
        rows["patient"].unique().sort().cast(pl.String).to_frame().write_csv().encode()
    )
    features = [name for name in rows.columns if name.startswith("x_")]
    records = rows.select("episode", "step", "action", "reward").write_csv()
    choices = (_digest(np.nan_to_num(side, nan=-1).round(4).tobytes()) for side in sides)
    key = _digest("".join([records, *features, *choices, *sorted(subgroups)]).encode())
    folder.mkdir(parents=True, exist_ok=True)
    entry = json.dumps({"comparison": name, "subgroups": subgroups})
    (folder / f"{patients}-{key}.json").write_text(entry, encoding="utf-8")
    here = len(list(folder.glob(f"{patients}-*.json")))
    return {"on_these_patients": here, "on_others": len(list(folder.glob("*.json"))) - here}


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]
