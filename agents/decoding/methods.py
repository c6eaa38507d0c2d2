"""The learned policy as a coloring method."""

from collections.abc import Callable, Sequence
from functools import cache, partial
from pathlib import Path
from typing import Any

from gym_gcp._utils.arrays import Array
from gym_gcp._utils.checks import check_integer
from gym_gcp._utils.interrupts import Interrupted, deferred_interrupt
from gym_gcp.agents import model_files
from gym_gcp.agents.decoding.decoder import ALL_SHORTCUTS, NO_SHORTCUTS, Decoded, Scorer, Shortcuts, decode
from gym_gcp.agents.networks.q_network import QNetwork
from gym_gcp.agents.torch_runtime import find_device
from gym_gcp.agents.views.rows import Rows
from gym_gcp.graphs.collection import GraphSet
from gym_gcp.graphs.convert import as_graph
from gym_gcp.graphs.graph import Graph
from gym_gcp.solvers.core.request import Method, Outcome, Request, cached_model, solving_clock
from gym_gcp.solvers.core.result import Coloring
from gym_gcp.solvers.core.running import build_coloring, run_method
from gym_gcp.solvers.reductions.policies import terms

PAPER_WEIGHTS = model_files.PRETRAINED.with_stem("paper")


def lomac(graph: Graph, request: Request) -> Outcome:
    """The network's own pass, with no heuristic fallback and no local search."""
    return decode_one(requested_network(request), graph, request)


def lomac_paper(graph: Graph, request: Request) -> Outcome:
    """The same for weights that learned from the paper's reward, on its six attributes."""
    return decode_one(requested_network(request, PAPER_WEIGHTS), graph, request)


class WithinBudget:
    """A network that raises ``TimeoutError`` in place of a pass, once a request's budget is spent."""

    def __init__(self, network: QNetwork, request: Request) -> None:
        self.view, self.block, self.compact = network.view, network.block, network.compact
        self._network, self._request = network, request

    def check_time(self) -> None:
        if self._request.exhausted:
            raise TimeoutError

    def scores(self, rows: Rows) -> Array:
        self.check_time()
        return self._network.scores(rows)


def requested_network(request: Request, shipped: Path = model_files.PRETRAINED) -> QNetwork:
    """Return the network in the request's model file, or else the shipped one, on the request's device."""
    if request.model is None and request.encoder_class is not None:
        raise ValueError("encoder_class needs model, the file that was trained with that encoder")
    path = model_files.find_file(shipped if request.model is None else request.model)
    return cached_model(_reader(request.encoder_class, request.device), path)


@cache
def _reader(encoder_class: type | str | None, device: str) -> Callable[[Path], QNetwork]:
    """Return the same function for the same arguments, since loaded models are cached by their reader."""
    return lambda path: model_files.read_network(path, encoder_class).to(find_device(device))


def decode_one(scorer: Scorer, graph: Graph, request: Request, shortcuts: Shortcuts = ALL_SHORTCUTS) -> Outcome:
    """Decode a graph with ``shortcuts``, or with none if the request turns the reductions off."""
    return outcomes(decode_as_requested(scorer, [graph], request, shortcuts), request)[0]


def decode_as_requested(
    scorer: Scorer, graphs: Sequence[Graph], request: Request, shortcuts: Shortcuts = ALL_SHORTCUTS
) -> Decoded:
    """Decode with the request's samples, seed and reductions."""
    return decode(scorer, graphs, request.samples, request.seed, shortcuts if request.reductions else NO_SHORTCUTS)


def outcomes(decoded: Decoded, request: Request) -> list[Outcome]:
    """Return what a method answers for each decoded graph."""
    facts = terms(request.reductions, request.samples)
    by_graph = zip(decoded.colors, decoded.chosen, decoded.bounds, strict=True)
    return [Outcome(colors, int(bound), int(chosen), facts) for colors, chosen, bound in by_graph]


def color_with(player: QNetwork | Method, graphs: Any, samples: int, seed: int | None, reductions: bool) -> Any:
    """Color one graph or a list of them. A network decodes a list as one batch, whose time its graphs share equally."""
    seed = None if seed is None else check_integer("seed", seed, 0)
    request = Request(seed=seed, samples=check_integer("samples", samples, 1), reductions=reductions)
    method = partial(decode_one, player) if isinstance(player, QNetwork) else player
    if not isinstance(graphs, list | tuple | GraphSet):
        return run_method(method, as_graph(graphs), request)
    converted, results = [as_graph(graph) for graph in graphs], dict[int, Coloring]()
    with deferred_interrupt() as stop:
        if isinstance(player, QNetwork):
            batch = {index: graph for index, graph in enumerate(converted) if not (graph.fixed or graph.allowed)}
            started = solving_clock()
            answers = outcomes(decode_as_requested(player, list(batch.values()), request), request)
            seconds = (solving_clock() - started) / max(len(batch), 1)
            for (index, graph), outcome in zip(batch.items(), answers, strict=True):
                results[index] = build_coloring(graph, outcome, seconds)
        in_order = [results.get(index) or run_method(method, graph, request) for index, graph in enumerate(converted)]
    if stop.is_set():
        raise Interrupted(in_order)
    return in_order
