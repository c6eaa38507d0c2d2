"""The small recurrent network that scores the candidates for a class.

Each candidate has one number of state, its *field*, and tells its rivals its *belief* that it will join the class. The
fields carry over from move to move, so a few rounds of messages in each move reach far. A linear layer turns a summary
of the whole state into the coefficients of those rounds and of the score.
"""

import math
from functools import partial
from typing import NamedTuple

import numpy as np

from gym_gcp._numba.bits import bit, popcount
from gym_gcp._numba.kernels import int64, kernel
from gym_gcp._utils.arrays import Array
from gym_gcp.agents.compact.vertex_network import log_count

MOST_LINKS = 40_000
"""Messages pass only once the candidates' lists of rivals have no more entries than this."""
FIRST_ROUNDS, LATER_ROUNDS = 8, 6
"""The rounds of messages in a move. The first move that has any also sets the fields to their priors."""
MOST_FOR_TRIANGLES = 128

STANDING = 3
"""What stays the same while a class fills: the logarithms of a vertex's neighbors and of its non-neighbors among the
uncolored vertices, and its inner degree."""


class Summary(NamedTuple):
    """What the coefficients depend on. *Left* are the vertices that were uncolored when the class opened."""

    bias: float
    candidates: float
    density: float
    vertices_left: float
    unevenness: float
    without_messages: float


# The coefficients: of the standing in the prior and in the score, of a round of messages, and of the rest of the score.
_PRIOR, _STANDING_SCORE = 0, STANDING
_MASS, _MEMORY, _CROWDING, _ECHO = range(2 * STANDING, 2 * STANDING + 4)
COEFFICIENTS = _ECHO + 8
_RIVALS, _FREE, _FREEDOM, _FIELD, _BELIEF, _FREE_PAIRS, _RIVAL_PAIRS = range(_ECHO + 1, COEFFICIENTS)
NUM_WEIGHTS = COEFFICIENTS * len(Summary._fields)
_LARGEST_FIELD = 16

_vectorized = partial(kernel, fastmath={"reassoc", "contract", "nsz", "arcp"})


class Candidates(NamedTuple):
    """The vertices that can still join the class, at the front of each array.

    Attributes:
        rivals: How many candidates each one is joined to.
        starts, links: Those rivals by their places in these arrays, once there are few enough.
        prior, field, belief, crowd, score: The network's values. The crowd is the sum of the rivals' beliefs.
        masks: Room for each candidate's rivals as bits.
        coefficients: What the last summary gave.
    """

    vertex: Array
    rivals: Array
    starts: Array
    links: Array
    prior: Array
    field: Array
    belief: Array
    crowd: Array
    score: Array
    masks: Array
    coefficients: Array


def new_candidates(size: int) -> Candidates:
    """Make room for a graph with this many vertices, which must be fewer than 2 ** 16."""
    vertex, rivals, starts = np.zeros((3, size + 1), np.int32)
    links, masks = np.empty(MOST_LINKS + 1, np.uint16), np.zeros((MOST_FOR_TRIANGLES, 2), np.uint64)
    (prior, field, belief, crowd, score), factors = np.zeros((5, size), np.float32), np.zeros(COEFFICIENTS, np.float32)
    return Candidates(vertex, rivals, starts, links, prior, field, belief, crowd, score, masks, factors)


def initial_weights(generator: np.random.Generator) -> Array:
    """Return random weights: for one coefficient after another, one for each entry of the `Summary`."""
    return (0.1 * generator.standard_normal(NUM_WEIGHTS)).astype(np.float32)


