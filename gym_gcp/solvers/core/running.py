"""Running a method on a graph, and turning its answer into a verified `Coloring`."""

from collections.abc import Callable, Hashable, Mapping
from dataclasses import replace

from gym_gcp._utils.arrays import Array
from gym_gcp._utils.interrupts import Interrupted, deferred_interrupt
from gym_gcp.graphs.graph import Graph
from gym_gcp.solvers.constraints.fixed import FixedColors
from gym_gcp.solvers.constructive.heuristics import count_colors
from gym_gcp.solvers.core.clock import FullCollectionsOffTheClock
from gym_gcp.solvers.core.request import Method, Outcome, Request, as_outcome
from gym_gcp.solvers.core.result import ColoredGraph, Coloring, MethodFailedError, verify


def run_method(method: Method, graph: Graph, request: Request, fixed: Mapping[Hashable, int] | None = None) -> Coloring:
    """Run a method, keeping the graph's own fixed colors and those in ``fixed``, and verify its answer.

    Raises:
        Interrupted: If Ctrl-C arrived. Its ``result`` is the coloring that would have been returned.
    """
    if graph.allowed:
        raise MethodFailedError("the graph has lists of allowed colors, which only color() can honor")
    return running(lambda own: color_keeping_fixed(method, graph, own, {**graph.fixed, **(fixed or {})}), request)


def color_keeping_fixed(method: Method, graph: Graph, request: Request, fixed: Mapping[Hashable, int]) -> Coloring:
    """Call a method on a request that is running already, and verify its answer."""
    if not fixed:
        return build_coloring(graph, method(graph, request), request.seconds, request)
    transformation, start = FixedColors(graph, fixed), request.start
    request.start = None if start is None else transformation.transform(start)
    result = build_coloring(transformation.graph, method(transformation.graph, request), request.seconds, request)
    request.start, colors = start, transformation.restore(result.array)
    verify(graph, colors)
    bound = max(result.lower_bound, len(set(fixed.values())))
    return replace(result, graph=graph, array=colors, _proven_bound=bound)


def running[Result: ColoredGraph](work: Callable[[Request], Result], request: Request) -> Result:
    """Call ``work`` with a copy of ``request``, whose clock starts now and whose ``stop`` is set by Ctrl-C.

    Raises:
        Interrupted: If Ctrl-C arrived. Its ``result`` is what ``work`` returned, marked as ``interrupted``.
    """
    try:
        with deferred_interrupt() as stop, FullCollectionsOffTheClock():
            result = work(request._started_now(stop))
    except Exception as error:
        if stop.is_set():  # a loop that catches a method's failures must still end
            raise KeyboardInterrupt from error
        raise
    if stop.is_set():
        raise Interrupted(replace(result, interrupted=True))  # type: ignore[call-arg]
    return result


def build_coloring(graph: Graph, answer: Outcome | Array, seconds: float, request: Request | None = None) -> Coloring:
    """Verify a method's answer, and return it with its bound, its facts, and what ``request`` says that it spent."""
    outcome = as_outcome(answer)
    colors, checks = verify(graph, outcome.colors), request.checks if request else 0
    seconds_to_best, checks_to_best = request.best[1:] if request and request.best else (seconds, checks)
    return Coloring(
        graph=graph,
        array=colors,
        num_colors=count_colors(colors),
        seconds=seconds,
        network_choices=outcome.network_choices,
        checks=checks,
        seconds_to_best=seconds_to_best,
        checks_to_best=int(checks_to_best),
        facts=dict(outcome.facts),
        history=request.history if request else (),
        _proven_bound=outcome.lower_bound,
    )
