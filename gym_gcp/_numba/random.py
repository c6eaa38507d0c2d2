"""Random numbers for kernels, drawn from a state of one 64-bit word."""

import numpy as np

from gym_gcp._numba.kernels import bare_kernel, kernel
from gym_gcp._utils.arrays import Array


def random_state(seed: int | None) -> Array:
    """Return a state for the compiled generator below. ``None`` takes entropy from the system."""
    return np.random.SeedSequence(seed).generate_state(1, np.uint64)


@bare_kernel
def random_word(state: Array) -> np.uint64:
    """Draw 64 bits with SplitMix64, advancing ``state[0]``.

    Passing a NumPy generator into a kernel costs more than a whole environment step.
    """
    state[0] += np.uint64(0x9E3779B97F4A7C15)
    word = state[0]
    word = (word ^ (word >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    word = (word ^ (word >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return np.uint64(word ^ (word >> np.uint64(31)))


@bare_kernel
def random_uniform(state: Array) -> float:
    """Draw from [0, 1)."""
    return float(np.int64(random_word(state) >> np.uint64(11))) * 2.0**-53


@bare_kernel
def random_below(state: Array, limit: int) -> int:
    """Draw an integer from 0..limit-1."""
    return int(random_uniform(state) * limit)


@bare_kernel
def random_gumbel(state: Array, scale: float) -> float:
    """Draw the noise that turns the highest score into a draw from the softmax. A scale of 0 draws nothing."""
    return -scale * float(np.log(1e-12 - np.log(1 - random_uniform(state)))) if scale else 0.0


@kernel
def random_permutation(state: Array, size: int) -> Array:
    """Draw a uniform permutation of 0..size-1."""
    order = np.empty(size, np.int32)
    for item in range(size):
        place = random_below(state, item + 1)
        order[item] = order[place]
        order[place] = item
    return order
