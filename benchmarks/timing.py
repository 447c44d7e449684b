"""Timing a step in a process of its own, so that the peak memory is that step's."""

import multiprocessing
import resource
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from typing import Any, NamedTuple


class Run(NamedTuple):
    seconds: float
    cpu_seconds: float
    peak_gb: float
    result: Any


def _timed(function: Callable, *arguments: Any) -> Run:
    wall, cpu = time.perf_counter(), time.process_time()
    result = function(*arguments)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
    return Run(time.perf_counter() - wall, time.process_time() - cpu, peak, result)


def run(label: str, function: Callable, *arguments: Any) -> Run:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        done = pool.submit(_timed, function, *arguments).result()
    print(
        f"  {label:34}{done.seconds:7.1f} s{done.cpu_seconds:7.1f} CPU s{done.peak_gb:6.2f} GB",
        flush=True,
    )
    return done


def projected(small: tuple[float, float], large: tuple[float, float], size: float) -> float:
    """The line through two (size, figure) points, at `size`. It never falls."""
    (few, low), (many, high) = small, large
    return high + max(high - low, 0) / (many - few) * (size - many)
