"""RLlib's PPO with the pseudonode network, sampling on several Ray workers."""

import argparse
from typing import Any

import gymnasium as gym
import torch
from ray.rllib.algorithms.ppo import PPOConfig
from ray.rllib.core.columns import Columns
from ray.rllib.core.rl_module.apis import ValueFunctionAPI
from ray.rllib.core.rl_module.rl_module import RLModuleSpec
from ray.rllib.core.rl_module.torch import TorchRLModule
from ray.tune.registry import register_env

from gym_gcp.agents import PseudonodeActorCritic
from gym_gcp.benchmarks import benchmark
from gym_gcp.benchmarks.running import ray_cluster
from gym_gcp.wrappers import as_method, rllib_masks

GRAPHS = "er:n=40,p=0.15"
BATCH = 2560

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--steps", type=int, default=100_000, help="environment steps of training")
parser.add_argument("--count", type=int, default=500, help="fresh graphs to score on")
parser.add_argument("--workers", type=int, default=2)
parser.add_argument("--address", help="a Ray cluster whose nodes have gym-gcp; by default, start one here")
args = parser.parse_args()
torch.set_num_threads(1)


class PseudonodeModule(TorchRLModule, ValueFunctionAPI):
    def setup(self) -> None:
        self.network = PseudonodeActorCritic(gamma=0.99)

    def _forward(self, batch: dict[str, Any], **_: Any) -> dict[str, Any]:
        logits, values = self.network(batch[Columns.OBS]["observations"])
        return {Columns.ACTION_DIST_INPUTS: logits, Columns.EMBEDDINGS: values}

    def compute_values(self, batch: dict[str, Any], embeddings: Any = None) -> torch.Tensor:
        return (self._forward(batch)[Columns.EMBEDDINGS] if embeddings is None else embeddings)[:, 0]


def make_env(_: Any) -> Any:
    return rllib_masks(gym.make("gym_gcp:GraphColoring-OneWay-v0", graphs=GRAPHS), flat=False)


def count_invalid(*, episode: Any, metrics_logger: Any, **_: Any) -> None:
    metrics_logger.log_value("invalid", sum(reward < 0 for reward in episode.get_rewards()), reduce="sum")


def copy_network(algorithm: Any) -> PseudonodeActorCritic:
    network, weights = PseudonodeActorCritic(), algorithm.get_weights()["default_policy"]
    network.load_state_dict({name.removeprefix("network."): torch.tensor(array) for name, array in weights.items()})
    return network


# A local Ray listens on loopback only, starts no dashboard, and contacts no other host.
with ray_cluster.connected(args.address or ray_cluster.LOCAL):
    register_env("coloring", make_env)
    algorithm = (
        PPOConfig()
        .environment("coloring")
        .env_runners(num_env_runners=args.workers, num_envs_per_env_runner=16, batch_mode="complete_episodes")
        .env_runners(num_cpus_per_env_runner=1 if args.address else 0)  # here, workers may outnumber the cores
        .rl_module(rl_module_spec=RLModuleSpec(module_class=PseudonodeModule))
        .training(lr=1e-3, lambda_=0.95, clip_param=0.2, use_kl_loss=False, grad_clip=0.5, vf_loss_coeff=0.5)
        .training(train_batch_size_per_learner=BATCH, minibatch_size=256, num_epochs=2)
        .callbacks(on_episode_end=count_invalid)
        .debugging(seed=0)
        .build_algo()
    )
    untrained = copy_network(algorithm)
    invalid = sum(int(algorithm.train()["env_runners"]["invalid"]) for _ in range(0, args.steps, BATCH))
    trained = copy_network(algorithm)
    algorithm.stop()
print("invalid actions:", invalid)

methods = {"RLlib PPO": as_method(trained), "untrained network": as_method(untrained), "dsatur": "dsatur"}
print(benchmark(GRAPHS, methods=methods, count=args.count, reductions=False))
