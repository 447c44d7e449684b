"""Chance as a function of the patient and the hour, so that no treatment shifts any draw."""

from functools import cache

import numpy as np
from scipy.special import ndtri

_LEVELS = 2**16
_NORMAL = ["severity", "momentum", "inflammation", "tone", "lung", "kidney", "liver", "brain"]
_NORMAL += ["pulse", "pressure", "lactate", "target"]
_UNIFORM = ["crisis", "test", "limit", "course", "regimen", "pump", "step", "bolus"]
_UNIFORM += ["drip", "volume", "discharge", "unused"]


def draw_luck(key: np.ndarray, hour: np.ndarray) -> dict[str, np.ndarray]:
    """One hour's draws by name: standard normal, or uniform on (0, 1). `key` is uint64."""
    words = (len(_NORMAL) + len(_UNIFORM)) // 4
    counter = hour.astype(np.uint64) * np.uint64(words) + np.arange(words, dtype=np.uint64)[:, None]
    # Each 64-bit word gives four draws.
    quarters = _splitmix(key, counter).view(np.uint16).reshape(words, -1, 4)
    levels = quarters.transpose(0, 2, 1).reshape(4 * words, -1)
    normal = _normal_quantiles().take(levels[: len(_NORMAL)])
    uniform = (levels[len(_NORMAL) :] + np.float32(0.5)) / _LEVELS
    return dict(zip(_NORMAL + _UNIFORM, [*normal, *uniform], strict=True))


def draw_keys(count: int, rng: np.random.Generator) -> np.ndarray:
    return rng.integers(2**64, size=count, dtype=np.uint64)


def _splitmix(key: np.ndarray, counter: np.ndarray) -> np.ndarray:
    """SplitMix64 (Steele, Lea and Flood, 2014)."""
    bits = key + counter * np.uint64(0x9E3779B97F4A7C15)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        bits = (bits ^ (bits >> np.uint64(shift))) * np.uint64(factor)
    return bits ^ (bits >> np.uint64(31))


@cache
def _normal_quantiles() -> np.ndarray:
    return ndtri((np.arange(_LEVELS) + 0.5) / _LEVELS).astype(np.float32)
