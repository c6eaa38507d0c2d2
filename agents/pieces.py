"""The reductions before decoding: merge what a clique forces, peel to the core, and split into components."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gym_gcp.agents.states import uncolored_states
from gym_gcp.compiled import Array, kernel
from gym_gcp.graphs.graph import Graph
from gym_gcp.solvers.bounds import peel, propagate_clique


class Pieces(NamedTuple):
    """The parts of some graphs that need the network.

    Attributes:
        union: The graphs side by side, graph g from vertex ``graph_starts[g]``.
        merged_into: For each vertex of the union, the one that took over its edges, or itself.
        peeled: Vertices of the union that fit last, in reverse order.
        indptr, indices: The pieces' rows, piece p from row ``starts[p]``, each numbered from 0.
        vertices: The union's vertex for each row.
        needed: For each piece, a lower bound on the colors of its whole graph.
    """

    union: Graph
    graph_starts: Array
    merged_into: Array
    peeled: Array
    indptr: Array
    indices: Array
    starts: Array
    vertices: Array
    needed: Array


def split_graphs(graphs: Sequence[Graph], merging: bool, peeling: bool, splitting: bool) -> Pieces:
    indptr, indices, _, starts, _ = uncolored_states(graphs)
    bounds, merged_into = np.zeros(len(graphs), np.int64), np.arange(starts[-1])
    if merging or peeling:
        bounds, forced = _propagate(indptr, indices, starts)
        merged_into = forced if merging else merged_into

    union = Graph(indptr, indices + _first_vertices(indptr, starts), range(starts[-1]))
    if (merged_into != np.arange(starts[-1])).any():
        union = Graph.from_edges(starts[-1], merged_into.astype(np.int32)[union.edges])
        indptr, indices = union.indptr.copy(), union.indices - _first_vertices(union.indptr, starts)
    piece, needed, peeled = _label_pieces(indptr, indices, starts, bounds * peeling, splitting)
    return Pieces(
        union, starts, merged_into, peeled, *_gather_pieces(union.indptr, union.indices, piece, len(needed)), needed
    )


def _first_vertices(indptr: Array, starts: Array) -> Array:
    """For each entry of the rows, the first vertex of its graph."""
    return np.repeat(starts[:-1].astype(np.int32), np.diff(indptr[starts]))


@kernel
def _propagate(all_rows: Array, indices: Array, starts: Array) -> tuple[Array, Array]:
    bounds, merged_into = np.empty(len(starts) - 1, np.int64), np.empty(starts[-1], np.int64)
    for graph in range(len(bounds)):
        bounds[graph], targets = propagate_clique(all_rows[starts[graph] : starts[graph + 1] + 1], indices)
        for v in range(len(targets)):
            merged_into[starts[graph] + v] = starts[graph] + targets[v]
    return bounds, merged_into


@kernel
def _label_pieces(
    all_rows: Array, indices: Array, starts: Array, bounds: Array, splitting: bool
) -> tuple[Array, Array, Array]:
    piece = np.full(starts[-1], -1, np.int64)
    needed, peeled, queue = np.empty_like(piece), np.empty_like(piece), np.empty_like(piece)
    pieces = num_peeled = 0
    for graph in range(len(starts) - 1):
        first, n = starts[graph], starts[graph + 1] - starts[graph]
        indptr, unlabeled = all_rows[first : first + n + 1], np.ones(n, np.bool_)
        bound = bounds[graph]
        for v in peel(indptr, indices, unlabeled, bound):
            peeled[num_peeled] = first + v
            num_peeled += 1
        is_first = True
        for root in range(n):
            if not unlabeled[root]:
                continue
            if splitting or is_first:
                needed[pieces] = bound
                pieces += 1
            unlabeled[root], queue[0], waiting, is_first = False, root, 1, False
            while waiting:
                waiting -= 1
                v = queue[waiting]
                piece[first + v] = pieces - 1
                for u in indices[indptr[v] : indptr[v + 1]]:
                    if unlabeled[u]:
                        unlabeled[u], queue[waiting] = False, u
                        waiting += 1
    return piece, needed[:pieces], peeled[:num_peeled]


@kernel
def _gather_pieces(indptr: Array, indices: Array, piece: Array, pieces: int) -> tuple[Array, Array, Array, Array]:
    starts, number = np.zeros(pieces + 1, np.int64), np.full(len(piece), -1, np.int32)
    for v in range(len(piece)):
        if piece[v] >= 0:
            number[v] = starts[piece[v] + 1]
            starts[piece[v] + 1] += 1
    starts = np.cumsum(starts)
    vertices = np.empty(starts[-1], np.int64)
    for v in range(len(piece)):
        if piece[v] >= 0:
            vertices[starts[piece[v]] + number[v]] = v
    out_indptr, out_indices = np.zeros(len(vertices) + 1, np.int64), np.empty(len(indices), np.int32)
    size = 0
    for row, v in enumerate(vertices):
        for u in indices[indptr[v] : indptr[v + 1]]:
            if number[u] >= 0:
                out_indices[size] = number[u]
                size += 1
        out_indptr[row + 1] = size
    return out_indptr, out_indices[:size], starts, vertices
