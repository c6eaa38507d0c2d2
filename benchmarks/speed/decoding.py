"""How fast the shipped policy colors, beside NetworkX's DSATUR and our searches."""

import statistics
import warnings

import networkx as nx
import psutil

from gym_gcp.agents.lomac.algorithm import LOMAC
from gym_gcp.benchmarks.reporting.formats import markdown
from gym_gcp.benchmarks.running.controls import untrained_by_beliefs
from gym_gcp.benchmarks.speed import Conditions
from gym_gcp.benchmarks.speed.timing import in_fresh_process, medians, peak_memory, timed
from gym_gcp.coloring import color
from gym_gcp.graphs.datasets import find_local, load_dataset
from gym_gcp.graphs.generators.specs import generate
from gym_gcp.graphs.graph import Graph

_LARGE = [(size, density) for size in (1000, 2000, 4000) for density in (0.1, 0.25, 0.5)]
_SEARCHES = ("learned_search", "tabucol", "partialcol", "head")
_GRAPHS, _PATIENCE, _SEED = 3, 20, 12


def measure(conditions: Conditions) -> str:
    """Both sides start from NetworkX graphs, so conversion and verification are part of our time."""
    device, scale = conditions.device, conditions.scale
    model = LOMAC.pretrained(device=device)
    model.color(generate("er:n=60,p=0.3", 2))
    size, count = max(int(1000 * scale), 20), max(int(1000 * scale), 2)
    rows = [
        _beside_networkx(model, f"ER-{size}", generate(f"er:n={size},p=0.15", 1)),
        _beside_networkx(model, f"{count} x ER-40, one batch", generate("er:n=40,p=0.15", count)),
    ]
    if find_local("pubmed"):
        pubmed = load_dataset("pubmed")
        rows.append(["Pubmed", f"{timed(lambda: model.color(pubmed))():.3f}", "", "", ""])
    rows.append(in_fresh_process(_large_graph, device, max(int(100_000 * scale), 100)))
    return markdown([f"decoding on {model.device}", "seconds", "NetworkX DSATUR", "speed-up", "notes"], rows)


def _beside_networkx(model: LOMAC, name: str, graphs: list[Graph]) -> list[str]:
    inputs = [graph.to_networkx() for graph in graphs]
    contestants = {
        "ours": timed(lambda: model.color(inputs)),
        "theirs": timed(lambda: [nx.greedy_color(graph, "DSATUR") for graph in inputs]),
    }
    ours, theirs = medians(contestants, 3).values()
    return [name, f"{ours:.3f}", f"{theirs:.3f}", f"{theirs / ours:.1f}", ""]


def _large_graph(device: str, size: int) -> list[str]:
    model, (graph,) = LOMAC.pretrained(device=device), generate(f"gnm:n={size},m={10 * size}", 1)
    results = []
    peak = peak_memory(psutil.Process(), lambda: results.append(model.color(graph)))
    result = results[0]
    rivals = ", ".join(f"{method} {color(graph, method).num_colors}" for method in ("dsatur", "rlf"))
    notes = f"peak memory {peak / 1e9:.2f} GB; {result.num_colors} colors ({rivals})"
    return [f"G({size:,}, {10 * size:,})", f"{result.seconds:.3f}", "", "", notes]


def beside_the_searches(conditions: Conditions) -> str:
    """How long the fastest search needs to reach the policy's count. Times are medians, and colors are means."""
    rows = []
    for size, density in _LARGE:
        graphs = generate(f"er:n={max(int(size * conditions.scale), 20)},p={density}", _GRAPHS, _SEED)
        color(graphs[0], "lomac")
        passes = [color(graph, "lomac") for graph in graphs]
        controls = [[color(graph, method) for graph in graphs] for method in (untrained_by_beliefs, "rlf")]
        counts = [f"{statistics.mean(own.num_colors for own in results):.1f}" for results in (passes, *controls)]
        ours, rivals = statistics.median(own.seconds for own in passes), dict[str, float]()
        for search in _SEARCHES:
            limit = min([_PATIENCE * ours, *rivals.values()])  # a slower search need not finish
            with warnings.catch_warnings(action="ignore", category=UserWarning):
                runs = [color(own.graph, search, limit, target=own.num_colors) for own in passes]
            rivals[search] = statistics.median(run.seconds for run in runs)
        best = min(rivals, key=rivals.__getitem__)
        ratio = f"over {_PATIENCE}" if rivals[best] >= _PATIENCE * ours else f"{rivals[best] / ours:.1f} ({best})"
        rows.append([f"G({graphs[0].num_vertices:,}, {density})", *counts, f"{ours:.3f}", ratio])
    return markdown(["graphs", "colors", "untrained", "RLF", "seconds", "the search's time, as a multiple"], rows)
