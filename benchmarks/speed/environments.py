"""Environment steps per second, resets included, under a random legal policy whose own time is excluded."""

import time
from functools import partial

import gymnasium as gym
import numpy as np

from gym_gcp.benchmarks.report import markdown
from gym_gcp.benchmarks.speed.timing import medians

ONE_WAY = "GraphColoring-OneWay-v0"
ROUNDS = 7
SECONDS = 0.3


def steps_per_second(env: gym.Env[object, object], actions: list[int], seconds: float) -> float:
    """Play ``actions`` from each reset. Every graph is fresh and shuffled, so one order is a random policy."""
    steps, started = 0, time.perf_counter()
    while (elapsed := time.perf_counter() - started) < seconds or not steps:
        env.reset()
        for action in actions:
            steps += 1
            _, _, terminated, truncated, _ = env.step(action)
            if terminated or truncated:
                break
    return steps / elapsed


def cartpole(seconds: float) -> partial[float]:
    actions = np.random.default_rng(0).integers(2, size=500).tolist()
    return partial(steps_per_second, gym.make("CartPole-v1"), actions, seconds)


def one_way(size: int, graphs: str, seconds: float, edges: bool = True) -> partial[float]:
    actions = np.random.default_rng(0).permutation(size).tolist()
    return partial(steps_per_second, gym.make(ONE_WAY, graphs=graphs, edges=edges), actions, seconds)


def single(device: str, scale: float) -> str:
    """One environment through ``gym.make``, beside CartPole."""
    contestants = {"CartPole-v1": cartpole(SECONDS * scale)}
    for size in (20, 40, 200):
        contestants[f"one-way, ER-{size}"] = one_way(size, f"er:n={size},p=0.15", SECONDS * scale)
    rates = medians(contestants, ROUNDS)
    rows = [[name, f"{rate:,.0f}", f"{rate / rates['CartPole-v1']:.2f}"] for name, rate in rates.items()]
    return markdown(["environment", "steps/s", "x CartPole"], rows)
