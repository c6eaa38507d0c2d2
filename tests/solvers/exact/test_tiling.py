"""Tiling by color classes agrees with backtracking, and gives up on graphs of another shape."""

import itertools

import networkx as nx
import numpy as np
import pytest

from gym_gcp import Graph, as_graph, color, generate, load_dataset, problems
from gym_gcp._numba.random import random_state
from gym_gcp.solvers.core.result import verify
from gym_gcp.solvers.core.task import ImpossibleError, Task
from gym_gcp.solvers.exact.tiling import tiling


def verdict(graph, num_colors):
    """Return whether the colors suffice, or None if the search gave up. Its turns are short, so it resumes often."""
    steps = tiling(Task(graph, num_colors, None, random_state(0), turn_checks=2_000))
    try:
        while True:
            next(steps)
    except ImpossibleError:
        return False
    except StopIteration as finish:
        return None if finish.value is None else bool(verify(graph, finish.value).max() < num_colors)


def test_it_agrees_with_backtracking_on_unions_of_cliques():
    generator, verdicts = np.random.default_rng(0), []
    for _ in range(150):
        size, count = generator.integers(3, 7), generator.integers(3, 6)
        cliques = [*np.arange(size * count).reshape(count, size)]
        for _ in range(generator.integers(2, 3 * count)):
            cliques.append(generator.permutation(size * count)[: generator.integers(2, size + 1)])
        graph = Graph.from_edges(size * count, [pair for own in cliques for pair in itertools.combinations(own, 2)])
        verdicts.append(found := verdict(graph, int(size)))
        assert found in (None, color(graph, "backtracking_dsatur", max_checks=10**10).num_colors <= size)
    assert min(verdicts.count(True), verdicts.count(False)) > 30


def test_it_knows_which_regular_graphs_split_into_matchings():
    assert verdict(problems.edges(nx.petersen_graph()), 3) is False
    assert verdict(problems.edges(nx.dodecahedral_graph()), 3) is True


def test_it_gives_up_on_other_shapes_and_on_too_many_classes():
    assert verdict(generate("er:n=60,p=0.5", 1)[0], 11) is None
    assert verdict(as_graph(nx.cartesian_product(nx.complete_graph(9), nx.complete_graph(9))), 9) is None


@pytest.mark.parametrize(("name", "colors"), [("queen9_9", 10), ("queen11_11", 11)])
def test_auto_settles_the_queens(name, colors):
    result = color(load_dataset(name), max_checks=10**10)
    assert (result.num_colors, result.optimal) == (colors, True)
