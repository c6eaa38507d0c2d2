"""``lomac`` with a time limit: one pass, and then beams or replays of parts of the graph."""

import contextlib
import math

import numpy as np

from gym_gcp._numba.random import random_state
from gym_gcp._utils.arrays import Array
from gym_gcp.agents.compact.components import largest_component
from gym_gcp.agents.compact.survey import survey
from gym_gcp.agents.compact.vertex_play import complete_vertices
from gym_gcp.agents.compact.ways import Way
from gym_gcp.agents.decoding.beam import heaviest_class
from gym_gcp.agents.decoding.decoder import ALL_SHORTCUTS, NO_SHORTCUTS, decode
from gym_gcp.agents.decoding.methods import WithinBudget, decode_one, requested_network
from gym_gcp.agents.networks.q_network import QNetwork
from gym_gcp.agents.torch_runtime import one_thread
from gym_gcp.agents.views.classes import ENDGAME_DEGREE
from gym_gcp.graphs.graph import Graph
from gym_gcp.solvers.constructive.heuristics import count_colors
from gym_gcp.solvers.core.numbering import renumbered
from gym_gcp.solvers.core.request import Outcome, Request, share_of_budget
from gym_gcp.solvers.reductions.components import core_for_colors, subgraph

_BEAM_SHARE = 0.75
_FIRST_WIDTH, _LARGEST_WIDTH, _LARGEST_BEAM_ENTRIES = 4, 512, 50_000_000
_LAST_VERTICES = 70  # a beam leaves this many to sampled passes, which compare colors and not weights
_MOST_KEPT, _REPLAY_TEMPERATURE = 0.7, 0.1
_FIRST_BEAM_PASSES = 4  # the first beam takes about as long as this many single passes


class _Improver:
    """Holds the best coloring so far. Any of its steps raises ``TimeoutError`` once the budget is spent."""

    def __init__(self, network: QNetwork, graph: Graph, request: Request, first: Outcome) -> None:
        self._network, self._graph, self._request = network, graph, request
        self._scorer, self._generator = WithinBudget(network, request), np.random.default_rng(request.seed)
        self._bound, self.colors = first.lower_bound, renumbered(first.colors)
        request.improved(count_colors(self.colors))

    def is_over(self) -> bool:
        return count_colors(self.colors) <= max(self._bound, self._request.target, 2) or self._request.exhausted

    def widen_beams(self) -> None:
        """Color the graph again with a narrow beam, and then with the widest that the time is likely to allow."""
        request, core, width = self._request, core_for_colors(self._graph, self._bound), _FIRST_WIDTH
        largest = min(_LARGEST_WIDTH, _LARGEST_BEAM_ENTRIES // max(len(core.graph.indices), 1))
        while not self.is_over():
            started = request.seconds
            self._offer(core.restore(self._with_beam(core.graph, width)))
            affordable = 0.9 * (request.time_limit - request.seconds) / (request.seconds - started + 1e-9)
            if (wider := int(min(width * min(affordable, 8), largest))) <= width:
                return
            width = wider

    def _with_beam(self, residual: Graph, width: int) -> Array:
        colors, vertices = np.empty(residual.num_vertices, np.int32), np.arange(residual.num_vertices)
        opened = 0
        while len(vertices) > _LAST_VERTICES and len(residual.indices) > ENDGAME_DEGREE * len(vertices):
            members = heaviest_class(self._network, residual, width, self._scorer.check_time)
            self._request.spend(width * len(residual.indices))
            colors[vertices[members]], opened = opened, opened + 1
            residual, vertices = subgraph(residual, ~members), vertices[~members]
        colors[vertices] = opened + self._decode(residual, 2 * width)
        return colors

    def recolor_some(self) -> None:
        """Play the vertices of some classes again. The smallest classes are the likeliest to be among them."""
        sizes = np.bincount(self.colors)
        count = round(math.exp(self._generator.uniform(math.log(2), math.log(len(sizes)))))
        classes = np.argsort(np.log(sizes) + self._generator.normal(0, 0.7, len(sizes)))[:count]
        chosen, colors = np.isin(self.colors, classes), self.colors.copy()
        part = subgraph(self._graph, chosen)
        colors[chosen] = len(sizes) + self._decode(part, 1)
        self._request.spend(len(part.indices) + len(colors))
        self._offer(colors)

    def replay_vertices(self, weights: Array) -> None:
        """Keep some classes but never the smallest, and play the other vertices again with noise, over and over."""
        core, generator = core_for_colors(self._graph, self._bound), self._generator
        size, indptr, indices = core.graph.num_vertices, core.graph.indptr.copy(), core.graph.indices.copy()
        traits, _ = survey(indptr, indices, np.array([0, size]), np.array([self._bound]))
        best, random = renumbered(self.colors[core.present]), random_state(int(generator.integers(1 << 62)))
        while not self.is_over():
            sizes = np.bincount(best)
            stays = generator.random(len(sizes)) < generator.uniform(0, _MOST_KEPT)
            stays[sizes.argmin()] = False
            colors = np.where(stays, np.cumsum(stays) - 1, -1).astype(np.int32)[best]
            complete_vertices(indptr, indices, traits, len(sizes) - 1, weights, _REPLAY_TEMPERATURE, random, colors)
            self._request.spend(len(indices) + size)
            if colors.max() < best.max():
                self._offer(core.restore(colors))
            if (colors.max(), np.bincount(colors).min()) <= (best.max(), sizes.min()):
                best = colors

    def _decode(self, graph: Graph, samples: int) -> Array:
        shortcuts = ALL_SHORTCUTS if self._request.reductions else NO_SHORTCUTS
        return decode(self._scorer, [graph], samples, int(self._generator.integers(1 << 62)), shortcuts).colors[0]

    def _offer(self, colors: Array) -> None:
        """Keep a coloring with fewer colors, or as many and classes that are no more even, since those empty sooner."""
        colors = renumbered(colors)
        (count, evenness), best = _rank(colors), _rank(self.colors)
        if (count, evenness) <= best:
            self.colors = colors
        if count < best[0]:
            self._request.improved(count)


def _rank(colors: Array) -> tuple[int, int]:
    sizes = np.bincount(colors)
    return len(sizes), -int(sizes @ sizes)


def _way_of(network: QNetwork, graph: Graph, request: Request) -> Way:
    """Return how the pass played the graph's largest component."""
    if network.compact is None or not request.reductions or not (largest := largest_component(graph)):
        return Way.PSEUDONODES
    return Way(network.compact.choose(largest.features[None], largest.open_ways[None])[0])


@one_thread()
def lomac_anytime(graph: Graph, request: Request) -> Outcome:
    """The network's pass, improved with the same network until the budget ends or the lower bound is met."""
    network = requested_network(request)
    first = decode_one(network, graph, request)
    improver, has_time = _Improver(network, graph, request, first), request.time_limit * _BEAM_SHARE
    way = None if improver.is_over() else _way_of(network, graph, request)
    if way is Way.VERTICES and network.compact:
        improver.replay_vertices(network.compact.weights(way))
    if (
        way is Way.PSEUDONODES
        and not network.view.uses_rewards
        and (_FIRST_BEAM_PASSES + 1) * request.seconds < has_time
    ):
        with contextlib.suppress(TimeoutError), share_of_budget(request, _BEAM_SHARE):
            improver.widen_beams()
    with contextlib.suppress(TimeoutError):
        while not improver.is_over():
            improver.recolor_some()
    return first._replace(colors=improver.colors, network_choices=None)
