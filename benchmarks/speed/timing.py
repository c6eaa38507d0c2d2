"""Timing several contestants fairly on a shared machine."""

import statistics
import time
from collections.abc import Callable, Mapping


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
