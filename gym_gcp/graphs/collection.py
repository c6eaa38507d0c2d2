"""A data set of graphs, and its parts for training, validation and testing."""

import os
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple, overload

from gym_gcp._utils.checks import check_choice
from gym_gcp.graphs.convert import as_graph
from gym_gcp.graphs.generators.specs import is_spec
from gym_gcp.graphs.graph import Graph
from gym_gcp.graphs.io.folders import read_path, short_name
from gym_gcp.graphs.io.reader import FileReader
from gym_gcp.graphs.splitting import DEFAULT_SHARE, PARTS, SplitRule


class GraphSet(Sequence[Graph]):
    r"""A named sequence of graphs that cannot be changed. An environment's ``graphs`` takes one.

    Args:
        source: A folder, a glob pattern, a file of one or more graphs, or a list of these and of anything that
            `as_graph` takes. A folder includes its subfolders, but no hidden files, README or the like. In a
            pattern, ``**`` stands for any depth of folders. Files are read in the order of their paths.
        name: A name for reports. By default it is that of the folder, pattern or file.
        **reading: Options of `read_graph` for every file: ``format``, ``columns``, ``separator``, ``header``,
            ``encoding``, ``comments``, and ``index`` to take one graph of each file.

    Raises:
        ValueError: If there is no graph, if a file is refused, if there are options and no file, or if the files of
            one folder or pattern differ in their suffix, which suggests that some are not graphs.
        FileNotFoundError: If a path neither exists nor matches a file.
        TypeError: If an item is not a graph.

    Example:
        >>> import pathlib, gym_gcp
        >>> pathlib.Path("paths").mkdir()
        >>> for size in (2, 3, 4):
        ...     _ = pathlib.Path(f"paths/{size}.txt").write_text("".join(f"{v} {v + 1}\n" for v in range(size)))
        >>> graphs = gym_gcp.GraphSet("paths")
        >>> graphs.name, [graph.num_edges for graph in graphs]
        ('paths', [2, 3, 4])
    """

    __slots__ = ("_graphs", "_name", "_part")
    _graphs: tuple[Graph, ...]
    _name: str
    _part: str | None

    def __init__(self, source: Any, name: str | None = None, **reading: Any) -> None:
        if name is not None and not isinstance(name, str):
            raise ValueError(f"name must be a string, not {name!r}")
        reader = FileReader(reading)
        self._graphs = tuple(graphs_of(source, reader))
        reader.check_used()
        if not self._graphs:
            raise ValueError("a GraphSet needs at least one graph")
        if name is None and isinstance(source, str | os.PathLike):
            name = short_name(source)
        elif name is None:
            name = source.name if isinstance(source, GraphSet) else "graphs"
        self._name = name
        self._part = source._part if isinstance(source, GraphSet) else None

    @property
    def name(self) -> str:
        """The name of the data set, for reports."""
        return self._name

    def split(self, validation: float = DEFAULT_SHARE, test: float = DEFAULT_SHARE, seed: int = 0) -> Split:
        """Part the graphs at random into those for training, validation and testing.

        A graph's part depends only on the edges of the graphs, the shares and the seed. The names, order and
        location of the files do not matter, and the test part does not depend on ``validation``. Graphs with the
        same edges between the same vertex numbers count as one, and stay together. Adding or removing a graph can
        move others to another part.

        Args:
            validation: The share of the graphs for choosing between models. It is rounded to at least one graph.
            test: The share of the graphs for the final result. It is rounded to at least one graph.
            seed: The seed of the choice.

        Returns:
            The three parts, each in the order of this set.

        Raises:
            ValueError: If a part would be empty. To do without one, call `part` with a share of 0.

        Example:
            >>> import gym_gcp
            >>> train, validation, test = gym_gcp.GraphSet(gym_gcp.generate("er:n=20,p=0.3", 50)).split(test=0.2)
            >>> len(train), len(validation), len(test)
            (35, 5, 10)
        """
        parts = SplitRule(validation, test, seed).apply(self, self.name)
        return Split(*(self._named_part(part, parts[part]) for part in PARTS))

    def part(
        self, part: str, validation: float = DEFAULT_SHARE, test: float = DEFAULT_SHARE, seed: int = 0
    ) -> GraphSet:
        """Get one part of the `split` with these arguments. The share of another part may be 0.

        Args:
            part: ``"train"``, ``"validation"`` or ``"test"``.
            validation: The share of the graphs for choosing between models.
            test: The share of the graphs for the final result.
            seed: The seed of the choice.

        Returns:
            The graphs of that part.

        Raises:
            ValueError: If there is no such part, or if it or the training part would be empty.

        Example:
            >>> import gym_gcp
            >>> gym_gcp.GraphSet(gym_gcp.generate("er:n=20,p=0.3", 50), "mine").part("train", test=0)
            GraphSet(name='mine (train)', 45 graphs)
        """
        check_choice("part", part, PARTS)
        return self._named_part(part, SplitRule(validation, test, seed).apply(self, self.name)[part])

    def _named_part(self, part: str, graphs: list[Graph]) -> GraphSet:
        if not graphs:
            raise ValueError(f"the {part} part of {self.name} would be empty, since its share is 0")
        named = GraphSet(graphs, f"{self.name} ({part})")
        named._part = part
        return named

    def __len__(self) -> int:
        return len(self._graphs)

    def __iter__(self) -> Iterator[Graph]:
        return iter(self._graphs)

    @overload
    def __getitem__(self, index: int) -> Graph: ...

    @overload
    def __getitem__(self, index: slice) -> Sequence[Graph]: ...

    def __getitem__(self, index: int | slice) -> Graph | Sequence[Graph]:
        return self._graphs[index]

    def __deepcopy__(self, memo: dict[int, Any]) -> GraphSet:
        return self

    def __repr__(self) -> str:
        return f"GraphSet(name={self.name!r}, {len(self)} graph{'s' * (len(self) > 1)})"


class Split(NamedTuple):
    """The parts of a data set, as `GraphSet.split` returns them.

    Attributes:
        train: The graphs to learn from.
        validation: The graphs for choosing between models and settings.
        test: The graphs for the final result.

    Example:
        >>> import gym_gcp
        >>> gym_gcp.GraphSet(gym_gcp.generate("er:n=20,p=0.3", 50), "mine").split().test
        GraphSet(name='mine (test)', 5 graphs)
    """

    train: GraphSet
    validation: GraphSet
    test: GraphSet


def graphs_of(source: Any, reader: FileReader) -> list[Graph]:
    """Return the graphs of anything that a `GraphSet` takes as its source."""
    if is_spec(source):
        raise ValueError(f"{source!r} is a spec and not a file: draw its graphs with gym_gcp.generate(spec, count)")
    if isinstance(source, str | os.PathLike):
        return read_path(source, reader)
    if isinstance(source, list | tuple | GraphSet | Iterator):
        return [graph for item in source for graph in graphs_of(item, reader)]
    return [as_graph(source)]
