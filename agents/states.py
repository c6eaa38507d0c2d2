"""Batches of partial colorings, in the flat form that the compiled views read."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from gym_gcp.compiled import Array
from gym_gcp.envs.chain import COLOR, NUM_ATTRIBUTES
from gym_gcp.graphs.graph import Graph


class States(NamedTuple):
    """B partial colorings. Several may share one stored graph.

    Attributes:
        indptr, indices: The rows of all stored graphs, one graph after another. Each graph numbers its
            own vertices from 0.
        first_row: (B,) the row of ``indptr`` at which each state's graph begins.
        starts: (B + 1,) where each state begins in ``colors``, and in any other per-vertex array.
        colors: int32, -1 for an uncolored vertex.
    """

    indptr: Array
    indices: Array
    first_row: Array
    starts: Array
    colors: Array


def offsets(sizes: Any) -> Array:
    """Return where each of the consecutive ``sizes`` begins, then their total."""
    starts = np.zeros(len(sizes) + 1, np.int64)
    np.cumsum(sizes, out=starts[1:])
    return starts


def uncolored_states(graphs: Sequence[Graph]) -> States:
    """Return one state per graph, with no vertex colored."""
    starts = offsets([graph.num_vertices for graph in graphs])
    indptr = offsets(np.concatenate([graph.degrees for graph in graphs]))
    indices = np.concatenate([graph.indices for graph in graphs])
    return States(indptr, indices, starts[:-1].copy(), starts, np.full(starts[-1], -1, np.int32))


def check_observation_keys(keys: Any) -> None:
    """Refuse observations that are not the one-way environment's."""
    if "current" in keys or not all(key in keys for key in ("vertices", "action_mask", "chain")):
        raise ValueError("LOMAC needs the observations of GraphColoring-OneWay-v0")
    if "edges" not in keys:
        raise ValueError("LOMAC reads the graph from the observation: make the environment with edges=True")


def observed_graph(observation: Mapping[str, Array], row: int) -> Graph:
    """Return the graph in one row of a batch of observations."""
    size = int(observation["action_mask"][row].sum()) + int(observation["chain"][row, 1])
    if size > observation["vertices"].shape[1]:
        raise ValueError("the observation's action_mask and chain count more vertices than it has")
    edges = observation["edges"][row]
    return Graph.from_edges(size, edges[edges[:, 0] >= 0].astype(np.int32))


def observed_states(observation: Mapping[str, Array]) -> States:
    """Return the states in a batch of observations of any capacity."""
    vertices = observation["vertices"]
    if vertices.ndim != 3 or vertices.shape[2] != NUM_ATTRIBUTES:
        raise ValueError(f"a batch of vertices must have shape (B, N, {NUM_ATTRIBUTES}), not {vertices.shape}")
    states = uncolored_states([observed_graph(observation, row) for row in range(len(vertices))])
    sizes = np.diff(states.starts)
    colors = vertices[:, :, COLOR][np.arange(vertices.shape[1]) < sizes[:, None]]
    if not np.all((colors >= -1) & (colors < np.repeat(sizes, sizes)) & (colors == np.round(colors))):
        raise ValueError("the observation's colors are not the environment's: LOMAC needs them unscaled")
    states.colors[:] = colors
    return states
