"""The shipped belief network's colorings, for ``auto`` to start from. They need no PyTorch."""

import contextlib
from collections.abc import Iterator
from functools import cache

import numpy as np

from gym_gcp._utils.arrays import Array
from gym_gcp._utils.versioned_files import read_arrays
from gym_gcp.agents import pretrained
from gym_gcp.agents.compact.belief_play import fits_matrix
from gym_gcp.agents.compact.improving import Replayer
from gym_gcp.agents.compact.ways import Way
from gym_gcp.graphs.graph import Graph
from gym_gcp.solvers.core.request import Request
from gym_gcp.solvers.reductions.components import core_for_colors

_SHARE_OF_TRIALS, _MOST_TRIALS = 0.2, 500
_MANY_COLORS = 50  # with fewer, the searches gain more in the same time


@cache
def shipped_weights() -> Array:
    return read_arrays(pretrained.FOLDER / "pretrained.safetensors")[1][f"compact.{Way.BELIEFS.key}"]


def belief_colorings(graph: Graph, lower_bound: int, request: Request) -> Iterator[Array]:
    """Yield the coloring of one greedy pass, and then one with several trials for each class if that should pay.

    It yields none for a graph that is too large or too sparse, or once the time is up.
    """
    core = core_for_colors(graph, lower_bound)
    if not fits_matrix(core.graph.num_vertices, len(core.graph.indices)):
        return
    replayer = Replayer(core.graph, lower_bound, shipped_weights(), np.random.default_rng(request.seed))
    with contextlib.suppress(TimeoutError):
        started, colors = request.seconds, replayer.with_heaviest_classes(1, request)
        seconds, left = request.seconds - started + 1e-9, request.time_limit - request.seconds
        yield core.restore(colors)
        trials = int(min(_SHARE_OF_TRIALS * left / seconds, _MOST_TRIALS))
        if trials > 1 and colors.max() >= _MANY_COLORS:
            yield core.restore(replayer.with_heaviest_classes(trials, request))
