"""The compact networks' play on a tiny graph, so that another process can compile it. See `compiling_ahead`."""

import numpy as np

from gym_gcp._numba.random import random_state
from gym_gcp.agents.compact.survey import survey
from gym_gcp.agents.compact.ways import COMPACT_WAYS, Way


def _rehearse(way: Way) -> None:
    indptr, indices, network = np.arange(3), np.array([1, 0], np.int32), COMPACT_WAYS[way]
    traits, _ = survey(indptr, indices, np.array([0, 2]), np.array([2]))
    network.play(indptr, indices, traits, 2, network.initial_weights(np.random.default_rng(0)), 0.0, random_state(0))


def beliefs() -> None:
    _rehearse(Way.BELIEFS)


def vertices() -> None:
    _rehearse(Way.VERTICES)
