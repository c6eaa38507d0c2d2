"""Running methods on suites of graphs."""

import logging
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, nullcontext
from dataclasses import replace
from pathlib import Path
from typing import Any

from gym_gcp._utils.cores import usable_cores
from gym_gcp._utils.interrupts import Interrupted, deferred_interrupt
from gym_gcp._utils.progress import progress_bar
from gym_gcp.benchmarks.reporting.pooling import (
    check_distinct_runs,
    check_reference,
    check_seeds_of_one_method,
    pools_of,
)
from gym_gcp.benchmarks.reporting.results import Results
from gym_gcp.benchmarks.reporting.stored import from_journal
from gym_gcp.benchmarks.running import folders
from gym_gcp.benchmarks.running.contestants import Contestant, contestants_of
from gym_gcp.benchmarks.running.data_sets import resolve_suites
from gym_gcp.benchmarks.running.digests import code_digest, digest, file_digest, graphs_digest
from gym_gcp.benchmarks.running.jobs import USED_FILES, Context, Run
from gym_gcp.benchmarks.running.journal import Journal, opened_journal
from gym_gcp.benchmarks.running.leaks import seen_graphs
from gym_gcp.benchmarks.running.method_state import method_digest
from gym_gcp.benchmarks.running.options import Options
from gym_gcp.benchmarks.running.plan import Entry, Section, plan
from gym_gcp.benchmarks.running.pool import completed
from gym_gcp.benchmarks.running.read_files import FileUse, watching
from gym_gcp.benchmarks.running.suites import Suite, cases
from gym_gcp.benchmarks.running.training import OwnData, own_data, train_first
from gym_gcp.benchmarks.running.worker import WorkerLostError
from gym_gcp.registry import find_method

_TRIED_AGAIN = ("crashed", "cut_off")
_LOG = logging.getLogger("gym_gcp")


def benchmark(*suites: Any, **options: Any) -> Results:
    """Compare coloring methods on suites of graphs, as ``gym-gcp bench`` does. Every coloring is verified.

    A method that fails, crashes or takes too long on a graph gets a row that says so, and the others go on.

    With ``out``, each finished run is stored at once, and calling again resumes an unfinished benchmark. A finished
    benchmark is measured again, and its earlier files move to a subfolder such as ``earlier-1``.

    Args:
        *suites: Each is the name of a suite such as ``"quick"``, a graph spec, a published data set, a
            file, or a graph in any form that `as_graph` takes. A folder, a glob pattern, a list of graphs or a
            `GraphSet` is one data set, and gets one row for each method.
        **options: The methods, budgets, models and folder. `Options` describes each one.

    Returns:
        A row for each graph, method and seed, with summaries. Printing it gives the main tables.

    Raises:
        ValueError: If a suite, method or option is not valid. Also if ``out`` holds a benchmark with other options,
            or an unfinished one whose code, weights or graphs have changed since it began.
        Interrupted: After Ctrl-C, once the reports are written. Its ``result`` has the runs finished so far.

    Example:
        >>> from gym_gcp.benchmarks import benchmark
        >>> results = benchmark("myciel3", "queen5_5", methods=["dsatur", "rlf"], workers=0)
        >>> results.runs["num_colors"].tolist()
        [4, 4, 5, 5]
    """
    if not suites:
        raise ValueError("name at least one suite, graph spec, data set or file")
    checked = Options(**options)
    return run_suites(*resolve_suites(suites, checked), checked)


def run_suites(names: Sequence[str], suites: Sequence[Suite], options: Options, is_stage: bool = False) -> Results:
    """``names`` are what ``suites`` are recorded as. A stage of a study resumes even if it is finished itself."""
    by_suite = contestants_of(suites, options)
    options = replace(options, device=_device_name(options))
    contestants = {name: contestant for own in by_suite for name, contestant in own.items()}
    comparison = _comparison(contestants, options)
    user_code = [part for contestant in contestants.values() for part in contestant.foreign_code()]
    context, file_use = Context(contestants, bool(user_code) and options.out is not None), FileUse(user_code)
    for contestant in contestants.values():
        with watching(file_use) if context.watches_files and contestant.foreign_code() else nullcontext():
            find_method(contestant.method)
    files = file_use.report() if context.watches_files else []
    sections = [_section(suite, own, options) for suite, own in zip(suites, by_suite, strict=True)]
    comparison["seen_graphs"] = seen_graphs(sections, options)
    if data := own_data(sections, options):
        options, comparison["training"] = replace(options, split="test"), data.describe()
    settings = {"suites": names, **options.settings(), **_describe(contestants)}
    record = folders.new_record(settings, {} if options.out is None else _digests(sections, contestants, data))
    record |= comparison
    samples = sorted({options.samples or suite.samples for suite in suites})
    record["offered_terms"] = [[options.reductions, count] for count in samples]
    folder = _folder(options, settings)
    entries = plan(sections, options, folder or Path())
    with _opened(folder, record, options.restart, is_stage) as (record, journal):
        waiting = {
            key: entry
            for key, entry in entries.items()
            if key not in journal.done or journal.done[key].get("status") in _TRIED_AGAIN
        }
        if journal.done:
            kept = len(entries) - len(waiting)
            _LOG.warning(
                "resuming the unfinished run in %s: %d of %d runs and proofs of optima are done",
                folder,
                kept,
                len(entries),
            )
        journal.add_files(files)
        try:
            train_first(folder or Path(), options, data, journal)
            _work_through(waiting, context, options, journal)
            finished = True
        except KeyboardInterrupt:
            finished = False
        with deferred_interrupt() as stop:
            results = from_journal(journal, record | comparison | {"finished": finished})
            if folder:
                results.save(folder)
                folders.write_record(folder, results.record)
                _LOG.warning("the results and reports are in %s", folder)
    if stop.is_set() or not finished:
        raise Interrupted(results)
    return results


