"""A good coloring for the searches to start from: the best of the one-pass heuristics, then iterated greedy."""

from collections.abc import Iterator

import numpy as np

from gym_gcp._utils.arrays import Array
from gym_gcp.graphs.graph import Graph
from gym_gcp.solvers.constructive import methods
from gym_gcp.solvers.constructive.edge_coloring import vizing
from gym_gcp.solvers.constructive.heuristics import add_rlf_classes, count_colors, in_order
from gym_gcp.solvers.core.request import Request
from gym_gcp.solvers.core.task import SLICE

FIRST_PATIENCE, PATIENCE = 4, 30
"""Iterated greedy ends after this many passes in a row that gain nothing. Each color gained adds the first number,
up to the second."""
_CHECKS_PER_ENTRY = 10  # so that a pass counts for about as much as a search does in the same time


def one_pass_colorings(graph: Graph, request: Request) -> Iterator[Array]:
    """Yield the colorings of the heuristics other than DSATUR, the quickest first, while the budget lasts.

    The first comes even if DSATUR has used up the time, since it is quicker still.
    """
    if request.time_limit and request.checks < request.max_checks:
        yield methods.largest_first(graph, request)
    if graph.line_graph_of is not None and not request.exhausted:
        yield vizing(graph.line_graph_of)
    for method in (methods.greedy, methods.smallest_last):
        if not request.exhausted:
            yield method(graph, request)
    colors, degrees, remaining = np.full(graph.num_vertices, -1, np.int32), graph.degrees, graph.num_vertices
    while remaining and not request.exhausted:
        remaining = add_rlf_classes(graph.indptr, graph.indices, colors, degrees, SLICE // 4)
    if not remaining:
        yield colors


def iterated_greedy(graph: Graph, request: Request, colors: Array, enough: int) -> Array:
    """Color again and again by first-fit, a whole class at a time, which never needs more colors (Culberson 1992).

    One pass can drop many colors, where a search would have to set itself up for each.
    """
    generator, idle, passes = np.random.default_rng(request.seed), 0, 0
    request.improved(count_colors(colors))
    first = count_colors(colors)
    while (count := count_colors(colors)) > enough and not request.exhausted:
        if idle >= min(FIRST_PATIENCE * (1 + first - count), PATIENCE):
            break
        ranks = -np.arange(count) if passes % 2 == 0 else generator.permutation(count)
        if passes % 4 == 1:
            ranks = ranks - count * np.bincount(colors)
        colors, passes = in_order(graph, np.argsort(ranks[colors], kind="stable")), passes + 1
        idle = idle + 1 if count_colors(colors) == count else 0
        if not idle:
            request.improved(count_colors(colors))
        request.spend(_CHECKS_PER_ENTRY * len(graph.indices))
    return colors
