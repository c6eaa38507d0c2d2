"""The ``graphs=`` argument: where episodes get their graphs, and how large they may be."""

import copy
import os
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from gym_gcp._numba.kernels import kernel
from gym_gcp._numba.random import random_below, random_word
from gym_gcp._utils.arrays import Array
from gym_gcp._utils.checks import check_integer
from gym_gcp.graphs.collection import GraphSet
from gym_gcp.graphs.convert import as_graph
from gym_gcp.graphs.generators.random_models import MAX_PARAMETERS
from gym_gcp.graphs.generators.specs import Spec, is_spec
from gym_gcp.graphs.graph import MAX_EDGES, Graph
from gym_gcp.graphs.io.folders import read_path
from gym_gcp.graphs.io.options import UnclearFileError
from gym_gcp.graphs.seen import graph_digests

MAX_CAPACITY = 1 << 24  # float32 attributes are exact up to here


STORED, CALLABLE = -1, -2
GIVEN = -1
"""The ``graph_index`` of a graph that was passed to ``reset``."""


class Pool(NamedTuple):
    """A source in the form that kernels read. Each array but ``edges`` has one row per item.

    Attributes:
        models: An index into ``MODELS``, or STORED, or CALLABLE for what is drawn from Python.
        ranges: A spec's parameters.
        stored: A stored graph's vertices, and where its rows of ``edges`` begin and end.
    """

    models: Array
    ranges: Array
    stored: Array
    edges: Array


class Origins(NamedTuple):
    """Which of the user's own graphs an environment plays.

    Attributes:
        listed: The digests of the graphs in its source.
        plays_others: Whether the present episode's graph may be from a function, or was passed to ``reset``.
    """

    listed: frozenset[str]
    plays_others: bool


