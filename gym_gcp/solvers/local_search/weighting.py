"""Conflict weighting: a partial-coloring search in which a vertex grows dearer each time it is evicted.

It suits graphs with large cliques, such as timetables and geometric graphs, where tabu search stalls.
"""

import math
from typing import NamedTuple

import numpy as np

from gym_gcp._numba.kernels import bare_kernel
from gym_gcp._numba.random import random_below, random_uniform
from gym_gcp._utils.arrays import Array
from gym_gcp.solvers.bounds.cliques import greedy_clique_until
from gym_gcp.solvers.core.task import Steps, Task
from gym_gcp.solvers.local_search.neighbor_counts import UNCOLORED
from gym_gcp.solvers.local_search.tabu import without_smallest_class

POWER = 1.2
NOISE = 0.25

_PINNED = 1e30
_CHECKS_OF_PINNING = 8.0  # for each adjacency entry; many tasks are solved sooner than their clique is found
_SLOWER = 4  # a check here costs several of tabu search's


class _Search(NamedTuple):
    """The uncolored vertices wait in the ring ``queue``, between its two ``ends``. ``costs[0]`` is unused."""

    colors: Array
    evictions: Array
    weights: Array
    costs: Array
    queue: Array
    ends: Array


def weighting(task: Task) -> Steps:
    """A vertex weighs 1 + evictions ** POWER. Those of a clique stay put, which only fixes the colors' names."""
    graph, colors = (task.graph.indptr, task.graph.indices), without_smallest_class(task)
    queue, ends = np.argsort(colors != UNCOLORED, kind="stable"), np.array([0, np.count_nonzero(colors == UNCOLORED)])
    search = _Search(
        colors=colors,
        evictions=np.zeros(len(colors)),
        weights=np.ones(len(colors)),
        costs=np.zeros(task.num_colors + 1),
        queue=queue,
        ends=ends,
    )
    task.offer(lambda: colors)
    until_pinning = _CHECKS_OF_PINNING * len(task.graph.indices)
    while ends[0] < ends[1]:
        if until_pinning <= 0:
            search.weights[greedy_clique_until(task.graph, task.stopped)], until_pinning = _PINNED, math.inf
        checks = _search(*graph, search, task.random, task.allowance // _SLOWER + 1)
        until_pinning -= checks
        yield checks
    return colors


@bare_kernel
def _search(indptr: Array, indices: Array, search: _Search, random: Array, allowance: int) -> int:
    """Give the next vertex the color whose holders among its neighbors weigh least, give or take, and evict them."""
    colors, evictions, weights, costs, queue, ends = search
    checks, k = 0, len(costs) - 1
    while ends[0] < ends[1] and checks < allowance:
        vertex = queue[ends[0] % len(queue)]
        ends[0] += 1
        neighbors = indices[indptr[vertex] : indptr[vertex + 1]]
        costs[:] = 0
        for u in neighbors:
            costs[np.uint32(colors[np.uint32(u)] + 1)] += weights[np.uint32(u)]
        least, start = np.inf, random_below(random, k)
        for step in range(start, start + k):
            color = step - k * (step >= k)
            if costs[color + 1] * (1 - NOISE) < least:
                cost = costs[color + 1] * (1 + NOISE * (2 * random_uniform(random) - 1))
                if cost < least:
                    least, colors[vertex] = cost, color
        chosen = colors[vertex]
        for u in neighbors:
            if colors[np.uint32(u)] == chosen:
                colors[u], queue[ends[1] % len(queue)] = UNCOLORED, u
                ends[1] += 1
                evictions[u] += 1
                weights[u] = max(weights[u], 1 + evictions[u] ** POWER)
        checks += 2 * len(neighbors) + k
    return checks
