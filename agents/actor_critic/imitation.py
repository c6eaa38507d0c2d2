"""Turning a solver's coloring into actions that a policy can learn to imitate."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from gym_gcp._utils.arrays import Array
from gym_gcp.agents.views.classes import CANDIDATE, EXCLUDED, admit_unrivaled, empty_classes, join_class, open_class
from gym_gcp.graphs.convert import as_graph
from gym_gcp.graphs.graph import Graph
from gym_gcp.solvers.core.result import ColoredGraph, verify


def actions_for_coloring(graph: Any, coloring: Any) -> list[int]:
    """Order a graph's vertices so that playing them in the one-way environment does as well as a given coloring.

    The default policies fill one color before they open the next, and first play any vertex that is sure to join the
    open color, so they mask most other orders. This order is one that they can play. It takes the largest class that
    is left, from its highest degree down, and adds vertices of later classes until no more fit. The episode therefore
    needs no more colors than ``coloring`` has, under either ``color_rule``, though some vertices may change class.

    Args:
        graph: Anything that `as_graph` converts.
        coloring: A `Coloring`, a mapping from each label to its color, or an array with the color of each vertex.

    Returns:
        One action for each vertex.

    Raises:
        ValueError: If ``coloring`` is not a complete and proper coloring of the graph.

    Example:
        >>> import networkx as nx
        >>> from gym_gcp.agents import actions_for_coloring
        >>> actions_for_coloring(nx.path_graph(4), [0, 1, 0, 1])
        [2, 0, 3, 1]
    """
    graph = as_graph(graph)
    colors = verify(graph, _color_array(graph, coloring))
    indptr, indices, degrees = graph.indptr, graph.indices, graph.degrees
    current, residual, actions = empty_classes(graph.num_vertices), np.ones(graph.num_vertices, np.bool_), list[int]()
    while residual.any():
        open_class(indptr, indices, residual, current)
        left = np.flatnonzero(residual)
        elsewhere = colors[left] != np.bincount(colors[left]).argmax()
        actions += admit_unrivaled(current)[0][::-1].tolist()  # the view forces the last of them first
        for vertex in left[np.lexsort((-degrees[left], elsewhere))].tolist():
            if current.role[vertex] == CANDIDATE:
                join_class(indptr, indices, current, vertex)
                actions += [vertex, *admit_unrivaled(current)[0][::-1].tolist()]
        residual = current.role == EXCLUDED
    return actions


def _color_array(graph: Graph, coloring: Any) -> Array:
    colors = coloring.colors if isinstance(coloring, ColoredGraph) else coloring
    if not isinstance(colors, Mapping):
        return np.asarray(colors)
    for missing in (label for label in graph.labels if label not in colors):
        raise ValueError(f"the coloring has no color for the vertex {missing!r}")
    return np.array([colors[label] for label in graph.labels])
