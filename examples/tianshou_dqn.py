"""Tianshou's masked DQN, with the pseudonode network as a dueling Q-network."""

import argparse
from copy import deepcopy
from typing import Any

import gymnasium as gym
import numpy as np
import torch
from tianshou.algorithm import DQN
from tianshou.algorithm.modelfree.dqn import DiscreteQLearningPolicy
from tianshou.algorithm.optim import AdamOptimizerFactory, LRSchedulerFactoryLinear
from tianshou.data import Batch, Collector, VectorReplayBuffer
from tianshou.env import DummyVectorEnv
from tianshou.trainer import OffPolicyTrainerParams

from gym_gcp.agents import PseudonodeActorCritic
from gym_gcp.benchmarks import benchmark
from gym_gcp.wrappers import as_method, tianshou_masks

GRAPHS = "er:n=40,p=0.15"
ENVS, EPISODE, GAMMA, STEPS_PER_UPDATE = 32, 40, 0.99, 64

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--steps", type=int, default=96_000, help="environment steps of training")
parser.add_argument("--count", type=int, default=500, help="fresh graphs to score on")
args = parser.parse_args()
torch.manual_seed(0)
np.random.seed(0)  # noqa: NPY002 (Tianshou explores with this generator)
torch.set_num_threads(1)


class QValues(torch.nn.Module):
    """Q = the value of the state + the advantage of the vertex over the best one."""

    def __init__(self) -> None:
        super().__init__()
        self.network = PseudonodeActorCritic(gamma=GAMMA)

    def forward(self, obs: Batch, state: Any = None, info: Any = None) -> tuple[torch.Tensor, Any]:
        advantages, value = self.network(dict(obs))
        return value + (advantages - advantages.amax(1, keepdim=True)), state


class Policy(DiscreteQLearningPolicy):
    """Explores only the actions that the network allows, which are fewer than the valid ones."""

    def add_exploration_noise(self, act: Any, batch: Batch) -> Any:
        allowed = self.model(batch.obs.obs)[0] > -1e6  # the network gives the others -1e8
        return super().add_exploration_noise(act, Batch(obs=Batch(mask=allowed)))


def make_env() -> gym.Env:
    env = tianshou_masks(gym.make("GraphColoring-OneWay-v0", graphs=GRAPHS), flat=False)
    return gym.wrappers.TransformReward(env, lambda reward: invalid.append(reward < 0) or reward)


invalid = []

envs = DummyVectorEnv([make_env] * ENVS)
envs.seed(0)
policy = Policy(model=QValues(), action_space=make_env().action_space, eps_training=0.1)
untrained = deepcopy(policy.model.network)
decay = LRSchedulerFactoryLinear(1, args.steps + EPISODE * ENVS, STEPS_PER_UPDATE)  # the last collection may overshoot
optimizer = AdamOptimizerFactory(lr=2e-3).with_lr_scheduler_factory(decay)
# The returns run to the end of the episode, because one move changes the count of colors very little.
dqn = DQN(policy=policy, optim=optimizer, gamma=GAMMA, n_step_return_horizon=EPISODE, target_update_freq=100)
buffer = VectorReplayBuffer(8000, ENVS)  # small, because Tianshou checks all of it after each collection
dqn.run_training(
    OffPolicyTrainerParams(
        training_collector=Collector(dqn, envs, buffer, exploration_noise=True),
        max_epochs=1,
        epoch_num_steps=args.steps,
        collection_step_num_env_steps=EPISODE * ENVS,
        batch_size=128,
        update_step_num_gradient_steps_per_sample=1 / STEPS_PER_UPDATE,
        show_progress=False,
        verbose=False,
    )
)
print("invalid actions:", sum(invalid))

methods = {"Tianshou DQN": as_method(policy.model.network), "untrained network": as_method(untrained)}
print(benchmark(GRAPHS, methods=methods | {"dsatur": "dsatur"}, count=args.count, reductions=False))
