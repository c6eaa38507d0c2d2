"""MaskablePPO with the pseudonode network. Needs the extra "maskable"."""

import argparse

import torch
from sb3_contrib import MaskablePPO

from gym_gcp.agents import MaskablePseudonodePolicy
from gym_gcp.benchmarks import benchmark
from gym_gcp.wrappers import as_method, make_sb3_vec

GRAPHS = "er:n=40,p=0.15"

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--steps", type=int, default=500_000, help="environment steps of training")
parser.add_argument("--count", type=int, default=500, help="fresh graphs to score on")
args = parser.parse_args()
torch.set_num_threads(1)

envs = make_sb3_vec("GraphColoring-OneWay-v0", num_envs=64, graphs=GRAPHS)
untrained = MaskablePPO(MaskablePseudonodePolicy, envs, n_steps=40, seed=0)
model = MaskablePPO(MaskablePseudonodePolicy, envs, learning_rate=1e-3, n_steps=40, batch_size=256, n_epochs=2, seed=0)

invalid = []
model.learn(args.steps, callback=lambda step, _: invalid.append((step["rewards"] < 0).sum()) or True)
print("invalid actions:", sum(invalid))

methods = {"MaskablePPO": as_method(model), "untrained network": as_method(untrained), "dsatur": "dsatur"}
print(benchmark(GRAPHS, methods=methods, count=args.count, reductions=False))
