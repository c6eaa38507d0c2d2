"""The charts of a benchmark's report. Build them within `paper_style`."""

from typing import Any

import pandas as pd
from matplotlib.axes import Axes

from gym_gcp.benchmarks import file_names
from gym_gcp.benchmarks.reporting.anytime import SHORTEST_SECONDS, is_on_front
from gym_gcp.benchmarks.reporting.statistics import SINGLE_GRAPHS, is_single, mean_and_margin
from gym_gcp.benchmarks.reporting.style import (
    MAX_PANELS,
    Chart,
    add_legend,
    line_styles,
    logarithmic,
    panels,
    span_at_least,
)

_FRONT = "Pareto front"
_LEAST_COLORS, _LEAST_SHARE, _LEAST_PERCENT = 1.0, 0.05, 5.0
"""An axis spans at least one color and this share of the count, or this many percent."""
_INTERVALS = "95% intervals: over training seeds for a pooled row, and otherwise over graphs."


def colors_against_time(summary: pd.DataFrame) -> Chart:
    """A panel for each group of graphs, and one for the single graphs' excess over the best known count."""
    single, styles = is_single(summary), line_styles(summary["method"].unique())
    excess = _mean_excess(summary[single])
    groups = list((summary[~single] if len(excess) else summary).groupby("group", sort=False))
    shown = groups[:MAX_PANELS] + [(SINGLE_GRAPHS, excess)] * bool(len(excess))
    figure, all_axes = panels([title for title, _ in shown], xlabel="mean time")
    handles: dict[str, Any] = {}
    front: dict[str, Any] = {}
    for axes, (_, own) in zip(all_axes, shown, strict=True):
        points = own.dropna(subset="colors").assign(seconds=lambda rows: rows["seconds"].clip(lower=SHORTEST_SECONDS))
        for row in points.itertuples():
            look = styles[row.method] | {"markerfacecolor": "white" if row.failures else None}
            handles[row.method] = _draw_point(axes, row.seconds, row.colors, row.interval, look)
        logarithmic(axes.xaxis, "s")
        complete = points[points["failures"] == 0]
        front |= _draw_front(axes, complete[is_on_front(complete["seconds"], complete["colors"])], "colors")
        axes.set_ylabel("% over best known" if own is excess else "mean colors")
        least = _LEAST_PERCENT if own is excess else max(_LEAST_COLORS, _LEAST_SHARE * points["colors"].mean())
        span_at_least(axes, least)
    add_legend(figure, handles | front)
    note = f"The bars are {_INTERVALS} A hollow marker is a mean without the runs that failed."
    note += " On the single graphs, every bar is over graphs." * bool(len(excess))
    return Chart(file_names.COLORS_FIGURE, "Colors against time", figure, note + _left_out(len(groups)))


def _mean_excess(singles: pd.DataFrame) -> pd.DataFrame:
    """Average the percent over the best known count, for the methods that colored nine tenths of the graphs."""
    known = singles.assign(colors=100 * (singles["colors"] / singles["best_known"] - 1)).dropna(subset="colors")
    rows = [
        (method, *mean_and_margin(own["colors"]), own["seconds"].mean(), own["failures"].sum() + missing)
        for method, own in known.groupby("method", sort=False)
        if (missing := known["group"].nunique() - len(own)) <= 0.1 * known["group"].nunique()
    ]
    return pd.DataFrame(rows, columns=["method", "colors", "interval", "seconds", "failures"])


def quality_against_time(anytime: pd.DataFrame, methods: list[str]) -> Chart:
    """A panel for each group of graphs, with a curve for each search and a point for each one-pass method."""
    groups, styles = list(anytime.dropna(subset="excess").groupby("group", sort=False)), line_styles(methods)
    titles = [title for title, _ in groups[:MAX_PANELS]]
    figure, all_axes = panels(titles, xlabel="time for each graph", ylabel="% over fewest known")
    handles: dict[str, Any] = {}
    front: dict[str, Any] = {}
    for axes, (_, rows) in zip(all_axes, groups, strict=False):
        for method, own in rows.groupby("method", sort=False):
            seconds, excess, margin = own["seconds"], own["excess"], own["interval"]
            if len(own) == 1:
                point = _draw_point(axes, seconds.item(), excess.item(), margin.item(), styles[method])
                handles.setdefault(method, point)
            else:
                (handles[method],) = axes.step(seconds, excess, where="post", markevery=[0, -1], **styles[method])
                _draw_band(axes, seconds, excess, margin, styles[method], step="post")
        logarithmic(axes.xaxis, "s")
        front |= _draw_front(axes, rows[rows["on_front"]], "excess")
        span_at_least(axes, _LEAST_PERCENT, floor=-0.05 * max(_LEAST_PERCENT, axes.get_ylim()[1]))
    add_legend(figure, handles | front)
    note = (
        "A curve starts, and a one-pass method's point lies, at the time by which all of its runs have a coloring. "
        f"A method that left a graph uncolored is not in that panel. The bands and bars are {_INTERVALS}"
    )
    return Chart(file_names.ANYTIME_FIGURE, "Quality against time", figure, note + _left_out(len(groups)))


