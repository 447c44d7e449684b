"""Made-up values of the measurements that no simulated clinician reads, and what moves each."""

from typing import NamedTuple


class Signal(NamedTuple):
    schedule: str | float  # monitor, ventilator, gas; or the chance of a result in a round of tests
    typical: float
    spread: float  # a standard deviation, or the factor that one stands for if `skewed`
    driver: str = "severity"
    slope: float = 0.3  # in standard deviations
    skewed: bool = False


def _skewed(
    chance: str | float, typical: float, factor: float, driver: str, slope: float
) -> Signal:
    return Signal(chance, typical, factor, driver, slope, skewed=True)


SIGNALS = {
    "abp_systolic": Signal("monitor", 118, 12, "pressure", 1.0),
    "abp_diastolic": Signal("monitor", 59, 7, "pressure", 1.1),
    "resp_rate": Signal("monitor", 20, 4.5, "severity", 0.8),
    "spo2": Signal("monitor", 96, 2, "lung", -0.6),
    "temperature": Signal("monitor", 37.4, 0.6, "inflammation", 0.9),
    "nibp_systolic": Signal(0.5, 118, 16, "pressure", 0.8),
    "nibp_mean": Signal(0.8, 78, 9, "pressure", 1.1),
    "nibp_diastolic": Signal(0.8, 60, 9, "pressure", 0.9),
    "temperature_skin": Signal(0.3, 32, 2.5, "tone", -0.5),
    "cvp": Signal(0.5, 11, 4, "kidney"),
    "pap_systolic": Signal(0.1, 38, 10, "lung"),
    "pap_mean": Signal(0.1, 27, 7, "lung"),
    "pap_diastolic": Signal(0.1, 19, 5, "lung"),
    "cardiac_output": _skewed(0.1, 5.8, 1.3, "inflammation", 0.4),
    "icp": Signal(0.05, 11, 5, "brain"),
    "etco2": Signal("ventilator", 36, 6, "lung"),
    "peep": Signal("ventilator", 8, 2, "lung", 1.2),
    "peep_measured": Signal("ventilator", 8.4, 2, "lung", 1.2),
    "fio2": _skewed("ventilator", 38, 1.15, "lung", 1.3),
    "fio2_set": _skewed("ventilator", 38, 1.15, "lung", 1.3),
    "peak_pressure": Signal("ventilator", 22, 5, "lung", 0.8),
    "plateau_pressure": Signal("ventilator", 19, 4, "lung", 0.8),
    "mean_airway_pressure": Signal("ventilator", 13, 3, "lung", 0.8),
    "pressure_support": Signal("ventilator", 11, 4, "lung"),
    "pressure_control": Signal("ventilator", 15, 4, "lung"),
    "tidal_volume": Signal("ventilator", 480, 90, "lung", -0.2),
    "minute_volume": Signal("ventilator", 9.5, 2.2),
    "resp_rate_set": Signal("ventilator", 18, 4),
    "compliance": _skewed("ventilator", 45, 1.4, "lung", -0.6),
    "pao2": _skewed("gas", 100, 1.2, "lung", -0.6),
    "paco2": _skewed("gas", 41, 1.18, "lung", 0.3),
    "ph": Signal("gas", 7.4, 0.05, "severity", -0.9),
    "bicarbonate": Signal("gas", 24.5, 3.5, "severity", -0.7),
    "base_excess": Signal("gas", 0, 3.5, "severity", -0.9),
    "sao2": Signal("gas", 96, 2, "lung", -0.6),
    "glucose": _skewed("gas", 7.4, 1.25, "steroid", 0.5),
    "anion_gap": Signal(0.8, 9, 3, "severity", 0.6),
    "leukocytes": _skewed(0.95, 12.5, 1.25, "inflammation", 1.6),
    "platelets": _skewed(0.95, 200, 1.35, "liver", -1.4),
    "aptt": _skewed(0.9, 40, 1.2, "liver", 0.9),
    "inr": _skewed(0.8, 1.3, 1.2, "liver", 0.8),
    "fibrinogen": _skewed(0.05, 4.2, 1.4, "inflammation", 0.5),
    "hemoglobin": Signal(0.95, 6.2, 0.9, "severity", -0.3),
    "hematocrit": Signal(0.9, 0.31, 0.045, "severity", -0.3),
    "erythrocytes": Signal(0.08, 3.4, 0.5, "severity", -0.3),
    "mcv": Signal(0.05, 90, 6, "severity", 0),
    "neutrophils": _skewed(0.08, 10, 1.4, "inflammation", 1.0),
    "lymphocytes": _skewed(0.08, 1.0, 1.7, "severity", -0.4),
    "monocytes": _skewed(0.08, 0.7, 1.7, "inflammation", 0.3),
    "eosinophils": _skewed(0.08, 0.1, 2.2, "steroid", -0.4),
    "sodium": Signal(0.95, 141, 4.5, "steroid", 0.2),
    "potassium": Signal(0.95, 4.1, 0.45, "kidney", 0.5),
    "chloride": Signal(0.8, 107, 5, "severity", 0.1),
    "calcium": Signal(0.6, 2.02, 0.16, "severity", -0.3),
    "calcium_ionised": Signal(0.8, 1.14, 0.07, "severity", -0.3),
    "magnesium": _skewed(0.6, 0.88, 1.2, "kidney", 0.3),
    "phosphate": _skewed(0.6, 1.05, 1.35, "kidney", 0.7),
    "creatinine": _skewed(0.95, 92, 1.25, "kidney", 2.2),
    "urea": _skewed(0.6, 10, 1.5, "kidney", 1.0),
    "egfr": _skewed(0.6, 65, 1.3, "kidney", -1.8),
    "bilirubin": _skewed(0.55, 11, 1.5, "liver", 1.6),
    "albumin": Signal(0.5, 21, 4.5, "severity", -0.5),
    "alt": _skewed(0.35, 42, 2.2, "liver", 0.7),
    "ast": _skewed(0.35, 55, 2.2, "liver", 0.8),
    "alkaline_phosphatase": _skewed(0.3, 95, 1.8, "liver", 0.3),
    "ggt": _skewed(0.3, 70, 2.3, "liver", 0.3),
    "ldh": _skewed(0.3, 340, 1.7, "severity", 0.6),
    "amylase": _skewed(0.15, 80, 2.2, "severity", 0.2),
    "ck": _skewed(0.4, 220, 3.0, "severity", 0.3),
    "ck_mb": _skewed(0.2, 8, 2.6, "tone", 0.3),
    "troponin_t": _skewed(0.12, 0.08, 3.2, "tone", 0.5),
    "nt_probnp": _skewed(0.06, 2500, 3.2, "kidney", 0.5),
    "crp": _skewed(0.7, 110, 1.4, "inflammation", 1.5),
    "procalcitonin": _skewed(0.05, 2.5, 2.5, "inflammation", 1.2),
    "cortisol": _skewed(0.04, 550, 1.7, "severity", 0.4),
    "tsh": _skewed(0.06, 1.2, 2.5, "severity", -0.2),
}
