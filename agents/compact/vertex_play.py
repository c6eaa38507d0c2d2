"""One pass in which each move is a vertex and one of its valid colors. A color opens only for a vertex with none."""

from typing import NamedTuple

import numpy as np

from gym_gcp._numba.bits import bit, lowest_bit
from gym_gcp._numba.kernels import bare_kernel, int64, kernel
from gym_gcp._numba.priority_queue import REMOVED, key_raised, new_queue, pop_largest
from gym_gcp._numba.random import random_gumbel
from gym_gcp._utils.arrays import Array
from gym_gcp.agents.compact.survey import DEGREE, INNER_DEGREE, NEIGHBORS_INNER_DEGREE
from gym_gcp.agents.compact.vertex_network import VertexInputs, appraise, color_score, log_count

_LARGEST_PRIORITY, _KEY_UNIT = 2.0**20, 2.0**30


class _Board(NamedTuple):
    """The state of a pass. Each array has an entry for each vertex, or for each color that there could be.

    Attributes:
        saturation: The different colors among a vertex's neighbors.
        waiting: Its uncolored neighbors.
        luck: What a sampled pass adds to its priority.
        key: Its priority as an integer, for the ``queue``.
        sizes: The size of each class.
        harm: For each option of the vertex that moves, the urgency of the neighbors that have it too.
    """

    colors: Array
    saturation: Array
    waiting: Array
    urgency: Array
    luck: Array
    key: Array
    queue: Array
    sizes: Array
    harm: Array


def play_vertices(
    indptr: Array, indices: Array, traits: Array, needed: int, weights: Array, temperature: float, random: Array
) -> Array:
    """Color a graph that needs at least ``needed`` colors. At ``temperature`` 0 the pass is greedy."""
    colors = np.full(len(traits), -1, np.int32)
    complete_vertices(indptr, indices, traits, needed, weights, temperature, random, colors)
    return colors


