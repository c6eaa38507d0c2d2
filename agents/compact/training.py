"""Training the compact networks beside a trained Q-network, and then the choice among the ways to play."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from gym_gcp._numba.random import random_state
from gym_gcp._utils.arrays import Array
from gym_gcp._utils.checks import check_integer
from gym_gcp._utils.progress import progress_bar
from gym_gcp.agents.compact.choice import CompactNetworks
from gym_gcp.agents.compact.components import largest_component
from gym_gcp.agents.compact.evolution import Evolution, playable_components
from gym_gcp.agents.compact.survey import NUM_GRAPH_FEATURES
from gym_gcp.agents.compact.ways import COMPACT_WAYS, Way
from gym_gcp.agents.decoding.decoder import Shortcuts, decode
from gym_gcp.agents.networks.q_network import QNetwork
from gym_gcp.agents.torch_runtime import one_thread, seeded
from gym_gcp.envs.source import GraphSource
from gym_gcp.graphs.graph import Graph
from gym_gcp.solvers.constructive.heuristics import count_colors

_PRICE_OF_TIME, _CHEAP_EDGES = 0.006, 50_000
"""The pseudonode network takes tens of times as long. On a large graph, that counts as a small share more colors."""


@dataclass(frozen=True)
class CompactRecipe:
    """The table ``compact`` of a recipe.

    Attributes:
        examples: For each spec, how many graphs are played in every way, for the choice to learn from.
        generations: For ``vertices`` and ``beliefs``, the length of the evolution strategy's run.
        vertices, beliefs: For each spec, how many graphs that run draws from it.
    """

    examples: dict[str, int]
    generations: dict[str, int]
    vertices: dict[str, int] = field(default_factory=dict)
    beliefs: dict[str, int] = field(default_factory=dict)

    def __post_init__(self) -> None:
        trained = {way.key for way in COMPACT_WAYS if getattr(self, way.key)}
        if not isinstance(self.generations, dict) or set(self.generations) != trained:
            raise ValueError(f"generations must be a table with a number for each of {sorted(trained)}")
        for count in self.generations.values():
            check_integer("generations", count, 0)
        for spec, count in (*self.vertices.items(), *self.beliefs.items(), *self.examples.items()):
            check_integer(f"the count of {spec}", count, 1, 100_000)


@one_thread()
def train_compact(network: QNetwork, compact: CompactNetworks, recipe: CompactRecipe, seed: int) -> None:
    """Train the network's ``compact`` ones from their initial weights, and then the choice."""
    with seeded(seed):
        compact.load_state_dict(CompactNetworks().state_dict())
    for way in COMPACT_WAYS:
        evolve_way(compact, way, recipe, seed)
    examples = draw_graphs(recipe.examples, np.random.default_rng([seed, 1]))
    compact.fit_choice(*compare_ways(network, examples))


def evolve_way(compact: CompactNetworks, way: Way, recipe: CompactRecipe, seed: int) -> None:
    """Run the recipe's evolution strategy for one way."""
    generator = np.random.default_rng(seed)
    if components := playable_components(way, draw_graphs(getattr(recipe, way.key), generator)):
        evolution, generations = (
            Evolution(way, components, compact.weights(way), generator),
            recipe.generations[way.key],
        )
        with progress_bar(way.key, generations, "generation") as bar:
            for generation in range(generations):
                evolution.advance(1.1 - generation / generations)
                bar.update()
        compact.set_weights(way, evolution.average)


def draw_graphs(counts: dict[str, int], generator: np.random.Generator) -> list[Graph]:
    """Draw the given number of graphs from each spec or file."""
    state, graphs = random_state(int(generator.integers(1 << 62))), list[Graph]()
    for name, count in counts.items():
        source = GraphSource(name, None, None, False)
        graphs += (source.draw(generator, state) for _ in range(count))
    return graphs


def colors_used(network: QNetwork, graphs: Sequence[Graph], way: Way | None = None) -> Array:
    """Return the colors of one greedy pass on each graph, in the given way or else the network's own choice."""
    decoded = decode(network, graphs, shortcuts=Shortcuts(way=way))
    return np.array([count_colors(colors) for colors in decoded.colors])


def compare_ways(network: QNetwork, graphs: Sequence[Graph]) -> tuple[Array, Array]:
    """Return the features of each graph's largest component, and the cost of each way: the logarithm of its colors."""
    features, costs = [], []
    with progress_bar("every way", len(graphs), "graph") as bar:
        for graph in graphs:
            if largest := largest_component(graph):
                counts = [colors_used(network, [graph], way)[0] if largest.open_ways[way] else math.nan for way in Way]
                features.append(largest.features)
                costs.append(np.log(counts))
                costs[-1][Way.PSEUDONODES] += _PRICE_OF_TIME * math.log1p(graph.num_edges / _CHEAP_EDGES)
            bar.update()
    return np.reshape(features, (len(costs), NUM_GRAPH_FEATURES)), np.reshape(costs, (len(costs), len(Way)))
