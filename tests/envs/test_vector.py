import copy
import pickle
import subprocess
import sys

import gymnasium as gym
import networkx as nx
import numpy as np
import pytest
from gymnasium.vector import AutoresetMode
from helpers import CONVENTIONAL, ONE_WAY, first_legal, play

MIXED = [
    *("er:n=1..12,p=0..1", "ba:n=5..12,m=2", "gnm:n=9,m=0..20", "geometric:n=10,r=0.4", "planted:n=9,k=3,p=0.5"),
    *("planted_ba:n=10,m=3,k=3", "cliques:n=10,size=3,degree=4", nx.petersen_graph(), nx.empty_graph(2)),
    lambda generator: nx.complete_graph(generator.integers(1, 13)),
]
SETTINGS = [
    (ONE_WAY, {"graphs": MIXED, "max_vertices": 12, "max_edges": 66, "step_limit": 12}),
    (ONE_WAY, {"graphs": MIXED, "max_vertices": 14, "edges": False, "color_rule": "first_fit"}),
    (ONE_WAY, {"graphs": ["er:n=70,p=1", "er:n=68,p=0.9"], "potential_reward": False, "invalid_action_penalty": -3}),
    (CONVENTIONAL, {"graphs": MIXED, "max_vertices": 12, "max_edges": 66, "num_colors": 4, "step_limit": 12}),
    (CONVENTIONAL, {"graphs": "er:n=3..8,p=0.5", "num_colors": 70, "edges": False}),
]


def mostly_legal(observation, generator):
    mask = observation["action_mask"]
    return (generator.random(mask.shape) + mask * (generator.random((len(mask), 1)) < 0.85)).argmax(1)


def assert_last_info(info, env, expected):
    assert {key for key in info if not key.startswith("_") and info[f"_{key}"][env]} == set(expected)
    for key, value in expected.items():
        np.testing.assert_equal(info[key][env], value)


@pytest.mark.parametrize("mode", list(AutoresetMode))
@pytest.mark.parametrize(("env_id", "arguments"), SETTINGS)
def test_each_copy_plays_as_the_single_environment(env_id, arguments, mode):
    envs = gym.make_vec(env_id, 4, autoreset_mode=mode, **arguments)
    singles = [gym.make(env_id, **arguments) for _ in range(4)]
    observation, _ = envs.reset(seed=7)
    expected = [single.reset(seed=7 + index)[0] for index, single in enumerate(singles)]
    generator, waiting, episodes = np.random.default_rng(0), [False] * 4, 0
    for _ in range(300):
        assert observation in envs.observation_space
        np.testing.assert_equal(observation, {key: np.stack([e[key] for e in expected]) for key in expected[0]})
        np.testing.assert_equal(envs.action_masks(), observation["action_mask"])
        actions = mostly_legal(observation, generator)
        observation, *outcome, info = envs.step(actions)
        for index, single in enumerate(singles):
            step = single.reset() if waiting[index] else single.step(actions[index])
            step = (step[0], 0, False, False, step[1]) if waiting[index] else step
            expected[index], done = step[0], step[2] or step[3]
            assert tuple(column[index] for column in outcome) == step[1:4]
            assert_last_info(info.get("final_info", info), index, step[4])
            if done and mode is AutoresetMode.SAME_STEP:
                np.testing.assert_equal(info["final_obs"][index], step[0])
            waiting[index], episodes = done and mode is AutoresetMode.NEXT_STEP, episodes + done
            if done and not waiting[index]:
                expected[index] = single.reset()[0]
        if mode is AutoresetMode.DISABLED and (ended := outcome[1] | outcome[2]).any():
            with pytest.raises(gym.error.ResetNeeded):
                envs.step(actions)
            observation, _ = envs.reset(options={"reset_mask": ended})
    assert episodes >= 8


def test_seeds_and_graphs_for_each_environment():
    envs, single = gym.make_vec(ONE_WAY, 3), gym.make(ONE_WAY)
    assert type(envs).__name__ == "OneWayVectorEnv"
    edges = envs.reset(seed=[5, None, 5])[0]["edges"]
    np.testing.assert_equal(edges[[0, 2]], [single.reset(seed=5)[0]["edges"]] * 2)
    assert not np.array_equal(edges[0], edges[1])
    masks = envs.reset(options={"graph": [nx.path_graph(3), None, nx.path_graph(5)]})[0]["action_mask"]
    assert masks.sum(1).tolist() == [3, 40, 5]
    assert envs.reset(options={"graph": np.ones((4, 4))})[0]["action_mask"].sum(1).tolist() == [4, 4, 4]
    assert envs.graph(1).num_edges == 6


