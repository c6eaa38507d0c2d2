"""TabuCol (Hertz and de Werra), with the dynamic tenure of Galinier and Hao."""

import math
from typing import NamedTuple

import numpy as np

from gym_gcp.compiled import Array, int64, kernel, random_below, random_state
from gym_gcp.graphs.graph import Graph
from gym_gcp.solvers.descent import descend
from gym_gcp.solvers.request import Outcome, Request

_CHECKS_PER_CALL = 4_000_000  # a few milliseconds, after which Python looks at the clock
_MOVES, _CONFLICTS, _FEWEST, _CONFLICTED = range(4)


class _Search(NamedTuple):
    """``clashes[v, c]`` counts v's neighbors of color c. ``place[v]`` is v's index in ``conflicted``, or -1."""

    colors: Array
    clashes: Array
    tabu_until: Array
    conflicted: Array
    place: Array
    counters: Array
    random: Array


def tabucol(graph: Graph, request: Request) -> Outcome:
    return descend(graph, request, attempt_tabucol)


def attempt_tabucol(graph: Graph, num_colors: int, colors: Array, request: Request) -> Array | None:
    """Dissolve the smallest class of ``colors``, and move vertices until no conflict is left."""
    by_size = np.argsort(-np.bincount(colors, minlength=num_colors + 1), kind="stable")
    random = random_state(request.seed) + np.uint64(request.checks)
    search = _begin(graph.indptr, graph.indices, np.argsort(by_size)[colors].astype(np.int32), num_colors, random)
    request.checks += len(graph.indices)
    while search.counters[_CONFLICTS]:
        if request.exhausted:
            return None
        allowance = math.ceil(min(_CHECKS_PER_CALL, request.max_checks - request.checks))
        request.checks += _search(graph.indptr, graph.indices, search, allowance)
    return search.colors


@kernel
def _begin(indptr: Array, indices: Array, colors: Array, num_colors: int, random: Array) -> _Search:
    n = len(colors)
    clashes = np.zeros((n, num_colors), np.int32)
    for v in np.argsort(colors == num_colors, kind="mergesort"):
        if colors[v] == num_colors:
            colors[v] = np.argmin(clashes[v])
        for u in indices[indptr[v] : indptr[v + 1]]:
            clashes[u, colors[v]] += 1
    conflicted, place, counters = np.empty(n, np.int32), np.full(n, -1, np.int32), np.zeros(4, np.int64)
    for v in range(n):
        if clashes[v, colors[v]]:
            conflicted[counters[_CONFLICTED]], place[v] = v, counters[_CONFLICTED]
            counters[_CONFLICTED] += 1
            counters[_CONFLICTS] += clashes[v, colors[v]]
    counters[_CONFLICTS] = counters[_FEWEST] = counters[_CONFLICTS] // 2
    return _Search(colors, clashes, np.zeros((n, num_colors), np.int64), conflicted, place, counters, random)


@kernel
def _search(indptr: Array, indices: Array, search: _Search, allowance: int) -> int:
    """Move until there is no conflict or ``allowance`` checks are spent, and return the checks."""
    colors, clashes, tabu_until, conflicted, place, counters, random = search
    moves, conflicts, fewest, count = counters[0], counters[1], counters[2], counters[3]
    num_colors, checks = clashes.shape[1], 0
    while conflicts and checks < allowance:
        moves += 1
        best, ties, vertex, new = len(colors), 0, -1, -1
        for index in range(count):
            v = np.uint32(conflicted[index])
            own = clashes[v, colors[v]]
            for color in range(num_colors):
                change = clashes[v, color] - own
                if (
                    change <= best
                    and color != colors[v]
                    and (tabu_until[v, color] < moves or conflicts + change < fewest)
                ):
                    ties = 1 if change < best else ties + 1
                    best = change
                    if ties == 1 or random_below(random, ties) == 0:
                        vertex, new = int64(v), color
        if vertex < 0:
            vertex = conflicted[random_below(random, count)]
            new = (colors[vertex] + 1 + random_below(random, num_colors - 1)) % num_colors
        old = colors[vertex]
        checks += 2 * count * (num_colors - 1) + 3 * (indptr[vertex + 1] - indptr[vertex])
        conflicts += clashes[vertex, new] - clashes[vertex, old]
        fewest = min(fewest, conflicts)
        tabu_until[vertex, old] = moves + int(0.6 * count) + random_below(random, int64(10))
        colors[vertex] = new
        for entry in range(indptr[vertex], indptr[vertex + 1] + 1):  # the neighbors, then the vertex itself
            u = np.uint32(vertex)
            if entry < indptr[vertex + 1]:
                u = np.uint32(indices[entry])
                clashes[u, old] -= 1
                clashes[u, new] += 1
            if (colors[u] == old) | (colors[u] == new):
                if clashes[u, colors[u]] and place[u] < 0:
                    conflicted[count], place[u] = u, count
                    count += 1
                elif not clashes[u, colors[u]] and place[u] >= 0:
                    count -= 1
                    conflicted[place[u]], place[conflicted[count]] = conflicted[count], place[u]
                    place[u] = -1
    counters[0], counters[1], counters[2], counters[3] = moves, conflicts, fewest, count
    return checks
