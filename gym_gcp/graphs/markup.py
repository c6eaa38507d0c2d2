"""The formats that NetworkX reads: GML and graph6."""

import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

import networkx as nx

from gym_gcp.graphs.convert import as_graph
from gym_gcp.graphs.graph import Graph


@contextmanager
def _parsing(what: str) -> Iterator[None]:
    """NetworkX reports a damaged file with errors of many types, and warns of attributes that we ignore."""
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except (nx.NetworkXError, SyntaxError, LookupError, TypeError, AttributeError, RecursionError, ValueError) as error:
        cause = re.sub(r"\bat \((\d+), \d+\)", r"at line \1", str(error).partition("\n")[0][:200])
        raise ValueError(f"{what}: {cause}") from None


def read_gml(data: bytes) -> Graph:
    """Vertices keep their labels if each has its own, and their ids otherwise."""
    text = re.sub(r"\bmultigraph\s+[01]\b", "", data.decode())
    with _parsing("it is not valid GML"):
        parsed = nx.parse_gml(re.sub(r"(\bgraph\s*\[)", r"\1 multigraph 1 ", text, count=1), label="id")
        labels = [label for _, label in parsed.nodes("label") if isinstance(label, str | int | float)]
    graph = as_graph(parsed)
    return replace(graph, labels=labels) if len(set(map(str, labels))) == graph.num_vertices else graph


def read_graph6(data: bytes) -> list[Graph]:
    """One graph on each line, with vertices labeled from 0."""
    graphs = []
    for line, text in enumerate(data.split(b"\n"), 1):
        if code := text.strip().removeprefix(b">>graph6<<"):
            with _parsing(f"line {line} is not valid graph6"):
                if not re.fullmatch(rb"[?-~]+", code):
                    raise ValueError("it has characters outside ? to ~")
                graphs.append(as_graph(nx.from_graph6_bytes(code)))
    return graphs
