"""One pass class by class with the belief network, on the graph as a matrix of bits."""

import math
from typing import Any, NamedTuple

import numpy as np

from gym_gcp._numba.bits import bit, lowest_bit, popcount
from gym_gcp._numba.kernels import bare_kernel, int64, kernel
from gym_gcp._numba.random import random_gumbel
from gym_gcp._utils.arrays import Array
from gym_gcp.agents.compact.belief_network import (
    FIRST_ROUNDS,
    LATER_ROUNDS,
    MOST_LINKS,
    STANDING,
    Candidates,
    Summary,
    new_candidates,
    score_candidates,
)
from gym_gcp.agents.compact.survey import INNER_DEGREE
from gym_gcp.agents.compact.vertex_network import log_count

_MOST_VERTICES, _MOST_CUBES_PER_ENTRY = 1 << 15, 2_500_000
_LARGEST_SIZE = 600  # sizes are clipped, so that huge graphs look like the largest in training


def fits_matrix(vertices: Any, entries: Any) -> Any:
    """Whether the matrix fits in 128 MB, and reading it in each move keeps the time in proportion to the edges."""
    return (
        (vertices > 0) & (vertices <= _MOST_VERTICES) & ((1.0 * vertices) ** 3 <= 1.0 * _MOST_CUBES_PER_ENTRY * entries)
    )


class Board(NamedTuple):
    """The state of a pass.

    Attributes:
        matrix: A row of bits for each vertex's neighbors.
        possible: A bit for each candidate, until messages pass. From then on, the candidates' ``links`` stand for it.
        standing: Each vertex's `STANDING`.
        places: Room for each vertex's place among the candidates.
    """

    matrix: Array
    possible: Array
    standing: Array
    colors: Array
    places: Array
    candidates: Candidates


def new_board(indptr: Array, indices: Array, traits: Array) -> Board:
    """Return the board of an uncolored graph that `fits_matrix`."""
    size, words = len(traits), len(traits) // 64 + 1
    standing, colors = np.repeat(traits[:, INNER_DEGREE, None], STANDING, axis=1), np.full(size, -1, np.int32)
    matrix, possible = np.zeros((size, words), np.uint64), np.zeros(words, np.uint64)
    _write_matrix(indptr, indices, matrix)
    return Board(matrix, possible, standing, colors, np.empty(size, np.int32), new_candidates(size))


def play_beliefs(
    indptr: Array, indices: Array, traits: Array, needed: int, weights: Array, temperature: float, random: Array
) -> Array:
    """Color a graph. At ``temperature`` 0 the pass is greedy. It makes no use of the colors that are ``needed``."""
    board, color = new_board(indptr, indices, traits), 0
    while fill_class(board, color, weights, temperature, random):
        color += 1
    return board.colors


@kernel
def _write_matrix(indptr: Array, indices: Array, matrix: Array) -> None:
    for v in range(len(matrix)):
        for entry in range(indptr[v], indptr[v + 1]):
            matrix[v, indices[entry] >> 6] |= bit(int64(indices[entry]))


@kernel
def fill_class(board: Board, color: int, weights: Array, temperature: float, random: Array) -> float:
    """Give a new color to uncolored vertices until no more can take it. Return their weight, or 0 if that was all.

    A vertex weighs as much as it has uncolored neighbors, plus one.
    """
    matrix, possible, standing, colors, places, own = board
    for word in range(len(possible)):
        possible[word] = 0
    for v in range(len(colors)):
        possible[v >> 6] |= bit(v) * np.uint64(colors[v] < 0)
        standing[v, 0] = 0
    count, links = _list_candidates(matrix, possible, own, colors, color)
    if not count:
        return 0.0
    left, unevenness, rounds = count, _note_standing(own, count, standing), 0
    while links:
        if rounds:
            rounds = LATER_ROUNDS
        elif links <= MOST_LINKS:
            rounds = FIRST_ROUNDS
            _link(matrix, possible, own, count, places)
        summary = Summary(
            bias=1.0,
            candidates=(math.log(min(count, _LARGEST_SIZE)) - 3) / 1.5,
            density=3 * links / count**2 - 1.2,
            vertices_left=(math.log(min(left, _LARGEST_SIZE)) - 4.5) / 1.5,
            unevenness=unevenness,
            without_messages=1.5 * (rounds == 0),
        )
        score_candidates(weights, summary, standing, own, count, int64(rounds))
        chosen = _best(own, count, temperature, random)
        colors[own.vertex[chosen]] = color
        if rounds:
            count, links = _without_rivals(own, count, chosen, places, colors, color)
        else:
            for word in range(len(possible)):
                possible[word] &= ~matrix[own.vertex[chosen], word]
            count, links = _list_candidates(matrix, possible, own, colors, color)
    weight = 0.0
    for v in range(len(colors)):
        if colors[v] == color:
            weight += math.exp(standing[v, 0])
    return weight


