"""The study's report, from the results of its three benchmarks."""

import zlib
from pathlib import Path

import pandas as pd

from gym_gcp.benchmarks.cliques import figures, forests
from gym_gcp.benchmarks.file_names import RUNS, STUDY_SUMMARIES
from gym_gcp.benchmarks.reporting.files import write_frames, write_report
from gym_gcp.benchmarks.reporting.formats import Table
from gym_gcp.benchmarks.reporting.results import Results
from gym_gcp.benchmarks.reporting.style import paper_style
from gym_gcp.benchmarks.reporting.tables import record_table
from gym_gcp.benchmarks.reporting.terms import Terms
from gym_gcp.graphs.generators.specs import is_spec

PAPER_SOLVERS = ("greedy", "tabucol", "hybrid_ea", "antcol", "hill_climbing", "backtracking_dsatur", "lomac")


def labeled_runs(solved: Results) -> pd.DataFrame:
    """Return the valid runs, with the columns ``generated`` and ``held_out``.

    Every fourth generated graph is held out, and a quarter of DIMACS by a hash of the name.
    """
    runs = solved.runs[solved.runs["valid"]]
    index = {name: int(name.partition("#")[2] or zlib.crc32(name.encode())) for name in runs["graph"].unique()}
    return runs.assign(generated=runs["group"].map(is_spec), held_out=runs["graph"].map(index) % 4 == 3)


def write_study_report(folder: Path, solved: Results, chosen: Results, swept: Results) -> list[Table]:
    """Fit and score the forests, write the report, and return its tables."""
    runs = labeled_runs(solved)
    like_the_paper = runs[~runs["generated"] | runs["group"].str.startswith("culberson_")]
    scores, importances = forests.score_forests(like_the_paper, PAPER_SOLVERS)
    gaps = forests.gaps_closed(runs, chosen.runs)
    sweep = swept.runs.join(swept.runs["group"].str.extract(r"size=(?P<size>\d+),count=(?P<count>\d+)").astype(int))
    solved_terms, chosen_terms, swept_terms = (
        Terms(stage.runs, stage.record).of(stage.runs) for stage in (solved, chosen, swept)
    )
    tables = [
        figures.score_table(scores, solved_terms),
        figures.gap_table(gaps, chosen_terms),
        figures.sweep_table(sweep, swept_terms),
    ]
    with paper_style():
        charts = [figures.score_chart(scores), figures.importance_chart(importances), figures.sweep_chart(sweep)]
    summaries = dict(zip(STUDY_SUMMARIES, (scores, importances, gaps, sweep), strict=True))
    write_frames(folder, {RUNS: solved.runs} | summaries)
    write_report(folder, solved.status(), [*tables, record_table(solved.record)], charts)
    return tables
