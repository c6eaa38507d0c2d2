"""Tianshou's masked DQN, with a small network that scores each vertex from its own attributes."""

import argparse
from copy import deepcopy
from typing import Any

import gymnasium as gym
import torch
from tianshou.algorithm import DQN
from tianshou.algorithm.modelfree.dqn import DiscreteQLearningPolicy
from tianshou.algorithm.optim import AdamOptimizerFactory
from tianshou.data import Batch, Collector, VectorReplayBuffer
from tianshou.env import DummyVectorEnv
from tianshou.trainer import OffPolicyTrainerParams
from torch import nn

from gym_gcp.benchmarks import benchmark
from gym_gcp.wrappers import as_method, scale_attributes, tianshou_masks

GRAPHS = "er:n=40,p=0.15"
ENVS = 16

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--steps", type=int, default=60_000, help="environment steps of training")
parser.add_argument("--count", type=int, default=500, help="fresh graphs to score on")
args = parser.parse_args()
torch.manual_seed(0)
torch.set_num_threads(1)


def wrap(env: gym.Env) -> gym.Env:
    return tianshou_masks(scale_attributes(env), flat=False)


class VertexScores(nn.Module):
    """Q = the value of the whole graph + the advantage of the vertex."""

    def __init__(self) -> None:
        super().__init__()
        self.embed = nn.Sequential(nn.Linear(8, 32), nn.ReLU(), nn.Linear(32, 32), nn.ReLU())
        self.advantage = nn.Linear(32, 1)
        self.value = nn.Sequential(nn.Linear(32, 32), nn.ReLU(), nn.Linear(32, 1))

    def forward(self, obs: Batch, state: Any = None, info: Any = None) -> tuple[torch.Tensor, Any]:
        vertices, chain = torch.as_tensor(obs.vertices), torch.as_tensor(obs.chain)
        embeddings = self.embed(torch.cat([vertices, chain[:, None].expand(-1, vertices.shape[1], -1)], 2))
        return self.value(embeddings.mean(1)) + self.advantage(embeddings)[..., 0], state


def make_env() -> gym.Env:
    env = wrap(gym.make("GraphColoring-OneWay-v0", graphs=GRAPHS, edges=False))
    return gym.wrappers.TransformReward(env, lambda reward: invalid.append(reward < 0) or reward)


def method_of(policy: DiscreteQLearningPolicy) -> Any:
    return as_method(lambda seen: policy(Batch(obs=Batch([seen]), info={})).act[0], [wrap], edges=False)


invalid = []

envs = DummyVectorEnv([make_env] * ENVS)
envs.seed(0)
policy = DiscreteQLearningPolicy(model=VertexScores(), action_space=make_env().action_space, eps_training=0.1)
untrained = deepcopy(policy)
optimizer = AdamOptimizerFactory(lr=1e-3)
# The horizon is short, because the network sees no edges and so cannot look far ahead.
dqn = DQN(policy=policy, optim=optimizer, gamma=0.5, target_update_freq=100)
buffer = VectorReplayBuffer(8000, ENVS)  # small, because Tianshou checks all of it after each collection
dqn.run_training(
    OffPolicyTrainerParams(
        training_collector=Collector(dqn, envs, buffer, exploration_noise=True),
        max_epochs=1,
        epoch_num_steps=args.steps,
        collection_step_num_env_steps=16 * ENVS,
        update_step_num_gradient_steps_per_sample=1 / 32,
        show_progress=False,
        verbose=False,
    )
)
print("invalid actions:", sum(invalid))

methods = {"Tianshou DQN": method_of(policy), "untrained network": method_of(untrained), "dsatur": "dsatur"}
print(benchmark(GRAPHS, methods=methods, count=args.count, reductions=False))
