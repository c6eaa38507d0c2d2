"""Suites: which graphs a benchmark colors, and with which methods."""

import math
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from gym_gcp.graphs.collection import GraphSet
from gym_gcp.graphs.datasets import CITATION, catalog, is_at_hand, load_dataset
from gym_gcp.graphs.generators.specs import Spec, generate, is_spec
from gym_gcp.graphs.graph import Graph
from gym_gcp.registry import LANGUAGE_METHODS, LEARNED_BASELINES
from gym_gcp.solvers.searches import SEARCHES

BASELINES = ("greedy", "largest_first", "smallest_last", "dsatur", "rlf", "tabucol")
COLOR02 = (
    *("myciel3", "myciel4", "myciel5", "queen5_5", "huck", "david", "anna", "games120"),
    *("mug88_25", "mug100_1", "mug100_25", "2-Insertions_4", "3-Insertions_3"),
)
PAPER_METHODS = ("lomac", "lomac_paper", "partialcol", "largest_first", *LEARNED_BASELINES, "dsatur", "rlf", "tabucol")
LARGE = 200
PAPER_SIZES = (20, 40, 60, 200, 500, 1000)
EVALUATION_STREAM = 0x5EED << 32
"""Added to a benchmark's seed, so that its graphs are not those that a small seed gives in training."""


@dataclass(frozen=True)
class Suite:
    """Graphs, and what to run on them unless the caller says otherwise.

    Attributes:
        sources: The number of graphs from each spec or data set.
        finds_optima: Whether to try to prove each graph's chromatic number, for the match ratio.
        largest: For a slow method, the most vertices that it is run on.
        language: Whether the language methods join, given a model.
        features: Whether each row also gets its graph's clique features.
        only: The names of the graphs to keep, if not all.
        models: A model file for some of the methods.
        colors: For a source whose graphs are scored by their conflicts, the number of colors.
        graphs: The graphs of the user's own data set, whose name is then the only source.
        names_graphs: Whether the rows of such graphs carry their names, where those differ, in place of numbers.
        part: Which part of a split those graphs are, if they are one.
        trains_on: The data set that they are the test part of, if the benchmark trains on its other parts.
    """

    sources: dict[str, int]
    methods: tuple[str, ...] = (*BASELINES, "lomac")
    max_checks: int | None = 100_000_000
    time_limit: float | None = None
    timeout: float | None = None
    samples: int = 1
    seeds: int = 1
    max_seeds: float = math.inf
    finds_optima: bool = True
    ablation_steps: int = 0
    largest: Mapping[str, int] = field(default_factory=dict)
    language: bool = True
    features: bool = False
    only: Collection[str] | None = None
    models: Mapping[str, str] = field(default_factory=dict)
    colors: Mapping[str, int] = field(default_factory=dict)
    graphs: Sequence[Graph] | None = None
    names_graphs: bool = False
    part: str | None = None
    trains_on: GraphSet | None = None


class Case(NamedTuple):
    """One graph. Reports average over a ``group``. ``best_known`` is 0 if there is none."""

    group: str
    name: str
    graph: Graph
    best_known: int = 0
    proven: bool = False


def _random(counts: dict[int, int], families: tuple[str, ...] = ("er:n={},p=0.15", "ba:n={},m=4")) -> dict[str, int]:
    return {family.format(size): count for family in families for size, count in counts.items()}


def _files(problem: str) -> dict[str, int]:
    return {name: 1 for name, entry in catalog().items() if entry.url and entry.problem == problem}


