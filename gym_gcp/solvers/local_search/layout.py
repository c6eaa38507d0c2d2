"""How the searches lay out their counters and a dense graph, so that one instruction serves 32 vertices."""

import numpy as np

from gym_gcp._numba.bits import bit
from gym_gcp._numba.kernels import int64, kernel
from gym_gcp._numba.vectors import WIDTH
from gym_gcp._utils.arrays import Array
from gym_gcp.graphs.graph import Graph

_NARROW_LIMIT = 30_000
_DENSE_VERTICES = 16_384
_DENSE_SHARE = 1 / 16


def counter_type(largest: int) -> type:
    """Return uint16, or uint32 if a degree or a number of colors as high as ``largest`` could overflow that."""
    return np.uint16 if largest < _NARROW_LIMIT else np.uint32


def padded_size(num_vertices: int) -> int:
    """Round up to an odd number of vectors, so that a vertex's counters spread over the processor's cache."""
    return (-(-num_vertices // WIDTH) | 1) * WIDTH


def aligned_zeros(size: int, dtype: type) -> Array:
    """Return zeros that start on a cache line."""
    room: Array = np.zeros(size + WIDTH, dtype)
    return room[-room.ctypes.data % 64 // room.itemsize :][:size]


def adjacency_masks(graph: Graph) -> Array:
    """Return the adjacency matrix as uint32 masks. It has no rows unless the graph is dense enough to gain by it."""
    n = graph.num_vertices
    dense = n <= _DENSE_VERTICES and len(graph.indices) > _DENSE_SHARE * n * n
    adjacent = np.zeros((n * dense, -(-n // WIDTH)), np.uint32)
    _write_masks(graph.indptr, graph.indices, adjacent)
    return adjacent


@kernel
def _write_masks(indptr: Array, indices: Array, adjacent: Array) -> None:
    for v in range(len(adjacent)):
        place, mask = np.uint32(0), np.uint32(0)
        for entry in range(indptr[v], indptr[v + 1]):  # rows ascend, so each mask is built up in a register
            u = np.uint32(indices[np.uint64(entry)])
            mask = np.uint32(mask * (u // WIDTH == place) | bit(int64(u % WIDTH)))
            place = np.uint32(u // WIDTH)
            adjacent[v, place] = mask
