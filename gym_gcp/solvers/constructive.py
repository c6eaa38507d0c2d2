"""One-pass heuristics. Each kernel takes CSR arrays and returns an int32 color per vertex."""

import numpy as np

from gym_gcp.compiled import Array, bit, kernel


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
def dsatur(indptr: Array, indices: Array) -> Array:
    """Brélaz's DSATUR: most distinct neighbor colors first, then most uncolored neighbors.

    A tournament over blocks of vertices finds the next one. A block's entry is only an upper bound on
    its keys, so the frequent event, a key that falls, costs one subtraction.
    """
    n = len(indptr) - 1
    colors = np.full(n, -1, np.int32)
    key = np.empty(n, np.int64)  # saturation << 32 | uncolored degree; negative once colored
    leaves = 1
    while leaves * 32 < n:
        leaves *= 2
    bound = np.full(2 * leaves, -1, np.int64)
    for v in range(n):
        key[v] = indptr[v + 1] - indptr[v]
        _raise_bound(bound, leaves + (v >> 5), key[v])
    seen = np.zeros((1, n), np.uint64)  # bit c of column v: a neighbor of v has color c
    for _ in range(n):
        v = _pop_largest(bound, key)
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
            key[u] += (np.int64(fresh) << 32) - 1
            if key[u] > bound[leaves + (u >> 5)]:
                _raise_bound(bound, leaves + (u >> 5), key[u])
    return colors


@kernel
def _raise_bound(bound: Array, node: int, value: int) -> None:
    while node > 0 and bound[node] < value:
        bound[node] = value
        node >>= 1


@kernel
def _pop_largest(bound: Array, key: Array) -> int:
    leaves = len(bound) // 2
    while True:
        node = 1
        while node < leaves:
            node = 2 * node + (bound[2 * node + 1] > bound[2 * node])
        first = (node - leaves) * 32
        largest = -1
        for v in range(first, min(first + 32, len(key))):
            largest = max(largest, key[v])
        if largest == bound[node]:
            while key[first] != largest:
                first += 1
            key[first] = -(1 << 62)
            return first
        bound[node] = largest
        while node > 1:
            node >>= 1
            bound[node] = max(bound[2 * node], bound[2 * node + 1])


@kernel
def recursive_largest_first(indptr: Array, indices: Array) -> Array:
    """Leighton's RLF: build one class at a time, from the vertex with most uncolored neighbors.

    Each further member is the candidate with most excluded neighbors, then with fewest candidate ones.
    """
    n = len(indptr) - 1
    colors = np.full(n, -1, np.int32)
    degree = np.empty(n, np.int64)  # among uncolored vertices
    for v in range(n):
        degree[v] = indptr[v + 1] - indptr[v]
    leaves = 1
    while leaves * 32 < n:
        leaves *= 2
    key = np.empty(n, np.int64)  # excluded neighbors << 32 | n - degree; negative unless a candidate
    color, remaining = 0, n
    while remaining:
        bound = np.full(2 * leaves, -1, np.int64)
        candidates, v = remaining, -1
        for u in range(n):
            key[u] = n - degree[u] if colors[u] < 0 else -(1 << 62)
            _raise_bound(bound, leaves + (u >> 5), key[u])
            if colors[u] < 0 and (v < 0 or degree[u] > degree[v]):
                v = u
        key[v] = -(1 << 62)
        while True:
            colors[v] = color
            remaining -= 1
            candidates -= 1
            for u in indices[indptr[v] : indptr[v + 1]]:
                degree[u] -= 1
                if key[u] >= 0:
                    key[u] = -(1 << 62)
                    candidates -= 1
                    for w in indices[indptr[u] : indptr[u + 1]]:
                        key[w] += 1 << 32
                        if key[w] > bound[leaves + (w >> 5)]:
                            _raise_bound(bound, leaves + (w >> 5), key[w])
            if candidates == 0:
                break
            v = _pop_largest(bound, key)
        color += 1
    return colors
