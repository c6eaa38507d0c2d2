import os
import signal
import threading

import networkx as nx
import numpy as np
import pytest
from helpers import CORNER_CASES, chromatic_number, graphs, is_proper
from hypothesis import given

from gym_gcp import METHODS, Interrupted, auto, color, generate, load_dataset, read_graph
from gym_gcp.benchmarks.running import controls
from gym_gcp.registry import LANGUAGE_METHODS, find_method
from gym_gcp.solvers.core.result import ImproperColoringError

SEARCHES = ["auto", "tabucol", "partialcol", "hybrid_ea", "head", "antcol", "hill_climbing", "weighting"]
SEARCHES += ["metropolis", "annealing", "learned_search", "backtracking_dsatur", "cp_sat"]
OFFLINE = [method for method in METHODS if method not in LANGUAGE_METHODS]
BUDGET = {"max_checks": 200_000}


@pytest.mark.parametrize("method", OFFLINE)
@given(graph=graphs(10))
def test_colorings_are_proper_and_bounds_are_true(method, graph):
    result = color(graph, method, **BUDGET)
    assert is_proper(graph, result.colors)
    assert set(result.colors.values()) == set(range(result.num_colors))
    assert result.lower_bound <= chromatic_number(graph) <= result.num_colors
    assert not result.optimal or result.num_colors == chromatic_number(graph)


@pytest.mark.parametrize("method", OFFLINE)
def test_corner_cases(method):
    for graph in [*CORNER_CASES.values(), nx.empty_graph(0), nx.complete_graph(80 if method == "lomac_paper" else 300)]:
        result = color(graph, method, **BUDGET)
        assert is_proper(graph, result.colors)
        assert result.optimal or method == "gnn_gcp"


@pytest.mark.parametrize("method", OFFLINE)
def test_any_labels_and_fixed_colors(method):
    graph = nx.relabel_nodes(nx.wheel_graph(6), dict(enumerate(["hub", (0, 1), 2.5, "c", "d", "e"])))
    fixed = {"hub": 7, (0, 1): 1, "c": 1}
    result = color(graph, method, fixed=fixed, **BUDGET)
    assert is_proper(graph, result.colors)
    assert fixed.items() <= result.colors.items()
    assert set(result.colors.values()) == {7, *range(result.num_colors - 1)}
    assert result.num_colors == 4 or method == "gnn_gcp"


def test_too_many_fixed_colors_are_refused():
    with pytest.raises(ValueError, match="distinct fixed colors"):
        color(nx.empty_graph(10_001), fixed={vertex: vertex for vertex in range(10_001)})


def test_bounds_refer_to_the_constrained_problem():
    result = color(nx.path_graph(4), fixed={0: 0, 3: 0})
    assert (result.num_colors, result.optimal) == (3, True)


def test_fixed_colors_in_a_file(data):
    graph = read_graph(data / "wild/qwhopt.order5.holes10.1.col")
    result = color(graph)
    assert len(graph.fixed) == 15
    assert graph.fixed.items() <= result.colors.items()
    assert result.num_colors == 5


@pytest.mark.parametrize("method", ["cp_sat", "backtracking_dsatur", "auto"])
@given(graph=graphs(11))
def test_exact_methods_find_the_chromatic_number(method, graph):
    result = color(graph, method)
    assert (result.num_colors, result.optimal) == (chromatic_number(graph), True)


@pytest.mark.parametrize("method", SEARCHES)
def test_searches_beat_dsatur_and_stop_at_the_target(method):
    (graph,) = generate("planted:n=60,k=6,p=0.45", 1, seed=0)
    start = color(graph, "dsatur").num_colors
    assert start > 7
    result = color(graph, method, max_checks=10**9, target=6)
    assert result.num_colors == 6
    assert 0 < result.checks_to_best == result.checks < 10**9
    assert 0 < result.seconds_to_best <= result.seconds
    assert color(graph, method, target=start).checks == 0


@pytest.mark.parametrize("method", [method for method in SEARCHES if method != "cp_sat"])
def test_a_search_keeps_to_its_checks_and_reports_progress(method):
    (graph,) = generate("er:n=150,p=0.5", 1)
    seen = []
    result = color(graph, method, max_checks=3_000_000, progress=lambda request: seen.append(request.best[0]))
    assert 3_000_000 <= result.checks < 3_100_000
    assert result.checks_to_best <= result.checks
    assert seen == sorted(seen, reverse=True)
    assert seen[-1] == result.num_colors