_FOR_PROBLEMS = ("largest_first", "dsatur", "rlf", "lomac", "auto")
_PUBLISHED_CONFLICTS = (
    *("myciel5", "myciel6", "queen5_5", "queen6_6", "queen7_7", "queen8_8", "queen9_9", "queen8_12"),
    *("queen11_11", "queen13_13", *CITATION),
)
# RandCSPBench's ten mean degrees for each number of colors, at 1,024 vertices.
_ACROSS_THRESHOLDS = {
    f"gnm:n=1024,m={round(512 * (lowest + step * index))}": colors
    for colors, lowest, step in ((3, 3.32, 0.18), (5, 9.9, 0.4))
    for index in range(10)
}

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
    "dimacs": Suite({name: 1 for name in _files("") if name not in CITATION}),
    **{
        name: Suite(_files(problem), _FOR_PROBLEMS, None, 10, finds_optima=False, language=False)
        for name, problem in {"exams": "groups", "pauli": "pauli", "segments": "segments"}.items()
    },
    "policy": Suite(
        _random({size: 2000 if size < 200 else 100 for size in PAPER_SIZES}),
        ("dsatur", "rlf", "lomac", "untrained", "plain_rule"),
        finds_optima=False,
    ),
    "samples": Suite(
        _random(dict.fromkeys((20, 40, 60), 500), ("er:n={},p=0.15",)),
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
        finds_optima=False,
    ),
    "baselines": Suite(
        _random(dict.fromkeys((20, 40, 60), 100)),
        (*(f"{kind}{name}" for name in LEARNED_BASELINES for kind in ("", "untrained_")), "dsatur", "tabucol"),
    ),
    "conflicts": Suite(
        dict.fromkeys(_PUBLISHED_CONFLICTS, 1),
        ("auto", "learned_search", "annealing", "metropolis", "tabucol", "dsatur"),
        max_checks=None,
        time_limit=10,
        language=False,
        colors={name: catalog()[name].best_known for name in _PUBLISHED_CONFLICTS},
    ),
    "threshold": Suite(
        dict.fromkeys(_ACROSS_THRESHOLDS, 20),
        ("learned_search", "untrained_search", "noise_tuned_search", "metropolis", "tabucol"),
        max_checks=None,
        time_limit=2,
        language=False,
        colors=_ACROSS_THRESHOLDS,
    ),
    "ablations": Suite({}, (), seeds=8, ablation_steps=48_000, language=False),
}
_LIKE_THE_PAPER = Suite(
    SUITES["random"].sources | SUITES["color02"].sources | SUITES["citation"].sources,
    PAPER_METHODS,
    time_limit=10,
    timeout=60,
    seeds=5,
    ablation_steps=100_000,
    largest={"lomac_paper": 1000, "mcss": 1000} | dict.fromkeys(LANGUAGE_METHODS, LARGE),
)
_WHOLE_DIMACS = replace(
    SUITES["dimacs"],
    methods=tuple(dict.fromkeys((*BASELINES, *SEARCHES, "annealing", "cp_sat", "selected", "auto", "lomac"))),
    time_limit=10,
    finds_optima=False,
    max_seeds=1,
    language=False,
)
COMPOSITES = {"paper": [_LIKE_THE_PAPER, _WHOLE_DIMACS]}
QUICK = {"count": 5, "large_count": 1, "seeds": 2, "time_limit": 0.3, "max_checks": 10_000_000, "ablation_steps": 2000}
"""What ``--quick`` sets."""


def find_suites(name: str) -> list[Suite]:
    """Return a name's suites, or one of a single spec or published data set."""
    return COMPOSITES[name] if name in COMPOSITES else [_find_suite(name)]


def _find_suite(name: str) -> Suite:
    if name in SUITES:
        return SUITES[name]
    if is_spec(name):
        return Suite({Spec(name).text: 100})
    if name in catalog():
        return Suite({name: 1})
    names = ", ".join([*SUITES, *COMPOSITES])
    raise ValueError(
        f"unknown suite {name!r}; choose from {names}, or give a spec, a data set, or an existing file or folder"
    )


def graphs_to_draw(suite: Suite, spec: str, count: int | None, large_count: int | None) -> int:
    return (large_count if Spec(spec).max_vertices >= LARGE else None) or count or suite.sources[spec]


def cases(
    suite: Suite, seed: int, count: int | None = None, large_count: int | None = None, local_only: bool = False
) -> Iterator[Case]:
    """Yield the suite's graphs. The counts replace the number drawn from each spec, and from each large one."""
    for source in suite.sources:
        if suite.graphs is not None:
            yield from _own_cases(source, suite.graphs, suite.names_graphs)
        elif is_spec(source):
            wanted = graphs_to_draw(suite, source, count, large_count)
            for index, graph in enumerate(generate(source, wanted, EVALUATION_STREAM + seed)):
                yield Case(source, f"{source}#{index}", graph)
        elif not local_only or is_at_hand(source):
            entry = catalog()[source]
            yield Case(source, source, load_dataset(source), entry.best_known, entry.proven)


def _own_cases(group: str, graphs: Sequence[Graph], by_name: bool) -> Iterator[Case]:
    by_name = by_name and len({graph.name for graph in graphs} - {""}) == len(graphs)
    for index, graph in enumerate(graphs):
        name = group if len(graphs) == 1 else f"{group}#{graph.name if by_name else index}"
        yield Case(group, name, graph)
