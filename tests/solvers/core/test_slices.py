"""On a graph too large for one slice, the work before a search can be stopped, and is unchanged if it is not."""

import networkx as nx
import numpy as np
import pytest

from gym_gcp import Graph, color, generate
from gym_gcp._numba.random import random_state
from gym_gcp.solvers.bounds.cliques import greedy_clique, greedy_clique_until
from gym_gcp.solvers.core import descent
from gym_gcp.solvers.core.slices import SETUP_SLICE
from gym_gcp.solvers.core.task import Task
from gym_gcp.solvers.local_search.neighbor_counts import new_search_state, restart
from gym_gcp.solvers.reductions.removal import peel_dominated


@pytest.fixture(scope="module")
def large():
    (graph,) = generate("gnm:n=30000,m=1200000", 1)
    assert len(graph.indices) > SETUP_SLICE
    return graph


def test_the_clique_is_the_same_in_slices(large):
    asked = []
    clique = greedy_clique_until(large, lambda: asked.append(True))
    assert clique.tolist() == greedy_clique(large.indptr, large.indices).tolist()
    assert len(asked) >= 8
    asked.clear()
    early = greedy_clique_until(large, lambda: asked.append(True) or True)
    assert len(asked) == 1
    assert all(v in large.neighbors(u) for u in early for v in early if u != v)


def test_the_removal_of_dominated_vertices_stops_between_slices(large):
    last = large.num_vertices
    twin = Graph.from_edges(last + 1, np.concatenate([large.edges, [(v, last) for v in large.neighbors(0)[1:]]]))
    asked = []
    removed = peel_dominated(twin.indptr, twin.indices, np.ones(last + 1, bool), 3, lambda: asked.append(True))
    assert len(asked) >= 3
    assert set(removed) <= {last}
    twins = Graph.from_edges(6, list(nx.complete_bipartite_graph(3, 3).edges))
    assert len(peel_dominated(twins.indptr, twins.indices, np.ones(6, bool), 3)) == 6
    assert len(peel_dominated(twins.indptr, twins.indices, np.ones(6, bool), 3, lambda: True)) == 0


def test_a_tabu_search_s_start_hands_back_control_and_can_go_on(large):
    state, task = new_search_state(large, 5), Task(large, 5, None, random_state(0), stopped=lambda: True)
    steps = restart(state, np.full(large.num_vertices, -1, np.int32), False, task)
    assert next(steps) == 0
    assert (state.colors < 0).any()
    with pytest.raises(StopIteration) as finish:
        next(steps)
    assert finish.value.value == np.count_nonzero(np.equal(*state.colors[large.edges.T]))


@pytest.mark.parametrize("method", ["auto", "selected", "weighting"])
def test_no_reduction_starts_once_the_time_is_up(large, method, monkeypatch):
    monkeypatch.delattr(descent.SearchReducer, "reduce")
    assert color(large, method, time_limit=0).colors == color(large, "dsatur").colors
