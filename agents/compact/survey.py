"""What is measured of a graph once, before it is played."""

import math
from typing import NamedTuple

import numpy as np

from gym_gcp._numba.kernels import int64, kernel
from gym_gcp._utils.arrays import Array
from gym_gcp.agents.views.motifs import NONE_MARKED, count_triangles

DEGREE, INNER_DEGREE, NEIGHBORS_INNER_DEGREE = range(3)
"""The columns of a vertex's traits. Its *inner degree* is the mean degree of the graph on its neighbors."""
_LARGEST_SIZE = 2000  # sizes are clipped, so that huge graphs look like the largest in training


class GraphFeatures(NamedTuple):
    """What the choice of a way to play reads. The *bound* is a lower bound on the colors."""

    size: float
    mean_degree: float
    density: float
    clustering: float
    clustering_excess: float
    bound: float
    bound_of_random: float
    degree_per_bound: float
    inner_degree_per_bound: float
    degree_spread: float
    degree_spread_of_random: float
    inner_degree_spread: float
    neighborhood_spread: float


NUM_GRAPH_FEATURES = len(GraphFeatures._fields)


@kernel
def survey(indptr: Array, indices: Array, starts: Array, needed: Array) -> tuple[Array, Array]:
    """Return the traits of each row and the features of each component, for the arrays of a `Reduction`."""
    traits, features = np.zeros((starts[-1], 3), np.float32), np.zeros((len(needed), NUM_GRAPH_FEATURES))
    for component in range(len(needed)):
        low, high = starts[component], starts[component + 1]
        own = _survey_component(indptr[low : high + 1], indices, max(needed[component], 1), traits[low:high])
        for column, value in enumerate(own):
            features[component, column] = value
    return traits, features


@kernel
def _survey_component(indptr: Array, indices: Array, needed: int, traits: Array) -> GraphFeatures:
    size, triangles = len(traits), count_triangles(indptr, indices, int64(0), np.zeros(len(traits), np.bool_))
    closed = wedges = 0.0
    for v in range(size):
        degree = indptr[v + 1] - indptr[v]
        closed, wedges = closed + triangles[v, NONE_MARKED], wedges + degree * (degree - 1) / 2
        traits[v, DEGREE] = math.log1p(degree)
        traits[v, INNER_DEGREE] = math.log1p(2 * triangles[v, NONE_MARKED] / max(degree, 1))
    for v in range(size):
        around = 0.0
        for entry in range(indptr[v], indptr[v + 1]):
            around += traits[np.uint32(indices[entry]), INNER_DEGREE]
        traits[v, NEIGHBORS_INNER_DEGREE] = around / max(indptr[v + 1] - indptr[v], 1)
    means, spreads = np.zeros(3), np.zeros(3)
    for column in range(3):
        for v in range(size):
            means[column] += traits[v, column] / size
        for v in range(size):
            traits[v, column] -= means[column]
            spreads[column] += traits[v, column] ** 2 / size
        spreads[column] = math.sqrt(spreads[column])

    mean_degree = (indptr[-1] - indptr[0] + 1) / size
    density, clustering = mean_degree / (size + 1), closed / (wedges + 1)
    random_colors = size * -math.log1p(-density) / math.log(2 + mean_degree)
    return GraphFeatures(
        size=math.log(min(size, _LARGEST_SIZE)) - 5,
        mean_degree=math.log(min(mean_degree, _LARGEST_SIZE / 2)) - 3.5,
        density=4 * density - 1,
        clustering=4 * clustering - 1.5,
        clustering_excess=8 * (clustering - density) / (1.2 - density) - 1,
        bound=math.log(min(needed, _LARGEST_SIZE / 5)) - 2.5,
        bound_of_random=2 * math.log(needed / (1 + random_colors)),
        degree_per_bound=2 * math.log(mean_degree / needed) - 2,
        inner_degree_per_bound=means[INNER_DEGREE] - math.log(needed),
        degree_spread=6 * spreads[DEGREE] - 1.5,
        degree_spread_of_random=2 * math.log(0.5 + spreads[DEGREE] * math.sqrt(mean_degree / (1 - density))) - 1,
        inner_degree_spread=6 * spreads[INNER_DEGREE] - 1.5,
        neighborhood_spread=10 * spreads[NEIGHBORS_INNER_DEGREE] - 1,
    )
