"""Medicines known by their names in orders and in the record of doses given."""

from pathlib import Path

import polars as pl

from sepsis_dice.files.settings import read_settings

_STEMS = read_settings(Path(__file__).with_suffix(".yaml"))
ANTI_INFECTIVES: dict[str, list[str]] = {
    name: _STEMS[name] for name in ("antibiotic", "antifungal", "antiviral")
}
SIGN_OF_INFECTION: list[str] = _STEMS["antibiotic"] + _STEMS["also_sign_of_infection"]
STEROIDS: dict[str, float] = _STEMS["corticosteroid"]


def named(column: str, stems: list[str]) -> pl.Expr:
    return pl.col(column).str.contains_any(stems, ascii_case_insensitive=True)


def stem(column: str, stems: list[str]) -> pl.Expr:
    """Of these stems, the one that begins first in a name."""
    return pl.col(column).str.to_lowercase().str.extract(f"({'|'.join(stems)})")


def wanted_orders(rows: pl.DataFrame) -> pl.DataFrame:
    """The rows of `prescriptions` for any of these medicines. A `BASE` row is a drug's solvent."""
    stems = [*STEROIDS, *(stem for stems in ANTI_INFECTIVES.values() for stem in stems)]
    return rows.filter(named("drug", stems), ~named("drug_type", ["base"]).fill_null(False))
