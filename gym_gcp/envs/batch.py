"""The graphs and step counts of episodes, in the form that kernels read. They are the same in every environment."""

from typing import NamedTuple

import numpy as np

from gym_gcp._numba.kernels import bare_kernel, callable_from_kernels, kernel
from gym_gcp._numba.random import random_below
from gym_gcp._utils.arrays import Array
from gym_gcp.envs.source import CALLABLE, STORED, Pool, begin_stream
from gym_gcp.graphs.generators.random_models import draw_edges
from gym_gcp.graphs.graph import compress, write_edges


class Episode(NamedTuple):
    """The graph and the random numbers of one episode, as `ColoringEnv.start` and `ColoringEnv.play` receive them.

    Attributes:
        indptr: An int64 array with one entry more than the graph has vertices. Its last entry is twice the number
            of edges.
        indices: An int32 array. The neighbors of vertex ``v`` are ``indices[indptr[v]:indptr[v + 1]]``. It may
            be longer than the graph needs.
        random: The state of the episode's random numbers, which `draw_below` advances.

    Example:
        >>> import numpy as np
        >>> path = Episode(np.array([0, 1, 3, 4]), np.array([1, 0, 2, 1], np.int32), np.zeros(2, np.uint64))
        >>> path.indices[path.indptr[1] : path.indptr[2]].tolist()
        [0, 2]
    """

    indptr: Array
    indices: Array
    random: Array


@bare_kernel
def draw_below(episode: Episode, bound: int) -> int:
    """Draw a random integer in `ColoringEnv.start` or `ColoringEnv.play`, so that it follows the episode's seed.

    Args:
        episode: The episode whose random numbers advance.
        bound: The number of possible results.

    Returns:
        An integer from 0 to ``bound - 1``, each equally likely.

    Example:
        >>> import numpy as np
        >>> episode = Episode(np.zeros(2, np.int64), np.zeros(0, np.int32), np.zeros(2, np.uint64))
        >>> draw_below(episode, 10)
        8
    """
    return random_below(episode.random, bound)


class Batch(NamedTuple):
    """Many episodes. Row b of each array belongs to environment b.

    Attributes:
        indptr, indices, random: Those of each `Episode`.
        edges: The observation's ``edges``. It has no columns with ``edges=False``.
        size: The number of vertices.
        graph_index: The position of the source's item that the graph came from.
        from_pool: Whether a kernel took the graph from the source's pool, rather than Python storing it.
        steps, step_limit, invalid_actions: The steps taken, the steps allowed, and those that were invalid.
        waiting: Whether the episode has ended, and the next has not begun.
    """

    indptr: Array
    indices: Array
    random: Array
    edges: Array
    size: Array
    graph_index: Array
    from_pool: Array
    steps: Array
    step_limit: Array
    invalid_actions: Array
    waiting: Array


def new_batch(count: int, max_vertices: int, room: int, shown_edges: int) -> Batch:
    """Return a batch for graphs of up to ``room`` edges."""
    return Batch(
        indptr=np.zeros((count, max_vertices + 1), np.int64),
        indices=np.zeros((count, 2 * room), np.int32),
        random=np.zeros((count, 2), np.uint64),
        edges=np.zeros((count, shown_edges, 2), np.int32),
        size=np.zeros(count, np.int64),
        graph_index=np.zeros(count, np.int64),
        from_pool=np.zeros(count, np.bool_),
        steps=np.zeros(count, np.int64),
        step_limit=np.zeros(count, np.int64),
        invalid_actions=np.zeros(count, np.int64),
        waiting=np.zeros(count, np.bool_),
    )


@callable_from_kernels
def episode_of(batch: Batch, env: int) -> Episode:
    """Return views of one environment's rows. A bare kernel cannot do this: it counts no references to them."""
    return Episode(batch.indptr[env, : batch.size[env] + 1], batch.indices[env], batch.random[env])


@kernel
def store_graph(batch: Batch, env: int, size: int, edges: Array) -> bool:
    """Give one environment the graph with these edges, and return whether there was room for it."""
    indptr, indices, _ = compress(size, edges)
    if len(indices) > batch.indices.shape[1]:
        return False
    own_indptr, own_indices = batch.indptr[env], batch.indices[env]
    for v in range(len(indptr)):
        own_indptr[v] = indptr[v]
    for entry in range(len(indices)):
        own_indices[entry] = indices[entry]
    batch.size[env] = size
    if batch.edges.shape[1]:
        write_edges(indptr, indices, batch.edges[env])
    return True


@kernel
def draw_graphs(batch: Batch, pool: Pool, wanted: Array, max_edges: int) -> Array:
    """Give a new graph to each ``wanted`` environment, drawing as `GraphSource.draw` does.

    Return the environments that need Python for it: their item is a callable, or their graph is too large.
    """
    left, count = np.empty(len(wanted), np.int64), 0
    for env in range(len(wanted)):
        if not wanted[env]:
            continue
        random = batch.random[env]
        begin_stream(random)
        before, item = random[0], random_below(random, len(pool.models))
        size, edges = pool.stored[item, 0], pool.edges[pool.stored[item, 1] : pool.stored[item, 2]]
        if pool.models[item] > STORED:
            size, edges = draw_edges(random, pool.models[item], pool.ranges[item])
        if pool.models[item] == CALLABLE or len(edges) > max_edges or not store_graph(batch, env, size, edges):
            random[0], left[count] = before, env
            count += 1
        else:
            batch.graph_index[env], batch.from_pool[env] = item, True
    return left[:count]
