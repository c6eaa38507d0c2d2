"""``method="auto"``: heuristics, then search, then a proof where one is in reach."""

from dataclasses import replace

from gym_gcp.graphs.graph import Graph
from gym_gcp.solvers.descent import Attempt, descend
from gym_gcp.solvers.exact import attempt_cp_sat
from gym_gcp.solvers.request import Outcome, Request
from gym_gcp.solvers.tabucol import attempt_tabucol

_FIRST_SEARCH_CHECKS = 50_000_000
_PROOF_EDGES = 20_000


def auto(graph: Graph, request: Request) -> Outcome:
    """A short TabuCol run; on a small graph, CP-SAT up to half the budget; then TabuCol to the end."""
    stages: list[tuple[Attempt, float, float]] = [(attempt_tabucol, 0.25, _FIRST_SEARCH_CHECKS)]
    if graph.num_edges <= _PROOF_EDGES:
        stages.append((attempt_cp_sat, 0.5, request.max_checks))
    best = None
    for attempt, share, checks in stages:
        stage = replace(
            request, time_limit=share * request.time_limit, max_checks=min(checks, share * request.max_checks)
        )
        best = descend(graph, stage, attempt, best)
        request.checks = stage.checks
    return descend(graph, request, attempt_tabucol, best)
