"""One-pass heuristics. Each kernel takes CSR arrays and returns an int32 color per vertex."""

import numpy as np

from gym_gcp.compiled import Array, bit, int64, kernel
from gym_gcp.solvers.tournament import REMOVED, new_tournament, pop_largest, raise_bound


@kernel
def first_fit(indptr: Array, indices: Array, order: Array, colors: Array) -> Array:
    """Give each vertex of ``order`` in turn the lowest color its neighbors lack. -1 is uncolored."""
    taken_by = np.full(len(colors) + 2, -1, np.int32)
    for v in order:
        for u in indices[indptr[v] : indptr[v + 1]]:
            taken_by[colors[u] + 1] = v
        color = 0
        while taken_by[color + 1] == v:
            color += 1
        colors[v] = color
    return colors


@kernel
def degeneracy_order(indptr: Array, indices: Array) -> Array:
    """Return the order that keeps removing a vertex of least remaining degree."""
    n = len(indptr) - 1
    key = n - (indptr[1:] - indptr[:-1])
    bound = new_tournament(key)
    order = np.empty(n, np.int32)
    for place in range(n):
        v = order[place] = pop_largest(bound, key)
        for u in indices[indptr[v] : indptr[v + 1]]:
            key[u] += 1
            raise_bound(bound, u, key[u])
    return order


@kernel
def dsatur(indptr: Array, indices: Array) -> Array:
    """Brélaz's DSATUR: most distinct neighbor colors first, then most uncolored neighbors."""
    n = len(indptr) - 1
    colors = np.full(n, -1, np.int32)
    key = indptr[1:] - indptr[:-1]  # saturation << 32 | uncolored degree
    bound = new_tournament(key)
    seen = np.zeros((1, n), np.uint64)  # bit c of column v: a neighbor of v has color c
    for _ in range(n):
        v = pop_largest(bound, key)
        color = 0
        while color < 64 * len(seen) and seen[color >> 6, v] & bit(color):
            color += 1
        if color == 64 * len(seen):
            seen = np.concatenate((seen, np.zeros_like(seen)))
        colors[v] = color
        words, flag = seen[color >> 6], bit(color)
        for u in indices[indptr[v] : indptr[v + 1]]:
            fresh = (words[u] & flag) == 0
            words[u] |= flag
            key[u] += (int64(fresh) << 32) - 1
            raise_bound(bound, u, key[u])
    return colors


@kernel
def recursive_largest_first(indptr: Array, indices: Array) -> Array:
    """Leighton's RLF: build one class at a time, from the vertex with most uncolored neighbors.

    Each further member is the candidate with most excluded neighbors, then with fewest candidate ones.
    """
    n = len(indptr) - 1
    colors = np.full(n, -1, np.int32)
    degree = indptr[1:] - indptr[:-1]  # among uncolored vertices
    key = np.empty(n, np.int64)  # of a candidate: excluded neighbors << 32 | n - degree
    color, remaining = 0, n
    while remaining:
        candidates, v = remaining, -1
        for u in range(n):
            key[u] = n - degree[u] if colors[u] < 0 else REMOVED
            if colors[u] < 0 and (v < 0 or degree[u] > degree[v]):
                v = u
        key[v] = REMOVED
        bound = new_tournament(key)
        while True:
            colors[v] = color
            remaining -= 1
            candidates -= 1
            for u in indices[indptr[v] : indptr[v + 1]]:
                degree[u] -= 1
                if key[u] >= 0:
                    key[u] = REMOVED
                    candidates -= 1
                    for w in indices[indptr[u] : indptr[u + 1]]:
                        key[w] += 1 << 32
                        raise_bound(bound, w, key[w])
            if candidates == 0:
                break
            v = pop_largest(bound, key)
        color += 1
    return colors
