"""Suites of graphs, the runner, reports and speed measurements."""

from gym_gcp.benchmarks.results import Results
from gym_gcp.benchmarks.runner import benchmark

__all__ = ["Results", "benchmark"]
