"""Every method on many generated graphs, against an exact solver that shares no code with them."""

import itertools

import networkx as nx
import numpy as np
import pytest
from ortools.sat.python import cp_model

from gym_gcp import METHODS, Graph, color, generate, min_conflicts, problems
from gym_gcp.agents import model_files
from gym_gcp.agents.compact.ways import Way
from gym_gcp.agents.decoding.decoder import Shortcuts, decode
from gym_gcp.registry import LANGUAGE_METHODS

SPECS = [
    "er:n=1..12,p=0..1",
    "er:n=10..34,p=0.1..0.6",
    "er:n=10..26,p=0.6..1",
    "gnm:n=20..40,m=15..100",
    "ba:n=8..40,m=1..6",
    "geometric:n=5..40,r=0.1..0.6",
    "planted:n=10..36,k=2..6,p=0.2..0.8",
    "cliques:n=10..36,size=2..5,degree=1..14",
    "culberson_weighted:n=12..32,k=3..8,p=0.3..0.9,alpha=0..1,gamma=1",
    "culberson_flat:n=12..36,k=3..6,p=0.3..0.7",
]


def can_color(graph, count, fixed):
    """Whether ``count`` colors suffice, when vertices of different fixed colors differ and of equal ones agree."""
    clique = nx.max_weight_clique(graph, None)[0]
    palette = sorted(set(fixed.values()))
    if count < max(len(clique), len(palette)):
        return False
    given = {v: palette.index(c) for v, c in fixed.items()} or {v: place for place, v in enumerate(clique)}
    model = cp_model.CpModel()
    has = {v: [model.new_bool_var("") for _ in range(count)] for v in graph}
    for v in graph:
        model.add_bool_or([has[v][given[v]]] if v in given else has[v])
    for (u, v), c in itertools.product(graph.edges, range(count)):
        model.add_bool_or([~has[u][c], ~has[v][c]])
    solver = cp_model.CpSolver()
    solver.parameters.num_workers = 1
    return solver.solve(model) != cp_model.INFEASIBLE


@pytest.mark.parametrize("spec", SPECS)
def test_colorings_are_proper_and_bounds_are_true(spec, thorough):
    generator = np.random.default_rng(0)
    for seed, graph in enumerate(generate(spec, 1000 if thorough else 8, seed=8)):
        original, fixed, bounds, optima = graph.to_networkx(), {}, set(), set()
        if seed % 4 == 3:
            proper = nx.greedy_color(original, lambda vertices, _: generator.permutation(list(vertices)).tolist())
            fixed = {vertex: 3 * proper[vertex] for vertex in original if generator.random() < 0.2}
        for method in METHODS.keys() - LANGUAGE_METHODS:
            checks = 5000 if method in ("eco_dqn", "gnn_gcp", "sat_drl", "mcss") else 2_000_000
            result = color(graph, method, max_checks=checks, seed=seed, fixed=fixed)
            assert all(result.colors[u] != result.colors[v] for u, v in original.edges), (method, seed)
            assert fixed.items() <= result.colors.items(), (method, seed)
            assert result.num_colors == len(set(result.colors.values())), (method, seed)
            bounds.add(result.lower_bound)
            optima |= {result.num_colors} if result.optimal else set()
        for count in optima | {max(bounds)}:
            assert not can_color(original, count - 1, fixed), (count, seed)


def line_graph(generator):
    return problems.edges(nx.random_regular_graph(int(generator.integers(2, 6)), 8, seed=generator))


def mycielskian(generator):
    edges = np.array(nx.mycielskian(nx.gnm_random_graph(7, generator.integers(5, 16), seed=generator)).edges)
    return Graph.from_edges(15, generator.permutation(15)[edges[generator.integers(2) :]])


def union_of_cliques(generator):
    cliques = [*np.arange(20).reshape(4, 5), *(generator.permutation(20)[:5] for _ in range(generator.integers(2, 9)))]
    return Graph.from_edges(20, [pair for own in cliques for pair in itertools.combinations(own, 2)])


@pytest.mark.parametrize("draw", [line_graph, mycielskian, union_of_cliques])
def test_auto_and_each_way_to_play_on_graphs_that_invite_a_proof(draw, thorough):
    generator, network = np.random.default_rng(0), model_files.read_network(model_files.PRETRAINED)
    for seed in range(1000 if thorough else 10):
        exact = color(graph := draw(generator), max_checks=10**9, seed=seed)
        assert exact.optimal and not can_color(graph.to_networkx(), exact.num_colors - 1, {}), seed
        for way in Way:
            decoded = decode(network, [graph], 1 + seed % 2, seed, Shortcuts(way=way))
            assert (np.diff(decoded.colors[0][graph.edges]) != 0).all(), (way, seed)
            assert decoded.bounds[0] <= exact.num_colors, (way, seed)


@pytest.mark.parametrize("method", sorted(METHODS.keys() - LANGUAGE_METHODS))
def test_conflicts_are_counted_truly(method, thorough):
    for seed, graph in enumerate(generate("er:n=8..16,p=0.3..0.7", 300 if thorough else 2, seed=8)):
        result = min_conflicts(graph, count := 2 + seed % 4, method, max_checks=2000, seed=seed)
        colors = np.array([result.colors[label] for label in graph.labels])
        assert set(colors) <= set(range(count)), seed
        assert result.conflicts == np.count_nonzero(np.diff(colors[graph.edges]) == 0), seed
