"""The ways in which the shipped policy can play a component."""

from collections.abc import Callable
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from gym_gcp._utils.arrays import Array
from gym_gcp.agents.compact import belief_network, vertex_network
from gym_gcp.agents.compact.belief_play import fits_matrix, play_beliefs
from gym_gcp.agents.compact.vertex_play import play_vertices


class Way(IntEnum):
    """Class by class with the pseudonode network, vertex by vertex, or class by class with the belief network."""

    PSEUDONODES = 0
    VERTICES = 1
    BELIEFS = 2

    @property
    def key(self) -> str:
        """The name of this way in recipes and model files."""
        return self.name.lower()


class CompactWay(NamedTuple):
    """How a compact network plays, and how it starts its training.

    Attributes:
        play: Takes a component's rows, traits and lower bound, then weights, a temperature and a random state.
        learning_rate: That of the evolution strategy.
    """

    play: Callable[[Array, Array, Array, int, Array, float, Array], Array]
    initial_weights: Callable[[np.random.Generator], Array]
    learning_rate: float


COMPACT_WAYS = {
    Way.VERTICES: CompactWay(play_vertices, vertex_network.initial_weights, 0.008),
    Way.BELIEFS: CompactWay(play_beliefs, belief_network.initial_weights, 0.003),
}


def open_ways(indptr: Array, starts: Array) -> Array:
    """Return whether each way can play each component, as (components, ways)."""
    possible = np.ones((len(starts) - 1, len(Way)), np.bool_)
    possible[:, Way.BELIEFS] = fits_matrix(np.diff(starts), np.diff(indptr[starts]))
    return possible
