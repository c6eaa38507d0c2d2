"""The environment of docs/new_environment.md gets everything that the page promises."""

import importlib
import pickle
import re
import sys
from pathlib import Path

import gymnasium as gym
import networkx as nx
import numpy as np
import pytest
import torch
from gymnasium.utils.env_checker import check_env
from gymnasium.vector import AutoresetMode
from helpers import as_gymnasium_reports
from stable_baselines3.common.env_checker import check_env as check_sb3_env
from stable_baselines3.common.vec_env import DummyVecEnv

from gym_gcp import wrappers
from gym_gcp.wrappers.pyg import as_data

GUIDE = Path(__file__).parents[2] / "docs/new_environment.md"
ID = "TwoColors-v0"
SMALL = {"graphs": "er:n=3..7,p=0.4", "step_limit": 6}


@pytest.fixture(scope="module", autouse=True)
def guide(tmp_path_factory):
    module, registration, _ = re.findall(r"```python\n(.*?)```", GUIDE.read_text(encoding="utf-8"), re.DOTALL)
    folder = tmp_path_factory.mktemp("guide")
    (folder / "two_colors.py").write_text(module)
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(folder)
        exec(registration, {})
        yield importlib.import_module("two_colors")
    del gym.registry[ID], sys.modules["two_colors"]


def count_conflicts(graph, observation):
    colors = observation["vertices"][:, 0]
    return sum(colors[u] == colors[v] for u, v in graph.edges)


def test_a_negative_reward_is_no_invalid_action():
    graph = nx.petersen_graph()
    env = wrappers.record_colors(
        gym.make(ID, graphs=graph, max_vertices=11, invalid_action_penalty=-0.5, step_limit=44)
    )
    (observation, info), rewards = env.reset(seed=0), []
    for action in list(range(11)) * 4:
        before = count_conflicts(graph, observation)
        observation, reward, _, truncated, info = env.step(action)
        assert info["conflicts"] == count_conflicts(graph, observation)
        assert reward == (before - info["conflicts"] if action < 10 else -0.5)
        rewards.append(reward)
    assert min(rewards) <= -1
    assert truncated
    assert info["invalid_actions"] == 4


@pytest.mark.filterwarnings("ignore:.*unconventional shape", "ignore:.*non-interactive")
def test_checkers_and_rendering():
    check_env(gym.make(ID, **SMALL).unwrapped)
    check_sb3_env(gym.make(ID, **SMALL))
    env = gym.make(ID, graphs=nx.complete_graph(3), render_mode="rgb_array")
    env.reset(seed=0)
    for _ in range(5):
        env.step(0)
    assert env.render().shape == (480, 480, 3)
    np.testing.assert_equal(pickle.loads(pickle.dumps(env)).step(1), env.step(1))


@pytest.mark.parametrize("mode", list(AutoresetMode))
def test_the_native_vector_form_plays_as_gymnasium_s(mode):
    ours = gym.make_vec(ID, 3, autoreset_mode=mode, **SMALL)
    theirs = gym.make_vec(ID, 3, "sync", {"autoreset_mode": mode}, **SMALL)
    np.testing.assert_equal(ours.reset(seed=1, options={"flipped": 2}), theirs.reset(seed=1, options={"flipped": 2}))
    endings = set()
    for actions in np.random.default_rng(0).integers(7, size=(80, 3)):
        step, expected = as_gymnasium_reports(ours.step(actions)), theirs.step(actions)
        for info in (step[4], expected[4]):
            last = info.get("final_info", info)
            if "coloring" in last:  # they fill the rows of other copies differently
                last["coloring"] = last["coloring"][last["_coloring"]]
            info["final_obs"] = list(info.get("final_obs", ()))
        np.testing.assert_equal(step, expected)
        endings |= set(zip(step[2].tolist(), step[3].tolist(), strict=True))
        if mode is AutoresetMode.DISABLED and (ended := step[2] | step[3]).any():
            np.testing.assert_equal(*(envs.reset(options={"reset_mask": ended}) for envs in (ours, theirs)))
    assert endings == {(False, False), (True, False), (False, True)}


