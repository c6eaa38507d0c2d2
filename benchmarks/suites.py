"""Suites: which graphs a benchmark colors, and with which methods."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from gym_gcp.graphs.datasets import CITATION, catalog, find_local, load_dataset
from gym_gcp.graphs.files import read_graphs
from gym_gcp.graphs.graph import Graph
from gym_gcp.graphs.specs import Spec, generate, is_spec

BASELINES = ("greedy", "largest_first", "smallest_last", "dsatur", "rlf", "tabucol")
COLOR02 = (
    *("myciel3", "myciel4", "myciel5", "queen5_5", "huck", "david", "anna", "games120"),
    *("mug88_25", "mug100_1", "mug100_25", "2-Insertions_4", "3-Insertions_3"),
)
PAPER_SIZES = (20, 40, 60, 200, 500, 1000)
EVALUATION_STREAM = 0x5EED << 32
"""Added to a benchmark's seed, so that its graphs are not those that a small seed gives in training."""


@dataclass(frozen=True)
class Suite:
    """``sources`` maps each spec, data set or path to its number of graphs."""

    sources: dict[str, int]
    methods: tuple[str, ...] = (*BASELINES, "lomac")
    max_checks: int = 100_000_000
    samples: int = 1
    proofs: bool = True


class Case(NamedTuple):
    """One graph. Reports average over a ``group``. ``best_known`` is 0 if there is none."""

    group: str
    name: str
    graph: Graph
    best_known: int = 0
    proven: bool = False


def _random(counts: dict[int, int], families: tuple[str, ...] = ("er:n={},p=0.15", "ba:n={},m=4")) -> dict[str, int]:
    return {family.format(size): count for family in families for size, count in counts.items()}


SUITES = {
    "quick": Suite(
        _random({20: 100, 40: 100, 60: 100, 200: 20}, ("er:n={},p=0.15",))
        | {"ba:n=60,m=4": 100}
        | dict.fromkeys(("karate", "lesmis", "myciel5", "queen5_5", "queen8_8"), 1),
        max_checks=10_000_000,
    ),
    "random": Suite(_random(dict.fromkeys(PAPER_SIZES, 100))),
    "color02": Suite(dict.fromkeys(COLOR02, 1)),
    "citation": Suite(dict.fromkeys(CITATION, 1)),
    "dimacs": Suite({name: 1 for name, entry in catalog().items() if entry.url and name not in CITATION}),
    "policy": Suite(
        _random({size: 2000 if size < 200 else 100 for size in PAPER_SIZES}),
        ("dsatur", "rlf", "lomac", "untrained", "plain_rule"),
        proofs=False,
    ),
    "samples": Suite(
        _random(dict.fromkeys((20, 40, 60), 1000), ("er:n={},p=0.15",)),
        ("lomac", "untrained", "plain_rule"),
        samples=64,
    ),
    "shortcuts": Suite(
        {
            "er:n=40,p=0.15": 2000,
            "er:n=200,p=0.15": 100,
            "ba:n=500,m=4": 100,
            "geometric:n=1000,r=0.04": 50,
            "gnm:n=3000,m=30000": 10,
        },
        ("lomac", "no_merging", "no_peeling", "no_components", "one_per_pass"),
        proofs=False,
    ),
}


def find_suite(name: str) -> Suite:
    """Return a named suite, or one of a single spec, data set or file."""
    if name in SUITES:
        return SUITES[name]
    if is_spec(name):
        return Suite({Spec(name).text: 100})
    if name in catalog() or Path(name).is_file():
        return Suite({name: 1})
    raise ValueError(
        f"unknown suite {name!r}; choose from {', '.join(SUITES)}, or give a graph spec, a data set or an existing file"
    )


def cases(suite: Suite, seed: int, count: int | None = None, local_only: bool = False) -> Iterator[Case]:
    """Yield the suite's graphs. ``count`` replaces the number drawn from each spec."""
    for source, default_count in suite.sources.items():
        if is_spec(source):
            for index, graph in enumerate(generate(source, count or default_count, EVALUATION_STREAM + seed)):
                yield Case(source, f"{source}#{index}", graph)
        elif source not in catalog():
            graphs = read_graphs(source)
            for index, graph in enumerate(graphs):
                yield Case(source, f"{source}#{index}" if len(graphs) > 1 else source, graph)
        elif not local_only or find_local(source):
            entry = catalog()[source]
            yield Case(source, source, load_dataset(source), entry.best_known, entry.proven)
