"""The immutable graph type that everything else works on."""

from collections.abc import Collection, Hashable, Mapping, Sequence
from dataclasses import dataclass, field, fields
from typing import Any, NoReturn

import numpy as np
from numpy.typing import ArrayLike

from gym_gcp._numba.kernels import int64, kernel
from gym_gcp._utils.arrays import Array
from gym_gcp._utils.checks import check_integer

MAX_VERTICES = 50_000_000
MAX_EDGES = 500_000_000


class _ReadOnlyLabels(list[Hashable]):
    """A list that cannot be changed, since reordering a graph's labels would give its colors to other vertices."""

    def _refuse(self, *_: Any, **__: Any) -> NoReturn:
        raise TypeError("a graph's labels are read-only; change a copy, such as list(graph.labels)")

    append = clear = extend = insert = pop = remove = reverse = sort = _refuse
    __setitem__ = __delitem__ = __iadd__ = __imul__ = _refuse

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (list(self),)


@dataclass(frozen=True, eq=False, repr=False)
class Graph:
    """A simple undirected graph whose vertices are numbered from 0 to n - 1. It cannot be changed.

    Most programs get one from `Graph.from_edges`, `as_graph` or `read_graph`. The constructor takes the graph as
    compressed sparse rows, which are the neighbors of all vertices in one array. It checks and copies what it is
    given, because the compiled solvers trust it.

    Attributes:
        indptr: An int64 array of n + 1 offsets. The neighbors of vertex v are ``indices[indptr[v]:indptr[v + 1]]``.
        indices: An int32 array that holds each vertex's neighbors in ascending order, so each edge appears twice.
        labels: Your own name for each vertex. Results are reported under these names.
        name: Where the graph came from, for reports.
        self_loops: How many vertices had an edge to themselves. Such edges are dropped.
        fixed: The colors that the graph's file prescribes, by label.
        allowed: For the labels that the graph's file gives a choice of colors, those colors.
        line_graph_of: For a graph from `problems.edges`, the two ends of the edge that each vertex stands for.

    Raises:
        ValueError: If the rows are not ascending, symmetric and free of loops, or the labels are not distinct.

    Example:
        >>> from gym_gcp import Graph
        >>> graph = Graph.from_edges(3, [(0, 1), (1, 2)], labels=["a", "b", "c"])
        >>> graph.num_vertices, graph.num_edges
        (3, 2)
        >>> [graph.labels[vertex] for vertex in graph.neighbors(1)]
        ['a', 'c']
    """

    indptr: Array
    indices: Array
    labels: Sequence[Hashable]
    name: str = ""
    self_loops: int = 0
    fixed: Mapping[Hashable, int] = field(default_factory=dict)
    allowed: Mapping[Hashable, Collection[int]] = field(default_factory=dict)
    line_graph_of: Array | None = field(default=None, init=False)

    def __post_init__(self) -> None:
        indptr, indices = np.asarray(self.indptr), np.asarray(self.indices)
        shaped = indptr.ndim == indices.ndim == 1 and len(indptr) and indptr.dtype.kind in "iu"
        if not shaped or indptr[0] or indptr[-1] != len(indices) or (indptr[1:] < indptr[:-1]).any():
            raise ValueError("indptr must be integers that rise from 0 to the length of indices")
        rows = np.repeat(np.arange(len(indptr) - 1), np.diff(indptr).astype(np.int64))
        built = Graph.from_edges(len(indptr) - 1, np.column_stack([rows, indices]), self.labels)
        if not (np.array_equal(built.indptr, indptr) and np.array_equal(built.indices, indices)):
            raise ValueError("rows must be ascending, symmetric and without loops; Graph.from_edges takes any edges")
        vars(self).update(indptr=built.indptr, indices=built.indices, labels=built.labels)
        vars(self).update(fixed=dict(self.fixed), allowed=dict(self.allowed), line_graph_of=None)

    def __reduce__(self) -> tuple[Any, ...]:
        # So that the copy's arrays are read-only too.
        return trusted_graph, tuple(getattr(self, entry.name) for entry in fields(self))

    def __deepcopy__(self, memo: dict[int, Any]) -> Graph:
        return self

    @staticmethod
    def from_edges(
        num_vertices: int, edges: ArrayLike, labels: Sequence[Hashable] | None = None, name: str = ""
    ) -> Graph:
        """Build a graph from pairs of vertex numbers.

        The direction of an edge and its repeats are ignored. Loops are dropped, and counted in ``self_loops``.

        Args:
            num_vertices: The number of vertices, including those without an edge.
            edges: Integers of shape (m, 2), each from 0 to ``num_vertices - 1``.
            labels: A distinct name for each vertex, which is copied. By default a vertex's name is its number.
            name: A name for the graph, for reports.

        Returns:
            The graph.

        Raises:
            ValueError: If the edges have another shape or name a missing vertex, if the labels are not one
                distinct name for each vertex, or if there are over 50 million vertices or 500 million edges.

        Example:
            >>> from gym_gcp import Graph
            >>> Graph.from_edges(3, [(1, 0), (0, 1), (2, 2)]).edges.tolist()
            [[0, 1]]
        """
        num_vertices = check_integer("the number of vertices", num_vertices, 0, MAX_VERTICES)
        pairs = np.asarray(edges)
        if pairs.size == 0:
            pairs = np.empty((0, 2), np.int32)
        elif pairs.ndim != 2 or pairs.shape[1] != 2 or pairs.dtype.kind not in "iu":
            raise ValueError(f"edges must be integers of shape (m, 2), not {pairs.dtype} {pairs.shape}")
        elif pairs.min() < 0 or pairs.max() >= num_vertices:
            outside = pairs.min() if pairs.min() < 0 else pairs.max()
            raise ValueError(f"an edge names vertex {outside}, outside 0..{num_vertices - 1}")
        check_integer("the number of edges", len(pairs), 0, MAX_EDGES)
        labels = checked_labels(labels, num_vertices)
        indptr, indices, loops = compress(num_vertices, np.require(pairs, np.int32, ("C", "W")))
        return trusted_graph(indptr, indices, labels, name, loops)

    @property
    def num_vertices(self) -> int:
        """The number of vertices, n."""
        return len(self.indptr) - 1

    @property
    def num_edges(self) -> int:
        """The number of edges, m."""
        return len(self.indices) // 2

    @property
    def degrees(self) -> Array:
        """The number of neighbors of each vertex."""
        return np.diff(self.indptr)

    @property
    def edges(self) -> Array:
        """An int32 array of shape (m, 2) with each edge once, the smaller vertex first, in ascending order."""
        edges = np.empty((self.num_edges, 2), np.int32)
        write_edges(self.indptr, self.indices, edges)
        return edges

    def neighbors(self, vertex: int) -> Array:
        """List the vertices that share an edge with one vertex.

        Args:
            vertex: The vertex's number, not its label.

        Returns:
            The numbers of its neighbors, in ascending order.

        Raises:
            IndexError: If there is no such vertex.

        Example:
            >>> from gym_gcp import Graph
            >>> Graph.from_edges(3, [(0, 1), (1, 2)]).neighbors(1).tolist()
            [0, 2]
        """
        if not 0 <= vertex < self.num_vertices:
            raise IndexError(f"vertex {vertex} is outside 0..{self.num_vertices - 1}")
        return self.indices[self.indptr[vertex] : self.indptr[vertex + 1]]

    def named(self, name: str) -> Graph:
        """Rename the graph, without copying its edges.

        Args:
            name: The new name, for reports.

        Returns:
            The same graph under that name.

        Example:
            >>> from gym_gcp import Graph
            >>> Graph.from_edges(2, [(0, 1)]).named("pair").name
            'pair'
        """
        return changed_graph(self, name=name)

    def with_fixed(self, fixed: Mapping[Hashable, int]) -> Graph:
        """Prescribe the colors of some vertices, in place of any that the graph has. `color` checks and keeps them.

        Args:
            fixed: A color for each of some labels.

        Returns:
            The same graph with those prescribed colors.

        Example:
            >>> from gym_gcp import Graph, color
            >>> color(Graph.from_edges(2, [(0, 1)], ["a", "b"]).with_fixed({"a": 1})).colors["a"]
            1
        """
        return changed_graph(self, fixed=dict(fixed))

    def to_networkx(self) -> Any:
        """Convert the graph for NetworkX.

        Returns:
            A new ``networkx.Graph`` whose nodes are the labels.

        Example:
            >>> from gym_gcp import Graph
            >>> list(Graph.from_edges(2, [(0, 1)], ["a", "b"]).to_networkx().edges)
            [('a', 'b')]
        """
        import networkx as nx

        graph = nx.Graph(name=self.name)
        graph.add_nodes_from(self.labels)
        graph.add_edges_from((self.labels[u], self.labels[v]) for u, v in self.edges.tolist())
        return graph

    def __repr__(self) -> str:
        return f"Graph(name={self.name!r}, num_vertices={self.num_vertices}, num_edges={self.num_edges})"


