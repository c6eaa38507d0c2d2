"""Training the rule of ``learned_search`` as ``gym-gcp train`` does: checkpointed and resumable."""

import logging
import math
import os
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, nullcontext
from dataclasses import asdict, dataclass, field, fields, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from gym_gcp._numba.random import random_state
from gym_gcp._utils.arrays import Array
from gym_gcp._utils.atomic import set_aside
from gym_gcp._utils.checks import check_choice, check_integer, check_number
from gym_gcp._utils.cores import usable_cores
from gym_gcp._utils.interrupts import Interrupted, deferred_interrupt
from gym_gcp._utils.progress import progress_bar
from gym_gcp.agents.search.curves import Curves
from gym_gcp.agents.search.evolution import TRIALS, Evolution, Problem
from gym_gcp.agents.validation.held_out import hold_out
from gym_gcp.envs.source import GraphSource
from gym_gcp.graphs.graph import Graph
from gym_gcp.graphs.io.reader import given_reading
from gym_gcp.graphs.seen import add_seen, inherit_seen
from gym_gcp.solvers.constructive.heuristics import count_colors
from gym_gcp.solvers.core.clock import solving_clock
from gym_gcp.solvers.core.descent import SearchMethod
from gym_gcp.solvers.core.request import Request
from gym_gcp.solvers.core.slices import Stopped
from gym_gcp.solvers.reductions.components import core_for_colors
from gym_gcp.solvers.repair.rule_files import (
    Regime,
    Rule,
    named_weights,
    read_rule,
    regime_of,
    shipped_weights,
    write_rule,
)
from gym_gcp.solvers.repair.search import follow_shipped_rule
from gym_gcp.solvers.repair.weights import LOOKAHEAD, NOISE, Weights

PROBLEMS = 16
"""How many graphs are drawn for a run."""
TUNED = {
    "lookahead": tuple(name for name in Weights._fields if name != "holder_in_clique"),
    "no_lookahead": tuple(name for name in Weights._fields if name not in LOOKAHEAD),
    "noise": NOISE,
}
_FEWEST_COLORS, _MOST_COLORS = 3, 2**31 - 1
_LOG = logging.getLogger("gym_gcp")


