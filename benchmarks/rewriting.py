"""``gym-gcp report``: writing a folder's report again from the results that it holds."""

from contextlib import nullcontext
from pathlib import Path

from gym_gcp.benchmarks.file_names import RECORD, RUNS, STAGES
from gym_gcp.benchmarks.reporting.formats import to_markdown
from gym_gcp.benchmarks.reporting.pooling import Pools
from gym_gcp.benchmarks.reporting.results import Results
from gym_gcp.benchmarks.reporting.stored import read_results
from gym_gcp.benchmarks.running.folders import holds_study, locked


def rewrite_report(folder: Path, reference: str | None = None, pool: Pools | None = None) -> str:
    """Write the report of a benchmark or a clique study, and return its main tables in Markdown.

    An unfinished study has no report of its own yet, so only its stages get one. ``reference`` and ``pool`` are
    those of `Results.compared`. They change the report, and not what is stored with the run.
    """
    if not holds_study(folder):
        return str(_rewrite(folder, reference, pool))
    if reference is not None or pool:
        raise ValueError(f"a study compares no methods: give one of its stages, such as {folder / STAGES[0]}")
    from gym_gcp.benchmarks.cliques.report import write_study_report

    with locked(folder):
        stages = {name: _rewrite(folder / name) for name in STAGES if (folder / name / RECORD).exists()}
        if len(stages) == len(STAGES) and not any(results.interrupted for results in stages.values()):
            return to_markdown(write_study_report(folder, *stages.values()))
    reports = [f"# The stage {name}\n\n{results}" for name, results in stages.items()]
    return "\n\n".join([*reports, "The study is not finished, so only its stages have reports."])


def _rewrite(folder: Path, reference: str | None = None, pool: Pools | None = None) -> Results:
    with locked(folder) if (folder / RECORD).exists() else nullcontext():
        stored = read_results(folder)
        results = stored.compared(reference, pool)
        if stored.interrupted or not (folder / RUNS).exists():
            stored._write_runs(folder)
        results._write_report(folder)
    return results