def checked_labels(labels: Sequence[Hashable] | None, num_vertices: int) -> Sequence[Hashable]:
    """Return a read-only copy of one distinct label for each vertex. By default they are the vertices' numbers."""
    if labels is None:
        return range(num_vertices)
    if len(labels) != num_vertices:
        raise ValueError(f"{len(labels)} labels were given for {num_vertices} vertices")
    if not isinstance(labels, range):
        labels = _ReadOnlyLabels(labels.tolist() if hasattr(labels, "tolist") else labels)
        if len(set(labels)) < num_vertices:
            raise ValueError("two vertices have the same label")
    return labels


def trusted_graph(
    indptr: Array,
    indices: Array,
    labels: Sequence[Hashable],
    name: str = "",
    self_loops: int = 0,
    fixed: Mapping[Hashable, int] | None = None,
    allowed: Mapping[Hashable, Collection[int]] | None = None,
    line_graph_of: Array | None = None,
) -> Graph:
    """Wrap rows that this package's own kernels made, without the constructor's checks."""
    indptr.setflags(write=False)
    indices.setflags(write=False)
    if line_graph_of is not None:
        line_graph_of.setflags(write=False)
    graph = object.__new__(Graph)
    vars(graph).update(indptr=indptr, indices=indices, labels=labels, name=name, self_loops=self_loops)
    vars(graph).update(fixed=fixed or {}, allowed=allowed or {}, line_graph_of=line_graph_of)
    return graph


