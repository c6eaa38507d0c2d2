"""Whether a benchmark of format 1 ran to its end, which its record does not say."""

from collections import Counter
from pathlib import Path
from typing import Any

from gym_gcp.benchmarks.file_names import HTML_REPORT, STAGES, SWEEP_STAGE
from gym_gcp.benchmarks.running.journal import read_journal
from gym_gcp.benchmarks.running.suites import Suite, find_suites, graphs_to_draw
from gym_gcp.graphs.generators.specs import is_spec

NOT_FINISHED = "The sweep is not finished."
_LAST_OF_THE_SWEEP = "size=20,count=300"


def ran_to_its_end(folder: Path, settings: dict[str, Any]) -> bool:
    """Ask the report. Without one, see whether the journal has every method on each suite's last graphs."""
    if (folder / HTML_REPORT).exists():
        return NOT_FINISHED.encode() not in (folder / HTML_REPORT).read_bytes()
    runs = [job for kind, job in read_journal(folder).jobs() if kind == "run"]
    counts = Counter(run["graph"] for run in runs)
    if set(counts.values()) != {len(settings["methods"]) * len({run["seed"] for run in runs})}:
        return False
    if (stage := settings["suites"][0]) in STAGES and stage == folder.name:
        if stage == SWEEP_STAGE:
            return any(_LAST_OF_THE_SWEEP in graph for graph in counts)
        return folder.with_name(STAGES[STAGES.index(stage) + 1]).exists()
    for suite in (suite for name in settings["suites"] for suite in _suites(name)):
        for source in suite.sources:
            if is_spec(source):
                last = graphs_to_draw(suite, source, settings["count"], settings["large_count"]) - 1
                if f"{source}#{last}" not in counts:
                    return False
            elif not (settings["local"] or source in counts or f"{source}#0" in counts):
                return False
    return True


def _suites(name: str) -> list[Suite]:
    try:
        return find_suites(name)
    except ValueError:  # a file
        return [Suite({name: 1})]
