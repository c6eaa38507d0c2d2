"""A pass of the shipped belief network for ``auto`` to start from. It needs no PyTorch."""

from functools import cache

import numpy as np

from gym_gcp._numba.random import random_state
from gym_gcp._utils.arrays import Array
from gym_gcp._utils.versioned_files import read_arrays
from gym_gcp.agents import pretrained
from gym_gcp.agents.compact.belief_play import fits_matrix, play_beliefs
from gym_gcp.agents.compact.survey import survey
from gym_gcp.agents.compact.ways import Way
from gym_gcp.graphs.graph import Graph
from gym_gcp.solvers.reductions.components import core_for_colors


@cache
def shipped_weights() -> Array:
    return read_arrays(pretrained.FOLDER / "pretrained.safetensors")[1][f"compact.{Way.BELIEFS.key}"]


def belief_coloring(graph: Graph, lower_bound: int) -> Array | None:
    """Return the coloring of one greedy pass, or ``None`` if the graph is too large or too sparse for it."""
    core = core_for_colors(graph, lower_bound)
    size, (indptr, indices) = core.graph.num_vertices, (core.graph.indptr.copy(), core.graph.indices.copy())
    if not fits_matrix(size, len(indices)):
        return None
    traits, _ = survey(indptr, indices, np.array([0, size]), np.array([lower_bound]))
    return core.restore(play_beliefs(indptr, indices, traits, lower_bound, shipped_weights(), 0.0, random_state(0)))
