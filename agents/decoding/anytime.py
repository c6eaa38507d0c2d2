"""``lomac`` with a time limit: one pass, and then beams or replays of parts of the graph."""

import contextlib
import math
from collections.abc import Callable
from functools import partial

import numpy as np

from gym_gcp._utils.arrays import Array
from gym_gcp.agents.compact.belief_play import fits_matrix
from gym_gcp.agents.compact.improving import Replayer
from gym_gcp.agents.compact.ways import Way
from gym_gcp.agents.decoding.beam import heaviest_class
from gym_gcp.agents.decoding.decoder import ALL_SHORTCUTS, NO_SHORTCUTS, decode
from gym_gcp.agents.decoding.methods import WithinBudget, decode_as_requested, outcomes, requested_network
from gym_gcp.agents.networks.q_network import QNetwork
from gym_gcp.agents.torch_runtime import one_thread
from gym_gcp.agents.views.classes import ENDGAME_DEGREE
from gym_gcp.graphs.graph import Graph
from gym_gcp.solvers.constructive.heuristics import count_colors
from gym_gcp.solvers.core.numbering import renumbered
from gym_gcp.solvers.core.request import Outcome, Request, share_of_budget
from gym_gcp.solvers.reductions.components import Core, core_for_colors, subgraph

_BEAM_SHARE = 0.75
_FIRST_WIDTH, _LARGEST_WIDTH, _LARGEST_BEAM_ENTRIES = 4, 512, 50_000_000
_LAST_VERTICES = 70  # a beam leaves this many to sampled passes, which compare colors and not weights
_MOST_TRIALS = 1 << 14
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
        core = core_for_colors(self._graph, self._bound)
        largest = min(_LARGEST_WIDTH, _LARGEST_BEAM_ENTRIES // max(len(core.graph.indices), 1))
        self._widen(core, partial(self._with_beam, core.graph), largest)

    def widen_trials(self, weights: Array) -> None:
        """The same for the belief network, whose width is the number of trials for each class."""
        core = core_for_colors(self._graph, self._bound)
        if fits_matrix(core.graph.num_vertices, len(core.graph.indices)):
            replayer = Replayer(core.graph, self._bound, weights, self._generator)
            self._widen(core, partial(replayer.with_heaviest_classes, request=self._request), _MOST_TRIALS)

    def _widen(self, core: Core, play: Callable[[int], Array], largest: int) -> None:
        request, width = self._request, _FIRST_WIDTH
        while not self.is_over():
            started = request.seconds
            self._offer(core.restore(play(width)))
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
        """Play most of the graph again vertex by vertex, over and over."""
        core = core_for_colors(self._graph, self._bound)
        replayer, best = (
            Replayer(core.graph, self._bound, weights, self._generator),
            renumbered(self.colors[core.present]),
        )
        self._offer(core.restore(best))
        while not self.is_over():
            before, best = best, replayer.with_some_classes_kept(best, self._request)
            if best.max() < before.max():
                self._offer(core.restore(best))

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


@one_thread()
def lomac_anytime(graph: Graph, request: Request) -> Outcome:
    """The network's pass, improved with the same network until the budget ends or the lower bound is met."""
    network = requested_network(request)
    decoded = decode_as_requested(network, [graph], request)
    first, first_seconds = outcomes(decoded, request)[0], request.seconds
    improver, has_time = _Improver(network, graph, request, first), request.time_limit * _BEAM_SHARE
    way = None if improver.is_over() else decoded.largest_way
    if way is Way.VERTICES and network.compact:
        improver.replay_vertices(network.compact.weights(way))
    if (_FIRST_BEAM_PASSES + 1) * first_seconds < has_time and not network.view.uses_rewards:
        with contextlib.suppress(TimeoutError), share_of_budget(request, _BEAM_SHARE):
            if way is Way.BELIEFS and network.compact:
                improver.widen_trials(network.compact.weights(way))
            elif way is Way.PSEUDONODES:
                improver.widen_beams()
    with contextlib.suppress(TimeoutError):
        while not improver.is_over():
            improver.recolor_some()
    return first._replace(colors=improver.colors, network_choices=None)
