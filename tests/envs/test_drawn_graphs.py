"""Every environment says which graph it drew."""

import gymnasium as gym
import networkx as nx
import numpy as np
import pytest

from gym_gcp import as_graph
from gym_gcp.wrappers import make_sb3_vec

ENV_IDS = [f"GraphColoring-{name}-v0" for name in ("OneWay", "Conventional", "Repair")]
NAMES, SIZES = ["three", "er:n=4,p=0.5", "five", "six"], [3, 4, 5, 6]


def path(size, name):
    return as_graph(nx.path_graph(size)).named(name)


ARGUMENTS = {
    "graphs": [path(3, "three"), NAMES[1], lambda generator: path(5, "five"), path(6, "six")],
    "max_vertices": 6,
    "max_edges": 6,
    "step_limit": 2,
}


def is_item(graph, index):
    return (graph.name, graph.num_vertices) == (NAMES[index], SIZES[index])


@pytest.mark.parametrize("env_id", ENV_IDS)
def test_a_single_environment(env_id):
    env, seen = gym.make(env_id, **ARGUMENTS), set()
    for seed in range(30):
        index = env.reset(seed=seed)[1]["graph_index"]
        assert type(index) is int and is_item(env.graph, index) and "graph_index" not in env.step(0)[4]
        seen.add(index)
    assert seen == {0, 1, 2, 3}
    assert env.reset(options={"graph": path(2, "given")})[1]["graph_index"] == -1


@pytest.mark.parametrize("mode", ["NextStep", "SameStep"])
@pytest.mark.parametrize("env_id", ENV_IDS)
def test_a_vector_environment_reports_its_autoresets(env_id, mode):
    envs, reports = gym.make_vec(env_id, 5, autoreset_mode=mode, **ARGUMENTS), 0
    info = envs.reset(seed=0)[1]
    for _ in range(12):
        assert all(is_item(envs.graph(env), index) for env, index in enumerate(info["graph_index"]))
        reports += info["_graph_index"].sum()
        info = envs.step(np.zeros(5, int))[4]
    assert reports >= 20


def test_a_name_outlasts_a_change_of_graphs():
    envs = gym.make_vec(ENV_IDS[0], 3, graphs=path(3, "old"))
    assert envs.reset(options={"graph": [None, path(2, "given"), None]})[1]["graph_index"].tolist() == [0, -1, 0]
    envs.set_graphs(path(2, "new"))
    envs.reset(options={"reset_mask": np.array([False, False, True])})
    assert [envs.graph(env).name for env in range(3)] == ["old", "given", "new"]


def test_stable_baselines3():
    envs = make_sb3_vec(ENV_IDS[0], 3, **ARGUMENTS)
    envs.reset()
    for _ in range(8):
        indices = [info["graph_index"] for info in envs.unwrapped.reset_infos]
        assert indices == envs.get_attr("graph_index") and all(
            map(is_item, envs.get_attr("graph"), indices, strict=True)
        )
        envs.step(np.zeros(3, int))
