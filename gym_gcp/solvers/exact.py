"""The chromatic number by OR-Tools' CP-SAT."""

import math
from concurrent.futures import ThreadPoolExecutor, wait

import numpy as np

from gym_gcp.compiled import Array
from gym_gcp.graphs.graph import Graph
from gym_gcp.solvers.bounds import greedy_clique
from gym_gcp.solvers.descent import ImpossibleError, descend
from gym_gcp.solvers.request import Outcome, Request, off_the_clock

MAX_CLAUSES = 2_000_000
"""Edges times colors. A larger model is not attempted."""
CHECKS_PER_DETERMINISTIC_SECOND = 100_000_000


def cp_sat(graph: Graph, request: Request) -> Outcome:
    return descend(graph, request, attempt_cp_sat)


def attempt_cp_sat(graph: Graph, num_colors: int, colors: Array, request: Request) -> Array | None:
    """Decide whether ``num_colors`` suffice. One worker, so a budget of checks is reproducible."""
    clique = greedy_clique(graph.indptr, graph.indices)
    if len(clique) > num_colors:
        raise ImpossibleError
    if graph.num_edges * num_colors > MAX_CLAUSES:
        return None
    with off_the_clock():
        from ortools.sat.python import cp_model

    model = cp_model.CpModel()
    has_color = [[model.new_bool_var("") for _ in range(num_colors)] for _ in range(graph.num_vertices)]
    for choices in has_color:
        model.add_exactly_one(choices)
    for color, vertex in enumerate(clique):
        model.add_bool_or([has_color[vertex][color]])
    for vertex, choices in enumerate(has_color):
        if request.exhausted:
            return None
        later = graph.neighbors(vertex)[graph.neighbors(vertex) > vertex].tolist()
        for color, choice in enumerate(choices if later else ()):
            model.add_bool_and([~has_color[other][color] for other in later]).only_enforce_if(choice)

    solver = cp_model.CpSolver()
    settings = solver.parameters
    settings.num_workers, settings.linearization_level, settings.catch_sigint_signal = 1, 0, False
    settings.random_seed = (request.seed or 0) % 2**31
    if math.isfinite(request.max_checks):
        settings.max_deterministic_time = (request.max_checks - request.checks) / CHECKS_PER_DETERMINISTIC_SECOND
    with ThreadPoolExecutor(1) as pool:
        solving = pool.submit(solver.solve, model)
        try:
            while wait([solving], timeout=0.01).not_done:
                if request.exhausted:
                    solver.stop_search()
        finally:
            solver.stop_search()
    request.checks += int(solver.deterministic_time * CHECKS_PER_DETERMINISTIC_SECOND)
    if solving.result() == cp_model.INFEASIBLE:
        raise ImpossibleError
    if solving.result() not in (cp_model.OPTIMAL, cp_model.FEASIBLE):
        return None
    return np.asarray(np.reshape(list(solver.response_proto.solution), (-1, num_colors)).argmax(axis=1))
