"""The driver of the searches: start from DSATUR, and ask for one color fewer until that fails."""

from collections.abc import Callable
from typing import TypeAlias

import numpy as np

from gym_gcp.compiled import Array
from gym_gcp.graphs.graph import Graph
from gym_gcp.solvers.bounds import lower_bound, peel
from gym_gcp.solvers.constructive import dsatur, first_fit
from gym_gcp.solvers.request import Outcome, Request


class ImpossibleError(Exception):
    """A search proved that the number of colors it was given is too few."""


Attempt: TypeAlias = Callable[[Graph, int, Array, Request], Array | None]
"""Given a graph, k and a coloring with at most k + 1 colors, return one with at most k, or give up."""


def count_colors(colors: Array) -> int:
    return int(colors.max(initial=-1)) + 1


def descend(graph: Graph, request: Request, attempt: Attempt, start: Outcome | None = None) -> Outcome:
    """Improve ``start`` until the bound, the target or the end of the budget. Attempts see only the core."""
    colors, bound, _ = start or Outcome(dsatur(graph.indptr, graph.indices), lower_bound(graph.indptr, graph.indices))
    while count_colors(colors) > max(bound, request.target) and not request.exhausted:
        goal = count_colors(colors) - 1
        in_core = np.ones(graph.num_vertices, bool)
        peeled = peel(graph.indptr, graph.indices, in_core, goal)
        improved = np.full(graph.num_vertices, -1, np.int32)
        if in_core.any():
            core = graph.subgraph(np.flatnonzero(in_core)) if len(peeled) else graph
            try:
                found = attempt(core, goal, colors[in_core], request)
            except ImpossibleError:
                return Outcome(colors, goal + 1)
            if found is None:
                break
            improved[in_core] = np.unique(found, return_inverse=True)[1]
        colors = first_fit(graph.indptr, graph.indices, peeled[::-1].copy(), improved)
    return Outcome(colors, bound)
