"""GraphColoring-Repair-v0, beside a plain reference."""

import copy

import gymnasium as gym
import networkx as nx
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from helpers import REPAIR, graphs
from hypothesis import given
from hypothesis import strategies as st
from stable_baselines3.common.env_checker import check_env as check_sb3_env

from gym_gcp.wrappers import make_sb3_vec, scale_attributes, to_pyg

FORMS = pytest.mark.parametrize("partial", [False, True])


class Reference:
    def __init__(self, graph, k, colors, partial, focused):
        self.graph, self.k, self.colors, self.partial, self.focused = graph, k, list(colors), partial, focused
        self.steps, self.changed, self.left = 0, np.zeros(len(graph)), np.zeros((len(graph), k))
        self.evictions = np.zeros((len(graph), 3))

    def holders(self, vertex, color):
        return [u for u in self.graph[vertex] if self.colors[u] == color >= 0]

    def conflicts(self):
        return sum(self.colors[u] == self.colors[v] >= 0 for u, v in self.graph.edges)

    def cost(self):
        return self.conflicts() + self.colors.count(-1)

    def allows(self, vertex, color):
        needs_a_move = self.colors[vertex] < 0 or self.holders(vertex, self.colors[vertex])
        return bool(color != self.colors[vertex] and (needs_a_move or not self.focused or not self.cost()))

    def change(self, vertex, color):
        if self.colors[vertex] >= 0:
            self.left[vertex, self.colors[vertex]] = self.steps
        self.colors[vertex], self.changed[vertex] = color, self.steps

    def step(self, vertex, color):
        before = self.cost()
        if not before:
            return 0
        if vertex >= len(self.graph) or not self.allows(vertex, color):
            return -7
        self.steps += 1
        for holder in self.holders(vertex, color) if self.partial else ():
            self.change(holder, -1)
            self.evictions[holder] += 1
        self.change(vertex, color)
        if self.steps % len(self.graph) == 0:
            self.evictions *= [0.5, 0.95, 0.998]
        return before - self.cost()

    def check(self, observation, info):
        size, vertices = len(self.graph), observation["vertices"]
        table = [[own, len(self.holders(v, own)), self.steps - self.changed[v], 1] for v, own in enumerate(self.colors)]
        assert vertices[:size, :4].tolist() == table
        assert vertices[size:, :4].tolist() == [[-1, 0, 0, 0]] * (len(vertices) - size)
        for key, cell in (("conflicts", lambda v, c: len(self.holders(v, c))), ("action_mask", self.allows)):
            rows = observation[key].reshape(-1, self.k)
            assert rows[:size].tolist() == [[cell(v, c) for c in range(self.k)] for v in self.graph]
            assert not rows[size:].any()
        assert (observation["ages"][:size] == self.steps - self.left).all()
        assert info["conflicts"] == self.conflicts()
        if self.partial:
            assert info["uncolored"] == self.colors.count(-1)
            assert sorted(vertices[:size, 4][vertices[:size, 0] < 0]) == list(range(info["uncolored"]))
            np.testing.assert_allclose(vertices[:size, 5:], self.evictions, atol=1e-4)


@FORMS
@given(graph=graphs(), k=st.integers(2, 5), focused=st.booleans(), seed=st.integers(0, 99))
def test_it_plays_as_the_reference_does(partial, graph, k, focused, seed):
    arguments = {"num_colors": k, "partial": partial, "focused": focused, "invalid_action_penalty": -7}
    env = gym.make(REPAIR, graphs=graph, max_vertices=13, step_limit=40, **arguments)
    (observation, info), generator = env.reset(seed=seed), np.random.default_rng(seed)
    reference = Reference(graph, k, observation["vertices"][: len(graph), 0].astype(int), partial, focused)
    reference.check(observation, info)
    for step in range(1, 41):
        action = generator.choice(np.flatnonzero(observation["action_mask"] | (generator.random() < 0.2)))
        observation, reward, terminated, truncated, info = env.step(action)
        assert (reward, terminated) == (reference.step(*divmod(action, k)), not reference.cost())
        assert observation in env.observation_space
        reference.check(observation, info)
        if terminated:
            assert info["coloring"][: len(graph)].tolist() == reference.colors
            assert info["num_colors"] == len(set(reference.colors))
            break
        assert truncated == (step == 40)