def test_a_seed_gives_the_same_graphs_to_any_policy():
    def second_graph(policy):
        env = gym.make(ONE_WAY)
        play(env, policy, seed=3)
        return env.reset()[0]["edges"]

    np.testing.assert_equal(second_graph(first_legal), second_graph(lambda _: 0))


def test_observations_are_the_caller_s_own_unless_copy_is_off():
    for copies in (True, False):
        envs = gym.make_vec(ONE_WAY, 2, copy=copies)
        first, second = envs.reset()[0], envs.step([0, 0])[0]
        assert {np.shares_memory(first[key], second[key]) for key in first} == {not copies}
        assert {part.flags.writeable for part in first.values()} == {copies}


def test_bad_input_changes_nothing():
    envs = gym.make_vec(ONE_WAY, 2)
    with pytest.raises(gym.error.ResetNeeded):
        envs.step([0, 0])
    envs.reset()
    for actions, message in (
        ([0, 40], "action 40 is out"),
        ([0, -1], "-1 is out"),
        ([0], "2 int"),
        ([0.0, 1], "2 int"),
    ):
        with pytest.raises(ValueError, match=message):
            envs.step(actions)
    for arguments in ({"seed": [1]}, {"options": {"reset_mask": [1, 0]}}, {"options": {"graph": nx.path_graph(41)}}):
        with pytest.raises(ValueError, match=r"one for each|booleans|max_vertices"):
            envs.reset(**arguments)
    assert envs.step([0, 0])[0]["chain"].tolist() == [[1, 1], [1, 1]]


def test_a_graph_over_capacity_is_never_cut():
    with pytest.raises(ValueError, match="raise max_edges"):
        gym.make_vec(ONE_WAY, 2, max_edges=20).reset()


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
@pytest.mark.parametrize("env_id", [ONE_WAY, CONVENTIONAL])
@pytest.mark.parametrize("vector", [False, True])
def test_a_copy_made_mid_episode_has_the_same_future(clone, env_id, vector):
    def future(env, steps):
        seen = []
        for _ in range(steps):
            seen.append(env.step(env.action_masks().argmax(-1)))
            if not vector and seen[-1][2]:
                seen.append(env.reset())
        return seen

    env = gym.make_vec(env_id, 2) if vector else gym.make(env_id, render_mode="ansi")
    env.reset(seed=0)
    future(env, 25)
    twin = clone(env)
    np.testing.assert_equal(future(twin, 70), future(env, 70))
    assert twin.render() == env.render()


def test_gymnasium_s_own_workers():
    graphs = "er:n=2..5,p=0.5"
    envs = gym.make_vec(ONE_WAY, 3, vectorization_mode="async", vector_kwargs={"context": "spawn"}, graphs=graphs)
    native = gym.make_vec(ONE_WAY, 3, graphs=graphs)
    np.testing.assert_equal(envs.reset(seed=1), native.reset(seed=1))
    for _ in range(100):
        actions = native.action_masks().argmax(1)
        theirs, ours = envs.step(actions), native.step(actions)
        np.testing.assert_equal(theirs[:4], ours[:4])
        np.testing.assert_equal(theirs[4].get("num_colors"), ours[4].get("num_colors"))
    envs.close()


def test_a_larger_graph_for_one_copy_leaves_the_others_as_they_were():
    arguments = {"graphs": "er:n=5,p=1", "max_vertices": 70, "edges": False}
    envs, single = gym.make_vec(ONE_WAY, 2, **arguments), gym.make(ONE_WAY, **arguments)
    envs.reset(seed=0), single.reset(seed=0)
    envs.step([0, 0]), single.step(0)
    envs.reset(options={"graph": nx.complete_graph(70), "reset_mask": np.array([False, True])})
    for vertex in range(70):
        observation, *_, info = envs.step([min(vertex, 3), vertex])
        if vertex < 4:
            np.testing.assert_equal(observation["vertices"][0], single.step(vertex)[0]["vertices"])
    assert info["num_colors"][1] == 70


def test_the_loops_of_the_shipped_environments_are_kept_on_disk():
    for env_id in (ONE_WAY, CONVENTIONAL):
        envs = gym.make_vec(env_id)
        envs.reset(), envs.step([0])
    code = f"""import gymnasium, gym_gcp
for env_id in {ONE_WAY, CONVENTIONAL}:
    envs = gymnasium.make_vec(env_id)
    envs.reset(), envs.step([0])
    print(*(len(kernel.stats.cache_hits) for kernel in envs.single.kernels()[2:]))"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True).split() == ["1"] * 4
