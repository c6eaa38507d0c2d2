"""The rule that parts a data set into graphs for training, validation and testing."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass

from gym_gcp._utils.checks import check_integer, check_number
from gym_gcp.graphs.graph import Graph

PARTS = ("train", "validation", "test")
DEFAULT_SHARE = 0.1


def fingerprint(graph: Graph) -> bytes:
    """Return a digest that graphs share if they have the same edges between the same vertex numbers."""
    digest = hashlib.sha256(graph.indptr.astype("<i8").tobytes())
    digest.update(graph.indices.astype("<i4").tobytes())
    return digest.digest()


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
