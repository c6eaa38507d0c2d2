"""Large cliques: a greedy one in linear time, and a local search."""

import numpy as np

from gym_gcp.compiled import Array, bare_kernel, int64, kernel, random_below

_CLIQUE_PASSES = 8
_CLIQUE_MIN_WORK = 200_000
_TENURE = 7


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


@bare_kernel
def walk_cliques(
    indptr: Array,
    indices: Array,
    members: Array,
    links: Array,
    tabu: Array,
    state: Array,
    random: Array,
    allowance: int,
) -> int:
    """Add a vertex to the clique, or else swap one in, or else force one in. Return the checks.

    ``links`` counts each vertex's neighbors among ``members``, and is negative for a member. ``state`` is the
    clique's size, the largest size so far, and the moves.
    """
    n, checks = len(links), 0
    while checks < allowance:
        state[2] += 1
        size, chosen, start = state[0], -1, random_below(random, n)
        for step in range(n):
            v = start + step - n * (start + step >= n)
            if links[v] >= size - 1 and links[v] >= 0 and tabu[v] < state[2] and (chosen < 0 or links[v] == size):
                chosen = v
                if links[v] == size:
                    break
        if chosen < 0 or (links[chosen] < size and random_below(random, int64(200)) == 0):
            chosen = start
        checks += n
        if links[chosen] < 0:
            continue
        neighbors, state[0] = indices[indptr[chosen] : indptr[chosen + 1]], 0
        for index in range(size):
            member = members[index]
            place = np.searchsorted(neighbors, member)
            if place < len(neighbors) and neighbors[place] == member:
                members[state[0]] = member
                state[0] += 1
            else:
                checks += _link(indptr, indices, links, int64(member), int64(-1))
                tabu[member] = state[2] + _TENURE + random_below(random, int64(_TENURE))
        members[state[0]] = chosen
        state[0] += 1
        checks += _link(indptr, indices, links, chosen, int64(1))
        state[1] = max(state[1], state[0])
    return checks


@bare_kernel
def _link(indptr: Array, indices: Array, links: Array, vertex: int, sign: int) -> int:
    links[vertex] -= sign * len(links)
    for u in indices[indptr[vertex] : indptr[vertex + 1]]:
        links[np.uint32(u)] += sign
    return int64(indptr[vertex + 1] - indptr[vertex])
