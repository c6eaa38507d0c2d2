"""Reducing graphs to the connected components that a method must color, and coloring the rest afterwards."""

import itertools
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from gym_gcp._numba.kernels import kernel
from gym_gcp._utils.arrays import Array, offsets
from gym_gcp.graphs.graph import Graph, trusted_graph
from gym_gcp.solvers.constructive.heuristics import first_fit
from gym_gcp.solvers.core.slices import Stopped
from gym_gcp.solvers.reductions.merging import bound_and_merges
from gym_gcp.solvers.reductions.removal import gather_components, label_components, peel, peel_dominated

_SMALL_EDGES = 50_000


class Reduction(NamedTuple):
    """What is left of some graphs after merging and peeling, as components that can be colored separately.

    Attributes:
        union: The graphs side by side, after merging. Graph g starts at vertex ``graph_starts[g]``.
        lower_bounds: For each graph, the colors that it was reduced against, or 0 if no reduction needed them.
        merged_into: For each vertex of the union, the one that took over its edges, or itself.
        peeled: The vertices of the union that were removed, in that order.
        indptr: With ``indices``, the components' rows. Component c starts at row ``starts[c]``, and is numbered from 0.
        vertices: The union's vertex for each row.
        needed: For each component, the entry of ``lower_bounds`` for its graph.
    """

    union: Graph
    graph_starts: Array
    lower_bounds: Array
    merged_into: Array
    peeled: Array
    indptr: Array
    indices: Array
    starts: Array
    vertices: Array
    needed: Array

    def components(self) -> Iterator[tuple[Array, Graph]]:
        """Yield each component's vertices in the union, and its graph. Small ones, which are quick, come first."""
        if self.indices is self.union.indices:
            yield self.vertices, self.union
            return
        for low, high in sorted(itertools.pairwise(self.starts.tolist()), key=lambda span: span[1] - span[0]):
            rows = self.indptr[low : high + 1]
            neighbors = self.indices[rows[0] : rows[-1]]
            yield self.vertices[low:high], trusted_graph(rows - rows[0], neighbors, range(high - low))

    def restore(self, colors: Array) -> Array:
        """Complete an int32 coloring of the union's components, which has -1 for the other vertices."""
        colors = first_fit(self.union.indptr, self.union.indices, self.peeled[::-1].copy(), colors)
        return np.asarray(colors[self.merged_into])


def reduce_graphs(
    graphs: Sequence[Graph], merging: bool = True, peeling: bool = True, splitting: bool = True
) -> Reduction:
    """Reduce each graph against its own lower bound. This is what a policy gets before it plays.

    Args:
        graphs: At least one graph.
        merging: Merge the vertices that must share a color if the colors of a largest clique are to suffice.
        peeling: Remove the vertices that have fewer neighbors than the lower bound.
        splitting: Separate connected components. Otherwise all that is left of a graph counts as one.
    """
    starts = offsets([graph.num_vertices for graph in graphs])
    indptr = offsets(np.concatenate([graph.degrees for graph in graphs]))
    indices = np.concatenate([graph.indices for graph in graphs])
    lower_bounds, merged_into = np.zeros(len(graphs), np.int64), np.arange(starts[-1])
    if merging or peeling:
        lower_bounds, forced = _bounds_and_merges(indptr, indices, starts)
        merged_into = forced if merging else merged_into

    union = trusted_graph(indptr, indices + _first_vertices(indptr, starts), range(starts[-1]))
    if (merged_into != np.arange(starts[-1])).any():
        union = Graph.from_edges(starts[-1], merged_into.astype(np.int32)[union.edges])
        indptr, indices = union.indptr.copy(), union.indices - _first_vertices(union.indptr, starts)
    present, peeled = _peel_each(indptr, indices, starts, lower_bounds * peeling)
    reduction = _split(union, starts, lower_bounds, merged_into, peeled, present, splitting)
    # Numba would compile the caller's kernels a second time for read-only rows.
    indptr, indices = (np.require(rows, requirements="W") for rows in (reduction.indptr, reduction.indices))
    return reduction._replace(indptr=indptr, indices=indices)


