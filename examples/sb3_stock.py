"""Stable-Baselines3's own DQN and PPO, with no wrapper and no mask.

A perceptron ties each weight to a vertex number and must learn from the penalty which actions are valid.
So it suits one small graph. For graphs it has not seen, go on to maskable_ppo.py.
"""

import argparse

import gymnasium as gym
import torch
from stable_baselines3 import DQN, PPO

import gym_gcp

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--steps", type=int, default=40_000, help="environment steps of training, for each algorithm")
args = parser.parse_args()
torch.set_num_threads(1)

(graph,) = gym_gcp.generate("er:n=12,p=0.4", 1)
env = gym.make("GraphColoring-OneWay-v0", graphs=graph)
models = {
    "DQN": DQN("MultiInputPolicy", env, learning_rate=1e-3, gamma=0.9, target_update_interval=500, seed=0),
    "PPO": PPO("MultiInputPolicy", env, learning_rate=1e-3, n_steps=256, gamma=0.9, seed=0),
}
for name, model in models.items():
    model.learn(args.steps)
    colors = []
    for seed in range(100):
        observation, info = env.reset(seed=seed)
        terminated = truncated = False
        while not (terminated or truncated):
            observation, _, terminated, truncated, info = env.step(model.predict(observation, deterministic=True)[0])
        colors += [info["num_colors"]] if terminated else []
    print(f"{name} finished {len(colors)} of 100 episodes, with {sum(colors) / max(len(colors), 1):.2f} colors")
print("the fewest colors:", gym_gcp.color(graph).num_colors)
