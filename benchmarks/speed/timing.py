"""Timing several contestants fairly on a shared machine."""

import contextlib
import importlib.util
import statistics
import time
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor, wait

import psutil


def medians(contestants: Mapping[str, Callable[[], float]], rounds: int) -> dict[str, float]:
    """Take turns, so that a slow spell hits all alike, and return each one's median figure."""
    figures = [{name: measure() for name, measure in contestants.items()} for _ in range(rounds)]
    return {name: statistics.median(figure[name] for figure in figures) for name in contestants}


def timed(work: Callable[[], object]) -> Callable[[], float]:
    """Return a function that does ``work`` and returns its seconds."""

    def measure() -> float:
        started = time.perf_counter()
        work()
        return time.perf_counter() - started

    return measure


def installed(module: str) -> bool:
    return importlib.util.find_spec(module) is not None


def peak_memory(process: psutil.Process, work: Callable[[], object]) -> int:
    """Return the most bytes that a process held, sampled every few milliseconds, while ``work`` ran."""
    peak = 0
    with ThreadPoolExecutor(1) as pool, contextlib.suppress(psutil.NoSuchProcess):
        running = pool.submit(work)
        while wait([running], 0.005).not_done:
            peak = max(peak, process.memory_info().rss)
    running.result()
    return peak
