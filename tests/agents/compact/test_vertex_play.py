import networkx as nx
import numpy as np
import pytest
from helpers import graphs
from hypothesis import given

from gym_gcp import as_graph, generate
from gym_gcp._numba.random import random_state
from gym_gcp.agents.compact import vertex_network as network
from gym_gcp.agents.compact.survey import DEGREE, INNER_DEGREE, GraphFeatures, survey
from gym_gcp.agents.compact.vertex_play import play_vertices
from gym_gcp.solvers.core.result import verify


def surveyed(graph):
    rows = graph.indptr.copy(), graph.indices.copy()
    return rows, *survey(*rows, np.array([0, graph.num_vertices]), np.array([1]))


def play(graph, weights, temperature=0.0, seed=0):
    rows, traits, _ = surveyed(graph)
    return play_vertices(*rows, traits, 1, weights, temperature, random_state(seed))


def most_blocked_and_least_harm():
    weights = np.zeros(network.NUM_WEIGHTS, np.float32)
    direct = (network.HIDDEN + network.PRIORITY) * (network.INPUTS + 1) + 1
    weights[direct + network.VertexInputs._fields.index("blocked_share")], weights[network.COLOR_WEIGHTS] = 1, -1
    return weights


def plain_pass(graph):
    colors, blocked = {}, {v: set() for v in sorted(graph)}
    while blocked:
        vertex = max(blocked, key=lambda v: len(blocked[v]))
        used, own = len(set(colors.values())), blocked.pop(vertex)
        waiting = [blocked[u] for u in graph[vertex] if u in blocked]
        harm = {color: sum(color not in other for other in waiting) for color in range(used) if color not in own}
        colors[vertex] = min(harm, key=harm.get, default=used)
        for other in waiting:
            other.add(colors[vertex])
    return [colors[v] for v in sorted(graph)]


@given(graphs(30))
def test_a_pass_matches_a_plain_one(graph):
    assert play(as_graph(graph), most_blocked_and_least_harm()).tolist() == plain_pass(graph)


def test_a_pass_matches_a_plain_one_with_several_words_of_colors():
    (graph,) = generate("er:n=330,p=0.98", 1)
    colors = play(graph, most_blocked_and_least_harm())
    assert colors.max() > 128 and colors.tolist() == plain_pass(graph.to_networkx())


@pytest.mark.parametrize("scale", [0, 1, 1e30, np.nan])
@pytest.mark.parametrize("temperature", [0.0, 0.3])
def test_any_weights_give_a_proper_coloring(scale, temperature):
    (graph,) = generate("er:n=80,p=0.3", 1)
    colors = play(graph, np.float32(scale) * network.initial_weights(np.random.default_rng(0)), temperature)
    assert len(set(verify(graph, colors))) == colors.max() + 1


def test_only_a_noisy_pass_depends_on_the_seed():
    (graph,), weights = generate("er:n=80,p=0.3", 1), most_blocked_and_least_harm()
    distinct = [len({play(graph, weights, noise, seed).tobytes() for seed in (1, 1, 2)}) for noise in (0.0, 0.3)]
    assert distinct == [1, 2]


@given(graphs(30))
def test_the_survey_matches_networkx(graph):
    _, traits, features = surveyed(as_graph(graph))
    degrees, triangles = (np.array([own[v] for v in sorted(graph)]) for own in (graph.degree, nx.triangles(graph)))
    for column, values in {DEGREE: degrees, INNER_DEGREE: 2 * triangles / np.maximum(degrees, 1)}.items():
        assert traits[:, column] == pytest.approx(np.log1p(values) - np.log1p(values).mean(), abs=1e-5)
    clustering = triangles.sum() / ((degrees * (degrees - 1) / 2).sum() + 1)
    assert np.isfinite(features).all() and GraphFeatures(*features[0]).clustering == pytest.approx(4 * clustering - 1.5)
