"""The memetic searches: children by greedy partition crossover, each improved by TabuCol."""

import numpy as np

from gym_gcp._numba.kernels import kernel
from gym_gcp._numba.random import random_below, random_permutation
from gym_gcp._numba.sorting import group_by
from gym_gcp._utils.arrays import Array
from gym_gcp.solvers.core.task import Steps, Task
from gym_gcp.solvers.local_search.neighbor_counts import UNCOLORED
from gym_gcp.solvers.local_search.tabu import TabuSearch, without_smallest_class

MOVES_PER_VERTEX = 16
POPULATION = 10
ELITE_CYCLE = 10
CONVERGED = 0.99


def hybrid_ea(task: Task) -> Steps:
    """Galinier and Hao's hybrid evolutionary algorithm. A child replaces its worse parent."""
    search, size = TabuSearch(task), task.graph.num_vertices
    members: list[tuple[Array, int]] = []
    while True:
        if len(members) < POPULATION:
            start = np.full(size, UNCOLORED, np.int32) if members else without_smallest_class(task)
            place = len(members)
        else:
            first, second = random_permutation(task.random, POPULATION)[:2].tolist()
            start = crossover(members[first][0], members[second][0], task.num_colors, task.random)
            place = first if members[first][1] > members[second][1] else second
        child, cost = yield from search.run(start, MOVES_PER_VERTEX * size)
        if not cost:
            return child
        members[place : place + 1] = [(child, cost)]


def head(task: Task, moves_per_vertex: int = MOVES_PER_VERTEX) -> Steps:
    """Moalic and Gondran's HEAD: two parents, and an elite from the previous cycle to keep them apart.

    When the parents converge it starts again, with half as many moves more for each child.
    """
    search, size, k = TabuSearch(task), task.graph.num_vertices, task.num_colors
    blank, moves = np.full(size, UNCOLORED, np.int32), moves_per_vertex * size
    starts, elite, previous_elite, generation = [without_smallest_class(task), blank], (blank, np.inf), blank, 0
    while True:
        parents = []
        for start in starts:
            child, cost = yield from search.run(start, moves)
            if not cost:
                return child
            parents.append(child)
            elite = (child, cost) if cost <= elite[1] else elite
        generation += 1
        if generation % ELITE_CYCLE == 0:
            if previous_elite is not blank:
                parents[random_below(task.random, 2)] = previous_elite
            previous_elite, elite = elite[0], (blank, np.inf)
        if agreement(parents[0], parents[1], k) < CONVERGED * size:
            starts = [crossover(parents[side], parents[1 - side], k, task.random) for side in (0, 1)]
        else:
            starts, elite, previous_elite, generation = [blank, blank], (blank, np.inf), blank, 0
            moves += moves // 2


@kernel
def crossover(first: Array, second: Array, num_colors: int, random: Array) -> Array:
    """GPX: the parents in turn pass on their largest remaining class. Vertices left over are UNCOLORED."""
    child, sizes = np.full(len(first), UNCOLORED, np.int32), np.zeros((2, num_colors), np.int64)
    classes = group_by(first, num_colors), group_by(second, num_colors)
    for v in range(len(first)):
        sizes[0, first[v]] += 1
        sizes[1, second[v]] += 1
    for color in range(num_colors):
        side, chosen, ties = color % 2, 0, 0
        for other in range(num_colors):
            if sizes[side, other] >= sizes[side, chosen]:
                ties = 1 if sizes[side, other] > sizes[side, chosen] else ties + 1
                chosen = other if random_below(random, ties) == 0 else chosen
        starts, members = classes[side]
        for v in members[starts[chosen] : starts[chosen + 1]]:
            if child[v] == UNCOLORED:
                child[v] = color
                sizes[0, first[v]] -= 1
                sizes[1, second[v]] -= 1
    return child


@kernel
def agreement(first: Array, second: Array, num_colors: int) -> int:
    """Count the vertices that stay together if each class of ``first`` is matched with its likest in ``second``."""
    (starts, members), shared, total = group_by(first, num_colors), np.zeros(num_colors, np.int64), 0
    for color in range(num_colors):
        most = 0
        for v in members[starts[color] : starts[color + 1]]:
            shared[second[v]] += 1
            most = max(most, shared[second[v]])
        total += most
        shared[:] = 0
    return total
