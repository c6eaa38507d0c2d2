"""Graphs as the compact networks meet them."""

from typing import NamedTuple

from gym_gcp._utils.arrays import Array
from gym_gcp.agents.compact.survey import survey
from gym_gcp.agents.compact.ways import open_ways
from gym_gcp.graphs.graph import Graph
from gym_gcp.solvers.reductions.components import reduce_graphs


class Component(NamedTuple):
    """A connected graph that the reductions have left, with the colors that it is known to need and its survey.

    Attributes:
        traits: (vertices, 3) float32: logarithms, less their mean over the graph.
        features: Its `GraphFeatures`, as an array.
        open_ways: Whether each `Way` can play it.
    """

    indptr: Array
    indices: Array
    needed: int
    traits: Array
    features: Array
    open_ways: Array


def components_of(graph: Graph) -> list[Component]:
    """Return what the decoder would play of a graph."""
    reduction = reduce_graphs([graph])
    indptr, indices, starts, needed = reduction.indptr, reduction.indices, reduction.starts, reduction.needed
    (traits, features), ways = survey(indptr, indices, starts, needed), open_ways(indptr, starts)
    return [
        Component(indptr[low : high + 1], indices, int(at_least), traits[low:high], *own)
        for low, high, at_least, *own in zip(starts, starts[1:], needed, features, ways, strict=False)
    ]


def largest_component(graph: Graph) -> Component | None:
    """Return the component with the most vertices, unless the reductions leave none."""
    return max(components_of(graph), key=lambda own: len(own.traits), default=None)
