import gymnasium as gym
import networkx as nx
import numpy as np
import pytest
import torch
from helpers import CONVENTIONAL, ONE_WAY
from stable_baselines3.common.preprocessing import preprocess_obs
from stable_baselines3.common.utils import obs_as_tensor

from gym_gcp.wrappers import flat_box, pyg_data, scale_attributes, to_pyg

GRAPHS = [
    nx.cycle_graph(5),
    nx.empty_graph(1),
    nx.disjoint_union(nx.path_graph(3), nx.empty_graph(2)),
    nx.wheel_graph(6),
]


@pytest.mark.parametrize("wrapper", [lambda env: env, scale_attributes])
@pytest.mark.parametrize(("env_id", "arguments"), [(ONE_WAY, {}), (CONVENTIONAL, {"num_colors": 6})])
def test_every_form_of_observation_gives_the_graphs_without_padding(env_id, arguments, wrapper):
    """Isolated vertices look like padding, and with as many colors as vertices a mask could be either kind."""
    envs = wrapper(gym.make_vec(env_id, 4, graphs=GRAPHS, copy=False, **arguments))
    observation, _ = envs.reset(seed=0, options={"graph": GRAPHS})
    for _ in range(14):
        graphs = [envs.unwrapped.graph(env).to_networkx() for env in range(4)]
        for_policy = preprocess_obs(
            obs_as_tensor({k: v.copy() for k, v in observation.items()}, "cpu"), envs.single_observation_space
        )
        assert {part.dtype for part in for_policy.values()} == {torch.float32}
        for batch in (to_pyg(observation), to_pyg(for_policy)):
            assert batch.batch.bincount().tolist() == [len(graph) for graph in graphs]
            assert (batch.x.dtype, batch.edge_index.dtype) == (torch.float32, torch.int64)
            for env, graph in enumerate(graphs):
                row, size = {key: part[env] for key, part in observation.items()}, len(graph)
                for data in (batch[env], to_pyg(row)[0]):
                    assert data.x.tolist() == row["vertices"][:size].tolist()
                    assert data.edge_index.T.tolist() == sorted(map(list, graph.to_directed().edges))
                    assert data.chain.tolist() == [row["chain"].tolist()]
                    mask = row["action_mask"].tolist()
                    assert data.action_mask.tolist() == (mask[:size] if env_id == ONE_WAY else [mask])
        observation = envs.step(envs.unwrapped.action_masks().argmax(1))[0]


@pytest.mark.parametrize("env_id", [ONE_WAY, CONVENTIONAL])
def test_it_agrees_with_the_wrapper(env_id):
    data, plain = pyg_data(gym.make(env_id)).reset(seed=0)[0], to_pyg(gym.make(env_id).reset(seed=0)[0])[0]
    assert {key: part.tolist() for key, part in data} == {key: part.tolist() for key, part in plain}


@pytest.mark.parametrize("env_id", [ONE_WAY, CONVENTIONAL, "GraphColoring-Repair-v0"])
def test_the_batch_is_the_one_that_pyg_would_collate(env_id):
    batch = to_pyg(gym.make_vec(env_id, 5, graphs="er:n=3..12,p=0.3").reset(seed=0)[0])
    collated = type(batch).from_data_list(batch.to_data_list())
    assert {key: part.tolist() for key, part in batch} == {key: part.tolist() for key, part in collated}
    assert (batch.num_graphs, len(batch[1:3]), batch.clone()[4].num_nodes) == (5, 2, collated[4].num_nodes)


def test_gradients_reach_the_observation_and_arrays_are_not_shared():
    observation, _ = gym.make(ONE_WAY, max_vertices=41).reset(seed=0)
    assert not np.shares_memory(to_pyg(observation).x.numpy(), observation["vertices"])
    vertices = torch.tensor(observation["vertices"], requires_grad=True)
    to_pyg(observation | {"vertices": vertices}).x.sum().backward()
    assert vertices.grad[:, 0].tolist() == [1] * 40 + [0]


def test_bad_observations_are_refused():
    observation, _ = gym.make(ONE_WAY).reset(seed=0)
    for bad, message in (
        (flat_box(gym.make(ONE_WAY)).reset()[0], "a dict"),
        (gym.make(ONE_WAY, edges=False).reset()[0], "no 'edges'"),
        ({key: part for key, part in observation.items() if key != "chain"}, "no environment"),
        (observation | {"edges": observation["edges"].T}, "shapes"),
        (observation | {"edges": observation["edges"] + 30}, "do not agree"),
    ):
        with pytest.raises(ValueError, match=message):
            to_pyg(bad)
