"""The files of a report."""

import base64
import io
from collections.abc import Mapping, Sequence
from pathlib import Path

import jinja2
import pandas as pd
from matplotlib.figure import Figure

from gym_gcp._utils.atomic import set_aside, write_atomically
from gym_gcp._utils.spreadsheets import to_csv
from gym_gcp.benchmarks.file_names import FIGURE_TYPES, HTML_REPORT, LATEX_REPORT, MARKDOWN_REPORT
from gym_gcp.benchmarks.reporting.formats import Table, to_markdown
from gym_gcp.benchmarks.reporting.latex import to_latex
from gym_gcp.benchmarks.reporting.style import Chart, paper_style

_MAKER = "gym-gcp report"
_METADATA: dict[str, dict[str, str | None]] = {
    "svg": {"Date": None},
    "pdf": {"Creator": _MAKER, "CreationDate": None},
    "png": {"Software": _MAKER},
}
"""Without dates, so that the same results give the same files."""


def write_frames(folder: Path, frames: Mapping[str, pd.DataFrame]) -> None:
    """Write each data frame as a CSV file of the given name."""
    for name, frame in frames.items():
        cells = frame.astype(object).where(frame.notna(), None).to_numpy()
        write_atomically(folder / name, to_csv([frame.columns, *cells]))


def write_report(folder: Path, status: str, tables: Sequence[Table], charts: Sequence[Chart]) -> None:
    """Write the tables as Markdown and LaTeX, the charts as PDF and PNG, and both as one self-contained page."""
    pictures = []
    for chart in charts:
        contents = _rendered(chart.figure)
        pictures.append((chart, base64.b64encode(contents["svg"]).decode()))
        for kind in FIGURE_TYPES:
            path = folder / f"{chart.name}.{kind}"
            if path.is_file() and _MAKER.encode() not in path.read_bytes():
                set_aside(path)  # the user's own, or ours after they have edited it
            write_atomically(path, contents[kind])
    template = jinja2.Template(Path(__file__).with_name("report.html").read_text(encoding="utf-8"), autoescape=True)
    texts = {
        MARKDOWN_REPORT: to_markdown(tables),
        LATEX_REPORT: to_latex(tables),
        HTML_REPORT: template.render(status=status, pictures=pictures, tables=tables),
    }
    for name, text in texts.items():
        write_atomically(folder / name, f"{text}\n".encode())


def _rendered(figure: Figure) -> dict[str, bytes]:
    """Return the figure in each format. SVG has its text as outlines, so no name in it can be markup."""
    contents = {}
    with paper_style():
        for kind, metadata in _METADATA.items():
            figure.savefig(content := io.BytesIO(), format=kind, metadata=metadata)
            figure.set_layout_engine(None)  # laying it out takes most of the time, and once is enough
            contents[kind] = content.getvalue()
    return contents