@FORMS
@pytest.mark.filterwarnings("ignore:.*unconventional shape")
@pytest.mark.parametrize("arguments", [{}, {"graphs": "ba:n=10..30,m=2", "edges": False, "focused": True}])
def test_checkers(partial, arguments):
    check_env(gym.make(REPAIR, partial=partial, **arguments).unwrapped)
    check_sb3_env(gym.make(REPAIR, partial=partial, **arguments))


@FORMS
def test_the_vector_form_plays_as_single_environments_do(partial):
    arguments = {"graphs": "er:n=4..9,p=0.4", "num_colors": 3, "partial": partial, "step_limit": 25}
    ours, theirs = gym.make_vec(REPAIR, 4, **arguments), gym.make_vec(REPAIR, 4, "sync", **arguments)
    np.testing.assert_equal(ours.reset(seed=3), theirs.reset(seed=3))
    generator, endings = np.random.default_rng(0), set()
    for _ in range(200):
        actions = (ours.action_masks() * generator.random((4, 27))).argmax(1)
        step, expected = ours.step(actions), theirs.step(actions)
        np.testing.assert_equal((step[:4], step[4]["conflicts"]), (expected[:4], expected[4]["conflicts"]))
        endings |= set(zip(step[2].tolist(), step[3].tolist(), strict=True))
    assert endings == {(False, False), (True, False), (False, True)}


def test_reset_sets_the_start():
    env = gym.make(REPAIR, graphs=nx.cycle_graph(4), num_colors=2, max_vertices=6)
    for start in ([0, 0, 0, 1], np.array([0, 0, 0, 1, -1, -1])):
        assert env.reset(options={"coloring": start})[1] == {"conflicts": 2, "graph_index": 0}
    twin = copy.deepcopy(env)
    assert env.step(3)[1:3] == twin.step(3)[1:3] == (2, True)
    envs = gym.make_vec(REPAIR, 2, graphs=nx.cycle_graph(4), num_colors=2)
    assert envs.reset(options={"coloring": np.zeros(4, int)})[1]["conflicts"].tolist() == [4, 4]
    assert envs.reset(options={"coloring": [[0, 1, 0, 1], [0, 0, 1, 1]]})[1]["conflicts"].tolist() == [0, 2]


@pytest.mark.parametrize(
    ("partial", "start", "message"),
    [
        (False, [0, 1], "must be 3 integers"),
        (False, [0.0, 1.0, 0.5], "must be 3 integers"),
        (False, [0, 1, 4], "from 0 to 3"),
        (False, [0, 1, -1], "from 0 to 3"),
        (True, [0, 0, -1], "no conflict"),
    ],
)
def test_a_bad_start_is_refused(partial, start, message):
    with pytest.raises(ValueError, match=message):
        gym.make(REPAIR, graphs=nx.path_graph(3), partial=partial).reset(options={"coloring": start})


@pytest.mark.parametrize("arguments", [{"num_colors": 1}, {"num_colors": 10**9}, {"partial": 1}, {"focused": "no"}])
def test_bad_arguments_are_named(arguments):
    with pytest.raises(ValueError, match=next(iter(arguments))):
        gym.make(REPAIR, **arguments)


@FORMS
def test_the_wrappers_serve_it(partial):
    envs = scale_attributes(gym.make_vec(REPAIR, 2, graphs=nx.empty_graph(3), max_vertices=5, partial=partial))
    observations, _ = envs.reset(seed=0)
    assert observations in envs.observation_space
    assert to_pyg(observations).conflicts.shape == (6, 4)
    for_sb3 = make_sb3_vec(REPAIR, num_envs=2, partial=partial)
    for_sb3.reset()
    assert all("conflicts" in info for info in for_sb3.step(np.array([0, 1]))[3])


def test_rendering_shows_the_conflicts():
    def shown(mode, start):
        env = gym.make(REPAIR, graphs=nx.cycle_graph(4), render_mode=mode)
        env.reset(options={"coloring": start})
        return env.render()

    assert shown("ansi", [0, 0, 0, 1]).startswith("2 colors, 4 of 4 vertices, 2 conflicts\n")
    red = [(shown("rgb_array", start) == [255, 0, 0]).all(2).any() for start in ([0, 0, 0, 1], [0, 1, 0, 1])]
    assert red == [True, False]
