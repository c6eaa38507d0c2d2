"""How fast DSATUR is, beside rustworkx's and igraph's, and from a file on the command line."""

import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pandas as pd
import psutil

from gym_gcp.benchmarks.formats import markdown
from gym_gcp.benchmarks.speed import Conditions
from gym_gcp.benchmarks.speed.timing import installed, medians, peak_memory, timed
from gym_gcp.coloring import color
from gym_gcp.graphs.graph import Graph
from gym_gcp.graphs.specs import generate


def _peers() -> dict[str, tuple[Callable[[Any], Any], Callable[[Any], Any]]]:
    """For each installed peer, its conversion from NetworkX and its DSATUR."""
    peers: dict[str, Any] = {}
    if installed("rustworkx"):
        import rustworkx as rx

        peers["rustworkx"] = (
            rx.networkx_converter,
            lambda g: rx.graph_greedy_color(g, strategy=rx.ColoringStrategy.Saturation),
        )
    if installed("igraph"):
        import igraph

        peers["igraph"] = igraph.Graph.from_networkx, lambda g: g.vertex_coloring_greedy("dsatur")
    return peers


def beside_peers(conditions: Conditions) -> str:
    """Ours includes verification and the dictionary of colors. igraph takes quadratic time on the large graph."""
    sizes = [max(int(size * conditions.scale), 10) for size in (1000, 100_000)]
    rows = [[name, "", "not installed", "", ""] for name in ("rustworkx", "igraph") if name not in _peers()]
    for spec, skipped in ((f"er:n={sizes[0]},p=0.15", ""), (f"ba:n={sizes[1]},m=4", "igraph")):
        (graph,) = generate(spec, 1)
        original = graph.to_networkx()
        for name, peer in _peers().items():
            if name != skipped:
                rows += _rows(spec, graph, original, name, peer)
    return markdown(["DSATUR", "our ms", "peer", "its ms", "speed-up"], rows)


def _rows(spec: str, graph: Graph, original: Any, name: str, peer: Any) -> list[list[str]]:
    work: dict[str, Callable[[], Any]] = {
        "own": lambda: color(graph, "dsatur").colors,
        "converted": lambda: color(original, "dsatur").colors,
    }
    convert, solve = peer
    theirs = convert(original)
    work |= {"their own": lambda: solve(theirs), "conversion": lambda: convert(original)}
    own, converted, their_own, conversion = medians({key: timed(job) for key, job in work.items()}, 7).values()
    return [
        [title, f"{1000 * ours:.2f}", rival, f"{1000 * its:.2f}", f"{its / ours:.1f}"]
        for title, ours, rival, its in (
            (spec, own, name, their_own),
            (f"{spec}, from NetworkX", converted, f"converting to {name}", conversion),
        )
    ]


def write_dimacs(graph: Graph, path: Path) -> None:
    path.write_text(f"p edge {graph.num_vertices} {graph.num_edges}\n")
    pd.DataFrame(graph.edges + 1, ["e"] * graph.num_edges).to_csv(path, sep=" ", header=False, mode="a")


def from_files(conditions: Conditions) -> str:
    """``gym-gcp color FILE --json`` in a new process, once its kernels are compiled."""
    size, rows = max(int(1_000_000 * conditions.scale), 100), []
    with tempfile.TemporaryDirectory() as folder:
        for spec, method in (("gnm:n=50,m=200", "auto"), (f"gnm:n={size},m={10 * size}", "dsatur")):
            (graph,) = generate(spec, 1)
            write_dimacs(graph, Path(folder, "graph.col"))
            pd.DataFrame(graph.edges).to_csv(Path(folder, "graph.csv"), index=False, header=["source", "target"])
            for name in ("graph.col", "graph.csv"):
                seconds, peak = min(_run_color(Path(folder, name), method, graph) for _ in range(2))
                rows.append([f"{name}, {graph.num_edges:,} edges", method, f"{seconds:.2f}", f"{peak / 1e9:.2f}"])
    return markdown(["gym-gcp color", "method", "seconds", "peak GB"], rows)


def _run_color(path: Path, method: str, graph: Graph) -> tuple[float, int]:
    command = [sys.executable, "-m", "gym_gcp", "color", str(path), "--method", method, "--json"]
    with path.with_suffix(".json").open("w+") as answer:
        started, process = time.perf_counter(), subprocess.Popen(command, stdout=answer, stderr=subprocess.DEVNULL)
        peak = peak_memory(psutil.Process(process.pid), process.wait)
        seconds = time.perf_counter() - started
        answer.seek(0)
        if process.returncode or json.load(answer)["num_edges"] != graph.num_edges:
            raise ValueError(f"gym-gcp color failed on {path.name}")
    return seconds, peak