@dataclass(frozen=True)
class Recipe:
    """The arguments of `train_search` that decide a run, with their defaults."""

    graphs: Sequence[str] = ("gnm:n=1024,m=6554",)
    colors: int | None = None
    steps: int = 1000
    time_limit: float = 540.0
    seed: int = 0
    start: str = "shipped"
    tune: str | None = None
    effort: float = 1000.0
    split: Mapping[str, Any] = field(default_factory=dict)
    reading: Mapping[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if self.colors is not None:
            check_integer("colors", self.colors, _FEWEST_COLORS, _MOST_COLORS)
        if self.tune is not None:
            check_choice("tune", self.tune, TUNED)
        check_choice("start", self.start, ("shipped", "untrained"))
        check_integer("steps", self.steps, 1)
        check_integer("seed", self.seed, 0, 2**32 - 1)
        check_number("time_limit", self.time_limit, 1e-3)
        check_number("effort", self.effort, 1)


def train_search(
    out: str | os.PathLike[str],
    graphs: str | os.PathLike[str] | Sequence[str | os.PathLike[str]] | None = None,
    colors: int | None = None,
    *,
    steps: int | None = None,
    time_limit: float | None = None,
    seed: int | None = None,
    start: str | None = None,
    tune: str | None = None,
    effort: float | None = None,
    split: Mapping[str, Any] | None = None,
    reading: Mapping[str, Any] | None = None,
    resume: bool = False,
    checkpoint_seconds: float = 60,
    tensorboard: str | os.PathLike[str] | None = None,
) -> int:
    """Fit the rule of ``learned_search`` to a family of graphs, on all cores, and save it now and then.

    The run ends after ``steps`` generations or ``time_limit`` seconds, whichever comes first. The seed decides the
    result as long as the generations keep ahead of the clock.

    Args:
        out: The ``.json`` file for the rule, which is also the checkpoint. A new run renames an earlier one.
        graphs: Specs, files, folders or glob patterns. By default they are random graphs of 1,024 vertices that just
            fit five colors.
        colors: The number of colors to learn on. By default, each graph gets one fewer than a short search reaches.
        steps: The generations in all. The default is 1,000.
        time_limit: The seconds in all. The default is 540.
        seed: The seed, which is 0 by default.
        start: ``"shipped"``, the default, begins with the nearest shipped rule, and ``"untrained"`` with zeros.
        tune: Which weights may change: ``"lookahead"``, ``"no_lookahead"`` or ``"noise"``. The others are zero.
            By default the rule looks ahead unless it starts from one that does not.
        effort: How long the last searches are meant to be, in checks for each end of an edge. The default is 1,000.
        split: Arguments of `GraphSet.split`. Only the training part of a folder or glob pattern is trained on. If
            this is given, the graphs of single files are split too.
        reading: Options of `read_graph` for every file, such as ``{"header": True}``.
        resume: Whether to continue the run in ``out``. Only ``steps`` and ``time_limit`` may then change.
        checkpoint_seconds: The time between checkpoints.
        tensorboard: A folder for TensorBoard curves.

    Returns:
        The number of generations that the rule has had.

    Raises:
        ValueError: If an argument is invalid, if a resumed run cannot honor it, or if no graph needs a search.
        Interrupted: After Ctrl-C, once the run is saved. Its ``result`` is the number of generations.

    Example:
        >>> import gym_gcp
        >>> from gym_gcp.agents import train_search
        >>> train_search("rule.json", "gnm:n=200,m=450", colors=3, steps=5)
        5
        >>> gym_gcp.color(gym_gcp.load_dataset("queen5_5"), "learned_search", model="rule.json").num_colors
        5
    """
    out = Path(out)
    check_choice("file type", out.suffix, [".json"])
    check_number("checkpoint_seconds", checkpoint_seconds, 0)
    if graphs is not None:
        graphs = [os.fspath(item) for item in ([graphs] if isinstance(graphs, str | os.PathLike) else graphs)]
    given: dict[str, Any] = {"graphs": graphs, "colors": colors, "steps": steps, "time_limit": time_limit}
    given |= {
        "seed": seed,
        "start": start,
        "tune": tune,
        "effort": effort,
        "split": None if split is None else dict(split),
        "reading": None if reading is None else given_reading(reading),
    }
    changes = {name: value for name, value in given.items() if value is not None}
    run = _resumed(out, changes) if resume else _begun(Recipe(**changes))
    curves = closing(Curves(Path(tensorboard))) if tensorboard else nullcontext()
    with curves as writer, deferred_interrupt() as stop:
        if not resume and (previous := set_aside(out)):
            _LOG.warning("kept the previous rule as %s", previous)
        run.save(out)  # an unwritable path fails now, not after the work
        saved_at, evolution = run.seconds, run.evolution
        with progress_bar("learned_search", run.recipe.steps, "generation", initial=evolution.generations) as bar:
            for _ in run.generations(stop.is_set):
                bar.update()
                if writer:
                    writer.add(evolution.generations, evolution.figures, Weights(*evolution.average))
                if run.seconds - saved_at >= checkpoint_seconds:
                    run.save(out)
                    saved_at = run.seconds
        run.save(out)
    if stop.is_set():
        raise Interrupted(evolution.generations)
    return evolution.generations


@dataclass
class _Run:
    recipe: Recipe
    evolution: Evolution
    seconds: float
    notes: dict[str, Any]

    def generations(self, interrupted: Stopped) -> Iterator[None]:
        """Make the remaining generations, and yield after each."""
        recipe, evolution, started = self.recipe, self.evolution, solving_clock() - self.seconds

        def stopped() -> bool:
            return interrupted() or solving_clock() - started >= recipe.time_limit

        with ThreadPoolExecutor(min(usable_cores(), TRIALS)) as threads:
            while evolution.generations < recipe.steps and not stopped():
                # The first tenth of the time is free, so that a slow start does not make the result depend on it.
                by_clock, before = (self.seconds / recipe.time_limit - 0.1) / 0.9, evolution.generations
                evolution.advance(max(before / recipe.steps, by_clock), threads, stopped)
                self.seconds = solving_clock() - started
                if evolution.generations > before:
                    yield

    def save(self, path: Path) -> None:
        training = {"recipe": asdict(self.recipe), "seconds": round(self.seconds, 3), **self.evolution.state()}
        training |= {"notes": self.notes} if self.notes else {}
        write_rule(path, Rule(Weights(*self.evolution.average), _regime(self.evolution.problems), training))


def _draw_graphs(recipe: Recipe) -> tuple[list[Graph], dict[str, Any]]:
    """Return a run's graphs, and notes that record those from files. A spec's graphs are fresh, and are left out."""
    source = GraphSource(hold_out(list(recipe.graphs), recipe.split, recipe.reading).train, None, None, False)
    generator, stream = np.random.default_rng(recipe.seed), random_state(recipe.seed)
    graphs, notes = [source.draw(generator, stream) for _ in range(PROBLEMS)], dict[str, Any]()
    drawn = set(map(id, graphs))
    add_seen(notes, (item for item in source.items if id(item) in drawn), (), recipe.split)
    return graphs, notes


def _begun(recipe: Recipe) -> _Run:
    started = solving_clock()
    graphs, notes = _draw_graphs(recipe)
    distinct = {id(graph): graph for graph in graphs}  # a file gives the same graph each time
    with ThreadPoolExecutor(usable_cores()) as threads:
        counts = dict(zip(distinct, threads.map(partial(_colors_to_learn, recipe), distinct.values()), strict=True))
    problems = [Problem(graph, counts[id(graph)]) for graph in graphs]
    if not _hard(problems):
        raise ValueError("these graphs need no search with that many colors, so there is nothing to learn from them")
    weights = shipped_weights(_regime(problems)) if recipe.start == "shipped" else Weights()
    if recipe.tune is None:
        shallow = recipe.start == "shipped" and not any(getattr(weights, name) for name in LOOKAHEAD)
        recipe = replace(recipe, tune="no_lookahead" if shallow else "lookahead")
    center = np.where(_scales(recipe), weights, 0.0)
    evolution = Evolution(problems, center, center.copy(), _scales(recipe), recipe.effort, recipe.seed)
    return _Run(recipe, evolution, solving_clock() - started, notes)


def _resumed(path: Path, changes: dict[str, Any]) -> _Run:
    rule = read_rule(path)
    try:
        saved = rule.training
        recorded = {"split": {}, "reading": {}} | saved["recipe"]  # a file need not have these
        before = Recipe(**{entry.name: recorded[entry.name] for entry in fields(Recipe)})
        graphs, notes = _draw_graphs(before)
        inherit_seen(notes, saved.get("notes", {}))  # the files may have changed since
        problems = [_problem(graph, *own) for graph, own in zip(graphs, saved["problems"], strict=True)]
        center = np.array(named_weights(dict(zip(Weights._fields, saved["center"], strict=True))))
        generations = check_integer("generations", saved["generations"], 0, before.steps)
        seconds = check_number("seconds", saved["seconds"], 0)
    except (AttributeError, LookupError, TypeError, ValueError) as error:
        raise ValueError(f"the run in {path} cannot be resumed from its record: {error!r}") from None
    for name, value in changes.items():
        if name not in ("steps", "time_limit") and value != getattr(before, name):
            raise ValueError(
                f"the run began with {name}={getattr(before, name)}, and resuming cannot change that to {value}: "
                "leave it out, or start a new run"
            )
    recipe = replace(before, **changes)
    if recipe.steps < generations:
        raise ValueError(f"steps counts the generations in all, and the run has already made {generations:,}")
    if recipe.steps > generations and seconds >= recipe.time_limit:
        raise ValueError(f"the run has used its time_limit of {recipe.time_limit:g} s: give a larger one to go on")
    average = np.array(rule.weights)
    evolution = Evolution(problems, center, average, _scales(recipe), recipe.effort, recipe.seed, generations)
    return _Run(recipe, evolution, seconds, notes)


def _problem(graph: Graph, num_colors: Any, share: Any, trials: Any) -> Problem:
    """Check a stored problem, since the kernels trust it."""
    num_colors = check_integer("colors", num_colors, _FEWEST_COLORS, _MOST_COLORS)
    return Problem(graph, num_colors, check_number("share", share, 0, 1), check_integer("trials", trials, 0, 2**62))


def _scales(recipe: Recipe) -> Array:
    """A rule that does not look ahead does best when it is sharp, which takes far larger weights for its holders."""
    holder_scale = 4.0 if recipe.tune == "no_lookahead" else 1.0
    scales = [holder_scale if name.startswith("holder_") else 1.0 for name in Weights._fields]
    return np.where(np.isin(Weights._fields, TUNED[recipe.tune or "lookahead"]), scales, 0.0)


def _colors_to_learn(recipe: Recipe, graph: Graph) -> int:
    """Return the recipe's colors, or else one fewer than the shipped rules soon reach, unless that is impossible."""
    if recipe.colors:
        return recipe.colors
    seconds = recipe.time_limit / (4 * PROBLEMS)
    request = Request(recipe.seed, seconds, max_checks=recipe.effort * len(graph.indices))
    outcome = SearchMethod(follow_shipped_rule)(graph, request)
    return max(count_colors(outcome.colors) - 1, outcome.lower_bound, _FEWEST_COLORS)


def _hard(problems: Sequence[Problem]) -> list[Regime]:
    """Return the regimes of the problems of which the reductions leave something."""
    cores = [(core_for_colors(problem.graph, problem.num_colors).graph, problem.num_colors) for problem in problems]
    return [regime_of(graph, num_colors) for graph, num_colors in cores if graph.num_vertices]


def _regime(problems: Sequence[Problem]) -> Regime:
    return Regime(*(round(math.exp(mean), 3) for mean in np.log(_hard(problems)).mean(0)))
