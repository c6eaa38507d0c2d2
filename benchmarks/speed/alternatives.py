"""The default method beside every choice that a user could have made in its place."""

import contextlib
import math
import warnings
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any

import pandas as pd

from gym_gcp._utils.arrays import Array
from gym_gcp._utils.cores import usable_cores
from gym_gcp.agents.decoding.methods import WithinBudget, decode_one, requested_network
from gym_gcp.benchmarks.reporting.formats import markdown
from gym_gcp.benchmarks.running.suites import SUITES, Case, cases
from gym_gcp.benchmarks.speed import Conditions
from gym_gcp.benchmarks.speed.families import EDGES, FAMILIES
from gym_gcp.coloring import color
from gym_gcp.graphs.graph import Graph
from gym_gcp.solvers.core.request import Method, Request

LIMITS = (0.1, 1.0, 10.0)
ONE_PASS_SHARE = 1 / 3
_HEURISTICS = ("greedy", "largest_first", "smallest_last", "dsatur", "rlf")
_SEARCHES = ("learned_search", "head", "weighting", "tabucol", "partialcol")


def _groups(scale: float) -> Iterator[tuple[str, Case]]:
    for suite in ("exams", "segments", "pauli", "dimacs"):
        for case in cases(SUITES[suite], 0, local_only=True):
            yield suite, case if suite == "dimacs" else case._replace(best_known=0)  # the others' are only our own
    for name, build in FAMILIES.items():
        yield "extreme", Case(name, name, build(max(int(EDGES[-1] * scale), 50)))


def _policy_in_time(graph: Graph, request: Request) -> Array:
    """The network's pass, or ``TimeoutError`` once the request's budget is spent."""
    return decode_one(WithinBudget(requested_network(request), request), graph, request).colors


def _one_passes(graph: Graph, seconds: float) -> Iterator[tuple[int, float]]:
    methods: list[str | Method] = [*_HEURISTICS, _policy_in_time]
    for method in methods:
        with contextlib.suppress(TimeoutError):
            result = color(graph, method, seconds)
            yield result.num_colors, result.seconds


def _history(graph: Graph, seconds: float, search: str) -> set[tuple[int, float]]:
    """Return the colors and seconds of a search's improvements. The first is DSATUR's, which no limit cuts short."""
    history = {(color(graph, "dsatur").num_colors, 0.0)}

    def note(request: Request) -> None:
        if request.best:
            history.add(request.best[:2])

    result = color(graph, search, seconds, progress=note)
    return history | {(result.num_colors, result.seconds_to_best)}


def _fewest(results: Any, seconds: float) -> float:
    return min((colors for colors, needed in results if needed <= seconds), default=math.inf)


def _compare(case: Case, limits: list[float]) -> Iterator[dict[str, Any]]:
    """Yield every method's colors at each limit. A search runs only as long as ``auto`` leaves something to gain."""
    graph = case.graph
    ours = [color(graph, "auto", limit, target=case.best_known or None) for limit in limits]
    beatable = [
        limit
        for limit, result in zip(limits, ours, strict=True)
        if result.num_colors > max(case.best_known, result.lower_bound)
    ]
    passes = list(_one_passes(graph, ONE_PASS_SHARE * max(beatable))) if beatable else []
    with ThreadPoolExecutor(usable_cores()) as pool:
        histories = list(pool.map(partial(_history, graph, max(beatable)), _SEARCHES)) if beatable else []
    for limit, result in zip(limits, ours, strict=True):
        row = {"limit": limit, "auto": result.num_colors, "one_pass": _fewest(passes, ONE_PASS_SHARE * limit)}
        if limit in beatable:
            yield row | {search: _fewest(own, limit) for search, own in zip(_SEARCHES, histories, strict=True)}
        else:
            yield row | dict.fromkeys(_SEARCHES, result.num_colors)


def measure(scale: float) -> pd.DataFrame:
    """Return a row for each graph and limit."""
    limits = [limit * scale for limit in LIMITS]
    with warnings.catch_warnings(action="ignore", category=UserWarning):  # a missed target shows in the table
        return pd.DataFrame(
            {"group": group, "graph": case.name} | row
            for group, case in _groups(scale)
            for row in _compare(case, limits)
        )


def summary(runs: pd.DataFrame) -> str:
    rows = []
    for (group, limit), own in runs.groupby(["group", "limit"], sort=False):
        totals, behind = own[list(_SEARCHES)].sum(), own[own["auto"] > own["one_pass"]]
        losses = ", ".join(f"{row.graph} ({row.auto} to {row.one_pass:.0f})" for row in behind.itertuples())
        rivals = f"{totals.min():,.0f} ({totals.idxmin()})", f"{own[list(_SEARCHES)].min(axis=1).sum():,.0f}"
        rows.append([f"{group} ({len(own)})", f"{limit:g}", f"{own['auto'].sum():,}", *rivals, losses or "none"])
    return markdown(["total colors", "seconds", "auto", "best search", "best on each", "losses to one pass"], rows)


def beside_auto(conditions: Conditions) -> str:
    return summary(measure(conditions.scale))
