"""``method="auto"``: the best one-pass coloring, then every kind of search and proof at once."""

import itertools
import math
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from gym_gcp._numba.ahead import compiling_ahead
from gym_gcp._utils.arrays import Array
from gym_gcp._utils.cores import usable_cores
from gym_gcp.graphs.graph import Graph
from gym_gcp.solvers.bounds.mycielski import mycielski_search
from gym_gcp.solvers.constructive.heuristics import count_colors
from gym_gcp.solvers.constructive.opening import iterated_greedy, one_pass_colorings
from gym_gcp.solvers.core.clock import off_the_clock
from gym_gcp.solvers.core.descent import MethodWithRepair, descend_with_solver, dsatur_start
from gym_gcp.solvers.core.portfolio import Member, Portfolio
from gym_gcp.solvers.core.request import Outcome, Request, share_of_budget
from gym_gcp.solvers.core.task import Search, Steps, Task
from gym_gcp.solvers.exact.refutation import backtracking_dsatur, clique_search
from gym_gcp.solvers.exact.tiling import tiling
from gym_gcp.solvers.local_search.memetic import head
from gym_gcp.solvers.local_search.tabu import partialcol, tabucol
from gym_gcp.solvers.local_search.weighting import weighting
from gym_gcp.solvers.repair.annealing import annealing
from gym_gcp.solvers.repair.metropolis import metropolis
from gym_gcp.solvers.repair.search import follow_shipped_rule

MAX_THREADS = 16
"""Beyond this, threads mostly wait for the GIL between turns."""

_LEARNED_VERTICES, _LEARNED_DEGREE, _FAR_FROM_CLIQUE = 900, 80, 2
_SECONDS_PER_EDGE, _SECONDS_PER_VERTEX, _SECONDS_PER_CUBE = 1.5e-7, 1e-5, 2e-12  # of the policy's pass
_BOUND_SHARE, _HEURISTICS_SHARE, _GREEDY_SHARE = 0.3, 0.8, 0.5
_SAT_CLAUSES = 150_000
_SAT_FIRST_CHECKS = 20_000_000
_SAT_SECONDS = 2.0  # importing it takes part of a second, and cannot be cut short

_NEAR_CLIQUE = 0.5
"""A graph counts as shaped by its cliques if their size is at least this share of the colors that the opening needs."""

_hasty_head = partial(head, moves_per_vertex=2)
_TABU_SEARCHES = (head, _hasty_head, tabucol, partialcol)


def _members(shares: dict[Search, float]) -> tuple[Member, ...]:
    """The tabu searches make ten times as many checks in a second as the others."""
    return tuple(Member(search, share, 1e10 if search in _TABU_SEARCHES else 1e9) for search, share in shares.items())


_CLIQUE_SEARCHES = _members({weighting: 4, follow_shipped_rule: 2, head: 2, tabucol: 1, partialcol: 1})
_OTHER_SEARCHES = _members(
    {_hasty_head: 4, head: 4, follow_shipped_rule: 1, weighting: 0.3, tabucol: 0.3, partialcol: 0.5}
)
_CONFLICT_SEARCHES = _members(
    {follow_shipped_rule: 1, annealing: 2, head: 1.5, tabucol: 0.5, metropolis: 0.5, weighting: 0.5}
)
_REFUTATIONS = (
    Member(backtracking_dsatur, 0.5, 5e8),
    Member(clique_search, 0.2, 1e9),
    Member(mycielski_search, 0.2, 1e9, delay=0.02),
    Member(tiling, 8, 3e9, delay=0.02),
)


REHEARSALS = "gym_gcp.solvers.rehearsals:learned_search", "gym_gcp.solvers.rehearsals:tabu_searches"


@compiling_ahead(REHEARSALS)
def _color(graph: Graph, request: Request) -> Outcome:
    others = [*_REFUTATIONS, Member(partial(_cp_sat, request), 0.5, 1e8, delay=0.1)]
    with share_of_budget(request, _BOUND_SHARE):
        colors, bound, *_ = dsatur_start(graph, request)
    start = Outcome(_opening(graph, request, colors, bound) if request.start is None else colors, bound)
    searches = _CLIQUE_SEARCHES if bound >= _NEAR_CLIQUE * count_colors(start.colors) else _OTHER_SEARCHES
    return descend_with_solver(graph, request, _portfolio(request, searches, others), start)


def _portfolio(request: Request, searches: Sequence[Member], others: Sequence[Member]) -> Portfolio:
    """With more cores than searches, some searches run twice."""
    threads = 1 if math.isfinite(request.max_checks) else min(usable_cores(), MAX_THREADS)
    return Portfolio([*itertools.islice(itertools.cycle(searches), max(len(searches), threads)), *others], threads)


auto = MethodWithRepair(_color, partial(_portfolio, searches=_CONFLICT_SEARCHES, others=()))


def _opening(graph: Graph, request: Request, colors: Array, lower_bound: int) -> Array:
    """Improve on DSATUR's coloring by every means that is quicker than a search."""
    enough = max(lower_bound, request.target)
    request.improved(count_colors(colors))
    with share_of_budget(request, _HEURISTICS_SHARE):
        others = one_pass_colorings(graph, request)
        while count_colors(colors) > enough and (other := next(others, None)) is not None:
            colors = min(colors, other, key=count_colors)
            request.improved(count_colors(colors))
    colors = _with_policy(graph, request, colors, lower_bound)
    with share_of_budget(request, _GREEDY_SHARE):
        return iterated_greedy(graph, request, colors, enough)


def _with_policy(graph: Graph, request: Request, colors: Array, lower_bound: int) -> Array:
    """The policy's belief network pays for itself on large graphs that no clique explains."""
    size, edges = graph.num_vertices, graph.num_edges
    is_large = size >= _LEARNED_VERTICES and 2 * edges >= _LEARNED_DEGREE * size
    seconds = edges * _SECONDS_PER_EDGE + size * _SECONDS_PER_VERTEX + size**3 * _SECONDS_PER_CUBE
    affordable = math.isinf(request.max_checks) and seconds <= request.time_limit - request.seconds
    if is_large and affordable and count_colors(colors) > max(_FAR_FROM_CLIQUE * lower_bound, request.target):
        with off_the_clock():
            from gym_gcp.agents.compact.opening import belief_colorings
        for found in belief_colorings(graph, lower_bound, request):
            colors = min(colors, found, key=count_colors)
            request.improved(count_colors(colors))
            if count_colors(colors) <= request.target:
                break
    return colors


def _cp_sat(request: Request, task: Task) -> Steps:
    """On a small task, run CP-SAT again and again, with four times the checks each time."""
    if task.graph.num_edges * task.num_colors > _SAT_CLAUSES or request.time_limit - request.seconds < _SAT_SECONDS:
        return None
    from gym_gcp.solvers.exact.cp_sat import decide

    checks, found = _SAT_FIRST_CHECKS, None
    while found is None:
        found = yield from decide(replace(task, remaining=min(task.remaining, checks)))
        checks *= 4
        if task.stopped():
            yield 0
    return found
