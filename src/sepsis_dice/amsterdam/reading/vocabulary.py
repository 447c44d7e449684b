"""Words and groups that both releases use, and what they stand for."""

import polars as pl

from sepsis_dice.icu.reading.csv_rows import trimmed

DIED = "Overleden"
CARDIAC_SURGERY = "Cardiochirurgie"
MEDIUM_CARE = "MC"
USUAL_WEIGHT = 80.0  # for dose rates, where the weight is unknown
AGES = {"18-39": 30, "40-49": 45, "50-59": 55, "60-69": 65, "70-79": 75, "80+": 85}
WEIGHTS = {
    "59-": 55,
    "60-69": 65,
    "70-79": 75,
    "80-89": 85,
    "90-99": 95,
    "100-109": 105,
    "110+": 115,
}
DRUG_UNITS = {6: "ml", 9: "g", 10: "mg", 11: "µg", 180: "IE"}
TIME_UNITS = {4: "min", 5: "uur", 100: "dag"}
MILLIGRAMS = {"g": 1000.0, "mg": 1.0, "µg": 0.001}
MINUTES = {"min": 1.0, "uur": 60.0, "dag": 1440.0}


def died_in_icu(destination: str) -> pl.Expr:
    """Null where the destination is empty: the outcome is unknown."""
    return trimmed(destination).str.contains(f"(?i){DIED}")