def _comparison(contestants: Mapping[str, Contestant], options: Options) -> dict[str, Any]:
    """Return the record's entries on how to compare the rows. They decide no run, so they may change on resuming."""
    entered = {name: contestant.pool for name, contestant in contestants.items() if contestant.pool}
    pools = pools_of(contestants, {} if options.pool is None else options.pool, entered)
    check_distinct_runs(pools, _describe(contestants)["models"])
    check_seeds_of_one_method(pools, contestants)
    check_reference(options.reference, contestants, pools)
    return {"reference": options.reference, "pools": pools}


def _device_name(options: Options) -> str:
    """Return the device that the run will really use, so that it is recorded, and a missing one fails at once."""
    if options.device == "cpu":
        return "cpu"
    from gym_gcp.agents.torch_runtime import find_device

    return str(find_device(str(options.device)))


def _section(suite: Suite, contestants: Mapping[str, Contestant], options: Options) -> Section:
    drawn = cases(suite, options.seed, options.count, options.large_count, options.local)
    return Section(suite, [case for case in drawn if suite.only is None or case.name in suite.only], contestants)


def _describe(contestants: Mapping[str, Contestant]) -> dict[str, dict[str, str]]:
    """Name each row's method, model file and encoder, for the record."""

    def name_of(part: Any) -> str:
        return part if isinstance(part, str) else getattr(part, "__qualname__", type(part).__qualname__)

    own = {name: entry for name, entry in contestants.items() if not entry.is_language_method}
    return {
        "methods": {name: name_of(entry.method) for name, entry in contestants.items()},
        "models": {name: file for name, entry in own.items() if (file := entry.model or entry.trains)},
        "encoders": {name: name_of(entry.encoder_class) for name, entry in own.items() if entry.encoder_class},
    }


def _digests(
    sections: Sequence[Section], contestants: Mapping[str, Contestant], data: OwnData | None
) -> dict[str, Any]:
    graphs = (case.graph for section in sections for case in section.cases)
    digests: dict[str, Any] = {"gym-gcp's code": code_digest(), "the graphs": graphs_digest(graphs)}
    digests["the names of the graphs"] = digest(ascii(case.name).encode() for own in sections for case in own.cases)
    if data:
        digests["the graphs to train on"] = [graphs_digest(data.parts.train), graphs_digest(data.parts.validation)]
    for model in dict.fromkeys(contestant.model for contestant in contestants.values() if contestant.model):
        digests[f"the weights in {model}"] = file_digest(model)
    for name, contestant in contestants.items():
        if parts := contestant.foreign_code():
            digests[f"the method {name} or its weights"] = [method_digest(part) for part in parts]
    return digests


def _folder(options: Options, settings: dict[str, Any]) -> Path | None:
    if options.out is None or not options.own_folder:
        return None if options.out is None else Path(options.out)
    words = re.sub(r"[^A-Za-z0-9]+", "-", " ".join(settings["suites"])).strip("-")[:40]
    return folders.next_folder(Path(options.out, f"{words}-{digest([repr(settings).encode()])[:6]}"), options.restart)


@contextmanager
def _opened(
    folder: Path | None, record: dict[str, Any], restart: bool, is_stage: bool
) -> Iterator[tuple[dict[str, Any], Journal]]:
    if folder is None:
        yield record, Journal({})
        return
    with folders.locked(folder):
        record = folders.start_or_resume(folder, record, restart, is_stage)
        with opened_journal(folder) as journal:
            yield record, journal


def _worker_count(options: Options, contestants: Mapping[str, Contestant], entries: Mapping[str, Entry]) -> int | None:
    methods = [contestant.method for contestant in contestants.values()]
    if options.workers is not None or options.ray:
        return options.workers
    if not all(isinstance(method, str) for method in methods):
        return 0  # a model in memory need not survive pickling
    runs = (entry.job for entry in entries.values() if isinstance(entry.job, Run))
    takes_all_cores = any(
        contestants[run.name].method == "auto" and run.arguments["max_checks"] is None for run in runs
    )
    return 1 if takes_all_cores else usable_cores()


def _work_through(entries: Mapping[str, Entry], context: Context, options: Options, journal: Journal) -> None:
    keys, jobs = list(entries), [(entry.job, entry.timeout) for entry in entries.values()]
    models = {Path(own.model) for own in context.contestants.values() if own.model and not own.is_language_method}
    saved_at = {model: model.stat().st_mtime_ns for model in models}
    finished = completed(jobs, context, _worker_count(options, context.contestants, entries), options.ray)
    warned = set()
    with closing(finished):
        for index, result in progress_bar("runs", len(jobs), "run", iterable=finished, delay=2):
            for model in models:
                if model.stat().st_mtime_ns != saved_at[model]:
                    raise ValueError(
                        f"{model} was saved again during the benchmark: measure a copy that stays as it is"
                    )
            kind, facts, *_ = entries[keys[index]]
            if isinstance(result, WorkerLostError):
                result = {"status": result.status, "error": result.message}
            journal.add_files(result.pop(USED_FILES, ()))
            journal.add(keys[index], result | facts)
            if "error" in result and (problem := (facts.get("method", kind), result["status"])) not in warned:
                warned.add(problem)
                _LOG.warning("%s %s on %s: %s", *problem, facts.get("graph", "its training"), result["error"])
