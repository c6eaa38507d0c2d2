"""The list of jobs that a benchmark consists of."""

import math
import os
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from gym_gcp.benchmarks.running.contestants import Contestant
from gym_gcp.benchmarks.running.jobs import Features, FindOptimum, Run
from gym_gcp.benchmarks.running.journal import job_key
from gym_gcp.benchmarks.running.options import Options
from gym_gcp.benchmarks.running.suites import Case, Suite
from gym_gcp.benchmarks.running.worker import Job
from gym_gcp.solvers.core.request import DEFAULT_TIME_LIMIT

TIMEOUT = 600.0
"""Seconds for a run, beyond its time limit, unless the suite or the caller says otherwise."""


class Entry(NamedTuple):
    """A job, and what its row says besides its result."""

    kind: str
    facts: dict[str, Any]
    job: Job
    timeout: float = math.inf


class Section(NamedTuple):
    """A suite with its graphs and its contestants."""

    suite: Suite
    cases: Sequence[Case]
    contestants: Mapping[str, Contestant]


def plan(sections: Sequence[Section], options: Options, folder: Path) -> dict[str, Entry]:
    """Return the jobs by their keys in the journal. Each knows its ``position`` among the rows."""
    entries = [entry for section in sections for entry in _ablations(section.suite, options)]
    entries += [
        entry for section in sections for case in section.cases for entry in _on_graph(section, case, options, folder)
    ]
    unique = {job_key(entry.kind, entry.facts): entry for entry in entries}
    return {
        key: entry._replace(facts=entry.facts | {"position": position})
        for position, (key, entry) in enumerate(unique.items())
    }


def _ablations(suite: Suite, options: Options) -> Iterator[Entry]:
    steps = suite.ablation_steps if options.ablation_steps is None else options.ablation_steps
    if suite.ablation_steps and steps and not options.methods:
        from gym_gcp.benchmarks.running.ablations import VARIANTS, Ablation

        for seed in _seeds(suite, options):
            yield from (
                Entry("curve", {"method": name, "seed": seed}, Ablation(name, seed, steps)) for name in VARIANTS
            )


def _on_graph(section: Section, case: Case, options: Options, folder: Path) -> Iterator[Entry]:
    suite, graph, place = section.suite, case.graph, dict[str, Any](graph=case.name)
    allowed = options.colors or suite.colors.get(case.group)
    if allowed and options.anytime:
        raise ValueError("anytime follows the number of colors, so it cannot go with a fixed number of them")
    if allowed:  # the same graph may also be colored properly in this benchmark
        place = {"graph": f"{case.name} with {allowed} colors", "allowed_colors": allowed}
    elif suite.finds_optima and not case.proven:
        yield Entry("optimum", place, FindOptimum(graph))
    if suite.features:
        yield Entry("features", place, Features(graph))
    place = place | {"group": case.group, "num_vertices": graph.num_vertices, "num_edges": graph.num_edges}
    place |= {"best_known": case.best_known or None, "optimum": case.best_known if case.proven else None}
    budget: dict[str, Any] = {"time_limit": options.time_limit, "max_checks": options.max_checks}
    if options.time_limit is None:
        max_checks = suite.max_checks if options.max_checks is None else options.max_checks
        budget = {"time_limit": suite.time_limit, "max_checks": max_checks}
    timeout = options.timeout or (suite.timeout or TIMEOUT) + (budget["time_limit"] or DEFAULT_TIME_LIMIT)
    terms = {"samples": options.samples or suite.samples, "reductions": options.reductions, "device": options.device}
    for name, contestant in section.contestants.items():
        if options.methods or graph.num_vertices <= suite.largest.get(name, math.inf):
            model = str(folder / contestant.trains) if contestant.trains else contestant.model
            arguments = budget | {term: value for term, value in terms.items() if contestant.takes(term)}
            arguments["model"] = os.path.realpath(model) if model and not contestant.is_language_method else model
            for seed in _seeds(suite, options):
                job = Run(graph, name, arguments | {"seed": seed}, allowed, options.anytime)
                yield Entry("run", place | {"method": name, "seed": seed}, job, timeout)


def _seeds(suite: Suite, options: Options) -> range:
    return range(options.seed, options.seed + int(min(options.seeds or suite.seeds, suite.max_seeds)))
