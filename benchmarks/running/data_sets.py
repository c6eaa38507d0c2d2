"""From what the user names or passes as suites to `Suite` objects: their own graphs, files and folders too."""

import os
import zipfile
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from gym_gcp.benchmarks.running.entrants import unused_name
from gym_gcp.benchmarks.running.options import Options
from gym_gcp.benchmarks.running.suites import COMPOSITES, SUITES, Suite, find_suites
from gym_gcp.graphs.collection import GraphSet, graphs_of
from gym_gcp.graphs.datasets import catalog
from gym_gcp.graphs.generators.specs import is_spec
from gym_gcp.graphs.graph import Graph
from gym_gcp.graphs.io.folders import is_folder_or_pattern, read_path, short_name
from gym_gcp.graphs.io.reader import FileReader
from gym_gcp.problems.files import read_problem

COUNTS = ("count", "large_count")
_COLLECTIONS = (list, tuple, GraphSet, Iterator)


def resolve_suites(given: Sequence[Any], options: Options) -> tuple[list[str], list[Suite]]:
    """Return what to record the arguments as, and their suites. Each data set gets a name that no other group has."""
    named = {entry: find_suites(entry) for entry in given if _is_name(entry)}
    taken = {source for suites in named.values() for suite in suites for source in suite.sources}
    reader = FileReader(options._reading(), partial(_read_problem, options) if options.problem else None)
    names, suites, was_split = [], [], False
    asks_for_split = bool(options.split or options._split_rule())
    for entry in given:
        if _is_name(entry):
            names.append(entry)
            suites += named[entry]
            continue
        graphs, trains_on = _data_set(entry, options, reader), None
        if _is_split(entry, graphs, asks_for_split, bool(options.train)):
            if graphs._part:
                advice = "split" if options.split else "train"
                raise ValueError(
                    f"{graphs.name} is already a part of a split: give the whole set, or leave out {advice}"
                )
            if options.train:
                trains_on = GraphSet(graphs, os.fspath(entry) if _is_path(entry) else graphs.name)
            graphs, was_split = graphs.part(options.split or "test", **options._split_rule()), True
        taken.add(group := unused_name(graphs.name, taken))
        names.append(os.fspath(entry) if _is_path(entry) else group)
        own = Suite({group: len(graphs)}, graphs=graphs, names_graphs=not _is_file(entry), part=graphs._part)
        suites.append(replace(own, trains_on=trains_on))
    reader.check_used()
    if asks_for_split and not was_split:
        raise ValueError("split applies to a data set: give a folder, a list of graphs, or a pattern in quotes")
    if options.problem and not any(_is_path(entry) and not _is_name(entry) for entry in given):
        raise ValueError("problem applies to your own files and folders, and none is given")
    for name in COUNTS:
        if getattr(options, name) and not has_spec(given):
            raise ValueError(
                f"{name} is the number of graphs to draw from a spec, and there is no spec among these suites"
            )
    return names, suites


def has_spec(given: Sequence[Any]) -> bool:
    """Whether any of these suites draws graphs, so that the `COUNTS` apply."""
    suites = (suite for entry in given if _is_name(entry) for suite in find_suites(entry))
    return any(is_spec(source) for suite in suites for source in suite.sources)


def _is_split(entry: Any, graphs: GraphSet, asks_for_split: bool, trains: bool) -> bool:
    """Training splits what is a collection by its form. As in ``gym-gcp train``, a file is split only on request."""
    is_folder = is_folder_or_pattern(entry)
    on_request = is_folder or len(graphs) > 1 or bool(graphs._part)
    for_training = is_folder or isinstance(entry, _COLLECTIONS)
    return (asks_for_split and on_request) or (trains and for_training)


def _is_path(entry: Any) -> bool:
    return isinstance(entry, str | os.PathLike)


def _is_file(entry: Any) -> bool:
    return _is_path(entry) and Path(entry).is_file()


def _is_name(entry: Any) -> bool:
    """Whether it is text that names something built in, or nothing at all. A `Path` never is."""
    if not isinstance(entry, str):
        return False
    is_built_in = entry in SUITES or entry in COMPOSITES or entry in catalog() or is_spec(entry)
    return is_built_in or not entry or not (_is_file(entry) or is_folder_or_pattern(entry))


def _holds_model(path: Path) -> bool:
    if path.suffix != ".zip" or not zipfile.is_zipfile(path):
        return path.suffix == ".safetensors"
    with zipfile.ZipFile(path) as archive:
        return "model.json" in archive.namelist()


def _data_set(entry: Any, options: Options, reader: FileReader) -> GraphSet:
    if _is_file(entry) and _holds_model(Path(entry)):
        raise ValueError(
            f"{entry} is a model and not a graph: give each model after its own --model, "
            'and put a pattern in quotes, as in --model "runs/*/model.best.zip"'
        )
    if _is_path(entry):
        graphs = read_path(entry, reader)
        return GraphSet(graphs, os.fspath(entry) if _is_file(entry) else short_name(entry))
    if isinstance(entry, _COLLECTIONS):
        if options.problem:
            raise ValueError("problem applies to files and folders, and not to a list")
        items: Sequence[Any] = entry if isinstance(entry, GraphSet) else list(entry)
        for name in (item for item in items if _is_name(item) and not Path(item).exists()):
            raise ValueError(f"a list holds graphs and files, and {name!r} is neither: give each suite as an argument")
        return items if isinstance(items, GraphSet) else GraphSet(graphs_of(items, reader))
    (graph,) = GraphSet(entry)
    return GraphSet(graph, graph.name or "graph")


def _read_problem(options: Options, path: Path, **reading: Any) -> list[Graph]:
    details: dict[str, Any] = {"commutation": options.commutation, "distance": options.distance}
    return [read_problem(path, str(options.problem), **details, **reading)]