class GraphSource:
    """Specs, graphs and callables, of which each episode picks one uniformly.

    Attributes:
        max_vertices, max_edges: The capacity. A larger graph is refused, never cut.
        likely_edges: The most edges to expect, which is far less where only vertices are limited.
    """

    def __init__(self, graphs: Any, max_vertices: int | None, max_edges: int | None, needs_edge_capacity: bool) -> None:
        self._items = parse_graphs(graphs)
        self._callables = [index for index, item in enumerate(self._items) if not isinstance(item, Spec | Graph)]
        specs = [item for item in self._items if isinstance(item, Spec)]
        known = [item for item in self._items if isinstance(item, Graph)]
        if max_edges is None and not needs_edge_capacity:
            max_edges = MAX_EDGES
        if self._callables and (max_vertices is None or max_edges is None):
            raise ValueError("graphs from a callable have no known size: pass max_vertices= and max_edges=")
        if max_vertices is None:
            max_vertices = max([1, *(s.max_vertices for s in specs), *(g.num_vertices for g in known)])
        self.likely_edges = max([0, *(s.max_edges for s in specs), *(g.num_edges for g in known)])
        if max_edges is None:
            max_edges = self.likely_edges
        self.max_vertices = check_integer("max_vertices", max_vertices, 1, MAX_CAPACITY)
        self.max_edges = check_integer("max_edges", max_edges, 0, MAX_EDGES)
        for spec in specs:
            self._check_size(spec.max_vertices, 0)
        for graph in known:
            self.admit(graph)

    def __deepcopy__(self, memo: dict[int, Any]) -> GraphSource:
        """Share the graphs and the specs, which never change. A callable may have a state, so it is copied."""
        if not self._callables:
            return self
        twin = memo[id(self)] = copy.copy(self)
        twin._items = self._items.copy()
        for index in self._callables:
            twin._items[index] = copy.deepcopy(self._items[index], memo)
        return twin

    @property
    def items(self) -> tuple[Any, ...]:
        """The specs, graphs and callables, in the order that ``graph_index`` counts."""
        return tuple(self._items)

    def replaced(self, graphs: Any) -> GraphSource:
        """Return a source of other graphs with the same capacity."""
        source = GraphSource(graphs, self.max_vertices, self.max_edges, True)
        if source.likely_edges > self.likely_edges:
            source._check_size(0, source.likely_edges)
        return source

    def draw(self, generator: np.random.Generator, state: Array) -> Graph:
        """Return the next episode's graph. Callables get ``generator``, the rest the compiled ``state``."""
        return self.draw_indexed(generator, state)[1]

    def draw_indexed(self, generator: np.random.Generator, state: Array) -> tuple[int, Graph]:
        """As `draw`, but first return the position of the item that the graph came from."""
        index = random_below(state, len(self._items))
        item = self._items[index]
        if isinstance(item, Spec):
            graph = item.draw(state)
            self._check_size(0, graph.num_edges)
            return index, graph
        return index, item if isinstance(item, Graph) else self.admit(item(generator))

    def name_of(self, index: int) -> str:
        """Return the name that the graphs of a spec have, or that of a stored graph."""
        item = self._items[index]
        return str(item.text if isinstance(item, Spec) else item.name)

    def origins(self, graph_index: int | None) -> Origins:
        """``graph_index`` is that of the present episode, if there is one."""
        return Origins(self._digests, bool(self._callables) or graph_index == GIVEN)

    @cached_property
    def _digests(self) -> frozenset[str]:
        return graph_digests(self._items)

    @cached_property
    def pool(self) -> Pool:
        count = len(self._items)
        models, ranges = np.full(count, CALLABLE), np.zeros((count, MAX_PARAMETERS, 2))
        stored, edges, end = np.zeros((count, 3), np.int64), [np.empty((0, 2), np.int32)], 0
        for index, item in enumerate(self._items):
            if isinstance(item, Spec) and item.model is not None:
                models[index], ranges[index] = item.model, item.ranges
            elif isinstance(item, Graph):
                edges.append(item.edges)
                models[index], stored[index] = STORED, (item.num_vertices, end, end := end + item.num_edges)
        return Pool(models, ranges, stored, np.concatenate(edges))

    def admit(self, graph: Any) -> Graph:
        """Convert ``graph``, and check that an episode can play it."""
        converted = as_graph(graph)
        if converted.fixed or converted.allowed:
            raise ValueError(f"{converted.name} has fixed colors or lists, which the environments do not support")
        if not converted.num_vertices:
            raise ValueError("a graph with no vertices makes no episode")
        self._check_size(converted.num_vertices, converted.num_edges)
        return converted

    def _check_size(self, vertices: int, edges: int) -> None:
        if vertices > self.max_vertices:
            raise _over_capacity(vertices, "vertices", self.max_vertices)
        if edges > self.max_edges:
            raise _over_capacity(edges, "edges", self.max_edges)


def _over_capacity(count: int, unit: str, capacity: int) -> ValueError:
    return ValueError(f"a graph with {count} {unit} is over the capacity of {capacity}: raise max_{unit}")


def parse_graphs(graphs: Any) -> list[Any]:
    """Return ``graphs`` as a list of specs, graphs and callables, which many environments can share."""
    items = [part for item in (graphs if isinstance(graphs, list | tuple) else [graphs]) for part in _parse(item)]
    if not items:
        raise ValueError("graphs is an empty list")
    return items


def _parse(item: Any) -> list[Any]:
    if is_spec(item):
        return [Spec(item)]
    if isinstance(item, str | os.PathLike):
        try:
            return read_path(item)
        except UnclearFileError as error:
            problem = f"{error.problem} (give any option below to gym_gcp.GraphSet, and pass that as the graphs)"
            raise UnclearFileError(problem, *error.choices) from None
    if isinstance(item, GraphSet):
        return list(item)
    # PyG's Data is callable too.
    return [item if isinstance(item, Spec) or (callable(item) and not hasattr(item, "edge_index")) else as_graph(item)]


@kernel
def begin_stream(random: Array) -> None:
    """Seed an episode's generator, ``random[0]``, from the environment's, ``random[1]``.

    So a seed gives the same graphs however they are played.
    """
    random[0] = random_word(random[1:])