def changed_graph(graph: Graph, **changes: Any) -> Graph:
    """Return the graph with other values for some attributes, which are trusted."""
    return trusted_graph(**vars(graph) | changes)


def check_declared_vertices(count: int, line: int) -> int:
    """Refuse a file's count of vertices before anything of that size is made."""
    if count > MAX_VERTICES:
        raise ValueError(f"line {line}: {count:,} vertices is over the limit of {MAX_VERTICES:,}")
    return count


@kernel
def compress(num_vertices: int, edges: Array) -> tuple[Array, Array, int]:
    """Turn in-range vertex pairs into sorted rows. Also return the number of vertices with a loop."""
    start = np.zeros(num_vertices + 1, np.int64)
    looped = np.zeros(num_vertices, np.bool_)
    loops, previous, ascending = 0, -1, True
    for edge in range(len(edges)):
        u, v = edges[edge, 0], edges[edge, 1]
        key = int64(u) << 32 | v
        ascending &= (key > previous) & (v < u)
        previous = key
        if u != v:
            start[u + 1] += 1
            start[v + 1] += 1
        elif not looped[u]:
            looped[u] = True
            loops += 1
    for v in range(num_vertices):
        start[v + 1] += start[v]
    unsorted = np.empty(start[-1], np.int32)
    end = start.copy()
    for edge in range(len(edges)):
        u, v = np.uint32(edges[edge, 0]), np.uint32(edges[edge, 1])
        if u != v:
            unsorted[np.uint64(end[u])] = v
            unsorted[np.uint64(end[v])] = u
            end[u] += 1
            end[v] += 1
    if ascending:  # the lower triangle, row by row
        return start, unsorted, loops

    # Transposing a symmetric matrix sorts its rows, and puts repeats side by side.
    indices = np.empty(start[-1], np.int32)
    end = start.copy()
    for v in range(num_vertices):
        for entry in range(start[v], start[v + 1]):
            u = unsorted[entry]
            indices[end[u]] = v
            end[u] += 1
    size = 0
    for v in range(num_vertices):
        first, previous = start[v], -1
        start[v] = size
        for entry in range(first, end[v]):
            u = indices[entry]
            indices[size] = u
            size += u != previous
            previous = u
    start[-1] = size
    return start, indices if size == len(indices) else indices[:size].copy(), loops


@kernel
def write_edges(indptr: Array, indices: Array, out: Array) -> None:
    """Write each edge once into ``out``, and pad the remaining rows with -1."""
    cells, filled = out.reshape(out.size), np.uint64(0)
    for u in range(len(indptr) - 1):
        for entry in range(indptr[u], indptr[u + 1]):
            if filled < len(cells):
                v = indices[np.uint64(entry)]
                cells[filled], cells[filled + np.uint64(1)] = u, v
                filled += np.uint64(2 * (v > u))
    cells[int64(filled) :] = -1
