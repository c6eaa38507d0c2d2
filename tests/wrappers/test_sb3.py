import gymnasium as gym
import networkx as nx
import numpy as np
import pytest
from helpers import CONVENTIONAL, ONE_WAY
from stable_baselines3.common.vec_env import DummyVecEnv

from gym_gcp.wrappers import SB3VecEnv, flat_box, make_sb3_vec


@pytest.mark.parametrize("env_id", [ONE_WAY, CONVENTIONAL])
@pytest.mark.parametrize("wrappers", [[], [flat_box]])
def test_it_plays_as_sb3_s_own_vec_env(env_id, wrappers):
    arguments = {"graphs": "er:n=3..9,p=0.4", "step_limit": 9}
    ours = make_sb3_vec(env_id, 3, wrappers, **arguments).venv
    theirs = DummyVecEnv([lambda: (wrappers[0] if wrappers else gym.Wrapper)(gym.make(env_id, **arguments))] * 3)
    for envs in (ours, theirs):
        envs.seed(4)
        envs.set_options([{}, {"graph": nx.cycle_graph(5)}, {}])
    np.testing.assert_equal(ours.reset(), theirs.reset())
    generator, endings = np.random.default_rng(0), set()
    for _ in range(150):
        masks = np.stack(theirs.env_method("action_masks"))
        np.testing.assert_equal(ours.env_method("action_masks", indices=[2, 0]), list(masks[[2, 0]]))
        actions = (generator.random(masks.shape) + 0.5 * masks).argmax(1)
        step = theirs.step(actions)
        np.testing.assert_equal(ours.step(actions), step)
        endings |= {info["TimeLimit.truncated"] for info in step[3] if "terminal_observation" in info}
    assert False in endings
    assert True in endings or env_id == CONVENTIONAL


def test_attributes_and_methods():
    envs = make_sb3_vec(ONE_WAY, 2)
    envs.env_method("set_graphs", nx.path_graph(3))
    envs.reset()
    assert [graph.num_edges for graph in envs.get_attr("graph")] == [2, 2]
    assert (envs.has_attr("action_masks"), envs.has_attr("nothing")) == (True, False)
    with pytest.raises(ValueError, match="only some"):
        envs.env_method("set_graphs", nx.path_graph(3), indices=0)
    with pytest.raises(ValueError, match="Disabled"):
        SB3VecEnv(gym.make_vec(ONE_WAY, 2))
