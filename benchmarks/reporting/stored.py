"""Results from a journal, or from any folder that a benchmark wrote."""

import os
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from gym_gcp.benchmarks.file_names import CURVES, HISTORY, RUNS
from gym_gcp.benchmarks.reporting import first_format
from gym_gcp.benchmarks.reporting.results import Results, history_frame
from gym_gcp.benchmarks.running.folders import holds_study, read_record
from gym_gcp.benchmarks.running.journal import Journal, read_journal


def from_journal(journal: Journal, record: dict[str, Any]) -> Results:
    jobs = sorted(journal.jobs(), key=lambda job: job[1]["position"])
    optima = {job["graph"]: job["optimum"] for kind, job in jobs if kind != "run" and "optimum" in job}
    features = {job["graph"]: job["features"] for kind, job in jobs if kind != "run" and "features" in job}
    runs, history, pools = [], [], record.get("pools", {})
    for job in (job for kind, job in jobs if kind == "run"):
        del job["position"]
        history += [(job["graph"], job["method"], job["seed"], *point) for point in job.pop("history", ())]
        job |= {"pool": pools.get(job["method"])} if pools else {}
        optimum = job["optimum"] or optima.get(job["graph"])
        known = {"optimum": optimum, "best_known": job["best_known"] or optimum, "valid": job["status"] == "ok"}
        runs.append(features.get(job["graph"], {}) | job | known)
    curves = [job | point for kind, job in jobs if kind == "curve" for point in job.get("curve", ())]
    return replace(Results.from_rows(runs, curves, record, not record["finished"]), history=history_frame(history))


def read_results(folder: str | os.PathLike[str]) -> Results:
    """Open the results that a benchmark left in a folder, without running anything.

    The benchmark need not have finished, and an earlier version of gym-gcp may have written the folder.

    Args:
        folder: The ``out`` folder of `benchmark` or ``gym-gcp bench``, or one that `Results.save` wrote.

    Returns:
        The runs in the folder. ``interrupted`` says whether some are still missing.

    Raises:
        ValueError: If the folder holds no benchmark, a damaged one, or one from a newer version.

    Example:
        >>> from gym_gcp.benchmarks import benchmark, read_results
        >>> _ = benchmark("myciel3", methods=["dsatur"], out="myciel", workers=0)
        >>> read_results("myciel").runs["num_colors"].tolist()
        [4]
    """
    folder = Path(folder)
    if holds_study(folder):
        raise ValueError(f"{folder} holds a clique study, whose benchmarks are in its subfolders")
    record, journal = read_record(folder), read_journal(folder)
    if record is None and not (folder / RUNS).exists():
        raise ValueError(f"{folder} holds no benchmark")
    try:
        if record is None or (not journal.done and (folder / RUNS).exists()):
            runs, curves = _rows(folder / RUNS), _rows(folder / CURVES)
            if not all(row["graph"] and row["method"] and row["group"] and row["status"] for row in runs):
                raise ValueError(f"a row of {RUNS} is not complete")
            results = Results.from_rows(runs, curves, record or {}, bool(record and not record["finished"]))
            results = replace(results, history=history_frame(_rows(folder / HISTORY)))
            if not _run_keys(results.history) <= _run_keys(results.runs):
                raise ValueError(f"{HISTORY} has runs that {RUNS} lacks")
        elif record["format_version"] == 1:
            results = from_journal(first_format.with_facts(journal, _rows(folder / RUNS)), record)
        else:
            results = from_journal(journal, record)
    except (ValueError, LookupError, OverflowError, TypeError) as error:
        cause = f"it has no entry {error}" if isinstance(error, KeyError) else error
        raise ValueError(f"cannot read the benchmark in {folder}: {cause}") from None
    return first_format.with_terms(results)


def _run_keys(frame: pd.DataFrame) -> set[tuple[Any, ...]]:
    return set(frame[["graph", "method", "seed"]].itertuples(index=False, name=None))


def _rows(path: Path) -> list[dict[str, Any]]:
    """Read one of our CSV files, without the apostrophes that keep its text from being a formula."""
    if not path.exists():
        return []
    text = dict.fromkeys(("graph", "method", "group", "error", "pool"), str)
    frame = pd.read_csv(path, dtype=text, keep_default_na=False, na_values=[""])
    frame = frame.astype(object).where(frame.notna(), None).replace(r"^'(?=[=+\-@\t\r])", "", regex=True)
    return list(frame.to_dict("records"))
