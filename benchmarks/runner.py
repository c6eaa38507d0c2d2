"""Running methods on a suite's graphs."""

import logging
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd
from tqdm import tqdm

from gym_gcp.benchmarks.results import Results
from gym_gcp.benchmarks.suites import Case, Suite, cases, find_suite
from gym_gcp.coloring import color
from gym_gcp.registry import find_method
from gym_gcp.solvers.request import Method
from gym_gcp.solvers.result import Coloring, MethodFailedError

CONTROLS = ("untrained", "plain_rule", "no_merging", "no_peeling", "no_components", "one_per_pass")
TRAINED = "trained"
"""The name of ``lomac`` with the user's model."""
PROOF_VERTICES = 100
PROOF_CHECKS = 1_000_000_000
COLUMNS = [
    *("graph", "group", "num_vertices", "num_edges", "method", "seed", "num_colors", "seconds", "valid"),
    *("optimum", "best_known", "network_share"),
]
_LOG = logging.getLogger("gym_gcp")


@dataclass(frozen=True)
class Options:
    """What a run changes about its suites. ``None`` keeps each suite's own choice."""

    methods: Sequence[str] | Mapping[str, str | Method] | None = None
    model: Path | None = None
    seed: int = 0
    time_limit: float | None = None
    max_checks: int | None = None
    samples: int | None = None
    count: int | None = None
    local: bool = False


def benchmark(*suites: str, **options: Any) -> Results:
    """Run suites as ``gym-gcp bench`` does. ``options`` are the fields of `Options`.

    A suite is a name, a graph spec, a data set or a path. ``methods`` may map names to your own methods.
    """
    chosen = Options(**options)
    return run(plan(suites, chosen), chosen)


def plan(suites: Sequence[str], options: Options) -> list[tuple[Suite, Case]]:
    """Load every graph and method, so that a mistake fails before any work."""
    found = [find_suite(name) for name in suites]
    for suite in found:
        methods_of(suite, options)
    work = ((suite, case) for suite in found for case in cases(suite, options.seed, options.count, options.local))
    return list({case.name: (suite, case) for suite, case in work}.values())


def methods_of(suite: Suite, options: Options) -> dict[str, Method]:
    names = list(options.methods or suite.methods)
    if options.model:
        names.append(TRAINED)
    elif TRAINED in names:
        raise ValueError(f"the method {TRAINED} needs --model")
    entries = {name: f"gym_gcp.benchmarks.controls:{name}" for name in CONTROLS} | {TRAINED: "lomac"}
    given = options.methods if isinstance(options.methods, Mapping) else {}
    return {name: find_method(given.get(name) or entries.get(name, name)) for name in names}


def run(work: Sequence[tuple[Suite, Case]], options: Options) -> Results:
    """Color each graph with each method. Ctrl-C returns the graphs finished so far."""
    rows: list[dict[str, Any]] = []
    interrupted = False
    try:
        for suite, case in tqdm(work, desc="coloring", unit="graph", disable=None):
            rows += list(_run_case(suite, case, options))
    except KeyboardInterrupt:
        interrupted = True
    counts = dict.fromkeys(("num_colors", "optimum", "best_known"), "Int64")
    runs = pd.DataFrame(rows, columns=COLUMNS).astype(counts | {"network_share": float, "seconds": float})
    return Results(runs, interrupted)


def _uninterrupted(result: Coloring) -> Coloring:
    if result.interrupted:
        raise KeyboardInterrupt
    return result


def _optimum(suite: Suite, case: Case) -> int | None:
    if case.proven:
        return case.best_known
    if not suite.proofs:
        return None
    small = case.graph.num_vertices <= PROOF_VERTICES
    proof = _uninterrupted(color(case.graph, "cp_sat", max_checks=PROOF_CHECKS if small else 0))
    return proof.num_colors if proof.optimal else None


def _run_case(suite: Suite, case: Case, options: Options) -> Iterator[dict[str, Any]]:
    graph, optimum = case.graph, _optimum(suite, case)
    shared = {
        "graph": case.name,
        "group": case.group,
        "num_vertices": graph.num_vertices,
        "num_edges": graph.num_edges,
        "seed": options.seed,
        "optimum": optimum,
        "best_known": case.best_known or optimum,
    }
    max_checks = options.max_checks
    if max_checks is None and options.time_limit is None:
        max_checks = suite.max_checks
    for name, method in methods_of(suite, options).items():
        model = options.model if name == TRAINED or name in CONTROLS else None
        try:
            result = color(
                graph,
                method,
                options.time_limit,
                max_checks,
                options.seed,
                samples=options.samples or suite.samples,
                model=model,
            )
        except MethodFailedError as error:
            _LOG.warning("%s failed on %s: %s", name, case.name, error)
            yield shared | {"method": name, "valid": False}
            continue
        chosen = _uninterrupted(result).network_choices
        yield shared | {
            "method": name,
            "num_colors": result.num_colors,
            "seconds": result.seconds,
            "valid": True,
            "network_share": None if chosen is None else chosen / max(graph.num_vertices, 1),
        }
