"""The summary and tables of runs with a fixed number of colors, which are scored by their conflicts."""

import math
from functools import cache
from pathlib import Path

import pandas as pd

from gym_gcp.benchmarks.reporting.formats import PLUS_MINUS, Measure, Table, measure
from gym_gcp.benchmarks.reporting.statistics import are_best, is_single, mean_over_units
from gym_gcp.benchmarks.reporting.terms import Terms

_CASE = ["group", "allowed_colors"]
_SOURCES = {
    "conflicts": "The published figures are from Pugacheva et al. 2024, whose runs took 2 to 1,000 s on a GPU. ",
    "solved": "The published figures are from RandCSPBench, on 400 graphs each. Its FMS took up to 625 n^2 steps. ",
}


@cache
def _published() -> pd.DataFrame:
    return pd.read_csv(Path(__file__).with_name("published_conflicts.csv"))


def summarize_conflicts(runs: pd.DataFrame) -> pd.DataFrame:
    """Return a row for each group, number of colors and method.

    A run is solved if it has no conflict. For the median seconds, any other run counts as endless. A run whose answer
    was cut off counts for neither.
    """
    solved = (runs["conflicts"].astype(float) == 0).astype(float).where(runs["status"] != "cut_off")
    figures = runs.assign(
        conflicts=runs["conflicts"].astype(float),
        solved=solved,
        failed=~runs["valid"],
        degree=2 * runs["num_edges"].astype(float) / runs["num_vertices"].astype(float).clip(lower=1),
        seconds=runs["seconds"].mask(solved == 0, math.inf),
    )
    by_row = figures.groupby([*_CASE, "method"], sort=False)
    summary = by_row.agg(
        graphs=("graph", "nunique"),
        runs=("graph", "size"),
        failures=("failed", "sum"),
        vertices=("num_vertices", "mean"),
        mean_degree=("degree", "mean"),
        conflicts=("conflicts", "mean"),
        solved=("solved", "mean"),
        seconds=("seconds", "median"),
    )
    for figure in ("conflicts", "solved"):
        margins = {key: mean_over_units(own, figure)[1] for key, own in by_row}
        summary[f"{figure}_interval"] = [margins[key] for key in summary.index]
    return summary.reset_index()


def _with_published(summary: pd.DataFrame, figure: str) -> pd.DataFrame:
    """Add a row for each published ``figure`` on the same graphs with the same number of colors."""
    cases = summary.drop_duplicates(_CASE)[[*_CASE, "graphs", "vertices", "mean_degree"]]
    theirs = cases.merge(_published().dropna(subset=figure)[[*_CASE, "method", figure]])
    theirs = theirs.assign(method=theirs["method"] + " (published)", is_published=True)
    return pd.concat([summary.assign(is_published=False), *([theirs] if len(theirs) else [])], ignore_index=True)


def degree_sweeps(summary: pd.DataFrame) -> pd.DataFrame:
    """Return the rows, with the published ones, of the sizes and numbers of colors that have several mean degrees."""
    if summary.empty:
        return summary
    sampled = summary[~is_single(summary)]
    degrees = sampled.groupby(["allowed_colors", "vertices"])["mean_degree"].transform("nunique")
    return _with_published(sampled[degrees > 1], "solved")


def conflict_tables(summary: pd.DataFrame, terms: Terms) -> list[Table]:
    """Return the conflicts on single graphs, and three tables for the groups of many graphs."""
    if summary.empty:
        return []
    single, tables = is_single(summary), []
    if single.any():
        tables.append(_table("Conflicts", summary[single], "conflicts", "g", terms, ""))
    if len(many := summary[~single]):
        timed = many.assign(ms=1000 * many["seconds"])
        tables += [
            _table("Share solved", many, "solved", ".2f", terms, "A run is solved if it ends with no conflict. "),
            _table("Mean conflicts", many, "conflicts", ".2f", terms, ""),
            _table("Median ms to no conflict", timed, "ms", ",.1f", terms, "An unsolved run counts as endless. "),
        ]
    return tables


def _table(title: str, summary: pd.DataFrame, figure: str, form: str, terms: Terms, note: str) -> Table:
    """Graphs down and methods across."""
    shown = _with_published(summary, figure) if figure in _SOURCES else summary
    methods, rows = list(shown["method"].unique()), []
    for (group, colors), own in shown.groupby(_CASE, sort=False):
        ours = own.dropna(subset="failures")  # the published figures were measured on other terms
        best = are_best(ours[figure].where(ours["failures"] == 0), form, highest=figure == "solved")
        cells = {row["method"]: _cell(row, figure, form, best.get(index, False)) for index, row in own.iterrows()}
        count, degree = own["graphs"].iloc[0], own["mean_degree"].iloc[0]
        name = f"{count} x {group}" if count > 1 else group
        rows.append([name, str(colors), f"{degree:.2f}", *(cells.get(method, "") for method in methods)])
    note += "The intervals are 95% ones. " * any(PLUS_MINUS in cell for row in rows for cell in row[3:])
    note += _SOURCES[figure] if len(shown) > len(summary) else ""
    return Table(title, ["graphs", "colors", "mean degree", *methods], rows, note + terms.of(summary), keys=2)


def _cell(row: pd.Series, figure: str, form: str, is_best: bool) -> Measure:
    remark = f" ({row['failures']:.0f} failed)" if row["failures"] > 0 else ""
    if math.isinf(row[figure]):
        return Measure(f"unsolved{remark}")
    if (margin := row.get(f"{figure}_interval", math.nan)) > 0:
        return measure(row[figure], ".2f", margin, remark, is_best)
    return measure(row[figure], form, remark=remark, is_best=is_best)
