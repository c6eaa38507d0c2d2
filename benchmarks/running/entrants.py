"""What the user enters in a benchmark as ``methods`` and ``model``, under the name of each row."""

import glob
import itertools
import os
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from gym_gcp.graphs.io.folders import is_pattern

TRAINED = "trained"
"""The name of the row for the user's model."""
_MODEL_SUFFIXES = (".zip", ".safetensors", ".json")


class Entrant(NamedTuple):
    """A method, a model or a model's file. One of several training seeds has the name of their row as ``pool``."""

    name: str
    value: Any
    pool: str | None = None


def is_model_file(value: Any) -> bool:
    return isinstance(value, os.PathLike) or (isinstance(value, str) and value.endswith(_MODEL_SUFFIXES))


def as_list(value: Any) -> list[Any]:
    if value is None:
        return []
    return list(value) if isinstance(value, Sequence) and not isinstance(value, str) else [value]


def unused_name(name: str, taken: Collection[str]) -> str:
    numbered = (f"{name} ({number})" for number in itertools.count(2))
    return next(other for other in itertools.chain([name], numbered) if other not in taken)


def entered_methods(methods: Sequence[Any] | Mapping[str, Any]) -> list[Entrant]:
    if isinstance(methods, Mapping):
        return list(_named(methods, is_file=False))
    values = list(_expanded(methods, is_file=False))
    labels, entrants = iter(file_labels(list(filter(is_model_file, values)))), dict[str, Entrant]()
    for value in values:
        if isinstance(value, str) and not is_model_file(value):
            name = value
        else:
            label = next(labels) if is_model_file(value) else getattr(value, "__name__", type(value).__name__)
            name = unused_name(label, [*entrants, *(other for other in values if isinstance(other, str))])
        entrants[name] = Entrant(name, value)
    return list(entrants.values())


def entered_models(model: Any) -> list[Entrant]:
    if isinstance(model, Mapping):
        return list(_named(model, is_file=True))
    files = list(_expanded(as_list(model), is_file=True))
    names = [TRAINED] if len(files) == 1 else [f"{TRAINED}:{label}" for label in file_labels(files)]
    return list(map(Entrant, names, files, strict=True))


def _named(given: Mapping[str, Any], is_file: bool) -> Iterator[Entrant]:
    """Several values under one name are training seeds."""
    for name, value in given.items():
        values = list(_expanded(as_list(value), is_file))
        if not (isinstance(name, str) and name and values):
            raise ValueError(f"each row needs a name, and a method or model: {name!r} has {value!r}")
        if len(values) == 1:
            yield Entrant(name, values[0])
        else:
            labels = file_labels(values) if is_file or all(map(is_model_file, values)) else range(len(values))
            yield from (Entrant(f"{name}:{label}", own, name) for label, own in zip(labels, values, strict=True))


def _expanded(values: Iterable[Any], is_file: bool) -> Iterator[Any]:
    """Replace each pattern by the model files that match it."""
    for value in values:
        if is_file and not isinstance(value, str | os.PathLike):
            raise ValueError(f"model takes files: give a {type(value).__name__} among the methods instead")
        if not ((is_file or is_model_file(value)) and is_pattern(value)):
            yield value
        elif matches := sorted(glob.glob(os.fspath(value), recursive=True)):  # noqa: PTH207 (it may be absolute)
            yield from matches
        else:
            raise FileNotFoundError(f"no model file matches {value}")


def file_labels(files: Sequence[str | os.PathLike[str]]) -> list[str]:
    """Name files by their stems, or else by where their paths differ: ``seed0`` for ``runs/seed0/model.zip``."""
    paths = [Path(os.path.abspath(file)) for file in files]  # noqa: PTH100 (a link keeps its own name)
    if len(set(paths)) < len(paths):
        raise ValueError("the same model file is given twice")
    stems = [path.stem if path.suffix in _MODEL_SUFFIXES else path.name for path in paths]
    if len(set(stems)) == len(paths):
        return stems
    shared = set.intersection(*(set(path.parts) for path in paths))
    labels = ["/".join(part for part in path.parts if part not in shared) for path in paths]
    return labels if all(labels) and len(set(labels)) == len(paths) else [os.fspath(file) for file in files]
