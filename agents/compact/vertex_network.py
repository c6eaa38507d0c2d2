"""The network that plays vertex by vertex. It is small enough to run again for each neighbor of each move."""

import math
from typing import NamedTuple

import numpy as np

from gym_gcp._numba.kernels import bare_kernel, callable_from_kernels
from gym_gcp._utils.arrays import Array


class VertexInputs(NamedTuple):
    """What the network sees of an uncolored vertex.

    The *palette* has the colors in use, or as many as the lower bound if that is more. A vertex's *options* are the
    colors of the palette that no neighbor has.
    """

    few_options: np.float32
    scarcity: np.float32
    blocked_share: np.float32
    relative_scarcity: np.float32
    uncolored_degree: np.float32
    fits_last: np.float32
    uncolored_share: np.float32
    distinct_share: np.float32
    degree: np.float32
    inner_degree: np.float32
    neighbors_inner_degree: np.float32
    palette: np.float32
    progress: np.float32


INPUTS, HIDDEN, COLOR_INPUTS = len(VertexInputs._fields), 8, 3
PRIORITY, URGENCY = range(2)
"""The outputs. The vertex of highest priority moves next, and avoids the options of its most urgent neighbors."""

_UNITS = HIDDEN + 2  # each output also reads the inputs directly
_OUTPUT_WEIGHTS = _UNITS * (INPUTS + 1)
COLOR_WEIGHTS = _OUTPUT_WEIGHTS + 2 * HIDDEN
NUM_WEIGHTS = COLOR_WEIGHTS + COLOR_INPUTS

LOGARITHMS = np.log1p(np.arange(1 << 12)).astype(np.float32)


def initial_weights(generator: np.random.Generator) -> Array:
    """Return random weights, as one vector: each unit's bias and input weights, the outputs', and the colors'."""
    return (0.3 * generator.standard_normal(NUM_WEIGHTS)).astype(np.float32)


@callable_from_kernels
def log_count(count: int) -> np.float32:
    """Return log(1 + count), from a table where it can."""
    return np.float32(LOGARITHMS[np.uint32(count)] if count < len(LOGARITHMS) else math.log1p(count))


@bare_kernel
def _unit(weights: Array, unit: int, inputs: VertexInputs) -> np.float32:
    first = unit * (INPUTS + 1)
    total: np.float32 = weights[first]
    for column in range(INPUTS):
        total += weights[first + 1 + column] * inputs[column]
    return total


@bare_kernel
def appraise(weights: Array, inputs: VertexInputs) -> tuple[np.float32, np.float32]:
    """Return a vertex's priority, and its urgency, which is positive and grows about exponentially."""
    priority, exponent = _unit(weights, HIDDEN + PRIORITY, inputs), _unit(weights, HIDDEN + URGENCY, inputs)
    for unit in range(HIDDEN):
        activation = np.maximum(_unit(weights, unit, inputs), np.float32(0))
        priority += weights[_OUTPUT_WEIGHTS + 2 * unit + PRIORITY] * activation
        exponent += weights[_OUTPUT_WEIGHTS + 2 * unit + URGENCY] * activation
    return priority, np.float32(min(max(1 + float(exponent) / 16, 0.02), 8.0) ** 16)


@bare_kernel
def color_score(weights: Array, harm: float, class_size: int, age: float) -> float:
    """Score one option of the vertex that moves.

    ``harm`` is the urgency of the neighbors that would lose this option, over its mean for all of the vertex's options.
    ``age`` goes from 0 for the newest color to 1 for the first.
    """
    own = weights[COLOR_WEIGHTS:]
    return float(own[0] * harm + (own[1] * log_count(class_size) + own[2] * age) / 3)
