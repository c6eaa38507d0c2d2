"""A verified coloring."""

import io
import json
import os
from collections.abc import Hashable
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from gym_gcp._numba.kernels import kernel
from gym_gcp._utils.arrays import Array
from gym_gcp._utils.atomic import write_atomically
from gym_gcp._utils.checks import check_choice
from gym_gcp._utils.spreadsheets import to_csv
from gym_gcp.graphs.graph import Graph
from gym_gcp.solvers.bounds.lower_bounds import lower_bound
from gym_gcp.solvers.core.numbering import renumbered

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

OUTPUT_TYPES = (".csv", ".json")
PLOT_TYPES = (".png", ".svg", ".pdf")


class MethodFailedError(ValueError):
    """A method could not color this graph. A benchmark records it and goes on."""


class ImproperColoringError(MethodFailedError):
    """A method returned something that is not a proper coloring."""


def verify(graph: Graph, colors: Any) -> Array:
    """Check that ``colors`` is proper, with no help from any method, and renumber it to 0..k-1."""
    array = np.asarray(colors)
    if array.shape != (graph.num_vertices,) or (array.size and (array.dtype.kind not in "iu" or array.min() < 0)):
        raise ImproperColoringError(f"a coloring must be {graph.num_vertices} non-negative integers, one per vertex")
    numbered = renumbered(array).astype(np.int64)
    u, v = _find_conflict(graph.indptr, graph.indices, numbered)
    if u >= 0:
        raise ImproperColoringError(f"neighbors {graph.labels[u]!r} and {graph.labels[v]!r} both have color {array[u]}")
    return numbered


@kernel
def _find_conflict(indptr: Array, indices: Array, colors: Array) -> tuple[int, int]:
    for u in range(len(colors)):
        for v in indices[indptr[u] : indptr[u + 1]]:
            if colors[u] == colors[np.uint32(v)]:
                return u, int(v)
    return -1, -1


