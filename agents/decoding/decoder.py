"""Coloring graphs with a trained network: one pass, many graphs or samples to a batch."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple, Protocol

import numpy as np

from gym_gcp._numba.ahead import compiling_ahead
from gym_gcp._numba.kernels import kernel
from gym_gcp._numba.random import random_state
from gym_gcp._utils.arrays import Array, offsets
from gym_gcp._utils.checks import check_integer
from gym_gcp.agents.compact.choice import CompactNetworks
from gym_gcp.agents.compact.survey import survey
from gym_gcp.agents.compact.ways import COMPACT_WAYS, Way, open_ways
from gym_gcp.agents.torch_runtime import one_thread
from gym_gcp.agents.views.base import View
from gym_gcp.agents.views.progress import Progress
from gym_gcp.agents.views.rows import Rows
from gym_gcp.agents.views.states import States
from gym_gcp.graphs.graph import Graph
from gym_gcp.solvers.reductions.components import Reduction, reduce_graphs
from gym_gcp.solvers.reductions.policies import sample_temperatures

BATCH_VERTICES = 8192
"""States are decoded together up to this many vertices, which keeps a batch in the processor's cache."""

_REHEARSALS = "gym_gcp.agents.views.rehearsals:filling_classes", "gym_gcp.agents.views.rehearsals:opening_classes"
_COMPACT_REHEARSALS = "gym_gcp.agents.compact.rehearsals:beliefs", "gym_gcp.agents.compact.rehearsals:vertices"


class Scorer(Protocol):
    """What the decoder needs of a network."""

    @property
    def view(self) -> View: ...

    @property
    def block(self) -> int: ...

    @property
    def compact(self) -> CompactNetworks | None: ...

    def scores(self, rows: Rows) -> Array: ...


@dataclass(frozen=True)
class Shortcuts:
    """What the decoder does to save network passes. The first three are the reductions that every policy gets.

    Attributes:
        merge: Where a clique's colors alone would force a vertex to share one, merge the two.
        peel: Put off vertices whose degree is below the colors still provably needed. They fit last.
        split: Decode connected components as separate states.
        stride: A pass commits one vertex for each ``stride`` that the class can still expect, and at
            least one; of a class of hundreds, up to a sixth. 0 commits exactly one, as the graph view always does.
        way: How a model with compact networks plays wherever it can. ``None`` leaves that to the model.
    """

    merge: bool = True
    peel: bool = True
    split: bool = True
    stride: int = 24
    way: Way | None = None


ALL_SHORTCUTS = Shortcuts()
NO_SHORTCUTS = Shortcuts(merge=False, peel=False, split=False, stride=0, way=Way.PSEUDONODES)


class Decoded(NamedTuple):
    """For each graph, its colors, how many of its vertices were the network's choice, and a lower bound or 0.

    ``largest_way`` is how the largest component of them all was played.
    """

    colors: list[Array]
    chosen: Array
    bounds: Array
    largest_way: Way = Way.PSEUDONODES


@one_thread()
def decode(
    scorer: Scorer,
    graphs: Sequence[Graph],
    samples: int = 1,
    seed: int | None = 0,
    shortcuts: Shortcuts = ALL_SHORTCUTS,
) -> Decoded:
    """Color each graph. Of ``samples`` passes the first is greedy; the best wins."""
    samples = check_integer("samples", samples, 1, 1 << 16)
    if not graphs:
        return Decoded([], np.empty(0), np.empty(0))
    compact = None if shortcuts.way is Way.PSEUDONODES else scorer.compact
    with compiling_ahead(_REHEARSALS if compact is None else _COMPACT_REHEARSALS + _REHEARSALS):
        return _decode(scorer, compact, graphs, samples, seed, shortcuts)


