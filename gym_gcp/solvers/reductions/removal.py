"""Exact reductions: vertices that fit once the rest is colored, and connected components."""

import numpy as np

from gym_gcp._numba.kernels import int64, kernel
from gym_gcp._numba.sorting import are_adjacent, group_by
from gym_gcp._utils.arrays import Array
from gym_gcp.solvers.core.slices import SETUP_SLICE, Stopped, never

_DOMINATION_PASSES = 6
_DOMINATION_MIN_WORK = 200_000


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
            neighbors = 0
            for entry in range(indptr[v], indptr[v + 1]):
                neighbors += present[np.uint32(indices[np.uint64(entry)])]
            degree[v] = neighbors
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


def peel_dominated(indptr: Array, indices: Array, present: Array, num_colors: int, stopped: Stopped = never) -> Array:
    """As `peel`, also removing a vertex whose neighbors are all another's, within a linear budget or until ``stopped``.

    Such a vertex can take the other's color, so first-fit finds it one too.
    """
    n, degree, removed = len(present), indptr[1:] - indptr[:-1], []
    budget, found = _DOMINATION_MIN_WORK + _DOMINATION_PASSES * len(indices), True
    while found:
        removed.append(peel(indptr, indices, present, num_colors))
        budget, first, found = budget - n - len(indices), 0, False
        while first < n and budget > 0:
            if stopped():
                return np.concatenate(removed)
            dominated, first, budget = _remove_dominated(indptr, indices, degree, present, first, budget)
            removed.append(dominated)
            found |= len(dominated) > 0
    return np.concatenate(removed)


@kernel
def _remove_dominated(
    indptr: Array, indices: Array, degree: Array, present: Array, first: int, budget: int
) -> tuple[Array, int, int]:
    """Work one slice, from vertex ``first``. Return the removed vertices, the next vertex, and the budget left."""
    n, count, until = len(present), 0, max(budget - SETUP_SLICE, 0)
    removed, own, is_neighbor = np.empty(n, np.int32), np.empty(n, np.int32), np.zeros(n, np.bool_)
    for v in range(first, n):
        if budget <= until:
            return removed[:count].copy(), v, budget
        if not present[v]:
            continue
        size = 0
        for u in indices[indptr[v] : indptr[v + 1]]:
            if present[u]:
                own[size], is_neighbor[u] = u, True
                if degree[u] < degree[own[0]]:
                    own[size], own[0] = own[0], u
                size += 1
        # Whoever has all of v's neighbors is a neighbor of the one of least degree.
        for other in indices[indptr[own[0]] : indptr[own[0] + 1]] if size else indices[:0]:
            if other != v and present[other] and not is_neighbor[other] and degree[other] >= size:
                shared = 1
                while shared < size and are_adjacent(indptr, indices, int64(other), int64(own[shared])):
                    shared += 1
                budget -= 8 * shared
                if shared == size:
                    present[v], removed[count] = False, v
                    count += 1
                    break
        for u in own[:size]:
            is_neighbor[u] = False
        budget -= degree[own[0]] if size else 0
    return removed[:count].copy(), n, budget


@kernel
def label_components(indptr: Array, indices: Array, present: Array) -> tuple[Array, int]:
    """Return each present vertex's component, -1 for the others, and the number of components."""
    component, queue, count = np.full(len(present), -1, np.int32), np.empty(len(present), np.int32), 0
    unlabeled = 0
    for root in range(len(present)):
        unlabeled += present[root]
    for root in range(len(present)):
        if present[root] and component[root] < 0:
            component[root], queue[0], done, queued = count, root, 0, 1
            while done < queued < unlabeled:  # in a dense graph, a few rows reach every vertex
                v = queue[done]
                done += 1
                for u in indices[indptr[v] : indptr[v + 1]]:
                    if present[u] and component[u] < 0:
                        component[u], queue[queued] = count, u
                        queued += 1
            count, unlabeled = count + 1, unlabeled - queued
    return component, count


@kernel
def gather_components(indptr: Array, indices: Array, component: Array, count: int) -> tuple[Array, Array, Array, Array]:
    """Return the components' rows, each numbered from 0; their first rows; and each row's vertex. -1 is left out."""
    (starts, vertices), number = group_by(component, count), np.full(len(component), -1, np.int32)
    for row, v in enumerate(vertices):
        number[v] = row - starts[component[v]]
    out_indptr, out_indices = np.zeros(len(vertices) + 1, np.int64), np.empty(len(indices) + 1, np.int32)
    size = 0
    for row, v in enumerate(vertices):
        for entry in range(indptr[v], indptr[v + 1]):
            other = out_indices[np.uint64(size)] = number[np.uint32(indices[np.uint64(entry)])]
            size += other >= 0
        out_indptr[row + 1] = size
    return out_indptr, out_indices[:size], starts, vertices
