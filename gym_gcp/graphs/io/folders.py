"""Reading all the graph files of a folder, or all that match a glob pattern."""

import glob
import os
import re
from collections import Counter
from collections.abc import Callable
from pathlib import Path

from gym_gcp.graphs.graph import Graph
from gym_gcp.graphs.io.archives import content_suffix
from gym_gcp.graphs.io.files import few_header_messages, read_graphs

_DOCUMENT = re.compile(r"(readme|licen[sc]e|citation|changelog)(\.(txt|md|rst|cff))?", re.IGNORECASE)


def is_pattern(path: str | os.PathLike[str]) -> bool:
    """Whether ``path`` has a wildcard, and is not the name of something that exists."""
    return any(wildcard in os.fspath(path) for wildcard in "*?[") and not os.path.lexists(path)


def is_folder_or_pattern(source: object) -> bool:
    """Whether ``source`` is a path that stands for any number of files."""
    return isinstance(source, str | os.PathLike) and (Path(source).is_dir() or is_pattern(source))


def read_path(path: str | os.PathLike[str], read: Callable[[Path], list[Graph]] = read_graphs) -> list[Graph]:
    """Read the graphs of a file, a folder or a pattern, in the order of their paths.

    A graph in a subfolder has that subfolder in its name, since files in two folders are often named alike.
    """
    if not is_folder_or_pattern(path):
        return read(Path(path))
    root, pattern = _root_and_pattern(Path(path))
    files = _matching_files(root, pattern)
    if not files and pattern:
        raise FileNotFoundError(f"no such graph file, and no file matches it as a pattern: {path}")
    if not files:
        raise ValueError(f"the folder {path} has no files of graphs")
    _refuse_strays(files, path, root)
    with few_header_messages():
        found = [(file.parent.relative_to(root), graph) for file in files for graph in read(file)]
    return [graph.named((subfolder / graph.name).as_posix()) for subfolder, graph in found]


def short_name(path: str | os.PathLike[str]) -> str:
    """Return the name of a file or folder without its location. A pattern keeps the folder that it starts in."""
    root, pattern = _root_and_pattern(Path(path))
    return Path(root.resolve().name, pattern).as_posix()


def _root_and_pattern(path: Path) -> tuple[Path, str]:
    """Part a path where its wildcards begin. Those in the name of an existing folder are ordinary characters."""
    root = next(part for part in (path, *path.parents) if not is_pattern(part))
    return root, "" if root == path else str(path.relative_to(root))


def _matching_files(root: Path, pattern: str) -> list[Path]:
    """List the matching files and those below the matching folders, in order and without hidden files and documents."""
    found = glob.glob(pattern, root_dir=root, recursive=True)  # noqa: PTH207 (Path.glob would match hidden files)
    matches = [root / match for match in found] if pattern else [root]
    below = (
        path
        for folder in filter(Path.is_dir, matches)
        for path in folder.rglob("*")
        if not any(part.startswith(".") for part in path.relative_to(folder).parts)
    )
    # A broken link counts, so that reading it fails and the set does not silently lose a graph.
    paths = (path for path in {*matches, *below} if path.is_file() or not path.exists())
    files = (path for path in paths if not _DOCUMENT.fullmatch(path.name))
    return sorted(files, key=lambda path: path.parts)


def _refuse_strays(files: list[Path], source: str | os.PathLike[str], root: Path) -> None:
    """Notes and saved colorings can pass for edge lists, so a file unlike the others is not trusted."""
    usual = Counter(map(content_suffix, files)).most_common(1)[0][0]
    for stray in (file for file in files if content_suffix(file) != usual):
        graphs = [file for file in files if content_suffix(file) == usual]
        depth = "**" if any(file.parent != root for file in graphs) else ""
        compression = "*" if any(file.suffix.lower() != usual for file in graphs) else ""
        pattern = Path(root, depth, f"*{usual}{compression}").as_posix()
        raise ValueError(
            f"{stray} does not end in {usual!r} like other files in {source}; move whatever is not a graph away, or "
            f"choose the graph files with a pattern such as '{pattern}'"
        )
