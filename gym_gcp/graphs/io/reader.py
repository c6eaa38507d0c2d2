"""Reading many files with one set of the options of `read_graph`."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from gym_gcp._utils.checks import check_choice
from gym_gcp.graphs.graph import Graph
from gym_gcp.graphs.io.files import checked_options, read_graph, read_graphs
from gym_gcp.graphs.io.options import DEFAULT_ENCODING

READER_OPTIONS = ("format", "columns", "separator", "header", "encoding", "index", "comments")


def given_reading(options: Mapping[str, Any] | None) -> dict[str, Any]:
    """Check options of `read_graph`, and return those that are not ``None``, in the form that JSON gives back."""
    for name in options or ():
        check_choice("reader option", name, READER_OPTIONS)
    given = {name: value for name, value in (options or {}).items() if value is not None}
    checked_options(**dict.fromkeys(READER_OPTIONS) | {"encoding": DEFAULT_ENCODING} | given)
    return {name: list(value) if isinstance(value, tuple) else value for name, value in given.items()}


def _read_chosen(path: Path, **options: Any) -> list[Graph]:
    return [read_graph(path, **options)] if "index" in options else read_graphs(path, **options)


class FileReader:
    """Returns the graphs of each file that it is called with, as ``read`` finds them under the ``options``."""

    def __init__(self, options: Mapping[str, Any] | None, read: Callable[..., list[Graph]] | None = None) -> None:
        self.options, self._read, self._was_used = given_reading(options), read or _read_chosen, False

    def __call__(self, path: Path) -> list[Graph]:
        self._was_used = True
        return self._read(path, **self.options)

    def check_used(self) -> None:
        """Refuse options that have had no file to apply to."""
        if self.options and not self._was_used:
            raise ValueError(f"{next(iter(self.options))} says how to read your own graph files, and none is given")
