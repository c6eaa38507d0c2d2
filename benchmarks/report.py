"""Benchmark results as CSV files and as Markdown tables."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from gym_gcp.atomic import set_aside, write_atomically
from gym_gcp.spreadsheets import to_csv


def write_csv(path: Path, table: pd.DataFrame) -> None:
    """Write a table, keeping any previous file."""
    content = to_csv([table.columns, *table.round(9).astype(object).where(table.notna(), None).to_numpy()])
    set_aside(path)
    write_atomically(path, content)


def markdown(header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    """Return a table that lines up in a terminal too."""
    cells = [[re.sub(r"([|<>\[\]\\`*])", r"\\\1", " ".join(cell.split())) for cell in row] for row in [header, *rows]]
    widths = [max(3, *map(len, column)) for column in zip(*cells, strict=True)]
    cells.insert(1, ["-" * width for width in widths])
    return "\n".join("| " + " | ".join(map(str.ljust, row, widths)) + " |" for row in cells)


def _number(value: Any, form: str) -> str:
    return "" if pd.isna(value) else format(value, form)


def _colors(row: Any, form: str) -> str:
    return _number(row.colors, form) + (f" ({row.failures} failed)" if row.failures else "")


def report(summary: pd.DataFrame) -> str:
    """Return one table for the groups of many graphs and one for single graphs."""
    if summary.empty:
        return "No results."
    many, single = summary[summary["graphs"] > 1], summary[summary["graphs"] == 1]
    return "\n\n".join(table(part) for table, part in ((_means, many), (_single_graphs, single)) if len(part))


def _means(summary: pd.DataFrame) -> str:
    header = ["graphs", "method", "colors", "vs DSATUR/RLF (95%)", "match ratio", "ms", "network chose"]
    rows, previous = [], None
    for row in summary.itertuples():
        partly = f" of {row.proven}" if 0 < row.proven < row.graphs else ""
        rows.append(
            [
                "" if row.group == previous else f"{row.graphs} x {row.group}",
                row.method,
                _colors(row, ".3f"),
                "" if pd.isna(row.margin) else f"{row.difference:+.3f} +- {row.margin:.3f}",
                _number(row.match_ratio, ".3f") + partly,
                _number(1000 * row.seconds, ".3f"),
                _number(row.network_share, ".0%"),
            ]
        )
        previous = row.group
    return markdown(header, rows)


def _single_graphs(summary: pd.DataFrame) -> str:
    methods = list(summary["method"].unique())
    rows = []
    for name, runs in summary.groupby("group", sort=False):
        cells = {row.method: _colors(row, ".0f") for row in runs.itertuples()}
        rows.append([name, _number(runs["best_known"].iloc[0], ".0f"), *(cells.get(method, "") for method in methods)])
    means = summary.assign(excess=summary["colors"] / summary["best_known"] - 1, ms=1000 * summary["seconds"])
    for title, column, form in (
        ("mean excess", "excess", ".1%"),
        ("match ratio", "match_ratio", ".2f"),
        ("mean ms", "ms", ".3f"),
        ("network chose", "network_share", ".0%"),
    ):
        by_method = means.groupby("method")[column].mean()
        rows.append([title, "", *(_number(by_method[method], form) for method in methods)])
    return markdown(["graph", "best known", *methods], rows)