class SearchReducer:
    """Removes what surely fits in a number of colors. This is what a search gets for each number that it tries.

    Nothing is merged, so the components can be colored with that many colors exactly if the graph can. On a large
    graph, looking for dominated vertices takes longer than most searches, so it is done once for all the numbers.

    Args:
        graph: The whole graph.
        fewest_colors: No lower number will be asked for.
        stopped: Says whether to give up.
    """

    def __init__(self, graph: Graph, fewest_colors: int, stopped: Stopped) -> None:
        self._graph, self._fewest_colors, self._stopped = graph, fewest_colors, stopped

    def reduce(self, num_colors: int) -> Reduction | None:
        """Return the reduction for ``num_colors`` colors, or ``None`` once stopped."""
        graph, size = self._graph, self._graph.num_vertices
        if graph.num_edges <= _SMALL_EDGES:
            present, peeled = self._without_dominated(num_colors)
        else:
            present, earlier = self._for_all_numbers[0].copy(), self._for_all_numbers[1]
            peeled = np.concatenate([earlier, peel(graph.indptr, graph.indices, present, num_colors)])
        if self._stopped():
            return None
        return _split(graph, np.array([0, size]), np.array([num_colors]), np.arange(size), peeled, present, True)

    @cached_property
    def _for_all_numbers(self) -> tuple[Array, Array]:
        return self._without_dominated(self._fewest_colors)

    def _without_dominated(self, num_colors: int) -> tuple[Array, Array]:
        present = np.ones(self._graph.num_vertices, np.bool_)
        return present, peel_dominated(self._graph.indptr, self._graph.indices, present, num_colors, self._stopped)


class Core(NamedTuple):
    """What peeling leaves of the graph ``whole``: a ``graph`` on the vertices that are ``present``."""

    whole: Graph
    graph: Graph
    present: Array
    peeled: Array

    def restore(self, colors: Array) -> Array:
        """Extend a coloring of the core to the whole graph, with no new conflict and no color beyond those allowed."""
        extended = np.full(self.whole.num_vertices, -1, np.int32)
        extended[self.present] = colors
        return first_fit(self.whole.indptr, self.whole.indices, self.peeled[::-1].copy(), extended)


def core_for_colors(graph: Graph, num_colors: int) -> Core:
    """Peel a graph. Unlike the other reductions, that keeps the fewest conflicts with ``num_colors`` colors."""
    present = np.ones(graph.num_vertices, np.bool_)
    peeled = peel(graph.indptr, graph.indices, present, num_colors)
    return Core(graph, subgraph(graph, present) if len(peeled) else graph, present, peeled)


def subgraph(graph: Graph, present: Array) -> Graph:
    """Return the graph on the vertices for which ``present`` is true, in their order."""
    indptr, indices, _, vertices = gather_components(graph.indptr, graph.indices, present - np.int32(1), 1)
    return trusted_graph(indptr, indices, range(len(vertices)))


def _split(
    union: Graph,
    graph_starts: Array,
    lower_bounds: Array,
    merged_into: Array,
    peeled: Array,
    present: Array,
    splitting: bool,
) -> Reduction:
    if splitting:
        component, count = label_components(union.indptr, union.indices, present)
    else:
        graph_of = np.repeat(np.arange(len(lower_bounds)), np.diff(graph_starts))
        is_left = np.bincount(graph_of[present], minlength=len(lower_bounds)) > 0
        component, count = np.where(present, np.cumsum(is_left)[graph_of] - 1, -1).astype(np.int32), int(is_left.sum())
    if count == 1 and not len(peeled):
        indptr, indices = union.indptr, union.indices
        starts, vertices = np.array([0, len(present)]), np.arange(len(present), dtype=np.int32)
    else:
        indptr, indices, starts, vertices = gather_components(union.indptr, union.indices, component, count)
    needed = lower_bounds[graph_starts.searchsorted(vertices[starts[:-1]], side="right") - 1]
    return Reduction(union, graph_starts, lower_bounds, merged_into, peeled, indptr, indices, starts, vertices, needed)


def _first_vertices(indptr: Array, starts: Array) -> Array:
    """For each entry of the rows, the first vertex of its graph."""
    return np.repeat(starts[:-1].astype(np.int32), np.diff(indptr[starts]))


@kernel
def _bounds_and_merges(all_rows: Array, indices: Array, starts: Array) -> tuple[Array, Array]:
    lower_bounds, merged_into = np.empty(len(starts) - 1, np.int64), np.empty(starts[-1], np.int64)
    for graph in range(len(lower_bounds)):
        lower_bounds[graph], targets = bound_and_merges(all_rows[starts[graph] : starts[graph + 1] + 1], indices)
        for v in range(len(targets)):
            merged_into[starts[graph] + v] = starts[graph] + targets[v]
    return lower_bounds, merged_into


@kernel
def _peel_each(all_rows: Array, indices: Array, starts: Array, lower_bounds: Array) -> tuple[Array, Array]:
    present, peeled, count = np.ones(starts[-1], np.bool_), np.empty(starts[-1], np.int32), 0
    for graph in range(len(lower_bounds)):
        low, high = starts[graph], starts[graph + 1]
        for v in peel(all_rows[low : high + 1], indices, present[low:high], lower_bounds[graph]):
            peeled[count] = low + v
            count += 1
    return present, peeled[:count]