def test_the_sb3_form_plays_as_sb3_s():
    ours, theirs = wrappers.make_sb3_vec(ID, 2, **SMALL).venv, DummyVecEnv([lambda: gym.make(ID, **SMALL)] * 2)
    for envs in (ours, theirs):
        envs.seed(0)
        envs.set_options([{"flipped": 1}, {"graph": nx.path_graph(4), "flipped": 3}])
    np.testing.assert_equal(ours.reset(), theirs.reset())
    for actions in np.random.default_rng(0).integers(7, size=(40, 2)):
        np.testing.assert_equal(ours.reset_infos, theirs.reset_infos)
        np.testing.assert_equal(ours.step(actions), theirs.step(actions))


@pytest.mark.parametrize(
    "wrapper",
    [
        *(wrappers.scale_attributes, wrappers.dense_adjacency, wrappers.flat_box, wrappers.tianshou_masks),
        *(wrappers.rllib_masks, wrappers.record_colors, wrappers.graph_space, wrappers.pyg_data),
        lambda env: wrappers.size_curriculum(env, ["er:n=3,p=0.4", "er:n=7,p=0.4"], episodes=1),
    ],
)
def test_every_wrapper_takes_it(wrapper):
    single_only = wrapper in (wrappers.graph_space, wrappers.pyg_data)
    for env in [wrapper(gym.make(ID, **SMALL))] + ([] if single_only else [wrapper(gym.make_vec(ID, 2, **SMALL))]):
        assert env.reset(seed=0)[0] in env.observation_space
        for _ in range(8):
            assert env.step(env.unwrapped.action_masks().argmax(-1))[0] in env.observation_space


def test_it_becomes_a_pyg_batch(guide, monkeypatch):
    envs = gym.make_vec(ID, 2)
    observation, info = envs.reset(options={"graph": [nx.path_graph(3), nx.empty_graph(2)]})
    batch = wrappers.to_pyg(observation)
    assert (batch.x.shape, batch.ptr.tolist(), batch.num_edges) == ((5, 2), [0, 3, 5], 4)
    assert batch.conflicts[:, 0].tolist() == info["conflicts"].tolist()
    by_vertex_and_color = {"vertices": torch.zeros(3, 2), "action_mask": torch.tensor([0, 1, 1, 0, 0, 0])}
    assert as_data(guide.TwoColorsEnv, by_vertex_and_color, 2, None).action_mask.tolist() == [[0, 1], [1, 0]]

    class Twin(guide.TwoColorsEnv):
        pass

    monkeypatch.setattr(Twin, "count_vertices", staticmethod(lambda _: torch.tensor([3, 3])))
    with pytest.raises(ValueError, match="pass env="):
        wrappers.to_pyg(observation)
    assert [wrappers.to_pyg(observation, env).num_nodes for env in (envs, Twin)] == [5, 6]


def test_a_refused_option_leaves_no_half_started_episode():
    for env, action in ((gym.make(ID), 0), (gym.make_vec(ID, 2), [0, 0])):
        env.reset()
        with pytest.raises(ValueError, match="flipped must be"):
            env.reset(options={"flipped": 99})
        with pytest.raises(gym.error.ResetNeeded):
            env.step(action)


def test_a_method_that_changes_a_setting_reaches_all_copies_under_sb3(guide, monkeypatch):
    monkeypatch.setattr(guide.TwoColorsEnv, "hurry", lambda self: setattr(self, "step_limit", 1), raising=False)
    envs = wrappers.make_sb3_vec(ID, 2, graphs=nx.complete_graph(3))
    with pytest.raises(ValueError, match="only some"):
        envs.env_method("hurry", indices=0)
    envs.env_method("hurry")
    envs.reset()
    assert envs.step(np.zeros(2, int))[2].all()


def test_rules_may_allocate_and_a_wrong_index_raises(guide):
    class Careless(guide.TwoColorsEnv):
        @staticmethod
        def start(episode, state):
            state.real[0] = 1

        @staticmethod
        def play(episode, state, action):
            return np.ones(2)[action], True, False

    envs = type("CarelessVector", (guide.ColoringVectorEnv,), {"single_class": Careless})()
    envs.reset()
    assert envs.step([1])[1].tolist() == [1]
    with pytest.raises(IndexError):
        envs.step([2])
