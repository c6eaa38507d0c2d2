"""What makes a figure fit for a paper: its size, fonts, colors, markers and axes."""

import itertools
import math
import textwrap
from collections.abc import Iterable, Mapping, Sequence
from contextlib import AbstractContextManager
from typing import Any, NamedTuple

from matplotlib import style
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, LogLocator, MaxNLocator, NullFormatter

from gym_gcp.benchmarks.reporting.names import group_label, method_label

PAGE_INCHES, COLUMN_INCHES = 6.9, 3.3
MAX_PANELS = 24
COLORS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000", "#882255")
"""Okabe and Ito's palette for color-blind readers, without the yellow that is too faint on white, and Tol's wine."""
_MARKERS = "os^Dv<>PXph*d"
_LINES = ("-", "--", "-.")
_SETTINGS = {
    **{"font.size": 8, "axes.titlesize": 8, "xtick.labelsize": 7, "ytick.labelsize": 7, "legend.fontsize": 7},
    **{"axes.spines.top": False, "axes.spines.right": False, "axes.axisbelow": True, "legend.frameon": False},
    **{"lines.linewidth": 1.1, "lines.markersize": 4.5, "grid.color": "0.92", "axes.formatter.useoffset": False},
    **{"pdf.fonttype": 42, "svg.hashsalt": "gym-gcp", "savefig.dpi": 300},  # publishers refuse the default, Type 3
    "text.parse_math": False,  # names may have dollar signs
}


class Chart(NamedTuple):
    """A figure of a report. ``name`` is that of its files, without their suffix."""

    name: str
    title: str
    figure: Figure
    note: str = ""


def paper_style() -> AbstractContextManager[None]:
    """Return the context in which to build and save figures. The user's own settings apply again after it."""
    return style.context(["default", _SETTINGS])


def line_styles(names: Iterable[str]) -> dict[str, dict[str, Any]]:
    """Give each name a color, a marker and a kind of line, so that it can be told apart in gray too."""
    looks = zip(names, *map(itertools.cycle, (COLORS, _MARKERS, _LINES)), strict=False)
    return {name: {"color": color, "marker": marker, "linestyle": line} for name, color, marker, line in looks}


def panels(titles: Sequence[str], **labels: Any) -> tuple[Figure, list[Axes]]:
    """Return a figure with a panel for each title. One panel is as wide as a column, and more as wide as a page."""
    across = 2 if len(titles) == 4 else min(len(titles), 3)
    down = math.ceil(len(titles) / across)
    figure = Figure((COLUMN_INCHES if across == 1 else PAGE_INCHES, 2.1 * down), layout="constrained")
    all_axes = [figure.add_subplot(down, across, index + 1, **labels) for index in range(len(titles))]
    for axes, title in zip(all_axes, titles, strict=True):
        axes.set_title(textwrap.fill(group_label(title), 30 if across == 3 else 44))
        axes.grid()
    return figure, all_axes


def add_legend(figure: Figure, handles: Mapping[str, Any]) -> None:
    """Name the methods below the panels, in as many columns as fit, and make the figure taller for them."""
    if not handles:
        return
    names = [textwrap.fill(f" {method_label(name)}", 44) for name in handles]  # a leading underscore would hide one
    longest = max(len(line) for name in names for line in name.splitlines())
    rows = math.ceil(len(names) / max(int(figure.get_figwidth() / (0.45 + 0.055 * longest)), 1))
    columns = math.ceil(len(names) / rows)
    figure.legend(list(handles.values()), names, loc="outside lower center", ncols=columns, columnspacing=1)
    figure.set_figheight(figure.get_figheight() + 0.15 * rows * max(name.count("\n") + 1 for name in names) + 0.1)


def span_at_least(axes: Axes, span: float, floor: float = -math.inf, axis: str = "y") -> None:
    """Widen an axis to ``span``, so that a difference far below it does not fill the panel."""
    low, high = getattr(axes, f"get_{axis}lim")()
    low = max(low - max(span - (high - low), 0) / 2, floor)
    axes.set(**{f"{axis}lim": (low, max(high, low + span))})
    getattr(axes, f"{axis}axis").set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))


def logarithmic(axis: Axis, unit: str = "") -> None:
    """Make an axis logarithmic once its data are drawn. It spans a factor of ten at least, in labels like 10 ms."""
    axes, name = axis.axes, axis.axis_name  # type: ignore[attr-defined]
    low, high = axis.get_minpos(), axis.get_data_interval()[1]
    low, high = (low, high) if low <= high else (1, 1)  # nothing was drawn
    margin = max(math.sqrt(12 * low / high), (high / low) ** 0.05)
    getattr(axes, f"set_{name}lim")(low / margin, high * margin)
    getattr(axes, f"set_{name}scale")("log")
    axis.set_major_locator(LogLocator(subs=(1, 3) if high / low * margin**2 < 100 else (1,), numticks=5))
    axis.set_major_formatter(EngFormatter(unit))
    axis.set_minor_formatter(NullFormatter())
