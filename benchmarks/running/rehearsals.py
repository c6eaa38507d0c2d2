"""The usual methods on small graphs, so that another process can compile them. See `compiling_ahead`."""

from gym_gcp.benchmarks.running.jobs import FindOptimum
from gym_gcp.benchmarks.running.suites import Suite
from gym_gcp.coloring import color
from gym_gcp.graphs.generators.families import mycielski, queen


def default_methods() -> None:
    for graph in (queen(6, 6), mycielski(5)):
        FindOptimum(graph)(None)
        for method in Suite.methods:
            color(graph, method, max_checks=100_000)
