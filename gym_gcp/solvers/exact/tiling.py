"""An exact search for small graphs in which every vertex lies in a clique with as many vertices as there are colors.

Each color class must then meet each such clique, which often leaves few possible classes. One exact cover lists them,
and a second looks for some that tile the graph. Puzzles, round robins and the edges of regular graphs have this shape.
"""

from collections.abc import Generator

import numpy as np

from gym_gcp._utils.arrays import Array
from gym_gcp.solvers.core.task import ImpossibleError, Steps, Task
from gym_gcp.solvers.exact.exact_cover import DEPTH, FOUND, CoverSearch, find_covers, new_cover_search, unpacked

MAX_VERTICES, MAX_COLORS, MAX_CLASSES = 256, 32, 20_000

_CHECKS_OF_A_CLIQUE = 100_000  # growing one takes as long as this many of a kernel's checks


def tiling(task: Task) -> Steps:
    """Give up at once on a graph of another shape, and later if it has too many possible classes."""
    size = task.graph.num_vertices
    if size > MAX_VERTICES or task.num_colors > MAX_COLORS:
        return None
    adjacent, itself = np.zeros((size, size), np.bool_), np.eye(size, dtype=np.bool_)
    adjacent[np.repeat(np.arange(size), task.graph.degrees), task.graph.indices] = True
    if (cliques := (yield from _large_cliques(adjacent, task.num_colors))) is None:
        return None
    full = cliques.sum(axis=1) == task.num_colors
    listing = new_cover_search(cliques[full].T, itself, adjacent | itself, cliques[:0], size, MAX_CLASSES)
    if (yield from _count_covers(listing, task)) == MAX_CLASSES:
        return None
    classes = task.new_generator().permutation(unpacked(listing.covers[: listing.status[FOUND]], size))
    search = new_cover_search(classes, classes, classes, cliques[~full], task.num_colors, 1)
    if not (yield from _count_covers(search, task)):
        raise ImpossibleError
    return np.argmax(classes[search.chosen], axis=0).astype(np.int32)


def _large_cliques(adjacent: Array, num_colors: int) -> Generator[int, None, Array | None]:
    """Return cliques as boolean rows, or ``None`` if some vertex is in none that has ``num_colors`` vertices."""
    cliques, untried, in_some = list[Array](), adjacent.copy(), np.zeros(len(adjacent), np.bool_)
    for vertex in range(len(adjacent)):
        while untried[vertex].any():
            clique = _grown_from(adjacent, vertex, int(untried[vertex].argmax()))
            untried[np.ix_(clique, clique)] = False
            if np.count_nonzero(clique) > num_colors:
                raise ImpossibleError
            if 2 * np.count_nonzero(clique) > num_colors:
                cliques.append(clique)
            in_some |= clique & (np.count_nonzero(clique) == num_colors)
            yield _CHECKS_OF_A_CLIQUE
        if not in_some[vertex]:
            return None
    return np.array(cliques)


def _grown_from(adjacent: Array, first: int, second: int) -> Array:
    """Return a large clique around an edge. The common neighbor that misses most of the others leaves first."""
    members = adjacent[first] & adjacent[second]
    members[[first, second]] = True
    while True:
        vertices = np.flatnonzero(members)
        links = adjacent[vertices] @ members.astype(np.int32)
        if links.min() == len(vertices) - 1:
            return np.asarray(members)
        members[vertices[links.argmin()]] = False


def _count_covers(search: CoverSearch, task: Task) -> Generator[int, None, int]:
    while search.status[DEPTH] >= 0 and search.status[FOUND] < len(search.covers):
        yield find_covers(search, task.allowance)
    return int(search.status[FOUND])
