"""Lower bounds on the chromatic number, and the reduction that they allow."""

import numpy as np

from gym_gcp.compiled import Array, kernel

_CLIQUE_PASSES = 8
_CLIQUE_MIN_WORK = 200_000


@kernel
def lower_bound(indptr: Array, indices: Array) -> int:
    """Return a lower bound on the colors, in linear time."""
    return propagate_clique(indptr, indices)[0]


@kernel
def propagate_clique(indptr: Array, indices: Array) -> tuple[int, Array]:
    """Find a clique of k vertices, and follow what k colors would force.

    A vertex that sees k - 1 of the clique's colors must take the last. Return k and, for each vertex, the
    clique vertex whose color it must share, or itself. If some vertex is left no color, k is too few:
    return k + 1, and each vertex itself.
    """
    n, clique = len(indptr) - 1, greedy_clique(indptr, indices)
    k, itself = len(clique), np.arange(n)
    if k == 2 and _has_odd_cycle(indptr, indices):
        return 3, itself
    # Only a vertex of k - 1 neighbors or more can be forced, so the table has O(edges) cells.
    row = np.cumsum(indptr[1:] - indptr[:-1] >= k - 1) * (indptr[1:] - indptr[:-1] >= k - 1)
    sees, seen = np.zeros((np.count_nonzero(row) + 1, k), np.bool_), np.zeros(n, np.int32)
    color, queue, queued = np.full(n, -1, np.int32), np.empty(n, np.int32), k
    for place, v in enumerate(clique):
        color[v], queue[place] = place, v
    done = 0
    while done < queued:
        v = queue[done]
        done += 1
        for u in indices[indptr[v] : indptr[v + 1]]:
            if color[u] == color[v]:
                return k + 1, itself
            if color[u] < 0 and row[u] and not sees[row[u], color[v]]:
                sees[row[u], color[v]] = True
                seen[u] += 1
                if seen[u] == k - 1:
                    color[u], queue[queued] = np.argmin(sees[row[u]]), u
                    queued += 1
    for v in queue[:queued]:
        itself[v] = clique[color[v]]
    return k, itself


@kernel
def _has_odd_cycle(indptr: Array, indices: Array) -> bool:
    side, stack = np.zeros(len(indptr) - 1, np.int8), np.empty(len(indptr), np.int32)
    for root in range(len(side)):
        if side[root]:
            continue
        side[root], stack[0], waiting = 1, root, 1
        while waiting:
            waiting -= 1
            v = stack[waiting]
            for u in indices[indptr[v] : indptr[v + 1]]:
                if side[u] == side[v]:
                    return True
                if not side[u]:
                    side[u], stack[waiting] = -side[v], u
                    waiting += 1
    return False


@kernel
def greedy_clique(indptr: Array, indices: Array) -> Array:
    """Grow a clique from each vertex in falling order of degree, until a work budget is spent.

    Each adds the common neighbor that has most neighbors among the other common neighbors.
    """
    n = len(indptr) - 1
    degree = indptr[1:] - indptr[:-1]
    best, clique = np.empty(0, np.int32), np.empty(n, np.int32)
    pool, inner = np.empty(n, np.int32), np.empty(n, np.int32)
    in_pool, adjacent = np.zeros(n, np.int32), np.zeros(n, np.bool_)
    budget = _CLIQUE_MIN_WORK + _CLIQUE_PASSES * (indptr[-1] - indptr[0])
    for first in np.argsort(-degree, kind="mergesort"):
        if degree[first] < len(best) or budget <= 0:
            break
        clique[0], size, count = first, 1, 0
        for u in indices[indptr[first] : indptr[first + 1]]:
            if degree[u] >= len(best):
                pool[count], in_pool[u] = u, 1
                count += 1
        for u in pool[:count]:
            inner[u] = 0
            for w in indices[indptr[u] : indptr[u + 1]]:
                inner[u] += in_pool[w]
            budget -= degree[u]
        while count and size + count > len(best):
            chosen = pool[0]
            for u in pool[:count]:
                if inner[u] > inner[chosen]:
                    chosen = u
            clique[size] = chosen
            size += 1
            neighbors = indices[indptr[chosen] : indptr[chosen + 1]]
            adjacent[neighbors] = True
            before, count = count, 0
            for place in range(before):
                u = pool[place]
                if adjacent[u]:
                    pool[count] = u
                    count += 1
                else:
                    in_pool[u] = 0
                    for w in indices[indptr[u] : indptr[u + 1]]:
                        inner[w] -= 1
                    budget -= degree[u]
            adjacent[neighbors] = False
        in_pool[pool[:count]] = 0
        if size > len(best):
            best = clique[:size].copy()
    return best


@kernel
def peel(indptr: Array, indices: Array, present: Array, num_colors: int) -> Array:
    """Repeatedly remove present vertices with fewer than ``num_colors`` present neighbors.

    Clears them in ``present`` and returns them in order of removal. However the rest is colored,
    first-fit in the reverse order gives each of them one of ``num_colors`` colors.
    """
    n = len(indptr) - 1
    degree, removed = np.zeros(n, np.int32), np.empty(n, np.int32)
    count = 0
    for v in range(n):
        if present[v]:
            for u in indices[indptr[v] : indptr[v + 1]]:
                degree[v] += present[u]
            if degree[v] < num_colors:
                removed[count] = v
                count += 1
    done = 0
    while done < count:
        v = removed[done]
        done += 1
        present[v] = False
        for u in indices[indptr[v] : indptr[v + 1]]:
            degree[u] -= 1
            if present[u] and degree[u] == num_colors - 1:
                removed[count] = u
                count += 1
    return removed[:count]