@_vectorized
def score_candidates(
    weights: Array, summary: Summary, standing: Array, own: Candidates, count: int, rounds: int
) -> None:
    """Write the scores of ``count`` candidates, after this many rounds of messages. They may be none."""
    factor, single = own.coefficients, np.float32
    for row in range(COEFFICIENTS):
        factor[row] = 0
        for column, value in enumerate(summary):
            factor[row] += weights[row * len(summary) + column] * value
    mean_prior = single(0)
    for place in range(count):
        vertex, rivals = np.uint32(own.vertex[place]), own.rivals[place]
        prior, score = single(2) * standing[vertex, 0], factor[_FREEDOM] * single(2) / single(1 + rivals)
        for column in range(STANDING):
            prior += factor[_PRIOR + column] * standing[vertex, column]
            score += factor[_STANDING_SCORE + column] * single(2) * standing[vertex, column]
        score += single(2) * (factor[_RIVALS] * log_count(rivals) + factor[_FREE] * log_count(count - 1 - rivals))
        own.prior[place], own.score[place] = prior, score
        mean_prior += prior / single(count)
    if rounds:
        _pass_messages(own, count, rounds, mean_prior)
    if rounds and count <= MOST_FOR_TRIANGLES:
        _score_pairs(own, count)


@_vectorized
def _pass_messages(own: Candidates, count: int, rounds: int, mean_prior: np.float32) -> None:
    """A field follows the prior and is held down by the crowd. The beliefs' odds add up to about a greedy class."""
    factor, single, field, belief, crowd = own.coefficients, np.float32, own.field, own.belief, own.crowd
    mass = single(0)
    for place in range(count):
        mass += single(1) / single(1 + own.rivals[place])
        if rounds == FIRST_ROUNDS:
            field[place] = own.prior[place] - mean_prior
    mass *= single(math.exp(1 + factor[_MASS]))
    memory, crowding = (single(1) + factor[_MEMORY]) / single(2), (single(1) + factor[_CROWDING]) / single(2)
    for done in range(rounds + 1):
        mean_field = total = single(0)
        for place in range(count):
            mean_field += field[place] / single(count)
        for place in range(count):
            field[place] = min(max(field[place] - mean_field, single(-_LARGEST_FIELD)), single(_LARGEST_FIELD))
            belief[place] = _exponential(field[place])
            total += belief[place]
        for place in range(count):
            belief[place] = belief[place] / (belief[place] + total / mass)
        if done == rounds:
            break
        for place in range(count):
            around = single(0)
            for link in range(np.uint64(own.starts[place]), np.uint64(own.starts[place + 1])):
                around += belief[own.links[link]]
            crowd[place] = around
        for place in range(count):
            pull = own.prior[place] - crowding * crowd[place] + factor[_ECHO] * belief[place]
            field[place] = memory * field[place] + pull
    for place in range(count):
        own.score[place] += (single(1) + factor[_FIELD]) * field[place] + single(3) * factor[_BELIEF] * belief[place]


@_vectorized
def _exponential(value: np.float32) -> np.float32:
    """Return nearly e ** value, by arithmetic that a loop can do for many values at once."""
    power = np.float32(1) + value / np.float32(32)
    for _ in range(5):
        power *= power
    return power


@_vectorized
def _score_pairs(own: Candidates, count: int) -> None:
    """Add what messages cannot tell: how many pairs of a candidate's rivals are joined, and how many of the others."""
    masks, single = own.masks, np.float32
    for place in range(count):
        masks[place, 0] = masks[place, 1] = 0
        for link in range(own.starts[place], own.starts[place + 1]):
            rival = own.links[np.uint64(link)]
            masks[place, rival >> 6] |= bit(int64(rival))
    for place in range(count):
        rivals, among_rivals, of_rivals = own.rivals[place], 0, 0
        for link in range(np.uint64(own.starts[place]), np.uint64(own.starts[place + 1])):
            rival = own.links[link]
            among_rivals += popcount(masks[place, 0] & masks[rival, 0]) + popcount(masks[place, 1] & masks[rival, 1])
            of_rivals += own.rivals[rival]
        free_pairs, among_free = (count - 1 - rivals) ** 2, own.starts[count] - 2 * of_rivals + among_rivals
        free_share = single(1 + free_pairs - among_free) / single(1 + free_pairs)
        rival_share = single(1 + rivals**2 - among_rivals) / single(1 + rivals**2)
        own.score[place] += single(4) * own.coefficients[_FREE_PAIRS] * math.log(free_share)
        own.score[place] += single(2) * own.coefficients[_RIVAL_PAIRS] * math.log(rival_share)
