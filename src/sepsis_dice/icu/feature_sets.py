"""The named sets of feature columns in an extract's cohort."""

from collections.abc import Iterable
from typing import Literal

FeatureSet = Literal["thesis-16", "thesis-50", "wide"]

SOFA = "x_sofa"
SHOCK = "x_shock"  # 1 if lactate is above 2 mmol/l and the SOFA circulation score at least 2
VASOPRESSOR = "x_noradrenaline_max"  # µg/kg/min
AGE = "x_age"  # the middle of the age group, in years
SEX = "x_female"  # 1 or 0
PREVIOUS_DOSE = "x_previous_dose"  # mg hydrocortisone per 24 hours: the regimen in force
DAY = "x_day"  # days since admission

STATISTICS = ("mean", "min", "max", "sd")

# Their `placebo_*` columns hold values from before the dose that the state had not seen.
PLACEBO_SIGNALS = (
    "heart_rate",
    "abp_mean",
    "nibp_mean",
    "resp_rate",
    "temperature",
    "gcs",
    "lactate",
    "ph",
    "creatinine",
    "bilirubin",
    "platelets",
    "leukocytes",
    "crp",
)

_SHARED = (VASOPRESSOR, "x_fluid_balance", SOFA, AGE, SEX, "x_antibiotic_count")

THESIS_16 = (
    "x_abp_mean_mean",
    "x_nibp_mean_mean",
    "x_heart_rate_mean",
    "x_heart_rate_sd",
    "x_glucose_mean",
    "x_resp_rate_min",
    "x_leukocytes_max",
    "x_platelets_max",
    "x_aptt_max",
    "x_peep_max",
    *_SHARED,
)

_SUMMARISED = (
    "abp_diastolic",
    "abp_mean",
    "nibp_diastolic",
    "nibp_mean",
    "leukocytes",
    "heart_rate",
    "resp_rate",
    "platelets",
    "aptt",
    "peep",
)

THESIS_50 = (
    *(f"x_{concept}_{statistic}" for concept in _SUMMARISED for statistic in STATISTICS),
    *_SHARED,
    "x_noradrenaline_sum",
    "x_admission_count",
    "x_antiviral_count",
    "x_antifungal_count",
)


def feature_columns(name: FeatureSet, columns: Iterable[str]) -> list[str]:
    """The set's columns in a cohort with these `columns`; the wide set grows with the concepts."""
    if name == "wide":
        return [column for column in columns if column.startswith("x_")]
    return list({"thesis-16": THESIS_16, "thesis-50": THESIS_50}[name])
