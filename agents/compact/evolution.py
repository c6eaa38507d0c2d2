"""Training a compact network by an evolution strategy, on the colors of whole passes."""

import math
from collections.abc import Sequence

import numpy as np

from gym_gcp._numba.random import random_state
from gym_gcp._utils.arrays import Array
from gym_gcp.agents.compact.components import Component, components_of
from gym_gcp.agents.compact.ways import COMPACT_WAYS, Way
from gym_gcp.graphs.graph import Graph

TRIALS = 8
"""The trials in a generation. Each plays one graph twice, with the weights moved along a direction and against it."""
SPREAD = 0.15
_LARGEST_GAIN = 0.05  # a larger difference between the logarithms of two passes' colors counts as this one
_UNUSED = random_state(0)  # a greedy pass draws nothing


def smooth_count(colors: Array, needed: int) -> float:
    """Return the colors used, less a part of one that grows as the smallest class comes nearer to being empty."""
    sizes = np.bincount(colors)
    return float(len(sizes) - 2 / (2 + sizes.min()) if len(sizes) > needed else needed - 0.9)


def greedy_count(way: Way, component: Component, weights: Array) -> float:
    """Return the `smooth_count` of one greedy pass."""
    indptr, indices, needed, traits, *_ = component
    return smooth_count(COMPACT_WAYS[way].play(indptr, indices, traits, needed, weights, 0.0, _UNUSED), needed)


def playable_components(way: Way, graphs: Sequence[Graph]) -> list[Component]:
    """Return the components of the graphs that can be played in this way."""
    return [own for graph in graphs for own in components_of(graph) if own.open_ways[way]]


class Evolution:
    """The state of a fit.

    Attributes:
        average: The running mean of the weights, which is the result.
    """

    def __init__(
        self, way: Way, components: Sequence[Component], weights: Array, generator: np.random.Generator
    ) -> None:
        self._way, self._components, self._generator = way, components, generator
        self._center, self.average, self._generations = weights.astype(np.float64), weights.copy(), 0
        # A pass costs time in proportion to the edges, so large graphs come up less often.
        odds = np.array([(own.indptr[-1] - own.indptr[0]) ** -0.25 for own in components])
        self._odds = odds / odds.sum()

    def advance(self, pace: float) -> None:
        """Run one generation. ``pace`` multiplies the learning rate."""
        step = np.zeros_like(self._center)
        for index in self._generator.choice(len(self._components), TRIALS, p=self._odds):
            direction = self._generator.standard_normal(len(step))
            along, against = (
                greedy_count(self._way, self._components[index], (self._center + change * direction).astype(np.float32))
                for change in (SPREAD, -SPREAD)
            )
            step += direction * np.clip(math.log(against / along) / _LARGEST_GAIN, -1, 1)
        self._center += COMPACT_WAYS[self._way].learning_rate * pace * step
        self._generations += 1
        self.average += (self._center - self.average) * min(10 / self._generations, 0.05)