@bare_kernel
def _list_candidates(matrix: Array, possible: Array, own: Candidates, colors: Array, color: int) -> tuple[int, int]:
    """Let the candidates that have no rival join the class. List the others, and return their number and links."""
    count = links = 0
    for first in range(len(possible)):
        waiting = possible[first]
        while waiting:
            v, rivals = 64 * first + lowest_bit(waiting), 0
            waiting &= waiting - np.uint64(1)
            for word in range(len(possible)):
                rivals += popcount(matrix[np.uint64(v), word] & possible[word])
            if rivals:
                own.vertex[count], own.rivals[count] = v, rivals
                count, links = count + 1, links + rivals
            else:
                colors[v] = color
                possible[first] ^= bit(v)
    return int64(count), int64(links)


@bare_kernel
def _note_standing(own: Candidates, count: int, standing: Array) -> float:
    """Fill in `STANDING` for a new class. Return how much more the degrees differ than those of a random graph."""
    mean = squares = 0.0
    for place in range(count):
        degree = int64(own.rivals[place])
        standing[own.vertex[place], 0], standing[own.vertex[place], 1] = (
            log_count(degree),
            log_count(count - 1 - degree),
        )
        mean, squares = mean + degree / count, squares + degree**2 / count
    return min(math.log(1 + max(squares - mean**2, 0) / (mean * (1 - mean / count))) / 2, 2) - 0.5


@bare_kernel
def _link(matrix: Array, possible: Array, own: Candidates, count: int, places: Array) -> None:
    size = 0
    for place in range(count):
        places[own.vertex[place]] = place
    for place in range(count):
        for word in range(len(possible)):
            rivals = matrix[own.vertex[place], word] & possible[word]
            while rivals:
                own.links[np.uint64(size)] = places[np.uint64(64 * word + lowest_bit(rivals))]
                size += 1
                rivals &= rivals - np.uint64(1)
        own.starts[place + 1] = size


@bare_kernel
def _best(own: Candidates, count: int, temperature: float, random: Array) -> int:
    best, highest = -1, 0.0
    for place in range(count):
        score = own.score[place] + random_gumbel(random, temperature)
        if own.rivals[place] and (best < 0 or score > highest):
            best, highest = place, score
    return int64(best)


@bare_kernel
def _without_rivals(
    own: Candidates, count: int, chosen: int, places: Array, colors: Array, color: int
) -> tuple[int, int]:
    """Drop the class's new members and their rivals, and return the number of candidates and links that are left.

    A candidate that loses its last rival joins the class, but keeps its place for one more move.
    """
    for place in range(count):
        places[place] = colors[own.vertex[place]] < 0
    for link in range(own.starts[chosen], own.starts[chosen + 1]):
        places[own.links[link]] = 0
    kept = size = 0
    for place in range(count):
        kept += places[place]
        places[place] = places[place] * kept - 1
    for place in range(count):
        new = places[place]
        if new >= 0:
            first, last, own.starts[new] = own.starts[place], own.starts[place + 1], size
            for link in range(np.uint64(first), np.uint64(last)):
                rival = places[own.links[link]]
                own.links[np.uint64(size)] = rival
                size += rival >= 0
            own.vertex[new], own.field[new], own.rivals[new] = (
                own.vertex[place],
                own.field[place],
                size - own.starts[new],
            )
            if not own.rivals[new]:
                colors[own.vertex[new]] = color
    own.starts[kept] = size
    return int64(kept), int64(size)
