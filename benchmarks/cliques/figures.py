"""The study's tables and charts."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from gym_gcp.benchmarks import file_names
from gym_gcp.benchmarks.cliques.forests import INPUTS, TARGETS
from gym_gcp.benchmarks.reporting.formats import Table, measure
from gym_gcp.benchmarks.reporting.names import method_label
from gym_gcp.benchmarks.reporting.statistics import are_best
from gym_gcp.benchmarks.reporting.style import (
    COLORS,
    PAGE_INCHES,
    Chart,
    add_legend,
    line_styles,
    logarithmic,
    panels,
    span_at_least,
)

_LABELS = {
    "control": "size and density",
    "cliques": "cliques (the paper)",
    "both": "both",
    "dsatur": "and DSATUR's count",
}
_HATCHES = ("", "/////", ".....", "xxxxx")


def _cells(values: pd.Series, form: str, highest: bool = False) -> list[str]:
    figures = values.astype(float)
    return [measure(figures[name], form, is_best=best) for name, best in are_best(figures, form, highest).items()]


def score_table(scores: pd.DataFrame, terms: str) -> Table:
    rows = [
        [target, row["solver"], *_cells(row[list(INPUTS)], ".3f", True), measure(row["both"] - row["control"], "+.3f")]
        for target in TARGETS
        for _, row in scores[scores["target"] == target].iterrows()
    ]
    note = (
        f"Forests trained on {scores['trained on'].max()} graphs and scored on {scores['held out'].max()}. "
        f"Seconds and checks are those at the last improvement. {terms}"
    )
    return Table("Held-out R²", ["target", "solver", *_LABELS.values(), "both, over the control"], rows, note, keys=2)


def gap_table(gaps: pd.DataFrame, terms: str) -> Table:
    rows = [
        [f"{count} {name}", single, f"{theirs:.2%}", f"{ours:.2%}", f"{closed:.0%}"]
        for name, count, single, theirs, ours, closed in gaps.to_numpy()
    ]
    header = ["graphs", "best single search", "its excess", "the selector's", "gap closed"]
    return Table(
        "Selection",
        header,
        rows,
        f"Mean excess over each graph's best search, at equal time, features included. {terms}",
    )


def sweep_table(sweep: pd.DataFrame, terms: str) -> Table:
    colors = sweep.pivot(index=["size", "count"], columns="method", values="num_colors")
    rows = [[*map(str, key), *_cells(row, ".0f")] for key, row in colors.astype(float).iterrows()]
    return Table(
        "Planted cliques",
        ["size", "cliques", *colors.columns],
        rows,
        f"Colors on 500 vertices with a hidden 20-coloring. {terms}",
        keys=2,
    )


def score_chart(scores: pd.DataFrame) -> Chart:
    figure, solvers = Figure((PAGE_INCHES, 2.9), layout="constrained"), list(scores["solver"].unique())
    handles = {}
    for axes, target in zip(figure.subplots(1, len(TARGETS), sharey=True), TARGETS, strict=True):
        own = scores[scores["target"] == target].set_index("solver").reindex(solvers)
        for place, name in enumerate(INPUTS):
            look = {"color": COLORS[place], "hatch": _HATCHES[place], "edgecolor": "white", "linewidth": 0}
            heights = np.arange(len(solvers)) + 0.21 * (place - 1.5)
            handles[_LABELS[name]] = axes.barh(heights, own[name].clip(lower=0), 0.21, **look)
            low, high = (own[f"{name} {end}"].clip(lower=0) for end in ("low", "high"))
            axes.hlines(heights, low, high, color="black", linewidth=0.6)
        axes.set(title=target, xlim=(0, 1), xlabel="R² (0 if negative)", ylim=(len(solvers) - 0.5, -0.5))
        axes.set_yticks(range(len(solvers)), map(method_label, solvers))
    add_legend(figure, handles)
    note = "Each bar is one forest, and its line is a 95% bootstrap interval over the held-out graphs."
    return Chart(file_names.SCORES_FIGURE, "Held-out R²", figure, note)


def importance_chart(importances: pd.DataFrame) -> Chart:
    figure, features = Figure((PAGE_INCHES, 3.8), layout="constrained"), list(importances["feature"].unique())
    for axes, target in zip(figure.subplots(1, len(TARGETS), sharey=True), TARGETS, strict=True):
        own = importances[importances["target"] == target].pivot(index="feature", columns="solver", values="importance")
        image = axes.imshow(own.reindex(features), cmap="Blues", vmin=0, vmax=0.5, aspect="auto")
        axes.set_title(target)
        axes.set_xticks(
            range(own.shape[1]), map(method_label, own.columns), rotation=60, ha="right", rotation_mode="anchor"
        )
        axes.set_yticks(range(len(features)), [name.replace("_", " ") for name in features])
    figure.colorbar(image, label="loss of R² when the feature is shuffled", extend="max")
    return Chart(file_names.IMPORTANCE_FIGURE, "Permutation importance", figure)


def sweep_chart(sweep: pd.DataFrame) -> Chart:
    cells = [(size, runs, target) for size, runs in sweep.groupby("size") for target in TARGETS]
    figure, all_axes = panels([f"cliques of size {size}" for size, _, _ in cells], xlabel="planted cliques")
    styles, handles = line_styles(sweep["method"].unique()), {}
    for axes, (_, runs, target) in zip(all_axes, cells, strict=True):
        for solver, own in runs.groupby("method", sort=False):
            values = own[TARGETS[target]].astype(float)
            (handles[solver],) = axes.plot(own["count"], values.where(values > 0), markersize=3, **styles[solver])
        axes.set_ylabel(target if target == "colors" else f"{target} to the last gain")
        if target == "colors":
            span_at_least(axes, 5)
        elif (runs[TARGETS[target]] > 0).any():
            logarithmic(axes.yaxis, "s" if target == "seconds" else "")
        else:
            axes.set(xticks=[], yticks=[])
            axes.text(0.5, 0.5, "none spent", ha="center", transform=axes.transAxes)
    add_legend(figure, handles)
    return Chart(file_names.SWEEP_FIGURE, "Planted cliques", figure, "Each point is one run on one graph.")