def learning_curves(curves: pd.DataFrame) -> Chart:
    """Left: the mean over seeds. Right: each seed's last point."""
    figure, (left, right) = panels(["during training", "after training, for each seed"])
    styles, handles = line_styles(curves["method"].unique()), {}
    for method, own in curves.groupby("method", sort=False):
        points = [(steps, *mean_and_margin(colors)) for steps, colors in own.groupby("steps")["colors"]]
        steps, means, margins = (pd.Series(column) for column in zip(*points, strict=True))
        name, last = method.replace("_", " "), own[own["steps"] == steps.max()]["colors"]
        (handles[name],) = left.plot(steps, means, **styles[method])
        _draw_band(left, steps, means, margins, styles[method])
        right.scatter(last, [name] * len(last), 16, styles[method]["color"], marker=styles[method]["marker"])
    left.set(xlabel="environment steps", ylabel="mean colors on ER-40")
    right.set(xlabel="mean colors on ER-40")
    right.invert_yaxis()
    span_at_least(left, _LEAST_COLORS)
    span_at_least(right, _LEAST_COLORS, axis="x")
    add_legend(figure, handles)
    note = "The bands are 95% intervals over training seeds."
    return Chart(file_names.LEARNING_FIGURE, "Learning curves and ablations", figure, note)


def solved_against_degree(sweeps: pd.DataFrame) -> Chart:
    """A panel for each number of colors and of vertices."""
    groups, styles = list(sweeps.groupby(["allowed_colors", "vertices"])), line_styles(sweeps["method"].unique())
    titles = [f"{colors} colors, {size:,.0f} vertices" for (colors, size), _ in groups]
    figure, all_axes = panels(titles, xlabel="mean degree", ylabel="share solved", ylim=(-0.04, 1.04))
    handles = {}
    for axes, (_, panel) in zip(all_axes, groups, strict=True):
        for method, own in panel.sort_values("mean_degree", kind="stable").groupby("method", sort=False):
            theirs = {"linestyle": "--", "markerfacecolor": "white"}
            look: dict[str, Any] = styles[method] | (theirs if own["is_published"].all() else {"linestyle": "-"})
            (handles[method],) = axes.plot(own["mean_degree"], own["solved"], **look)
            _draw_band(axes, own["mean_degree"], own["solved"], own["solved_interval"], look)
    add_legend(figure, handles)
    note = f"The published curves are dashed. The bands are {_INTERVALS}"
    return Chart(file_names.SOLVED_FIGURE, "Share solved against mean degree", figure, note)


def _draw_point(axes: Axes, x: float, y: float, margin: float, look: dict[str, Any]) -> Any:
    if margin > 0:
        axes.vlines(x, y - margin, y + margin, color=look["color"], linewidth=0.8)
    return axes.plot(x, y, **dict[str, Any](look, linestyle=""))[0]


def _draw_band(axes: Axes, x: pd.Series, y: pd.Series, margin: pd.Series, look: dict[str, Any], **more: Any) -> None:
    axes.fill_between(x, y - margin, y + margin, color=look["color"], alpha=0.15, linewidth=0, **more)


def _draw_front(axes: Axes, points: pd.DataFrame, column: str) -> dict[str, Any]:
    """Draw the steps through the points and on to the panel's edge, and return the legend's entry for them."""
    if points.empty:
        return {}
    points = points.sort_values("seconds")
    seconds, values = [*points["seconds"], axes.get_xlim()[1]], [*points[column], points[column].min()]
    return {_FRONT: axes.step(seconds, values, where="post", color="0.8", linewidth=3, zorder=0.9)[0]}


def _left_out(groups: int) -> str:
    return f" Only the first {MAX_PANELS} of {groups} groups are drawn." if groups > MAX_PANELS else ""
