"""The graphs that fine-tuning trains on, and those that it is judged by."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from gym_gcp._numba.random import random_state
from gym_gcp.agents.validation.held_out import draw_validation, hold_out
from gym_gcp.graphs.generators.specs import Spec
from gym_gcp.graphs.graph import Graph
from gym_gcp.solvers.reductions.components import subgraph

_TRAINING_GRAPHS_OF_A_SPEC, _VALIDATION_GRAPHS_OF_A_SPEC = 90, 30
_PIECES = 8


def split_graphs(
    graphs: Any, split: Mapping[str, Any], generator: np.random.Generator, reading: Mapping[str, Any] | None = None
) -> tuple[list[Graph], list[Graph]]:
    """Return the training graphs and the validation graphs, of which there is at least one each."""
    parts, state = hold_out(graphs, split, reading, split_files=True), random_state(int(generator.integers(1 << 62)))
    training, specs = list[Graph](), [item for item in parts.train if isinstance(item, Spec)]
    for item in parts.train:
        if not isinstance(item, Spec | Graph):
            raise ValueError("fine-tuning takes graphs, files, folders and specs, but no functions")
        training += [item] if isinstance(item, Graph) else [item.draw(state) for _ in range(_TRAINING_GRAPHS_OF_A_SPEC)]
    held = parts.validation + draw_validation(specs, _VALIDATION_GRAPHS_OF_A_SPEC * len(specs))
    for graph in (graph for graph in training + held if graph.fixed or graph.allowed):
        raise ValueError(f"{graph.name} has fixed colors or lists, which fine-tuning does not support")
    training, held = ([graph for graph in side if graph.num_edges] for side in (training, held))
    if not training or not held:
        raise ValueError(f"fine-tuning needs a graph with edges to {'validate' if training else 'train'} on")
    return training, held


def small_enough(graphs: Sequence[Graph], edges: int, generator: np.random.Generator) -> list[Graph]:
    """Replace each graph of more than ``edges`` edges by several random subgraphs of about that many."""
    pieces = []
    for graph in graphs:
        share = math.sqrt(edges / graph.num_edges)
        draws = (subgraph(graph, generator.random(graph.num_vertices) < share) for _ in range(_PIECES))
        pieces += [graph] if share >= 1 else [piece for piece in draws if piece.num_edges]
    return pieces or list(graphs)
