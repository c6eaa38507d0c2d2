"""Train LOMAC, keep the model that does best in validation, and color a graph of another size."""

import argparse

import gymnasium as gym
import networkx as nx

from gym_gcp.agents import LOMAC, ValidationCallback

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--steps", type=int, default=100_000, help="environment steps of training")
args = parser.parse_args()

env = gym.make("GraphColoring-OneWay-v0", graphs="er:n=20..60,p=0.15")
validation = ValidationCallback("er:n=20..60,p=0.15", "model.zip")
LOMAC("PseudonodePolicy", env, seed=0, tensorboard_log="runs").learn(args.steps, validation, progress_bar=True)

graph = nx.gnp_random_graph(200, 0.15, seed=0)
print("trained:", LOMAC.load("model").color(graph).num_colors, "colors")
print("shipped:", LOMAC.pretrained().color(graph).num_colors, "colors")
