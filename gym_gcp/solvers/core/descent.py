"""Color descent: start from a proper coloring, and ask for one color fewer until that fails."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from gym_gcp._numba.random import random_state
from gym_gcp._utils.arrays import Array
from gym_gcp.graphs.graph import Graph
from gym_gcp.solvers.bounds.lower_bounds import lower_bound
from gym_gcp.solvers.constructive.heuristics import count_colors, dsatur
from gym_gcp.solvers.core.numbering import renumbered
from gym_gcp.solvers.core.request import Method, Outcome, Request
from gym_gcp.solvers.core.task import ImpossibleError, Search, Task
from gym_gcp.solvers.reductions.components import SearchReducer, subgraph

type Solver = Callable[[Task, Request], Array | None]
"""Spends the request's budget on a task. Returns its coloring, or ``None``, or raises `ImpossibleError`."""

_FEWEST_COLORS = 3  # that a search is asked for: DSATUR and the lower bound settle two


class Improvement(NamedTuple):
    """A coloring with fewer colors, or ``None`` if none was found; and a lower bound that the attempt proved."""

    colors: Array | None
    lower_bound: int = 0


def descend(request: Request, start: Outcome, improve: Callable[[Array], Improvement]) -> Outcome:
    """Improve a coloring until ``improve`` fails, or the lower bound, the target or the budget's end is reached."""
    colors, at_least = start.colors, start.lower_bound
    request.improved(count_colors(colors))
    while count_colors(colors) > max(at_least, request.target) and not request.exhausted:
        improvement = improve(colors)
        at_least = max(at_least, improvement.lower_bound)
        if improvement.colors is None:
            break
        colors = renumbered(improvement.colors)
        request.improved(count_colors(colors))
    return Outcome(colors, at_least)


def descend_with_solver(graph: Graph, request: Request, solve: Solver, start: Outcome) -> Outcome:
    """Descend with a solver, which gets each component of what the reductions leave as a task."""
    reducer = SearchReducer(graph, max(start.lower_bound, request.target), lambda: request.exhausted)
    return descend(request, start, partial(_one_fewer, reducer, request, solve, random_state(request.seed)))


def dsatur_start(graph: Graph, request: Request) -> Outcome:
    """Return the request's start or else DSATUR's coloring, whatever the budget, and a lower bound."""
    colors = dsatur(graph.indptr, graph.indices) if request.start is None else renumbered(request.start)
    return Outcome(colors, lower_bound(graph, lambda: request.exhausted))


def _one_fewer(reducer: SearchReducer, request: Request, solve: Solver, random: Array, colors: Array) -> Improvement:
    goal, improved, at_least = count_colors(colors) - 1, np.full(len(colors), -1, np.int32), 0
    if (reduction := reducer.reduce(goal)) is None:
        return Improvement(None)
    for vertices, component in reduction.components():
        improved[vertices] = renumbered(colors[vertices])
        if count_colors(improved[vertices]) <= goal:
            continue
        universal, component = _without_universal(component, goal)
        own, rest = vertices[universal], vertices[~universal]
        task = Task(component, goal - len(own), renumbered(colors[rest]), random, stopped=lambda: request.exhausted)
        try:
            found = None if request.exhausted else solve(task, request)
        except ImpossibleError:
            return Improvement(None, goal + 1)
        at_least = max(at_least, task.lower_bound + len(own))
        if found is None:
            return Improvement(None, at_least)
        improved[own], improved[rest] = np.arange(len(own)), len(own) + renumbered(found)
    return Improvement(reduction.restore(improved), at_least)


def _without_universal(graph: Graph, num_colors: int) -> tuple[Array, Graph]:
    """Return which vertices need a color of their own, being joined to all others, and the graph of the rest."""
    universal = graph.degrees == graph.num_vertices - 1
    universal[np.flatnonzero(universal)[max(num_colors - _FEWEST_COLORS, 0) :]] = False
    return universal, subgraph(graph, ~universal) if universal.any() else graph


@dataclass(frozen=True)
class SearchMethod:
    """Turns a search for a coloring with k colors into a method that `color` and the benchmark accept.

    The method starts from DSATUR's coloring, reduces the graph, asks the search for one color fewer each time, and
    keeps to the budget.

    Args:
        search: A generator function of a `Task`. It yields the constraint checks that it has spent since it last
            did. It returns a proper coloring with the colors 0 to k - 1, or ``None`` to give up, or it raises
            `ImpossibleError` if it has proved that there is none.
        offers: Whether the search calls `Task.offer`, and can start from a coloring with any number of colors.
            `min_conflicts` then runs it at the number that was asked for, without the descent.

    Example:
        >>> import gym_gcp
        >>> from gym_gcp.solvers.core.descent import SearchMethod
        >>> def guess(task):
        ...     generator, edges = task.new_generator(), task.graph.edges
        ...     while True:
        ...         colors = generator.integers(task.num_colors, size=task.graph.num_vertices)
        ...         if (colors[edges[:, 0]] != colors[edges[:, 1]]).all():
        ...             return colors
        ...         yield len(edges)
        >>> gym_gcp.color(gym_gcp.load_dataset("myciel5"), SearchMethod(guess), max_checks=10_000).num_colors
        6
    """

    search: Search
    offers: bool = False

    def conflict_solver(self, request: Request) -> Solver | None:
        """Return what `min_conflicts` runs, if the search offers its attempts."""
        return self.solve if self.offers else None

    def __call__(self, graph: Graph, request: Request) -> Outcome:
        return descend_with_solver(graph, request, self.solve, dsatur_start(graph, request))

    def solve(self, task: Task, request: Request) -> Array | None:
        """Run the search on one task until it ends or the budget does. This is a `Solver`."""
        steps = self.search(task)
        try:
            while not request.exhausted:
                task.remaining = request.max_checks - request.checks
                request.spend(next(steps))
        except StopIteration as finish:
            found: Array | None = finish.value
            return found
        return None


@dataclass(frozen=True)
class MethodWithRepair:
    """A method, with a function that makes the solver which `min_conflicts` runs in its place."""

    method: Method
    conflict_solver: Callable[[Request], Solver]

    def __call__(self, graph: Graph, request: Request) -> Outcome | Array:
        return self.method(graph, request)
