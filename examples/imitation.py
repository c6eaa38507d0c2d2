"""Teach the actor-critic to imitate a solver's colorings, by supervised learning."""

import argparse

import gymnasium as gym
import numpy as np
import torch

import gym_gcp
from gym_gcp.agents import PseudonodeActorCritic, actions_for_coloring
from gym_gcp.wrappers import as_method

GRAPHS, BATCH = "er:n=40,p=0.15", 256

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--graphs", type=int, default=1000, help="graphs in all, of which a fifth are for the test")
parser.add_argument("--updates", type=int, default=1000, help="gradient steps")
args = parser.parse_args()
torch.manual_seed(0)
torch.set_num_threads(1)

graphs = gym_gcp.GraphSet(gym_gcp.generate(GRAPHS, args.graphs))
train, test = (graphs.part(name, validation=0, test=0.2) for name in ("train", "test"))
agent = PseudonodeActorCritic()


def mean_colors(method: object) -> float:
    return np.mean([gym_gcp.color(graph, method).num_colors for graph in test])


untrained = mean_colors(as_method(agent, reductions=False))

# Replay each of the solver's colorings in an order that the network can play, and record what it would have seen.
env = gym.make("GraphColoring-OneWay-v0", graphs=train)
seen, played = [], []
for graph in train:
    observation, _ = env.reset(options={"graph": graph})
    for action in actions_for_coloring(graph, gym_gcp.color(graph, "tabucol", max_checks=100_000)):
        seen.append(observation)
        played.append(action)
        observation, *_ = env.step(action)
states, actions = {key: np.stack([own[key] for own in seen]) for key in seen[0]}, torch.tensor(played)

optimizer = torch.optim.Adam(agent.parameters(), 2e-3)
for _ in range(args.updates):
    rows = torch.randint(len(actions), (BATCH,))
    logits, _ = agent({key: part[rows] for key, part in states.items()})
    optimizer.zero_grad()
    torch.nn.functional.cross_entropy(logits, actions[rows]).backward()
    optimizer.step()

print(f"mean colors on {len(test)} test graphs, after learning from {len(actions):,} actions")
print(f"DSATUR    {mean_colors('dsatur'):.3f}")
print(f"untrained {untrained:.3f}")
print(f"trained   {mean_colors(as_method(agent, reductions=False)):.3f}")
