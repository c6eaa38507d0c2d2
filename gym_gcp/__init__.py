"""Reinforcement learning for graph coloring. Importing this package registers its environments."""

import gymnasium

# The environments check their own call order and actions, so gym.make need not wrap them.
for _id, _entry_point in {
    "GraphColoring-OneWay-v0": "gym_gcp.envs.one_way:OneWayEnv",
    "GraphColoring-Conventional-v0": "gym_gcp.envs.conventional:ConventionalEnv",
}.items():
    gymnasium.register(_id, _entry_point, order_enforce=False, disable_env_checker=True)
