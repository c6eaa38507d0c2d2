import gymnasium as gym
import networkx as nx
import numpy as np
import pytest
from helpers import CONVENTIONAL, attributes, first_legal, graphs, is_proper, play, potential
from hypothesis import given
from hypothesis import strategies as st

from gym_gcp.envs.conventional import color_with_retries


@given(graphs(), st.sampled_from([1, 2, 3, 5, 70]), st.integers(0, 1000))
def test_matches_the_definitions(graph, num_colors, seed):
    env = gym.make(CONVENTIONAL, graphs=graph, num_colors=num_colors, step_limit=10**6)
    generator, colors, terminated = np.random.default_rng(seed), {}, False
    observation, _ = env.reset(seed=seed)
    while not terminated:
        vertex, action = len(colors), int(generator.integers(num_colors))
        legal = [all(colors.get(u) != color for u in graph[vertex]) for color in range(num_colors)]
        assert observation["action_mask"].tolist() == env.action_masks().tolist() == legal
        assert observation["current"].tolist() == [v == vertex for v in graph]
        before = potential(graph, colors)
        observation, reward, terminated, _, info = env.step(action)
        if legal[action]:
            colors[vertex] = action
        assert reward == pytest.approx(potential(graph, colors) - before if legal[action] else -1)
        assert observation in env.observation_space
        np.testing.assert_allclose(observation["vertices"], attributes(graph, colors), rtol=1e-6)
    assert info["is_success"] == (len(colors) == len(graph)) == ("coloring" in info)
    assert not observation["action_mask"].any()


def test_a_triangle_needs_three_colors():
    outcomes = [play(gym.make(CONVENTIONAL, graphs=nx.complete_graph(3), num_colors=k), first_legal)[1] for k in (2, 3)]
    assert [info["is_success"] for info in outcomes] == [False, True]
    assert outcomes[1]["num_colors"] == 3


def test_too_few_colors_are_retried_with_one_more():
    colors = color_with_retries(first_legal, nx.wheel_graph(6), 2)
    assert is_proper(nx.wheel_graph(6), dict(enumerate(colors)))
    assert colors.max() == 3


def test_a_policy_that_only_clashes_is_an_error():
    with pytest.raises(RuntimeError, match="clashing"):
        color_with_retries(lambda _: 0, nx.path_graph(3), 2)
