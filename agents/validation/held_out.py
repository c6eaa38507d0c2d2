"""Which of the graphs that a training command is given it trains on, and which it holds back."""

import hashlib
import os
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from gym_gcp._utils.checks import check_choice
from gym_gcp.envs.source import parse_graphs
from gym_gcp.graphs.collection import GraphSet
from gym_gcp.graphs.generators.specs import Spec, generate, is_spec
from gym_gcp.graphs.graph import Graph
from gym_gcp.graphs.io.folders import is_folder_or_pattern, read_path, short_name
from gym_gcp.graphs.io.reader import FileReader
from gym_gcp.graphs.splitting import SplitRule, fingerprint

VALIDATION_STREAM = 0x7A11D << 32
"""The seed of a spec's validation graphs. It is far from the seeds of training, and from those of the benchmark."""

_FEWEST_DRAWN, _MOST_DRAWN, _DRAWN_EDGES = 10, 200, 200_000


class Parts(NamedTuple):
    """The items of ``graphs=`` to train on, in their given order, and the graphs that are held back."""

    train: list[Any]
    validation: list[Graph]
    test: list[Graph]

    def digest(self) -> str:
        """Return a text that changes whenever other graphs are held back. It is empty if none are."""
        sides = [b"".join(sorted(set(map(fingerprint, side)))) for side in (self.validation, self.test)]
        return hashlib.sha256(b"|".join(sides)).hexdigest()[:16] if any(sides) else ""

    def without(self, graphs: list[Graph]) -> Parts:
        """Return the parts with none of these graphs left for training or validation."""
        return Parts(_without(self.train, graphs), _without(self.validation, graphs), self.test)


def hold_out(
    graphs: Any, split: Mapping[str, Any], reading: Mapping[str, Any] | None = None, split_files: bool = False
) -> Parts:
    """Split each folder, pattern and `GraphSet` on its own, so that its parts are those that any other command sees.

    Args:
        graphs: Anything that an environment's ``graphs`` takes. Specs and functions are trained on.
        split: Those arguments of `GraphSet.split` that the user gave.
        reading: Options of `read_graph`, for every file.
        split_files: Whether single files and graphs are split too, as one set. With any ``split`` they always are.
    """
    rule = SplitRule(**{check_choice("split field", key, vars(SplitRule())): value for key, value in split.items()})
    sources = list(graphs) if isinstance(graphs, list | tuple) else [graphs]
    # A recipe repeats a source to give it more weight.
    keys = [os.fspath(source) if isinstance(source, str | os.PathLike) else id(source) for source in sources]
    distinct = dict(zip(keys, sources, strict=True))
    reader = FileReader(reading)
    items = {key: _items_of(source, reader) for key, source in distinct.items()}
    reader.check_used()
    sets, loose = list[tuple[str, list[Graph]]](), list[Graph]()
    for key, source in distinct.items():
        if isinstance(source, GraphSet) or is_folder_or_pattern(source):
            sets.append((source.name if isinstance(source, GraphSet) else short_name(source), items[key]))
        elif split_files or split:
            loose += (item for item in items[key] if isinstance(item, Graph))
    if loose:
        sets.append(("the list of graphs", loose))
    if split and not sets:
        raise ValueError("a split applies to folders, patterns and files; a spec gives fresh graphs and needs none")
    parts = [rule.apply(members, name) for name, members in sets]
    test = [graph for own in parts for graph in own["test"]]
    validation = _without([graph for own in parts for graph in own["validation"]], test)
    train = _without(parse_graphs([item for key in keys for item in items[key]]), validation + test)
    if not train:
        raise ValueError("every graph is held back by one of the data sets, which leaves none to train on")
    return Parts(train, validation, test)


def _items_of(source: Any, reader: FileReader) -> list[Any]:
    if isinstance(source, str | os.PathLike) and not is_spec(source):
        return read_path(source, reader)
    return parse_graphs(source)


def resumed_reading(saved: Mapping[str, Any], given: Mapping[str, Any], same_graphs: bool) -> dict[str, Any]:
    """Return the reader options of a resumed run. The saved ones belong to the graphs that it began with."""
    if same_graphs and any(saved.get(name) != value for name, value in given.items()):
        raise ValueError(
            "resuming cannot change how the run's files are read: "
            "leave out options such as --header and --columns, or start a new run without --resume"
        )
    return dict(saved if same_graphs else given)


def _without(items: list[Any], held: list[Graph]) -> list[Any]:
    """Two data sets may share a graph, and put it in different parts."""
    known = set(map(fingerprint, held))
    return [item for item in items if not (known and isinstance(item, Graph) and fingerprint(item) in known)]


def draw_validation(items: Iterable[Any], count: int | None = None) -> list[Graph]:
    """Draw about ``count`` graphs in all from the specs among ``items``. By default, fewer the larger they are."""
    specs = [item for item in items if isinstance(item, Spec)]
    if not specs:
        return []
    if count is None:
        size = sum(spec.max_vertices + spec.max_edges for spec in specs) / len(specs)
        count = min(max(round(_DRAWN_EDGES / size), _FEWEST_DRAWN), _MOST_DRAWN)
    shares = [max(count // len(specs) + (index < count % len(specs)), 1) for index in range(len(specs))]
    return [
        graph
        for index, (spec, share) in enumerate(zip(specs, shares, strict=True))
        for graph in generate(spec.text, share, VALIDATION_STREAM + index)
    ]
