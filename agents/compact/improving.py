"""What the compact networks do with more time than one pass needs."""

import numpy as np

from gym_gcp._numba.random import random_state
from gym_gcp._utils.arrays import Array
from gym_gcp.agents.compact.belief_play import fill_class, new_board
from gym_gcp.agents.compact.survey import survey
from gym_gcp.agents.compact.vertex_play import complete_vertices
from gym_gcp.graphs.graph import Graph
from gym_gcp.solvers.core.request import Request

_MOST_KEPT, _REPLAY_TEMPERATURE, _TRIAL_TEMPERATURE = 0.7, 0.1, 0.2


class Replayer:
    """Plays one graph again and again with one compact network's weights."""

    def __init__(self, graph: Graph, lower_bound: int, weights: Array, generator: np.random.Generator) -> None:
        indptr, indices = graph.indptr.copy(), graph.indices.copy()
        traits, _ = survey(indptr, indices, np.array([0, graph.num_vertices]), np.array([lower_bound]))
        self._surveyed, self._weights, self._generator = (indptr, indices, traits), weights, generator
        self._random, self._checks = random_state(int(generator.integers(1 << 62))), len(indices) + len(traits)

    def with_some_classes_kept(self, colors: Array, request: Request) -> Array:
        """Keep some classes but never the smallest, and play the rest vertex by vertex. Return the better coloring."""
        sizes = np.bincount(colors)
        stays = self._generator.random(len(sizes)) < self._generator.uniform(0, _MOST_KEPT)
        stays[sizes.argmin()] = False
        played = np.where(stays, np.cumsum(stays) - 1, -1).astype(np.int32)[colors]
        complete_vertices(*self._surveyed, len(sizes) - 1, self._weights, _REPLAY_TEMPERATURE, self._random, played)
        request.spend(self._checks)
        return played if (played.max(), np.bincount(played).min()) <= (colors.max(), sizes.min()) else colors

    def with_heaviest_classes(self, trials: int, request: Request) -> Array:
        """Play each class several times with the belief network, and keep the heaviest.

        Raises:
            TimeoutError: If the budget ends first.
        """
        board = new_board(*self._surveyed)
        for color in range(len(board.colors)):
            heaviest, members = 0.0, np.empty(0, np.int64)
            for trial in range(trials):
                if request.exhausted:
                    raise TimeoutError
                weight = fill_class(board, color, self._weights, _TRIAL_TEMPERATURE * (trial > 0), self._random)
                if not weight:
                    return board.colors
                own = np.flatnonzero(board.colors == color)
                heaviest, members = (weight, own) if weight > heaviest else (heaviest, members)
                board.colors[own] = -1
                request.spend(self._checks * len(own) // len(board.colors))
            board.colors[members] = color
        return board.colors