@kernel
def complete_vertices(
    indptr: Array,
    indices: Array,
    traits: Array,
    needed: int,
    weights: Array,
    temperature: float,
    random: Array,
    colors: Array,
) -> None:
    """Play the vertices whose color is -1. The colors of the others stay, and must be 0, 1 and so on without a gap."""
    size, key, given = len(traits), np.zeros(len(traits), np.int64), np.empty(len(traits), np.int32)
    saturation, waiting, sizes = np.zeros((3, size + 1), np.int32)
    num_given = used = 0
    for v in range(size):
        given[num_given], key[v] = v, REMOVED if colors[v] >= 0 else 0
        num_given, used = num_given + (colors[v] >= 0), max(used, colors[v] + 1)
    urgency, luck, harm = np.zeros((3, size + 1), np.float32)
    board = _Board(colors, saturation, waiting, urgency, luck, key, new_queue(key), sizes, harm)
    typical = np.float32(0)
    for v in range(size):
        waiting[v], luck[v] = indptr[v + 1] - indptr[v], random_gumbel(random, temperature)
        typical += log_count(waiting[v]) / np.float32(size)
    palette, blocked = 0, np.zeros((size, used // 64 + 1), np.uint64)
    touched = np.empty(size, np.int32)
    count = 0
    for step in range(size):
        if step < num_given:
            vertex = int64(given[step])
            color = int64(colors[vertex])
        else:
            if max(used, needed, 1) > palette:  # every vertex has gained an option
                palette, count = max(used, needed, 1), 0
                for v in range(size):
                    touched[count] = v
                    count += colors[v] < 0
            _reappraise(indptr, traits, weights, board, touched[:count], palette, typical, np.float32(step / size))
            vertex, color = pop_largest(board.queue, key), int64(used)
            if saturation[vertex] < used:
                color = _best_option(indptr, indices, weights, board, blocked, vertex, color, temperature, random)
        used += color == used
        if used > 64 * blocked.shape[1]:
            blocked = _widened(blocked)
        colors[vertex], count = color, 0
        sizes[color] += 1
        for entry in range(indptr[vertex], indptr[vertex + 1]):
            u = np.uint32(indices[entry])
            waiting[u] -= 1
            saturation[u] += blocked[u, color >> 6] & bit(color) == 0
            blocked[u, color >> 6] |= bit(color)
            touched[count] = u
            count += colors[u] < 0


@kernel
def _widened(blocked: Array) -> Array:
    wider = np.zeros((len(blocked), 2 * blocked.shape[1]), np.uint64)
    for v in range(len(blocked)):
        for word in range(blocked.shape[1]):
            wider[v, word] = blocked[v, word]
    return wider


@bare_kernel
def _reappraise(
    indptr: Array,
    traits: Array,
    weights: Array,
    board: _Board,
    vertices: Array,
    palette: int,
    typical: np.float32,
    progress: np.float32,
) -> None:
    """Run the network on uncolored vertices. ``typical`` is the graph's mean logarithm of the degree."""
    single = np.float32
    for index in range(len(vertices)):
        v = np.uint32(vertices[index])
        saturation, waiting, degree = board.saturation[v], board.waiting[v], indptr[v + 1] - indptr[v]
        options = palette - saturation
        inputs = VertexInputs(
            few_options=-log_count(options),
            scarcity=single(2) / single(1 + options),
            blocked_share=single(3 * saturation) / single(palette),
            relative_scarcity=log_count(palette) - log_count(options + (palette >> 2)),
            uncolored_degree=log_count(int64(waiting)) - typical,
            fits_last=single(waiting < options),
            uncolored_share=single(waiting) / single(degree + 1),
            distinct_share=single(saturation) / single(degree - waiting + 1),
            degree=traits[v, DEGREE],
            inner_degree=single(2) * traits[v, INNER_DEGREE],
            neighbors_inner_degree=single(2) * traits[v, NEIGHBORS_INNER_DEGREE],
            palette=log_count(palette) / single(2) - single(1.5),
            progress=progress,
        )
        priority, board.urgency[v] = appraise(weights, inputs)
        bounded = priority + board.luck[v] if abs(priority) < _LARGEST_PRIORITY else 0.0  # also if it is NaN
        board.key[v] = int((bounded + 2 * _LARGEST_PRIORITY) * _KEY_UNIT)
        key_raised(board.queue, int64(v), board.key[v])


@bare_kernel
def _options(blocked: Array, vertex: int, word: int, used: int) -> np.uint64:
    """Return one word of the colors in use that no neighbor of ``vertex`` has."""
    in_use = ~np.uint64(0) if used - 64 * word >= 64 else bit(used) - np.uint64(1)
    return np.uint64(in_use & ~blocked[vertex, word])


@bare_kernel
def _best_option(
    indptr: Array,
    indices: Array,
    weights: Array,
    board: _Board,
    blocked: Array,
    vertex: int,
    used: int,
    temperature: float,
    random: Array,
) -> int:
    """Return the color of highest score for a vertex that can take one of those in use."""
    words, count, total = (used + 63) >> 6, used - board.saturation[vertex], 1e-30
    for word in range(words if count > 1 else 0):
        own = _options(blocked, vertex, word, used)
        for entry in range(indptr[vertex], indptr[vertex + 1] if own else 0):
            u = np.uint32(indices[entry])
            shared = own & ~blocked[u, word] if board.colors[u] < 0 else np.uint64(0)
            while shared:
                board.harm[64 * word + lowest_bit(shared)] += board.urgency[u]
                total += board.urgency[u]
                shared &= shared - np.uint64(1)
    best, highest = -1, 0.0
    for word in range(words):
        left = _options(blocked, vertex, word, used)
        while left:
            color = 64 * word + lowest_bit(left)
            score = color_score(weights, board.harm[color] * count / total, int64(board.sizes[color]), 1 - color / used)
            score += random_gumbel(random, temperature)
            if best < 0 or score > highest:
                best, highest = color, score
            board.harm[color] = 0
            left &= left - np.uint64(1)
    return best
