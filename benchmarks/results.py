"""What a benchmark returns, and the files that it writes."""

import base64
import os
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import pandas as pd

from gym_gcp.atomic import write_atomically
from gym_gcp.benchmarks.formats import Table, to_latex, to_markdown
from gym_gcp.benchmarks.report import ablation_table, significance_table, summary_tables
from gym_gcp.benchmarks.statistics import summarize, wilcoxon_tests
from gym_gcp.spreadsheets import to_csv

_COLUMNS = {
    **{"graph": object, "method": object, "seed": "Int64", "num_colors": "Int64", "seconds": float, "valid": bool},
    **{"status": object, "error": object, "group": object},
    **dict.fromkeys(("num_vertices", "num_edges", "optimum", "best_known", "checks", "checks_to_best"), "Int64"),
    **dict.fromkeys(("seconds_to_best", "network_share", "predicted_colors", "iterations"), float),
}


@dataclass(frozen=True)
class Results:
    """Printing gives the main tables in Markdown.

    Attributes:
        runs: A row for each graph, method and seed. ``status`` is ok, failed, timeout or crashed.
        curves: The ablations' learning curves.
        record: The settings, versions and hardware.
    """

    runs: pd.DataFrame
    curves: pd.DataFrame
    record: dict[str, Any]
    interrupted: bool = False

    @classmethod
    def from_rows(cls, runs: list[Any], curves: list[Any], record: dict[str, Any], interrupted: bool = False) -> Self:
        columns = list(_COLUMNS | dict.fromkeys(key for row in runs for key in row))
        table = pd.DataFrame(runs, columns=columns).astype(_COLUMNS)
        return cls(table, pd.DataFrame(curves, columns=["method", "seed", "steps", "colors"]), record, interrupted)

    @cached_property
    def summary(self) -> pd.DataFrame:
        """A row for each group of graphs and method."""
        return summarize(self.runs)

    @cached_property
    def tests(self) -> pd.DataFrame:
        """Paired Wilcoxon tests of ``lomac`` against every other method."""
        return wilcoxon_tests(self.runs, "lomac")

    def _main_tables(self) -> list[Table]:
        return summary_tables(self.summary) + ([ablation_table(self.curves)] if len(self.curves) else [])

    def __str__(self) -> str:
        return to_markdown(self._main_tables())

    def save(self, folder: str | os.PathLike[str]) -> None:
        """Write the data as CSV, and the report as Markdown, LaTeX and one self-contained HTML page."""
        frames = {"results": self.runs, "summary": self.summary, "tests": self.tests, "curves": self.curves}
        for name, frame in frames.items():
            if len(frame) or frame is self.runs:
                cells = frame.astype(object).where(frame.notna(), None).to_numpy()
                write_atomically(Path(folder, f"{name}.csv"), to_csv([frame.columns, *cells]))
        facts = [
            [key, str(value)]
            for part in ("hardware", "versions", "settings")
            for key, value in self.record[part].items()
            if value is not None
        ]
        tables = self._main_tables() + ([significance_table(self.tests)] if len(self.tests) else [])
        tables.append(Table("This run", ["setting", "value"], facts))
        for name, write in {"report.md": to_markdown, "report.tex": to_latex, "report.html": self._to_html}.items():
            write_atomically(Path(folder, name), f"{write(tables)}\n".encode())

    def _to_html(self, tables: Any) -> str:
        import jinja2

        from gym_gcp.benchmarks.charts import as_svg, colors_against_time, learning_curves

        figures = {"Colors against time": colors_against_time(self.summary)} if self.runs["valid"].any() else {}
        figures |= {"Learning curves and ablations": learning_curves(self.curves)} if len(self.curves) else {}
        charts = {title: base64.b64encode(as_svg(figure)).decode() for title, figure in figures.items()}
        counts = ", ".join(f"{count:,} {status}" for status, count in self.runs["status"].value_counts().items())
        status = f"{len(self.runs):,} runs: {counts}." + (" The sweep is not finished." if self.interrupted else "")
        template = Path(__file__).with_name("report.html").read_text(encoding="utf-8")
        return str(jinja2.Template(template, autoescape=True).render(status=status, charts=charts, tables=tables))
