import pickle

import gymnasium as gym
import networkx as nx
import numpy as np
import pytest
from helpers import CONVENTIONAL, ONE_WAY, as_gymnasium_reports
from torch_geometric.data import Batch

from gym_gcp import wrappers

STACKS = [
    [wrappers.scale_attributes],
    [wrappers.dense_adjacency],
    [wrappers.flat_box],
    [wrappers.scale_attributes, wrappers.dense_adjacency, wrappers.flat_box],
    [wrappers.scale_attributes, wrappers.tianshou_masks],
    [wrappers.rllib_masks],
    [lambda env: wrappers.rllib_masks(env, flat=False)],
]


def wrap(env, stack):
    for wrapper in stack:
        env = wrapper(env)
    return env


def row(batch, index):
    return {key: row(part, index) for key, part in batch.items()} if isinstance(batch, dict) else batch[index]


@pytest.mark.parametrize("env_id", [ONE_WAY, CONVENTIONAL])
@pytest.mark.parametrize("stack", STACKS)
def test_single_and_vector_agree_and_stay_in_their_spaces(env_id, stack):
    env = pickle.loads(pickle.dumps(wrap(gym.make(env_id, graphs="er:n=12..15,p=0.5"), stack)))
    envs = wrap(gym.make_vec(env_id, 2, graphs="er:n=12..15,p=0.5"), stack)
    one, many = env.reset(seed=1)[0], envs.reset(seed=0)[0]
    for _ in range(12):
        assert one in env.observation_space
        assert many in envs.observation_space
        np.testing.assert_equal(row(many, 1), one)
        actions = envs.unwrapped.action_masks().argmax(1)
        one, many = env.step(actions[1])[0], envs.step(actions)[0]


def after_one_step(graph, wrapper, env_id=ONE_WAY, **arguments):
    env = wrapper(gym.make(env_id, graphs=graph, **arguments))
    env.reset()
    observation = env.step(0)[0]
    assert observation in env.observation_space
    return observation


def test_scaling_depends_on_neither_size_nor_padding():
    small, large = (after_one_step(nx.complete_graph(n), wrappers.scale_attributes, max_vertices=60) for n in (5, 50))
    assert small["vertices"][:2].tolist() == large["vertices"][:2].tolist() == [[1, 0, 0, 0, 1, 0], [0, 1, 0, 1, 1, 1]]
    np.testing.assert_allclose(small["chain"], [1, 1 / 5])


def test_the_layouts_hold_the_graph_and_the_mask():
    graph = nx.petersen_graph()
    matrix = nx.to_numpy_array(graph)
    np.testing.assert_equal(after_one_step(graph, wrappers.dense_adjacency, max_edges=99)["adjacency"], matrix)
    assert after_one_step(graph, wrappers.flat_box).shape == (10 + 2 + 60,)
    assert after_one_step(graph, wrappers.tianshou_masks)["mask"].tolist() == [False] + [True] * 9
    assert set(after_one_step(graph, wrappers.rllib_masks)) == {"observations", "action_mask"}
    instance = after_one_step(graph, wrappers.graph_space, max_vertices=12)["graph"]
    assert (instance.nodes.shape, instance.edge_links.tolist()) == ((10, 6), np.argwhere(matrix).tolist())
    assert after_one_step(nx.empty_graph(2), wrappers.graph_space)["graph"].edge_links.shape == (0, 2)


@pytest.mark.parametrize(("env_id", "mask_shape"), [(ONE_WAY, (8,)), (CONVENTIONAL, (2, 4))])
def test_pyg_data_batches(env_id, mask_shape):
    arguments = {"max_vertices": 9, "max_edges": 9}
    batch = Batch.from_data_list(
        [after_one_step(nx.cycle_graph(n), wrappers.pyg_data, env_id, **arguments) for n in (3, 5)]
    )
    assert (batch.x.shape, batch.edge_index.shape, batch.action_mask.shape) == ((8, 6), (2, 16), mask_shape)
    assert batch.is_undirected()
    assert batch.chain.tolist() == [[1, 1], [1, 1]]


@pytest.mark.parametrize("wrapper", [wrappers.dense_adjacency, wrappers.graph_space, wrappers.pyg_data])
def test_a_missing_key_is_named(wrapper):
    with pytest.raises(ValueError, match="no 'edges'"):
        wrapper(gym.make(ONE_WAY, edges=False))


@pytest.mark.parametrize("env_id", [ONE_WAY, CONVENTIONAL])
def test_gymnasium_s_own_vector_environment_is_scaled_alike(env_id):
    native, sync = (wrappers.scale_attributes(gym.make_vec(env_id, 2, mode)) for mode in (None, "sync"))
    native.reset(seed=0), sync.reset(seed=0)
    np.testing.assert_equal(as_gymnasium_reports(native.step([0, 1])), sync.step([0, 1]))
