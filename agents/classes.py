"""Class-by-class play: fill the newest color until no vertex can take it, then open the next.

It is one way to play the one-way chain, and under it every vertex has at most one valid color, so the
environment's color rule makes no difference. The *residual* graph is what was uncolored when the current
class opened. Each of its vertices is a member of the class, excluded by a member, or still a candidate.
"""

from typing import NamedTuple

import numpy as np

from gym_gcp.agents.states import States
from gym_gcp.agents.triangles import count_triangles, induce
from gym_gcp.compiled import Array, kernel

EXCLUDED, CANDIDATE, MEMBER, OUTSIDE = range(4)

TRIANGLE_SHARE = 0.5
DEGREE_POWER = 1.5
TRIANGLE_POWER = 1.0


class Classes(NamedTuple):
    """The current class of each state, as per-vertex arrays.

    Attributes:
        role: EXCLUDED, CANDIDATE, MEMBER, or OUTSIDE the residual graph.
        degree, triangles: Counted in the residual graph.
        weight: What the class gains from the vertex, 1 on average. It is the vertex's part of the edge
            term of Eq. 5, rescaled and tilted toward vertices in dense neighborhoods.
        rivals: A candidate's candidate neighbors.
    """

    role: Array
    degree: Array
    triangles: Array
    weight: Array
    rivals: Array


@kernel
def empty_classes(size: int) -> Classes:
    return Classes(
        np.full(size, OUTSIDE, np.int8),
        np.zeros(size, np.int32),
        np.zeros(size, np.float32),
        np.zeros(size, np.float32),
        np.zeros(size, np.int32),
    )


@kernel
def rows_of_state(states: States, state: int) -> Array:
    """Return the part of ``indptr`` that holds the state's graph."""
    first = states.first_row[state]
    return states.indptr[first : first + states.starts[state + 1] - states.starts[state] + 1]


@kernel
def class_of_state(classes: Classes, starts: Array, state: int) -> Classes:
    low, high = starts[state], starts[state + 1]
    role, degree, triangles, weight, rivals = classes
    return Classes(role[low:high], degree[low:high], triangles[low:high], weight[low:high], rivals[low:high])


@kernel
def open_class(indptr: Array, indices: Array, residual: Array, current: Classes) -> None:
    """Make every vertex of the boolean ``residual`` a candidate, and measure the residual graph."""
    vertices = np.flatnonzero(residual)
    entries = 0
    for v in vertices:
        entries += indptr[v + 1] - indptr[v]
    sub_indptr, sub_indices = np.zeros(len(vertices) + 1, np.int32), np.empty(entries + 1, np.int32)
    induce(indptr, indices, vertices, np.int64(0), sub_indptr, sub_indices)
    triangles = count_triangles(sub_indptr, sub_indices, np.int64(0), np.zeros(len(vertices), np.bool_))
    current.role[:] = OUTSIDE
    count, degree_sum, triangle_sum = 0, 0.0, 0.0
    for row, v in enumerate(vertices):
        degree = sub_indptr[row + 1] - sub_indptr[row]
        current.role[v] = CANDIDATE
        current.degree[v] = current.rivals[v] = degree
        current.triangles[v] = triangles[row, 0]
        count += degree > 0
        degree_sum += degree**DEGREE_POWER
        triangle_sum += triangles[row, 0] ** TRIANGLE_POWER
    # A few stray triangles in a large graph must not outweigh all its edges.
    share = TRIANGLE_SHARE * triangle_sum / (triangle_sum + max(count, 1))
    for v in vertices:
        by_degree = current.degree[v] ** DEGREE_POWER / max(degree_sum, 1)
        by_triangles = current.triangles[v] ** TRIANGLE_POWER / max(triangle_sum, 1)
        current.weight[v] = count * ((1 - share) * by_degree + share * by_triangles)


@kernel
def join_class(indptr: Array, indices: Array, current: Classes, vertex: int) -> None:
    """Make a candidate a member, which excludes its neighbors."""
    role, rivals = current.role, current.rivals
    role[vertex] = MEMBER
    for u in indices[indptr[vertex] : indptr[vertex + 1]]:
        if role[u] == CANDIDATE:
            role[u] = EXCLUDED
            for entry in range(indptr[u], indptr[u + 1]):
                rivals[np.uint32(indices[np.uint64(entry)])] -= 1


@kernel
def read_classes(states: States) -> tuple[Classes, Array]:
    """Recover each state's class from its colors alone.

    A candidate with no rival joins whatever else happens, so it counts as a member already. The second
    result names one such vertex for each state, or -1.
    """
    classes = empty_classes(len(states.colors))
    forced = np.full(len(states.first_row), -1, np.int64)
    for state in range(len(forced)):
        indptr, indices = rows_of_state(states, state), states.indices
        colors = states.colors[states.starts[state] : states.starts[state + 1]]
        current = class_of_state(classes, states.starts, state)
        members = np.flatnonzero(colors == max(colors.max(), 0))
        residual = colors < 0
        can_join = residual.copy()
        for v in members:
            for u in indices[indptr[v] : indptr[v + 1]]:
                can_join[u] = False
        if not can_join.any():
            members = members[:0]
        residual[members] = True
        open_class(indptr, indices, residual, current)
        for v in members:
            join_class(indptr, indices, current, v)
        for v in range(len(colors)):
            if current.role[v] == CANDIDATE and current.rivals[v] == 0:
                current.role[v] = MEMBER
                forced[state] = v
    return classes, forced
