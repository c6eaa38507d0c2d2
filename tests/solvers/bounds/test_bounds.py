"""Bounds, proofs and reductions never contradict an exact solver."""

import networkx as nx
import numpy as np
import pytest
from helpers import chromatic_number, graphs
from hypothesis import given
from hypothesis import strategies as st

from gym_gcp import as_graph, color, generate, load_dataset
from gym_gcp._numba.random import random_state
from gym_gcp.solvers.constructive.heuristics import first_fit
from gym_gcp.solvers.core.result import verify
from gym_gcp.solvers.core.task import ImpossibleError, Task
from gym_gcp.solvers.exact.refutation import clique_search
from gym_gcp.solvers.reductions.components import SearchReducer
from gym_gcp.solvers.reductions.merging import bound_and_merges
from gym_gcp.solvers.reductions.removal import peel_dominated


@pytest.mark.parametrize("spec", ["er:n=15..35,p=0.1..0.6", "ba:n=15..40,m=3..5", "geometric:n=30,r=0.3..0.5"])
def test_the_exact_methods_agree(spec):
    for graph in generate(spec, 40):
        results = [color(graph, method, max_checks=10**10) for method in ("cp_sat", "backtracking_dsatur", "auto")]
        assert len({result.num_colors for result in results}) == 1
        assert all(result.optimal for result in results)
        assert color(graph, "dsatur").lower_bound <= results[0].num_colors


@given(graphs(10) | st.builds(nx.barabasi_albert_graph, st.integers(8, 13), st.integers(2, 4), st.integers(0, 999)))
def test_merging_forced_vertices_keeps_the_bound_reachable(original):
    graph = as_graph(original)
    bound, merged_into = bound_and_merges(graph.indptr, graph.indices)
    merged = nx.relabel_nodes(original, dict(enumerate(merged_into.tolist())))
    assert nx.number_of_selfloops(merged) == 0
    assert bound < chromatic_number(original) or chromatic_number(merged) == bound == chromatic_number(original)


@given(graphs(25), st.integers(1, 6))
def test_reduced_vertices_fit_without_a_new_color(original, num_colors):
    graph, present = as_graph(original), np.ones(len(original), bool)
    removed = peel_dominated(graph.indptr, graph.indices, present, num_colors)
    core, colors = original.subgraph(np.flatnonzero(present).tolist()), np.full(len(original), -1, np.int32)
    assert sorted([*removed, *core]) == sorted(original)
    assert not any(set(core[u]) <= set(core[v]) for u in core for v in core if u != v)
    colors[list(core)] = [nx.greedy_color(core)[v] for v in core]
    limit = max(num_colors, colors.max() + 1)
    assert verify(graph, first_fit(graph.indptr, graph.indices, removed[::-1].copy(), colors)).max() < limit


@given(graphs(30))
def test_the_clique_search_finds_the_largest_clique_and_no_larger(original):
    largest = max(map(len, nx.find_cliques(original)))
    task = Task(as_graph(original), largest, None, random_state(0), turn_checks=2_000_000)
    next(clique_search(task))
    assert task.lower_bound == largest
    task.num_colors -= 1
    with pytest.raises(ImpossibleError):
        next(clique_search(task))


def test_components_are_solved_one_by_one():
    parts = [load_dataset("queen6_6").to_networkx()] * 8 + [load_dataset("myciel4").to_networkx()] * 8
    result = color(nx.disjoint_union_all(parts), "backtracking_dsatur", max_checks=10**9)
    assert (result.num_colors, result.optimal) == (7, True)


def test_a_large_graph_s_reductions_share_one_look_for_dominated_vertices():
    graph = generate("power_law:n=6000,degree=20", 1)[0]
    reducer, count = SearchReducer(graph, 10, lambda: False), color(graph, "dsatur").num_colors
    for num_colors in (count + 5, count, 10):
        reduction, colors = reducer.reduce(num_colors), np.full(graph.num_vertices, -1, np.int32)
        for vertices, component in reduction.components():
            assert component.degrees.min() >= num_colors
            colors[vertices] = color(component, "dsatur").array
        assert verify(graph, reduction.restore(colors)).max() < max(num_colors, colors.max() + 1)
    assert graph.num_edges > 50_000
