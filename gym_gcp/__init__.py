"""Reinforcement learning for graph coloring. Importing this package registers its environments."""

import gymnasium

from gym_gcp import problems
from gym_gcp._utils.interrupts import Interrupted
from gym_gcp.coloring import color, min_conflicts
from gym_gcp.graphs.collection import GraphSet, Split
from gym_gcp.graphs.convert import as_graph
from gym_gcp.graphs.datasets import load_dataset
from gym_gcp.graphs.generators.specs import generate, generate_planted
from gym_gcp.graphs.graph import Graph
from gym_gcp.graphs.io.files import read_graph, read_graphs
from gym_gcp.registry import METHODS
from gym_gcp.solvers.constraints.terms import NoColoringError
from gym_gcp.solvers.core.conflicts import BestAttempt
from gym_gcp.solvers.core.request import Outcome, Request
from gym_gcp.solvers.core.result import Coloring

__all__ = [
    "METHODS",
    "BestAttempt",
    "Coloring",
    "Graph",
    "GraphSet",
    "Interrupted",
    "NoColoringError",
    "Outcome",
    "Request",
    "Split",
    "as_graph",
    "color",
    "generate",
    "generate_planted",
    "load_dataset",
    "min_conflicts",
    "problems",
    "read_graph",
    "read_graphs",
]

# The environments check their own call order and actions, so gym.make need not wrap them.
for _name, _module in {"OneWay": "one_way", "Conventional": "conventional", "Repair": "repair"}.items():
    gymnasium.register(
        f"GraphColoring-{_name}-v0",
        entry_point=f"gym_gcp.envs.{_module}:{_name}Env",
        vector_entry_point=f"gym_gcp.envs.{_module}:{_name}VectorEnv",
        order_enforce=False,
        disable_env_checker=True,
    )
