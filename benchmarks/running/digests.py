"""Digests of the files and graphs that decide a benchmark's results, so that two versions never share a table."""

import hashlib
import importlib.util
import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from gym_gcp.graphs.graph import Graph

_SEPARATE_PACKAGES = ("agents", "benchmarks", "wrappers")
"""In a clone these lie beside ``gym_gcp``, which may or may not hold links to them."""
_OWN_SUFFIXES = (".py", ".csv", ".json", ".safetensors")


def digest(parts: Iterable[Any]) -> str:
    hashed = hashlib.sha256()
    for part in parts:
        hashed.update(part)
    return hashed.hexdigest()[:16]


def file_digest(path: str | os.PathLike[str]) -> str | None:
    """Return the digest of a file, or of the files in a folder, or ``None`` if there is nothing to read."""
    try:
        if Path(path).is_dir():
            return digest(f"{file.name} {file_digest(file)}".encode() for file in sorted(Path(path).glob("[!.]*.*")))
        with Path(path).open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()[:16]
    except OSError:
        return None


def package_folders() -> dict[str, Path]:
    """Return the folder of ``gym_gcp`` under the empty name, and that of each package that may lie outside it."""
    specs = {name: importlib.util.find_spec(f"gym_gcp.{name}".rstrip(".")) for name in ("", *_SEPARATE_PACKAGES)}
    return {name: Path(spec.origin).parent for name, spec in specs.items() if spec and spec.origin}


def own_files() -> dict[str, Path]:
    """Return gym-gcp's code, data and shipped weights, by their names within the installed package."""
    files = {}
    for package, root in package_folders().items():
        for folder, subfolders, names in os.walk(root):
            subfolders[:] = [name for name in subfolders if package or name not in _SEPARATE_PACKAGES]
            for path in (Path(folder, name) for name in names if name.endswith(_OWN_SUFFIXES)):
                files[Path(package, path.relative_to(root)).as_posix()] = path
    return files


def code_digest() -> str:
    return digest(f"{name} {file_digest(path)}".encode() for name, path in sorted(own_files().items()))


def graphs_digest(graphs: Iterable[Graph]) -> str:
    def parts(graph: Graph) -> tuple[Any, ...]:
        fixed = [graph.fixed.get(label) for label in graph.labels] if graph.fixed else None
        allowed = [sorted(graph.allowed.get(label, ())) for label in graph.labels] if graph.allowed else None
        return graph.indptr, graph.indices, repr((fixed, allowed, graph.line_graph_of is None)).encode()

    return digest(part for graph in graphs for part in parts(graph))
