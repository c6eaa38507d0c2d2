"""Graphs and plain reference implementations that several test modules share."""

import contextlib
import importlib.util
import itertools
import resource
import tomllib
from pathlib import Path

import networkx as nx
import numpy as np
from hypothesis import strategies as st

PROJECT = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text(encoding="utf-8"))
PACKAGES = PROJECT["tool"]["setuptools"]

ONE_WAY = "GraphColoring-OneWay-v0"
CONVENTIONAL = "GraphColoring-Conventional-v0"
REPAIR = "GraphColoring-Repair-v0"

CORNER_CASES = {
    "one vertex": nx.empty_graph(1),
    "no edges": nx.empty_graph(6),
    "complete": nx.complete_graph(7),
    "triangle": nx.complete_graph(3),
    "disconnected": nx.disjoint_union_all([nx.cycle_graph(5), nx.empty_graph(2), nx.complete_graph(4)]),
    "star": nx.star_graph(150),
    "over 64 colors": nx.complete_graph(70),
}


def source_files():
    """Each module's file, by its name below gym_gcp. No symbolic link is needed to find them."""
    for package in PACKAGES["package-dir"]:
        folder = Path(importlib.util.find_spec(package).origin).parent
        for path in folder.rglob("*.py"):
            yield ".".join([*package.split(".")[1:], *path.relative_to(folder).with_suffix("").parts]), path


@st.composite
def graphs(draw, max_vertices=12):
    size = draw(st.integers(1, max_vertices))
    return nx.gnp_random_graph(size, draw(st.floats(0, 1)), seed=draw(st.integers(0, 10_000)))


def is_proper(graph, colors):
    return set(colors) == set(graph) and all(colors[u] != colors[v] for u, v in graph.edges if u != v)


def chromatic_number(graph):
    """By trying every assignment."""
    order = list(graph)

    def extend(colors, limit):
        if len(colors) == len(order):
            return True
        vertex = order[len(colors)]
        options = set(range(min(limit, max(colors.values(), default=-1) + 2))) - {colors.get(u) for u in graph[vertex]}
        return any(extend(colors | {vertex: color}, limit) for color in options)

    return next(limit for limit in itertools.count() if extend({}, limit))


def valid_colors(graph, colors, vertex):
    """Definition 5."""
    return set(colors.values()) - {colors.get(u) for u in graph[vertex]}


def colored_share(graph, colors):
    """Definitions 1 and 2, over the number of edges."""
    return sum(u in colors or v in colors for u, v in graph.edges) / max(graph.number_of_edges(), 1)


def potential(graph, colors):
    """Eq. 6."""
    return len(colors) - len(set(colors.values())) + colored_share(graph, colors)


def attributes(graph, colors):
    """Definitions 3 and 5 to 8."""
    max_degree = max(1, *(degree for _, degree in graph.degree))
    return np.array(
        [
            [
                colors.get(v, -1),
                0 if v in colors else sum(u not in colors for u in graph[v]),
                0 if v in colors else len(valid_colors(graph, colors, v)),
                sum(u in colors for u in graph[v]),
                graph.degree[v] / max_degree,
                len({colors[u] for u in graph[v] if u in colors}),
            ]
            for v in graph
        ],
        np.float32,
    )


def play(env, policy, **reset_arguments):
    """Play one episode, and return its total reward and last info."""
    observation, info = env.reset(**reset_arguments)
    total, terminated, truncated = 0.0, False, False
    while not (terminated or truncated):
        observation, reward, terminated, truncated, info = env.step(policy(observation))
        total += reward
    return total, info


def first_legal(observation):
    return int(observation["action_mask"].argmax())


@contextlib.contextmanager
def disk_full_at(size):
    """No file can grow past ``size``."""
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


def as_gymnasium_reports(result):
    """Return a vector reset or step with ``graph_index`` only where its mask is set, as Gymnasium's own form has it."""
    info = dict(result[-1])
    index, begun = info.pop("graph_index"), info.pop("_graph_index")
    return *result[:-1], info | ({"graph_index": index * begun, "_graph_index": begun} if begun.any() else {})
