"""REINFORCE with a shared baseline: each graph is played several times, and each play is compared with their mean."""

import argparse

import gymnasium as gym
import numpy as np
import torch
from torch.distributions import Categorical

import gym_gcp
from gym_gcp.agents import PseudonodeActorCritic
from gym_gcp.wrappers import as_method

VERTICES = 40
GRAPHS = f"er:n={VERTICES},p=0.15"
BATCH, SAMPLES = 8, 8

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--updates", type=int, default=200, help="gradient steps")
parser.add_argument("--count", type=int, default=200, help="fresh graphs to score on")
args = parser.parse_args()
torch.manual_seed(0)
torch.set_num_threads(1)

test = gym_gcp.generate(GRAPHS, args.count, seed=0)
agent = PseudonodeActorCritic()


def mean_colors(method: object) -> float:
    return np.mean([gym_gcp.color(graph, method).num_colors for graph in test])


untrained = mean_colors(as_method(agent, reductions=False))

envs = gym.make_vec("GraphColoring-OneWay-v0", BATCH * SAMPLES, graphs=GRAPHS)
optimizer = torch.optim.Adam(agent.parameters(), 2e-3)
for update in range(args.updates):
    graphs = gym_gcp.generate(GRAPHS, BATCH, seed=1 + update)
    observation, _ = envs.reset(seed=0, options={"graph": [graph for graph in graphs for _ in range(SAMPLES)]})

    # The network plays no invalid action, so every episode takes one step for each vertex.
    log_probability = 0
    for _ in range(VERTICES):
        policy = Categorical(logits=agent(observation)[0])
        action = policy.sample()
        log_probability = log_probability + policy.log_prob(action)
        observation, _, _, _, info = envs.step(action.numpy())

    # The mean over a graph's samples takes out how hard that graph is, so no critic is needed.
    colors = torch.tensor(info["num_colors"], dtype=torch.float32).view(BATCH, SAMPLES)
    advantage = colors.mean(1, keepdim=True) - colors
    optimizer.zero_grad()
    (-advantage.flatten() * log_probability).mean().backward()
    torch.nn.utils.clip_grad_norm_(agent.parameters(), 1.0)
    optimizer.step()

print(f"mean colors on {len(test)} test graphs")
print(f"DSATUR    {mean_colors('dsatur'):.3f}")
print(f"untrained {untrained:.3f}")
print(f"trained   {mean_colors(as_method(agent, reductions=False)):.3f}")