@pytest.mark.parametrize("method", ["tabucol", "head", "backtracking_dsatur", "auto"])
def test_a_large_clique_joined_to_everything_only_adds_its_colors(method):
    joined = nx.complete_graph(300 + 36)
    joined.remove_edges_from((u - 1, v - 1) for u, v in nx.non_edges(load_dataset("queen6_6").to_networkx()))
    assert color(joined, "dsatur").num_colors > 307
    assert color(joined, method, max_checks=10**7, target=307).num_colors == 307


def test_auto_proves_what_no_clique_can():
    result = color(load_dataset("myciel4"), max_checks=10**7)
    assert (result.num_colors, result.lower_bound) == (5, 5)


@pytest.mark.parametrize("method", ["greedy", *SEARCHES[:-2]])
def test_a_budget_of_checks_is_reproducible(method):
    (graph,) = generate("er:n=100,p=0.3", 1)
    first, again, other = (color(graph, method, max_checks=10**7, seed=seed).colors for seed in (1, 1, 2))
    assert first == again != other


@pytest.mark.parametrize("method", SEARCHES)
def test_ctrl_c_raises_with_the_best_so_far(method):
    (graph,) = generate("er:n=150,p=0.5", 1)

    def interrupted(graph, request):
        threading.Timer(0.2, os.kill, (os.getpid(), signal.SIGINT)).start()
        return find_method(method)(graph, request)

    with pytest.raises(Interrupted) as interrupt:
        color(graph, interrupted, time_limit=600)
    result = interrupt.value.result
    assert result.interrupted
    assert result.num_colors <= color(graph, "dsatur").num_colors


@pytest.mark.parametrize("fails", [False, True])
def test_ctrl_c_ends_a_loop_even_if_the_method_finishes_or_fails(fails):
    def method(graph, request):
        signal.raise_signal(signal.SIGINT)
        return np.arange(graph.num_vertices) * (not fails)

    with pytest.raises(KeyboardInterrupt) as interrupt:
        color(nx.path_graph(2), method, fixed={1: 7})
    assert fails or interrupt.value.result.colors == {0: 0, 1: 7}
    assert not color(nx.path_graph(2)).interrupted


def by_parity(graph, request):
    return np.arange(graph.num_vertices) % 2 * 5


def test_a_user_s_method_is_verified_and_renumbered():
    assert color(nx.path_graph(3), by_parity).colors == {0: 0, 1: 1, 2: 0}
    huge = np.array([2**64 - 1, 7, 2**40], np.uint64)
    assert color(nx.path_graph(3), lambda *_: huge).colors == {0: 2, 1: 0, 2: 1}
    with pytest.raises(ImproperColoringError, match="neighbors 0 and 2"):
        color(nx.complete_graph(3), by_parity)
    with pytest.raises(ImproperColoringError, match="one per vertex"):
        color(nx.path_graph(3), lambda *_: [0, 1])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"method": "best"}, "unknown method 'best'"),
        ({"method": "no_such_module:f"}, "cannot load"),
        ({"time_limit": -1}, "time_limit"),
        ({"seed": -1}, "seed"),
        ({"samples": 4}, "samples does not apply to auto, only to lomac"),
        ({"method": "lomac", "samples": 0}, "samples must be"),
        ({"method": "tabucol", "reductions": False}, "reductions does not apply to tabucol"),
        ({"method": "lomac", "reductions": "no"}, "reductions must be"),
        ({"method": "rlf", "model": "model.zip"}, "model does not apply to rlf"),
        ({"method": "mcss", "encoder_class": dict}, "encoder_class does not apply to mcss"),
        ({"method": "lomac", "encoder_class": {}}, "encoder_class must be"),
        ({"fixed": {0: 1, 1: 1}}, "both fixed to color 1"),
        ({"fixed": {9: 1}}, "not in the graph"),
        ({"fixed": {0: "red"}}, "fixed color of 0"),
    ],
)
def test_bad_arguments_are_named(arguments, message):
    with pytest.raises(ValueError, match=message):
        color(nx.path_graph(3), **arguments)


def test_auto_starts_from_the_learned_policy_where_it_pays(monkeypatch):
    monkeypatch.setattr(auto, "_LEARNED_VERTICES", 500)
    monkeypatch.setattr(auto, "_LEARNED_DEGREE", 50)
    (graph,) = generate("er:n=500,p=0.15", 1)
    learned, plain = color(graph, controls.by_beliefs), color(graph, "dsatur")
    assert color(graph, target=learned.num_colors, time_limit=600).colors == learned.colors
    assert color(graph, target=plain.num_colors, time_limit=600).colors == plain.colors
    assert color(graph, time_limit=0).colors == plain.colors
