"""Controls for the learned methods: each with its learning, or one of the decoder's shortcuts, taken away."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from gym_gcp._utils.arrays import Array
from gym_gcp.agents.compact.ways import COMPACT_WAYS, Way
from gym_gcp.agents.decoding.decoder import Shortcuts
from gym_gcp.agents.decoding.methods import PAPER_WEIGHTS, decode_one, requested_network
from gym_gcp.agents.networks.q_network import QNetwork
from gym_gcp.agents.torch_runtime import find_device, seeded
from gym_gcp.agents.views.class_view import ClassView
from gym_gcp.agents.views.rows import Rows
from gym_gcp.graphs.graph import Graph
from gym_gcp.registry import LEARNED_BASELINES
from gym_gcp.solvers.core.request import Outcome, Request, off_the_clock


@lru_cache(maxsize=16)
def _fresh_network(trained: QNetwork, seed: int) -> QNetwork:
    with off_the_clock(), seeded(seed):
        return QNetwork(trained.architecture).to(trained.device).eval()


def untrained(graph: Graph, request: Request) -> Outcome:
    """The same architecture with its initial random weights."""
    return decode_one(_fresh_network(requested_network(request), request.seed or 0), graph, request)


def untrained_lomac_paper(graph: Graph, request: Request) -> Outcome:
    """The paper's network with its initial random weights."""
    return decode_one(_fresh_network(requested_network(request, PAPER_WEIGHTS), request.seed or 0), graph, request)


class _PlainRule:
    view = ClassView()
    block = 1
    compact = None
    _columns = tuple(map(view.feature_names.index, ("relative_degree", "relative_triangles", "freedom")))

    def scores(self, rows: Rows) -> Array:
        degree, triangles, freedom = rows.features[:, self._columns].T
        return np.asarray(np.log((degree**1.5 + triangles / 2) * freedom + np.float32(1e-9)))


def plain_rule(graph: Graph, request: Request) -> Outcome:
    """No network: take the candidate of highest (degree ** 1.5 + triangles / 2) / (1 + candidate neighbors).

    Degree and triangles are relative to the residual graph's largest.
    """
    return decode_one(_PlainRule(), graph, request)


def no_merging(graph: Graph, request: Request) -> Outcome:
    return decode_one(requested_network(request), graph, request, Shortcuts(merge=False))


def no_peeling(graph: Graph, request: Request) -> Outcome:
    return decode_one(requested_network(request), graph, request, Shortcuts(peel=False))


def no_components(graph: Graph, request: Request) -> Outcome:
    return decode_one(requested_network(request), graph, request, Shortcuts(split=False))


def one_per_pass(graph: Graph, request: Request) -> Outcome:
    return decode_one(requested_network(request), graph, request, Shortcuts(stride=0))


@dataclass(frozen=True)
class _OneWay:
    way: Way
    is_trained: bool = True

    def __call__(self, graph: Graph, request: Request) -> Outcome:
        network = requested_network(request)
        if self.way is not Way.PSEUDONODES and (network.compact is None or not request.reductions):
            raise ValueError(f"playing by {self.way.key} needs the reductions, and a model that has learned it")
        player = network if self.is_trained else _fresh_network(network, request.seed or 0)
        return decode_one(player, graph, request, Shortcuts(way=self.way))


by_pseudonodes, by_vertices, by_beliefs = map(_OneWay, Way)
untrained_by_vertices, untrained_by_beliefs = (_OneWay(way, is_trained=False) for way in COMPACT_WAYS)


@dataclass(frozen=True)
class _UntrainedBaseline:
    name: str

    def __call__(self, graph: Graph, request: Request) -> Outcome:
        with off_the_clock():
            from gym_gcp.agents.baselines.trainer import baseline_class

            network = baseline_class(self.name).untrained(request.seed or 0).to(find_device(request.device))
        return network.color(graph, request)


untrained_eco_dqn, untrained_gnn_gcp, untrained_sat_drl, untrained_mcss = map(_UntrainedBaseline, LEARNED_BASELINES)
