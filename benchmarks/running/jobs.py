"""The jobs of a benchmark: one method on one graph, or a graph's optimum, or its features."""

from collections.abc import Mapping
from contextlib import nullcontext
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any

from gym_gcp.agents.baselines.language import AnswerCutOffError
from gym_gcp.benchmarks.running.contestants import Contestant
from gym_gcp.benchmarks.running.read_files import FileUse, watching
from gym_gcp.coloring import color, min_conflicts
from gym_gcp.graphs.generators.families import queen
from gym_gcp.graphs.graph import Graph
from gym_gcp.registry import LANGUAGE_METHODS, METHODS, find_method
from gym_gcp.solvers.core.conflicts import BestAttempt
from gym_gcp.solvers.core.request import Method, off_the_clock
from gym_gcp.solvers.core.result import Coloring, MethodFailedError
from gym_gcp.solvers.selection.selector import describe

USED_FILES = "used files"
"""The entry of a run's result that lists the files which a user's method opened."""
EXACT_VERTICES = 100
EXACT_CHECKS = {"backtracking_dsatur": 100_000_000, "cp_sat": 1_000_000_000}
"""The budget of each exact search, in turn. The first settles most small graphs in a tenth of the second's time."""


@dataclass
class Context:
    """What each worker is given once. ``watches_files`` asks for the files that the user's methods depend on."""

    contestants: Mapping[str, Contestant]
    watches_files: bool

    @cached_property
    def file_use(self) -> FileUse:
        return FileUse(part for contestant in self.contestants.values() for part in contestant.foreign_code())


@cache
def _warm_up(method: str, model: str | None, encoder_class: type | str | None, device: str) -> None:
    """A process's first call of a kernel or a network is slow for reasons that the solving clock cannot see."""
    with off_the_clock():
        color(queen(6, 6), method, max_checks=100_000, model=model, encoder_class=encoder_class, device=device)


@dataclass(frozen=True)
class FindOptimum:
    """Try to prove a graph's chromatic number: by exact searches if it is small, and else by the bounds alone."""

    graph: Graph

    def __call__(self, _: object) -> dict[str, Any]:
        searches = EXACT_CHECKS if self.graph.num_vertices <= EXACT_VERTICES else {"backtracking_dsatur": 0}
        results = (color(self.graph, method, max_checks=checks) for method, checks in searches.items())
        return next(({"optimum": result.num_colors} for result in results if result.optimal), {})


@dataclass(frozen=True)
class Run:
    """Let the contestant ``name`` color a graph. ``arguments`` are those of `color`.

    With ``allowed_colors`` it gets that many, and is scored by its conflicts. With ``anytime`` its row has its
    ``history``.
    """

    graph: Graph
    name: str
    arguments: dict[str, Any]
    allowed_colors: int | None = None
    anytime: bool = False

    def __call__(self, context: Context) -> dict[str, Any]:
        contestant = context.contestants[self.name]
        watched = context.watches_files and contestant.foreign_code()
        with watching(context.file_use) if watched else nullcontext():
            row = self._measure(contestant)
        return row | {USED_FILES: context.file_use.report()} if watched else row

    def _measure(self, contestant: Contestant) -> dict[str, Any]:
        method, encoder_class = contestant.method, contestant.encoder_class
        try:
            if isinstance(method, str) and method in METHODS and method not in LANGUAGE_METHODS:
                _warm_up(method, self.arguments["model"], encoder_class, self.arguments.get("device", "cpu"))
            return self._scored(find_method(method), self.arguments | {"encoder_class": encoder_class})
        except MethodFailedError as error:
            return {"status": "failed", "error": str(error)}
        except AnswerCutOffError as error:
            return {"status": "cut_off", "error": str(error)}
        except Exception as error:
            return {"status": "crashed", "error": f"{type(error).__name__}: {error}"}

    def _scored(self, method: Method, arguments: dict[str, Any]) -> dict[str, Any]:
        result: Coloring | BestAttempt
        if self.allowed_colors:
            result = min_conflicts(self.graph, self.allowed_colors, method, **arguments)
            row: dict[str, Any] = {"conflicts": result.conflicts}
        else:
            result = color(self.graph, method, **arguments)
            row = {name: getattr(result, name) for name in ("num_colors", "seconds_to_best", "checks_to_best")}
            if result.network_choices is not None:
                row["network_share"] = result.network_choices / max(self.graph.num_vertices, 1)
            row |= {"history": _improvements(result)} if self.anytime else {}
        facts = {name: float(value) for name, value in result.facts.items()}
        return facts | row | {"seconds": result.seconds, "checks": result.checks, "status": "ok"}


def _improvements(result: Coloring) -> list[tuple[float, int]]:
    """Return the seconds and count of each gain. Only the last coloring is verified, so no claim may be below it."""
    claims = ((seconds, int(count)) for seconds, count in result.history if count >= result.num_colors)
    gains: list[tuple[float, int]] = []
    for seconds, count in (*claims, (result.seconds, result.num_colors)):
        if not gains or count < gains[-1][1]:
            gains.append((seconds, count))
    return gains


@dataclass(frozen=True)
class Features:
    """Describe a graph by its clique features."""

    graph: Graph

    def __call__(self, _: object) -> dict[str, Any]:
        describe(queen(2, 2))  # so that no first call is timed
        return {"features": describe(self.graph)}
