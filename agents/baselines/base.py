"""What the learned baselines share: their interface, their files, and graphs as tensors."""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np
import torch
from torch import Tensor, nn

from gym_gcp._utils.arrays import Array
from gym_gcp.agents import model_files, pretrained
from gym_gcp.agents.networks.layers import Perceptron
from gym_gcp.agents.networks.neighborhoods import neighbor_sum
from gym_gcp.agents.torch_runtime import find_device, one_thread, seeded
from gym_gcp.agents.views.states import uncolored_states
from gym_gcp.graphs.graph import Graph
from gym_gcp.solvers.bounds.lower_bounds import lower_bound
from gym_gcp.solvers.constructive.heuristics import in_order
from gym_gcp.solvers.core.descent import Improvement, descend
from gym_gcp.solvers.core.request import Outcome, Request, cached_model
from gym_gcp.solvers.reductions.policies import summed_facts, with_reductions

type Draw = Callable[[], Graph]
OPTIMIZER = "optimizer."
"""How the names of the optimizer's arrays begin in a weights file."""


class Baseline(nn.Module):
    """A network with its way of learning and its way of coloring.

    Attributes:
        design: The arguments of the constructor. A file records them, so its weights keep the search that they had.
    """

    name: ClassVar[str]
    updates: ClassVar[int]
    """The default training budget."""
    learning_rate: ClassVar[float]
    unrecorded_design: ClassVar[Mapping[str, Any]] = {}
    """The design of a file that records none."""

    def __init__(self, **design: Any) -> None:
        super().__init__()
        self.design = design

    @property
    def device(self) -> torch.device:
        return next(self.parameters()).device

    def training_losses(self, draw: Draw, updates: range, generator: np.random.Generator) -> Iterator[Tensor]:
        """Yield one loss for each of the remaining ``updates``, learning from the graphs that ``draw`` gives."""
        raise NotImplementedError

    def solve(self, graph: Graph, request: Request, generator: np.random.Generator) -> Outcome:
        raise NotImplementedError

    @classmethod
    def untrained(cls, seed: int, **design: Any) -> Self:
        with seeded(seed):
            return cls(**design)

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        """Return the network in a weights file, on the CPU."""
        with model_files.opened(path) as (header, groups):
            model_files.require_method(header, cls.name)
            network = cls.untrained(0, **header.get("design", cls.unrecorded_design))
            weights = {name: array for name, array in groups["network"].items() if not name.startswith(OPTIMIZER)}
            network.load_state_dict(model_files.to_tensors(weights))
        return network

    def combine_facts(self, facts: Sequence[Mapping[str, float]], lower_bound: int) -> Mapping[str, float]:
        """Return a graph's facts, given those of the components that the reductions left."""
        return summed_facts(facts, lower_bound)

    def color(self, graph: Graph, request: Request) -> Outcome:
        """Color a graph on the terms that every policy gets."""
        return with_reductions(self._color_component, self.combine_facts)(graph, request)

    def _color_component(self, graph: Graph, request: Request) -> Outcome:
        if not graph.num_edges:
            return Outcome(np.zeros(graph.num_vertices, np.int32))
        with one_thread(), torch.inference_mode():
            return self.solve(graph, request, np.random.default_rng(request.seed))


@dataclass(frozen=True)
class BaselineMethod:
    """A baseline as a coloring method, with its shipped weights or the request's model, on the request's device."""

    kind: type[Baseline]

    def __call__(self, graph: Graph, request: Request) -> Outcome:
        path = model_files.find_file(request.model or pretrained.FOLDER / f"{self.kind.name}.safetensors")
        return cached_model(_reader(self.kind.load, request.device), path).color(graph, request)


@cache
def _reader(load: Callable[[Path], Baseline], device: str) -> Callable[[Path], Baseline]:
    """Return the same function for the same arguments, since loaded models are cached by their reader."""
    return lambda path: load(path).to(find_device(device))


def moved(values: Any, device: torch.device) -> Tensor:
    """Return an array or a list of numbers as a tensor on the device."""
    return torch.as_tensor(values).to(device)


def mlp(inputs: int, width: int, outputs: int) -> nn.Module:
    return nn.Sequential(Perceptron(inputs, width, 0), nn.Linear(width, outputs))


class GraphBatch:
    """Graphs side by side. ``starts`` is each one's first row, and ``owner`` each row's graph."""

    def __init__(self, graphs: Sequence[Graph], device: torch.device) -> None:
        states = uncolored_states(graphs)
        self.starts, sizes = states.starts, np.diff(states.starts)
        indices = states.indices + np.repeat(self.starts[:-1], np.diff(states.indptr[self.starts]))
        arrays = states.indptr, indices, np.repeat(np.arange(len(graphs)), sizes), sizes[:, None]
        self.indptr, self.indices, self.owner, self.sizes = (moved(array, device) for array in arrays)
        self.degrees = self.indptr.diff()[:, None]

    def neighbor_sum(self, rows: Tensor) -> Tensor:
        return neighbor_sum(rows, self.indptr, self.indices)

    def sum(self, rows: Tensor) -> Tensor:
        """(R, d) -> (B, d)."""
        return rows.new_zeros(len(self.sizes), rows.shape[1]).index_add(0, self.owner, rows)


def random_greedy(graph: Graph, generator: np.random.Generator) -> Array:
    return in_order(graph, generator.permutation(graph.num_vertices))


def dissolved(colors: Array, generator: np.random.Generator) -> Array:
    """Return a coloring with one color fewer, in which the smallest class has random colors."""
    last, smallest = colors.max(), np.bincount(colors).argmin()
    fewer = np.where(colors == last, smallest, colors)
    return np.where(colors == smallest, generator.integers(last, size=len(colors)), fewer).astype(np.int32)


def descend_from_greedy(
    graph: Graph, request: Request, generator: np.random.Generator, attempt: Callable[[Array], Array | None]
) -> Outcome:
    """Ask ``attempt`` for one color fewer until it fails. The start is greedy, so that DSATUR gets no credit."""
    start = Outcome(random_greedy(graph, generator), lower_bound(graph))
    return descend(request, start, lambda colors: Improvement(attempt(colors)))
