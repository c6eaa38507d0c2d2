"""The belief network's compiled pass, beside a plain one."""

import math

import networkx as nx
import numpy as np
import pytest
from helpers import graphs
from hypothesis import given

from gym_gcp import as_graph, color, generate
from gym_gcp._numba.random import random_state
from gym_gcp.agents.compact import belief_network as network
from gym_gcp.agents.compact.belief_play import fits_matrix, play_beliefs
from gym_gcp.agents.compact.opening import belief_colorings
from gym_gcp.agents.compact.survey import survey
from gym_gcp.benchmarks.running import controls
from gym_gcp.solvers.core.request import Request
from gym_gcp.solvers.core.result import verify


def play(graph, weights, temperature=0.0, seed=0):
    rows = graph.indptr.copy(), graph.indices.copy()
    traits, _ = survey(*rows, np.array([0, graph.num_vertices]), np.array([1]))
    return play_beliefs(*rows, traits, 1, weights, temperature, random_state(seed))


def fewest_rivals():
    """Return weights under which the messages do not count, and the score falls with the rivals."""
    weights = np.zeros((network.COEFFICIENTS, len(network.Summary._fields)), np.float32)
    weights[[network._RIVALS, network._FIELD], 0] = -1
    return weights.ravel()


def plain_pass(graph):
    colors, neighbors = {}, {v: set(graph[v]) for v in graph}
    while candidates := set(graph) - set(colors):
        color = len(set(colors.values()))
        while candidates:
            vertex = min(candidates, key=lambda v: (len(neighbors[v] & candidates), v))
            colors[vertex], candidates = color, candidates - neighbors[vertex] - {vertex}
    return [colors[v] for v in sorted(graph)]


@given(graphs(30))
def test_a_pass_matches_a_plain_one(graph):
    assert play(as_graph(graph), fewest_rivals()).tolist() == plain_pass(graph)


def test_a_pass_matches_a_plain_one_where_the_first_moves_have_no_messages():
    (graph,) = generate("er:n=448,p=0.6", 1)
    assert graph.num_edges > network.MOST_LINKS
    assert play(graph, fewest_rivals()).tolist() == plain_pass(graph.to_networkx())


def test_the_scores_match_the_formulas():
    generator, count = np.random.default_rng(0), 90
    joined = nx.to_numpy_array(nx.gnp_random_graph(count, 0.2, seed=0))
    rivals, standing = joined.sum(1), generator.random((count, 3)).astype(np.float32)
    own, summary = network.new_candidates(count), network.Summary(*generator.random(6))
    own.vertex[:count], own.rivals[:count], own.starts[1:] = range(count), rivals, rivals.cumsum()
    own.links[: own.starts[count]] = joined.nonzero()[1]
    weights = network.initial_weights(generator)
    network.score_candidates(weights, summary, standing, own, count, network.FIRST_ROUNDS)

    factors = weights.reshape(-1, 6) @ summary
    mass, memory, crowding, echo, *direct, of_field, of_belief, of_free, of_rivals = factors[6:]
    field = prior = standing @ (factors[:3] + np.array([2, 0, 0]))
    for done in range(network.FIRST_ROUNDS + 1):
        field = field - field.mean()
        odds = (1 + field / 32) ** 32
        belief = odds / (odds + odds.sum() / math.exp(1 + mass) / (1 / (1 + rivals)).sum())
        if done < network.FIRST_ROUNDS:
            field = (1 + memory) / 2 * field + prior - (1 + crowding) / 2 * joined @ belief + echo * belief
    free = 1 - joined - np.eye(count)
    unjoined = [np.log(1 - (side @ joined * side).sum(1) / (1 + side.sum(1) ** 2)) for side in (free, joined)]
    expected = 2 * standing @ factors[3:6] + (1 + of_field) * field + 3 * of_belief * belief
    expected += 2 * np.dot(direct, [np.log1p(rivals), np.log(count - rivals), 1 / (1 + rivals)])
    assert own.score == pytest.approx(expected + 4 * of_free * unjoined[0] + 2 * of_rivals * unjoined[1], abs=1e-3)


@pytest.mark.parametrize("scale", [0, 1, 1e30, np.nan])
@pytest.mark.parametrize("temperature", [0.0, 0.3])
def test_any_weights_give_a_proper_coloring(scale, temperature):
    (graph,) = generate("er:n=400,p=0.3", 1)
    colors = play(graph, np.float32(scale) * network.initial_weights(np.random.default_rng(0)), temperature)
    assert len(set(verify(graph, colors))) == colors.max() + 1


def test_a_graph_that_does_not_fit_the_matrix_is_played_another_way():
    assert fits_matrix(np.array([0, 30_000, 30_000, 40_000]), np.array([0, 1e5, 1e8, 1e9])).tolist() == [0, 0, 1, 0]
    (graph,) = generate("gnm:n=9000,m=27000", 1)
    assert not list(belief_colorings(graph, 3, Request()))
    assert color(graph, controls.by_beliefs).colors == color(graph, controls.by_pseudonodes).colors


def test_the_shipped_weights_beat_their_initial_values():
    fresh = generate("er:n=300,p=0.5", 6, 3)
    trained, untrained = (
        sum(color(graph, way).num_colors for graph in fresh)
        for way in (controls.by_beliefs, controls.untrained_by_beliefs)
    )
    assert trained < untrained


def test_several_trials_for_each_class_need_fewer_colors(monkeypatch):
    monkeypatch.setattr("gym_gcp.agents.compact.opening._MOST_TRIALS", 16)
    (graph,) = generate("er:n=600,p=0.5", 1)
    once, improved = (verify(graph, colors).max() for colors in belief_colorings(graph, 3, Request()))
    assert improved < once - 1
    assert not list(belief_colorings(graph, 3, Request(time_limit=0)))
