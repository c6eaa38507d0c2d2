"""The rule that parts a data set into graphs for training, validation and testing."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Real

import numpy as np

from gym_gcp._utils.checks import check_integer, check_number
from gym_gcp.graphs.graph import Graph

PARTS = ("train", "validation", "test")
DEFAULT_SHARE = 0.1
_PRINTABLE = (str, Real, tuple)  # any other object may print as its address, which changes from run to run


def fingerprint(graph: Graph) -> bytes:
    """Return a digest that graphs share if they have the same edges, with the vertices in the order of their labels.

    A file numbers its vertices as they appear, so sorting its rows must not make it another graph.
    """
    graph = _in_order_of_labels(graph)
    digest = hashlib.sha256(graph.indptr.astype("<i8").tobytes())
    digest.update(graph.indices.astype("<i4").tobytes())
    return digest.digest()


def _in_order_of_labels(graph: Graph) -> Graph:
    """Shorter labels come first, so numbers are in order whether or not they are text."""
    labels = graph.labels
    if isinstance(labels, range) or not all(isinstance(label, _PRINTABLE) for label in labels):
        return graph
    keys = [(len(text), text) for text in map(str, labels)]
    places = np.argsort(sorted(range(len(keys)), key=keys.__getitem__))
    return Graph.from_edges(len(keys), places[graph.edges])


@dataclass(frozen=True)
class SplitRule:
    """The shares of the graphs that are held back, and the seed that chooses them."""

    validation: float = DEFAULT_SHARE
    test: float = DEFAULT_SHARE
    seed: int = 0

    def __post_init__(self) -> None:
        check_integer("the split's seed", self.seed, 0, 2**64 - 1)
        if check_number("validation", self.validation, 0, 1) + check_number("test", self.test, 0, 1) >= 1:
            raise ValueError(f"validation={self.validation} and test={self.test} leave no graphs to train on")

    def apply(self, graphs: Sequence[Graph], name: str) -> dict[str, list[Graph]]:
        """Return the graphs of each part, in their given order. Only a part whose share is 0 is empty.

        The graphs are ranked by a hash of their edges and the seed, so neither their names nor their order matter.
        The test part comes first, so that it is the same for every share of validation graphs.
        """
        salt = int(self.seed).to_bytes(8)
        keys = [hashlib.sha256(salt + fingerprint(graph)).digest() for graph in graphs]
        ranks = {key: rank for rank, key in enumerate(sorted(set(keys)))}
        tested, validated = (share and max(round(share * len(ranks)), 1) for share in (self.test, self.validation))
        if tested + validated >= len(ranks):
            raise ValueError(
                f"{name} has too few different graphs to split: of {len(ranks)}, validation takes {validated:.0f} and "
                f"the test takes {tested:.0f}, which leaves none to train on"
            )
        parts: dict[str, list[Graph]] = {part: [] for part in PARTS}
        for graph, key in zip(graphs, keys, strict=True):
            rank = ranks[key]
            parts["test" if rank < tested else "validation" if rank < tested + validated else "train"].append(graph)
        return parts
