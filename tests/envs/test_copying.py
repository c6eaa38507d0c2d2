import copy

import gymnasium as gym
import networkx as nx
import numpy as np
import pytest

from gym_gcp import generate
from gym_gcp.envs import OneWayEnv
from gym_gcp.wrappers import size_curriculum

ENV_IDS = [f"GraphColoring-{name}-v0" for name in ("OneWay", "Conventional", "Repair")]
GRAPHS = generate("er:n=5..9,p=0.5", 20)


def play(env, steps=40):
    results = []
    for _ in range(steps):
        results.append(env.step(env.action_space.sample()))
        if isinstance(env, gym.Env) and any(results[-1][2:4]):
            results.append(env.reset())
    return results


def started(env):
    env.reset(seed=0)
    env.action_space.seed(0)
    play(env, 3)
    return env


@pytest.mark.parametrize("make", [gym.make, lambda env_id, **arguments: gym.make_vec(env_id, 3, **arguments)])
@pytest.mark.parametrize("env_id", ENV_IDS)
def test_a_copy_shares_the_graphs_and_goes_on_alone(env_id, make):
    env = started(make(env_id, graphs=GRAPHS, step_limit=9))
    twin = copy.deepcopy(env)
    assert twin.source is env.source and twin.spec is env.spec
    np.testing.assert_equal(play(twin), play(env))
    twin.set_graphs(nx.path_graph(2))
    assert len(env.source.items) == 20


class Growing:
    size = 1

    def __call__(self, generator):
        self.size += 1
        return nx.path_graph(self.size + generator.spawn(1)[0].integers(3) + generator.integers(3))


def test_a_function_with_a_state_is_copied():
    env = started(OneWayEnv([Growing(), GRAPHS[0]], max_vertices=60, max_edges=60, step_limit=2))
    twin = copy.deepcopy(env)
    np.testing.assert_equal(play(twin), play(env))


def test_a_curriculum_is_copied_without_its_graphs():
    env = started(size_curriculum(gym.make(ENV_IDS[0], graphs=GRAPHS, step_limit=4), [GRAPHS[:9], GRAPHS], episodes=3))
    twin = copy.deepcopy(env)
    np.testing.assert_equal(play(twin), play(env))
    assert twin.unwrapped.source.items == env.unwrapped.source.items == tuple(GRAPHS)


def test_the_attributes_of_a_subclass_are_copied_with_their_links():
    env = started(OneWayEnv(GRAPHS))
    env.notes, env.rows = {"visits": [env]}, env.state.coloring.vertices
    twin = copy.deepcopy(env)
    assert twin.notes["visits"][0] is twin and twin.rows is twin.state.coloring.vertices is not env.rows


def test_a_copy_before_the_first_reset():
    env = OneWayEnv(GRAPHS)
    np.testing.assert_equal(copy.deepcopy(env).reset(seed=1), env.reset(seed=1))
