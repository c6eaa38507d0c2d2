"""``method="auto"``: DSATUR, then every kind of search and proof at once."""

import itertools
import math
import os
from dataclasses import replace
from functools import partial

from gym_gcp.graphs.graph import Graph
from gym_gcp.solvers.descent import descend
from gym_gcp.solvers.population import head
from gym_gcp.solvers.portfolio import Member, Portfolio
from gym_gcp.solvers.proofs import backtracking_dsatur, clique_search
from gym_gcp.solvers.request import Outcome, Request
from gym_gcp.solvers.tabu import partialcol, tabucol
from gym_gcp.solvers.task import Steps, Task
from gym_gcp.solvers.weights import weighting

MAX_THREADS = 16
"""Beyond this, threads mostly wait for the GIL between turns."""

_SAT_CLAUSES = 150_000
_SAT_FIRST_CHECKS = 20_000_000
_SAT_SECONDS = 2.0  # importing it takes part of a second, and cannot be cut short

_SEARCHES = (
    Member(tabucol, 1, 1e10),
    Member(head, 4, 1e10),
    Member(weighting, 2, 1e9),
    Member(partialcol, 1, 1e10),
)
_PROOFS = (Member(backtracking_dsatur, 0.5, 5e8), Member(clique_search, 0.2, 1e9))


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def auto(graph: Graph, request: Request) -> Outcome:
    threads = 1 if math.isfinite(request.max_checks) else min(usable_cores(), MAX_THREADS)
    searches = itertools.islice(itertools.cycle(_SEARCHES), max(len(_SEARCHES), threads))
    members = [*searches, *_PROOFS, Member(partial(_cp_sat, request), 0.5, 1e8, delay=0.1)]
    return descend(graph, request, Portfolio(members, threads))


def _cp_sat(request: Request, task: Task) -> Steps:
    """On a small task, run CP-SAT again and again, with four times the checks each time."""
    if task.graph.num_edges * task.num_colors > _SAT_CLAUSES or request.time_limit - request.seconds < _SAT_SECONDS:
        return None
    from gym_gcp.solvers.sat import decide

    checks, found = _SAT_FIRST_CHECKS, None
    while found is None:
        found = yield from decide(replace(task, remaining=min(task.remaining, checks)))
        checks *= 4
        if task.stopped():
            yield 0
    return found
