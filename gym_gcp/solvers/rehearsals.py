"""The searches of ``auto`` on a tiny task, so that another process can compile them. See `compiling_ahead`."""

import itertools

import numpy as np

from gym_gcp._numba.random import random_state
from gym_gcp.graphs.graph import trusted_graph
from gym_gcp.solvers.core.task import Search, Task
from gym_gcp.solvers.local_search.memetic import head
from gym_gcp.solvers.repair.search import follow_shipped_rule

_SIZE, _TURNS = 5, 20


def _rehearse(search: Search) -> None:
    """Ask for one color too few on a complete graph."""
    neighbors = np.nonzero(1 - np.eye(_SIZE))[1].astype(np.int32)
    graph = trusted_graph(np.arange(_SIZE + 1) * (_SIZE - 1), neighbors, range(_SIZE))
    for _ in itertools.islice(
        search(Task(graph, _SIZE - 1, np.arange(_SIZE, dtype=np.int32), random_state(0))), _TURNS
    ):
        pass


def tabu_searches() -> None:
    _rehearse(head)


def learned_search() -> None:
    _rehearse(follow_shipped_rule)
