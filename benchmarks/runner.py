"""Running methods on a suite's graphs."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd
from tqdm import tqdm

from gym_gcp.benchmarks.suites import Case, Suite
from gym_gcp.coloring import color
from gym_gcp.registry import find_method
from gym_gcp.solvers.request import Method
from gym_gcp.solvers.result import Coloring, ImproperColoringError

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

    methods: Sequence[str] | None = None
    model: Path | None = None
    seed: int = 0
    time_limit: float | None = None
    max_checks: int | None = None
    samples: int | None = None


def methods_of(suite: Suite, options: Options) -> dict[str, Method]:
    """Resolve every method's name, so that a mistake fails before any work."""
    names = list(options.methods or suite.methods)
    if options.model:
        names.append(TRAINED)
    elif TRAINED in names:
        raise ValueError(f"the method {TRAINED} needs --model")
    entries = {name: f"gym_gcp.benchmarks.controls:{name}" for name in CONTROLS} | {TRAINED: "lomac"}
    return {name: find_method(entries.get(name, name)) for name in names}


def run(work: Sequence[tuple[Suite, Case]], options: Options) -> tuple[pd.DataFrame, bool]:
    """Return a row for each graph and method, and whether Ctrl-C ended the run before its last graph."""
    rows: list[dict[str, Any]] = []
    interrupted = False
    try:
        for suite, case in tqdm(work, desc="coloring", unit="graph", disable=None):
            rows += list(_run_case(suite, case, options))
    except KeyboardInterrupt:
        interrupted = True
    counts = dict.fromkeys(("num_colors", "optimum", "best_known"), "Int64")
    return pd.DataFrame(rows, columns=COLUMNS).astype(counts | {"network_share": float, "seconds": float}), interrupted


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
        except ImproperColoringError as error:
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