@dataclass(frozen=True, eq=False, repr=False)
class ColoredGraph:
    """A graph with a color for each vertex, and the ways to read and write those."""

    graph: Graph
    array: Array

    @cached_property
    def colors(self) -> dict[Hashable, int]:
        """The color of each of the caller's vertex labels."""
        return dict(zip(self.graph.labels, self.array.tolist(), strict=True))

    @cached_property
    def classes(self) -> list[list[Hashable]]:
        """The labels of each color that is in use, from the lowest color to the highest."""
        classes: dict[int, list[Hashable]] = {color: [] for color in np.unique(self.array).tolist()}
        for label, color in zip(self.graph.labels, self.array.tolist(), strict=True):
            classes[color].append(label)
        return list(classes.values())

    def to_json(self, **more: Any) -> str:
        """Describe the coloring as a JSON object. Its keys are text, whatever the labels were.

        Args:
            **more: Further entries for the object.

        Returns:
            The text of an object with ``colors``, ``num_colors``, ``num_vertices`` and ``num_edges``. A `Coloring`
            adds ``lower_bound`` and ``optimal``, and a `BestAttempt` adds ``conflicts``.

        Raises:
            ValueError: If two labels are the same as text.

        Example:
            >>> import json, networkx as nx, gym_gcp
            >>> json.loads(gym_gcp.color(nx.path_graph(2)).to_json())["colors"]
            {'0': 0, '1': 1}
        """
        colors = dict(zip(map(str, self.graph.labels), self.array.tolist(), strict=True))
        if len(colors) < self.graph.num_vertices:
            raise ValueError("two labels are the same as text, so JSON cannot tell them apart")
        sizes = {"num_vertices": self.graph.num_vertices, "num_edges": self.graph.num_edges}
        return json.dumps({"colors": colors} | self._figures() | sizes | more)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the coloring to a file, which is replaced in one step.

        Args:
            path: A ``.csv`` file gets the columns ``vertex`` and ``color``. A ``.json`` file gets `to_json`.

        Raises:
            ValueError: If the path has another ending.

        Example:
            >>> import networkx as nx, gym_gcp
            >>> gym_gcp.color(nx.petersen_graph()).save("colors.csv")
        """
        as_json = check_choice("file type", Path(path).suffix.lower(), OUTPUT_TYPES) == ".json"
        content = f"{self.to_json()}\n".encode() if as_json else to_csv([("vertex", "color"), *self.colors.items()])
        write_atomically(Path(path), content)

    def plot(
        self, path: str | os.PathLike[str] | None = None, *, pos: Any = None, ax: "Axes | None" = None
    ) -> "Figure":
        """Draw the colored graph.

        Args:
            path: A ``.png``, ``.svg`` or ``.pdf`` file to save the figure to.
            pos: Where to put the vertices: a point for each label, as NetworkX's layouts give, or an array of shape
                (n, 2) in the order of the labels. By default they are spread evenly.
            ax: The Matplotlib axes to draw on, on top of what they hold. By default there is a new figure.

        Returns:
            The figure.

        Raises:
            ValueError: If the path has another ending, or ``pos`` lacks a point for some vertex.

        Example:
            >>> import networkx as nx, gym_gcp
            >>> graph = nx.petersen_graph()
            >>> figure = gym_gcp.color(graph).plot("colors.svg", pos=nx.shell_layout(graph))
        """
        from gym_gcp.graphs.drawing import draw_coloring

        suffix = None if path is None else check_choice("file type", Path(path).suffix.lower(), PLOT_TYPES)
        figure = draw_coloring(self.graph, self.array, pos, ax)
        if path is not None and suffix:
            figure.savefig(picture := io.BytesIO(), format=suffix[1:])
            write_atomically(Path(path), picture.getvalue())
        return figure

    def _figures(self) -> dict[str, Any]:
        raise NotImplementedError

    def __repr__(self) -> str:
        return f"{type(self).__name__}({', '.join(f'{name}={value}' for name, value in self._figures().items())})"


@dataclass(frozen=True, eq=False, repr=False)
class Coloring(ColoredGraph):
    """A proper coloring, as `color` returns it. It has been checked that no edge joins two vertices of one color.

    Attributes:
        graph: The graph that was colored.
        array: The color of each vertex, in the order of ``graph.labels``.
        num_colors: The number of distinct colors. They count from 0, unless the constraints name some.
        seconds: The time spent solving, without imports, compilation and full garbage collections.
        network_choices: For a learned policy, how many vertices it chose. The others were forced or put off.
        interrupted: Whether Ctrl-C arrived, in which case this is the ``result`` of an `Interrupted`.
        checks: The constraint checks that a search spent.
        seconds_to_best: The seconds that it had spent when it last improved.
        checks_to_best: The checks that it had spent by then.
        facts: Other numbers that the method reports, such as a policy's ``reductions`` and ``samples``.
        history: The seconds and the number of colors at each improvement that the method reported.

    Example:
        >>> import networkx as nx
        >>> import gym_gcp
        >>> result = gym_gcp.color(nx.Graph([("Ada", "Bo"), ("Bo", "Cy")]))
        >>> result
        Coloring(num_colors=2, lower_bound=2, optimal=True)
        >>> result.colors
        {'Ada': 1, 'Bo': 0, 'Cy': 1}
    """

    num_colors: int
    seconds: float
    network_choices: int | None = None
    interrupted: bool = False
    checks: int = 0
    seconds_to_best: float = 0.0
    checks_to_best: int = 0
    facts: dict[str, float] = field(default_factory=dict)
    history: tuple[tuple[float, int], ...] = ()
    _proven_bound: int = field(default=0)

    @cached_property
    def lower_bound(self) -> int:
        """A number of colors that every coloring needs. It comes from the method's proof, or else from a clique."""
        return self._proven_bound or lower_bound(self.graph)

    @property
    def optimal(self) -> bool:
        """Whether ``num_colors`` is proven to be the fewest."""
        return self.num_colors == self.lower_bound

    def _figures(self) -> dict[str, Any]:
        return {"num_colors": self.num_colors, "lower_bound": self.lower_bound, "optimal": self.optimal}
