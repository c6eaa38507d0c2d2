"""Cliques, which bound the chromatic number from below, and the reduction that they allow."""

import numpy as np

from gym_gcp.compiled import Array, kernel
from gym_gcp.graphs.graph import Graph

_CLIQUE_PASSES = 8
_CLIQUE_MIN_WORK = 200_000


def find_clique(graph: Graph) -> Array:
    """Return the vertices of a large clique, in time linear in the graph's size."""
    return greedy_clique(graph.indptr, graph.indices)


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