def _decode(
    scorer: Scorer,
    compact: CompactNetworks | None,
    graphs: Sequence[Graph],
    samples: int,
    seed: int | None,
    shortcuts: Shortcuts,
) -> Decoded:
    reduction = reduce_graphs(graphs, shortcuts.merge, shortcuts.peel, shortcuts.split)
    generator = np.random.default_rng(seed)
    sizes = np.diff(reduction.starts)
    best, fewest, chosen = np.empty(reduction.starts[-1], np.int32), sizes + (1 << 40), np.zeros_like(sizes)
    ways = np.full(len(sizes), Way.PSEUDONODES)
    if compact is not None:
        ways = _play_compact(compact, reduction, samples, seed, shortcuts.way, best)
    left = ways == Way.PSEUDONODES
    chosen[~left] = sizes[~left]
    component_of = np.repeat(np.flatnonzero(left), samples)
    temperatures = np.tile(sample_temperatures(samples), left.sum())
    batch_of = offsets(sizes[component_of])[:-1] // BATCH_VERTICES
    for batch in filter(len, np.split(np.arange(len(component_of)), np.flatnonzero(np.diff(batch_of)) + 1)):
        owners = component_of[batch]
        starts = offsets(sizes[owners])
        states = States(
            reduction.indptr, reduction.indices, reduction.starts[owners], starts, np.full(starts[-1], -1, np.int32)
        )
        progress = _run(scorer, states, reduction.needed[owners], temperatures[batch], generator, shortcuts)
        _keep_best(states, progress, owners, best, fewest, chosen)
    colors = np.full(reduction.union.num_vertices, -1, np.int32)
    colors[reduction.vertices] = best
    colors = reduction.restore(colors)
    graph_of = np.searchsorted(reduction.graph_starts, reduction.vertices[reduction.starts[:-1]], side="right") - 1
    choices = np.bincount(graph_of, chosen, len(graphs))
    largest_way = Way(ways[sizes.argmax()]) if len(sizes) else Way.PSEUDONODES
    return Decoded(np.split(colors, reduction.graph_starts[1:-1]), choices, reduction.lower_bounds, largest_way)


def _play_compact(
    compact: CompactNetworks, reduction: Reduction, samples: int, seed: int | None, way: Way | None, colors: Array
) -> Array:
    """Write the ``colors`` of the components that a compact network plays, and return each component's way."""
    indptr, indices, starts, needed = reduction.indptr, reduction.indices, reduction.starts, reduction.needed
    (traits, features), possible = survey(indptr, indices, starts, needed), open_ways(indptr, starts)
    ways = compact.choose(features, possible) if way is None else np.where(possible[:, way], way, Way.PSEUDONODES)
    temperatures, random = sample_temperatures(samples).tolist(), random_state(seed)
    for own_way, network in COMPACT_WAYS.items():
        weights = compact.weights(own_way)
        for component in np.flatnonzero(ways == own_way).tolist():
            low, high, at_least = starts[component], starts[component + 1], needed[component]
            play = partial(network.play, indptr[low : high + 1], indices, traits[low:high], at_least, weights)
            colors[low:high] = min((play(temperature, random) for temperature in temperatures), key=np.max)
    return ways


def _run(
    scorer: Scorer,
    states: States,
    needed: Array,
    temperatures: Array,
    generator: np.random.Generator,
    shortcuts: Shortcuts,
) -> Progress:
    placed, peeled, opened, chosen = np.zeros((4, len(needed)), np.int64)
    progress = Progress(np.empty(len(states.colors), np.int32), placed, peeled, opened, needed, chosen)
    play, noisy = scorer.view.play(states, progress, shortcuts.peel, shortcuts.stride), temperatures.any()
    while len((rows := play.next_rows(scorer.block)).vertex):
        scores = scorer.scores(rows)
        if noisy:
            noise = generator.gumbel(size=len(scores)) * np.repeat(temperatures, np.diff(rows.starts))
            scores = scores + noise.astype(np.float32)
        play.commit(rows, scores)
    play.finish()
    return progress


@kernel
def _keep_best(states: States, progress: Progress, owners: Array, best: Array, fewest: Array, chosen: Array) -> None:
    for state, component in enumerate(owners):
        used = max(progress.opened[state], progress.needed[state])
        if used < fewest[component]:
            fewest[component], chosen[component] = used, progress.chosen[state]
            for v in range(states.starts[state + 1] - states.starts[state]):
                best[states.first_row[state] + v] = states.colors[states.starts[state] + v]
