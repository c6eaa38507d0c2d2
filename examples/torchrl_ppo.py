"""TorchRL's PPO with the pseudonode network, on the native vector environment."""

import argparse
from copy import deepcopy

import gymnasium as gym
import torch
from tensordict.nn import TensorDictModule
from torchrl.envs import GymWrapper
from torchrl.modules import ProbabilisticActor
from torchrl.objectives import ClipPPOLoss
from torchrl.objectives.value import GAE

from gym_gcp.agents import PseudonodeActorCritic
from gym_gcp.benchmarks import benchmark
from gym_gcp.wrappers import as_method

GRAPHS = "er:n=40,p=0.15"
KEYS = ["vertices", "action_mask", "chain", "edges"]
ENVS, EPISODE = 64, 40

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--steps", type=int, default=200_000, help="environment steps of training")
parser.add_argument("--count", type=int, default=500, help="fresh graphs to score on")
args = parser.parse_args()
torch.set_num_threads(1)
torch.manual_seed(0)


class Head(torch.nn.Module):
    """The logits (0) or the values (1) of the shared network, for any leading dimensions."""

    def __init__(self, network: PseudonodeActorCritic, output: int) -> None:
        super().__init__()
        self.network, self.output = network, output

    def forward(self, *parts: torch.Tensor) -> torch.Tensor:
        leading = parts[0].shape[:-2]
        observation = {key: part.flatten(0, len(leading) - 1) for key, part in zip(KEYS, parts, strict=True)}
        return self.network(observation)[self.output].unflatten(0, leading)


envs = gym.make_vec("GraphColoring-OneWay-v0", ENVS, graphs=GRAPHS, autoreset_mode="SameStep")
env = GymWrapper(envs, categorical_action_encoding=True)
env.set_seed(0)
network = PseudonodeActorCritic(gamma=0.99)
untrained = deepcopy(network)
actor = ProbabilisticActor(
    TensorDictModule(Head(network, 0), KEYS, ["logits"]),
    in_keys=["logits"],
    distribution_class=torch.distributions.Categorical,
    return_log_prob=True,
    default_interaction_type="random",
)
critic = TensorDictModule(Head(network, 1), KEYS, ["state_value"])
advantage = GAE(gamma=0.99, lmbda=0.95, value_network=critic, average_gae=True, deactivate_vmap=True)
objective = ClipPPOLoss(actor, critic, entropy_bonus=False, functional=False)
optimizer = torch.optim.Adam(network.parameters(), 1e-3)

invalid = 0
for _ in range(0, args.steps, ENVS * EPISODE):
    with torch.no_grad():
        steps = advantage(env.rollout(EPISODE, actor, break_when_any_done=False)).reshape(-1)
    invalid += int((steps["next", "reward"] < 0).sum())
    for rows in torch.cat([torch.randperm(len(steps)) for _ in range(2)]).split(256):
        losses = objective(steps[rows])
        optimizer.zero_grad()
        (losses["loss_objective"] + losses["loss_critic"]).backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 0.5)
        optimizer.step()

print("invalid actions:", invalid)
methods = {"TorchRL PPO": as_method(network), "untrained network": as_method(untrained), "dsatur": "dsatur"}
print(benchmark(GRAPHS, methods=methods, count=args.count, reductions=False))
