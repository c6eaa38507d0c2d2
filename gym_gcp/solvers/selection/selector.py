"""Predicting each solver's colors from a graph's features, and running the search that is predicted to win."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
import safetensors

from gym_gcp._utils.arrays import Array
from gym_gcp._utils.versioned_files import check_version, read_arrays, write_arrays
from gym_gcp.graphs.graph import Graph
from gym_gcp.solvers.constructive.heuristics import count_colors, dsatur_count
from gym_gcp.solvers.core.descent import descend_with_solver, dsatur_start
from gym_gcp.solvers.core.request import Outcome, Request, cached_model
from gym_gcp.solvers.searches import SEARCHES
from gym_gcp.solvers.selection.features import clique_features, ratios

SHIPPED = Path(__file__).with_name("selector.safetensors")
FORMAT_VERSION = 1


def describe(graph: Graph, dsatur_colors: int | None = None) -> dict[str, float]:
    """Return the clique features, DSATUR's colors, their ratio to the largest clique, and the degrees' spread."""
    features, colors = clique_features(graph), dsatur_colors or dsatur_count(graph)
    spread = graph.degrees.std() / graph.degrees.mean() if graph.num_edges else 0
    ratio = colors / max(features["clique_max"], 1)
    return features | {"dsatur_colors": colors, "dsatur_per_clique": ratio, "degree_variation": float(spread)}


@dataclass(frozen=True)
class Selector:
    """A forest as plain arrays.

    Attributes:
        arrays: Each tree's ``roots``, and for each node its ``feature``, ``threshold`` and ``children``. A leaf is
            its own child. ``value`` is each solver's colors as a multiple of DSATUR's, and ``regret`` its excess
            over the best search.
        seconds: The time limit under which the solvers were measured.
    """

    arrays: dict[str, Array]
    features: list[str]
    solvers: list[str]
    seconds: float

    def _mean(self, name: str, features: Mapping[str, float]) -> dict[str, float]:
        known = {**features, **ratios(features)}
        inputs, forest = np.array([known[feature] for feature in self.features], np.float32), self.arrays
        nodes = forest["roots"]
        for _ in range(len(forest["feature"])):
            right = inputs[forest["feature"][nodes]] > forest["threshold"][nodes]
            nodes, before = forest["children"][nodes, right.astype(np.int64)], nodes
            if (nodes == before).all():
                break
        return dict(zip(self.solvers, forest[name][nodes].mean(0, dtype=np.float64).tolist(), strict=True))

    def predict(self, features: Mapping[str, float]) -> dict[str, float]:
        """Return each solver's expected colors, given the result of `describe`."""
        multiples = self._mean("value", features).items()
        return {name: max(features["dsatur_colors"] * multiple, features["clique_max"]) for name, multiple in multiples}

    def choose(self, features: Mapping[str, float]) -> str:
        """Return the search that is expected to win, of those that this selector was trained on."""
        regrets = self._mean("regret", features)
        return min((name for name in SEARCHES if name in regrets), key=regrets.__getitem__)

    def save(self, path: Path) -> None:
        header = {
            "format_version": FORMAT_VERSION,
            "features": self.features,
            "solvers": self.solvers,
            "seconds": self.seconds,
        }
        write_arrays(path, header, self.arrays)

    @classmethod
    def load(cls, path: str | os.PathLike[str] = SHIPPED) -> Self:
        try:
            header, arrays = read_arrays(path)
            check_version(header, FORMAT_VERSION)
            selector = cls(arrays, header["features"], header["solvers"], header["seconds"])
            selector._check()
        except (safetensors.SafetensorError, AttributeError, LookupError, TypeError, ValueError) as error:
            raise ValueError(f"{path} is corrupt or is not a selector: {error}") from None
        return selector

    def _check(self) -> None:
        """One graph reaches only a few of the nodes, so the links of all are checked too."""
        for name, limit in (("children", len(self.arrays["feature"])), ("feature", len(self.features))):
            if ((self.arrays[name] < 0) | (self.arrays[name] >= limit)).any():
                raise ValueError(f"its array {name} has an index that is out of range")
        self.choose(features := describe(Graph.from_edges(1, [])))
        self.predict(features)


def selected(graph: Graph, request: Request) -> Outcome:
    """Run the one search that the selector expects to win. The features count toward the time limit."""
    selector = cached_model(Selector.load, Path(request.model or SHIPPED))
    start = dsatur_start(graph, request)
    if request.exhausted:
        return start
    search = SEARCHES[selector.choose(describe(graph, count_colors(start.colors)))]
    return descend_with_solver(graph, request, search.solve, start)
