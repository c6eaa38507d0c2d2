"""The figures' files and the LaTeX tables."""

import re
import shutil
import subprocess
from pathlib import Path

import matplotlib
import pytest

from gym_gcp.benchmarks import Results, benchmark
from gym_gcp.benchmarks.reporting.charts import colors_against_time
from gym_gcp.benchmarks.reporting.formats import Table, measure
from gym_gcp.benchmarks.reporting.latex import to_latex
from gym_gcp.benchmarks.reporting.style import paper_style

AWKWARD = r"[*] _$\input{x}^~#%& é α 色 -- a +- b"
WIDE = Table(
    AWKWARD,
    ["graph", *(f"method{index}" for index in range(20))],
    [[f"{AWKWARD}/{row}", *(measure(-12.5, ".3f", 0.25, is_best=True) for _ in range(20))] for row in range(30)],
    AWKWARD * 5,
)


def results_of(colors):
    rows = [
        {"group": "er:n=9,p=0.5", "graph": str(graph), "method": method, "seed": 0, "num_colors": count}
        | {"valid": bool(count), "status": "ok" if count else "failed", "seconds": 0.01}
        for method, counts in colors.items()
        for graph, count in enumerate(counts)
    ]
    return Results.from_rows(rows, [], {})


def test_the_best_complete_mean_is_bold():
    latex = to_latex(results_of({"rlf": [5, 6, 7], "a +- b": [6, 7, 8], "fails": [3, 3, None]})._main_tables())
    assert re.findall(r"\\textbf{(.*?)}", latex) == [r"6.000 $\pm$ 2.484"]
    assert "ER(n=9, p=0.5)} \\\\\nRLF &" in latex and "\na +- b &" in latex


def test_a_split_table_keeps_every_cell_beside_its_rows_name():
    latex = to_latex([WIDE])
    assert latex.count(r"\textbf{$-$12.500 $\pm$ 0.250}") == 20 * 30
    assert latex.count("graph & method") == latex.count(r"\begin{table*}") > 4
    assert r"\input" not in latex


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs LaTeX")
def test_the_tables_fit_a_two_column_page(tmp_path):
    tables = to_latex([WIDE, *results_of({"rlf": [5, 6], AWKWARD: [6, None]})._main_tables()])
    start = r"\documentclass[twocolumn]{article}\usepackage{booktabs}\begin{document}"
    (tmp_path / "paper.tex").write_text(rf"{start}{tables}\end{{document}}", encoding="utf-8")
    log = subprocess.check_output(["pdflatex", "-interaction=nonstopmode", "paper.tex"], cwd=tmp_path)
    assert b"Overfull" not in log and b"too large" not in log


def test_a_negligible_difference_does_not_fill_the_axis():
    summary = results_of({"rlf": [5] * 200, "dsatur": [5] * 199 + [6]}).summary
    with paper_style():
        (axes,) = colors_against_time(summary).figure.axes
    (low, high), (early, late) = axes.get_ylim(), axes.get_xlim()
    assert high - low >= 0.999 and late / early >= 10


def test_figures_embed_their_fonts_and_spare_the_users_files(tmp_path):
    mine = tmp_path / "report_colors_against_time.pdf"
    mine.write_text("precious")
    with pytest.raises(ValueError, match="choose another folder"):
        benchmark("myciel3", out=tmp_path)
    settings = dict(matplotlib.rcParams)
    for _ in range(2):
        results_of({r"_$\bad{$": [5, 6], "rlf": [5, 5]}).save(tmp_path)
    assert [path.read_text() for path in tmp_path.glob("*.?.p*")] == ["precious"]
    assert b"/FontFile2" in mine.read_bytes() and b"/Type3" not in mine.read_bytes()
    assert mine.with_suffix(".png").read_bytes().startswith(b"\x89PNG")
    assert dict(matplotlib.rcParams) == settings


def test_the_citation_names_this_version():
    root = Path(__file__).parents[3]
    version = re.search(r'^version = "(.*)"', (root / "pyproject.toml").read_text(encoding="utf-8"), re.M)[1]
    assert f"\nversion: {version}\n" in (root / "CITATION.cff").read_text(encoding="utf-8")
