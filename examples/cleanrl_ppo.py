"""PPO in one loop, in the style of CleanRL, on the native vector environment."""

import argparse
from copy import deepcopy

import gymnasium as gym
import numpy as np
import torch
from torch.distributions import Categorical

from gym_gcp.agents import PseudonodeActorCritic
from gym_gcp.benchmarks import benchmark
from gym_gcp.wrappers import as_method

GRAPHS = "er:n=40,p=0.15"
ENVS, ROLLOUT, EPOCHS, MINIBATCH = 64, 40, 2, 256
GAMMA, LAMBDA, CLIP = 0.99, 0.95, 0.2

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--steps", type=int, default=200_000, help="environment steps of training")
parser.add_argument("--count", type=int, default=500, help="fresh graphs to score on")
args = parser.parse_args()
torch.manual_seed(0)
torch.set_num_threads(1)

envs = gym.make_vec("GraphColoring-OneWay-v0", ENVS, graphs=GRAPHS, autoreset_mode="SameStep")
agent = PseudonodeActorCritic(GAMMA)
untrained = deepcopy(agent)
optimizer = torch.optim.Adam(agent.parameters(), 1e-3)
observation, _ = envs.reset(seed=0)
invalid = 0

for _ in range(0, args.steps, ENVS * ROLLOUT):
    seen, played = [], []
    with torch.no_grad():
        for _ in range(ROLLOUT):
            logits, value = agent(observation)
            policy = Categorical(logits=logits)
            action = policy.sample()
            seen.append(observation)
            # Legal play always finishes before the step limit, so no episode is truncated.
            observation, reward, terminated, _, _ = envs.step(action.numpy())
            invalid += (reward < 0).sum()
            outcome = torch.tensor(reward, dtype=torch.float32), torch.tensor(~terminated)
            played.append((action, policy.log_prob(action), value[:, 0], *outcome))
        next_value = agent(observation)[1][:, 0]
    actions, log_probs, values, rewards, goes_on = map(torch.stack, zip(*played, strict=True))

    advantages, running = torch.zeros_like(values), 0
    for t in reversed(range(ROLLOUT)):
        running = rewards[t] + GAMMA * goes_on[t] * (next_value + LAMBDA * running) - values[t]
        advantages[t], next_value = running, values[t]
    returns = (advantages + values).flatten()
    advantages = ((advantages - advantages.mean()) / advantages.std()).flatten()
    states = {key: np.concatenate([step[key] for step in seen]) for key in observation}

    for _ in range(EPOCHS):
        for rows in torch.randperm(ENVS * ROLLOUT).split(MINIBATCH):
            logits, value = agent({key: part[rows] for key, part in states.items()})
            ratio = (Categorical(logits=logits).log_prob(actions.flatten()[rows]) - log_probs.flatten()[rows]).exp()
            gain = torch.min(ratio * advantages[rows], ratio.clamp(1 - CLIP, 1 + CLIP) * advantages[rows])
            optimizer.zero_grad()
            (0.5 * (value[:, 0] - returns[rows]).square() - gain).mean().backward()
            torch.nn.utils.clip_grad_norm_(agent.parameters(), 0.5)
            optimizer.step()

print("invalid actions:", invalid)
methods = {"PPO loop": as_method(agent), "untrained network": as_method(untrained), "dsatur": "dsatur"}
print(benchmark(GRAPHS, methods=methods, count=args.count, reductions=False))
