import copy
import itertools
import pickle
import tracemalloc

import gymnasium as gym
import networkx as nx
import numpy as np
import pytest
from helpers import (
    CORNER_CASES,
    ONE_WAY,
    attributes,
    chromatic_number,
    colored_share,
    first_legal,
    graphs,
    play,
    potential,
    valid_colors,
)
from hypothesis import given
from hypothesis import strategies as st

import gym_gcp


def check_against_definitions(graph, rule, potential_reward, seed):
    """Play random actions, invalid ones included, on a padded environment."""
    size, generator = len(graph), np.random.default_rng(seed)
    env = gym.make(
        ONE_WAY,
        graphs=graph,
        color_rule=rule,
        potential_reward=potential_reward,
        invalid_action_penalty=-2.5,
        max_vertices=size + 2,
        max_edges=graph.number_of_edges() + 3,
        step_limit=10**6,
    )
    observation, _ = env.reset(seed=seed)
    colors, terminated = {}, False
    while True:
        assert observation in env.observation_space
        np.testing.assert_allclose(observation["vertices"][:size], attributes(graph, colors), rtol=1e-6)
        assert observation["vertices"][size:].tolist() == [[-1, 0, 0, 0, 0, 0]] * 2
        mask = [v < size and v not in colors for v in range(size + 2)]
        assert observation["action_mask"].tolist() == env.action_masks().tolist() == mask
        assert observation["chain"].tolist() == [len(set(colors.values())), len(colors)]
        assert observation["edges"].tolist() == sorted(map(sorted, graph.edges)) + [[-1, -1]] * 3
        assert env.potential() == pytest.approx(potential(graph, colors))
        if terminated:
            break
        action = generator.choice(np.flatnonzero(mask)) if generator.random() < 0.8 else generator.integers(size + 2)
        observation, reward, terminated, truncated, info = env.step(action)
        if mask[action]:
            valid, before = valid_colors(graph, colors, action), colored_share(graph, colors)
            allowed = ({min(valid)} if rule == "first_fit" else valid) if valid else {len(set(colors.values()))}
            colors[action] = int(observation["vertices"][action, 0])
            assert colors[action] in allowed
            assert reward == pytest.approx(bool(valid) + potential_reward * (colored_share(graph, colors) - before))
        else:
            assert reward == -2.5
        assert (terminated, truncated) == (len(colors) == size, False)
    assert info["num_colors"] == len(set(colors.values()))
    assert info["coloring"].tolist() == [colors[v] for v in graph] + [-1, -1]


@given(graphs(), st.sampled_from(["random", "first_fit"]), st.booleans(), st.integers(0, 1000))
def test_matches_the_definitions(graph, rule, potential_reward, seed):
    check_against_definitions(graph, rule, potential_reward, seed)


@pytest.mark.parametrize("rule", ["random", "first_fit"])
@pytest.mark.parametrize("name", CORNER_CASES)
def test_matches_the_definitions_on_corner_cases(name, rule):
    check_against_definitions(CORNER_CASES[name], rule, True, 0)


@pytest.mark.parametrize("index", range(1, 53))
def test_theorems_by_brute_force(index):
    """Every order of every graph of up to five vertices. Theorem 1 is in the form that Eq. 6 implies."""
    graph = nx.graph_atlas(index)
    env, potentials = gym.make(ONE_WAY, graphs=graph, color_rule="first_fit"), {}
    for order in itertools.permutations(graph):
        env.reset()
        for vertex in order:
            before = env.potential()
            observation, reward, *_ = env.step(vertex)
            assert reward == pytest.approx(env.potential() - before)
            assert reward >= 0  # so the potential rises along (i, j + 1) and (i + 1, j + 1)
            potentials.setdefault(tuple(observation["chain"].tolist()), []).append(env.potential())
    for (i, j), values in potentials.items():
        assert max(values) <= min(potentials.get((i, j + 1), [np.inf])) + 1e-9
        assert min(values) >= max(potentials.get((i + 1, j), [-np.inf])) - 1e-9
    final = {i: max(values) for (i, j), values in potentials.items() if j == len(graph)}
    assert sorted(final, key=final.get, reverse=True) == sorted(final)
    assert max(final, key=final.get) == chromatic_number(graph)


def test_return_is_vertices_minus_colors_plus_one():
    total, info = play(gym.make(ONE_WAY), first_legal, seed=0)
    assert total == pytest.approx(40 - info["num_colors"] + 1)


def test_random_rule_is_uniform_over_valid_colors():
    env = gym.make(ONE_WAY, graphs=nx.disjoint_union(nx.complete_graph(3), nx.empty_graph(600)))
    counts = np.bincount(play(env, first_legal, seed=0)[1]["coloring"])
    assert len(counts) == 3
    assert counts.min() > 160


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
def test_a_copy_made_mid_episode_plays_on_alike_and_apart(clone):
    env = gym.make(ONE_WAY)
    env.reset(seed=3)
    for vertex in range(10):
        env.step(vertex)
    twin = clone(env)
    ours = [env.step(vertex)[0]["vertices"] for vertex in range(10, 40)] + [env.reset()[0]["edges"]]
    assert twin.action_masks().sum() == 30
    theirs = [twin.step(vertex)[0]["vertices"] for vertex in range(10, 40)] + [twin.reset()[0]["edges"]]
    np.testing.assert_equal(ours, theirs)


def test_memory_is_not_quadratic():
    graph = gym_gcp.generate("ba:n=30000,m=3", 1)[0]
    play(gym.make(ONE_WAY), first_legal)
    tracemalloc.start()
    env = gym.make(ONE_WAY, graphs=graph)
    env.reset()
    env.step(0)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 30000**2 / 8 / 5


def test_pubmed_plays_through(data):
    graph = gym_gcp.load_dataset("pubmed")
    _, info = play(gym.make(ONE_WAY, graphs=graph), first_legal, seed=0)
    colors = info["coloring"]
    assert len(colors) == 19717
    assert (colors[graph.edges[:, 0]] != colors[graph.edges[:, 1]]).all()
